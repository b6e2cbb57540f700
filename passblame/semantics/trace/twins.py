"""Names the steps of a trace without their numbers, so that twins of other sizes are alike."""

from passblame.model.questions import ListSteps
from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import Value
from passblame.semantics.session import Session
from passblame.semantics.trace.program import evaluate

_CALLS = ("func.call", "util.call", "vm.call")
_MAX_STEPS = 2000


def list_steps(session: Session, question: ListSteps) -> dict[str, str | None]:
    snapshot, scenario = question.snapshot, question.scenario
    ops: dict[Op, None] = {}

    def observe(op: Op, operands: list[Value]) -> None:
        ops[op] = None

    evaluate(
        session.module(snapshot.path, scenario.packed_booleans),
        session.invocations(scenario),
        exports=session.exports(snapshot, scenario),
        in_place=snapshot.in_place,
        observer=observe,
    )
    steps: dict[str, str | None] = {}
    for op in ops:
        if (kind := _kind(op)) and len(steps) < _MAX_STEPS:
            steps.setdefault(kind, op.location)
    return steps


def _kind(op: Op) -> str | None:
    """None for arithmetic and plumbing, which differ between any two programs."""
    if op.name in _CALLS:
        callee = op.module.symbols.get(op.references("callee")[0])
        if callee and any(callee.regions):
            scalars = sorted({t.text for t in op.operand_types if t.kind == "scalar"})
            return f"a call inside the module that passes {' and '.join(scalars) or 'no numbers'}"
    types = (*op.result_types, *op.operand_types)
    if all(t.kind == "scalar" for t in types) and not op.regions:
        return None
    if op.name.endswith(("yield", "return", "br", "constant", "empty", ".dim")):
        return None
    tensors = [_outline(t) for t in op.result_types if t.kind == "tensor"]
    return f"{op.title} giving {', '.join(tensors)}" if tensors else op.title


def _outline(type_: Type) -> str:
    """N stands for any static dim but 1, which passes treat apart."""
    dims = ("?" if dim is None else "1" if dim == 1 else "N" for dim in type_.dims)
    return "x".join([*dims, type_.element])
