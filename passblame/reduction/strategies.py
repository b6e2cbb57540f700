"""The ways to make a case simpler. None of them knows whether the fault will stay."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from passblame.compiler.flags import name_of
from passblame.model.data import Datum
from passblame.reduction import data
from passblame.reduction.case import Case, ValuesOf
from passblame.reduction.ir import editing
from passblame.reduction.ir.tree import TextOp, Value
from passblame.search.shrinking import Shrinking, chunks

Steps = Iterator[Shrinking[Case]]

_COUNT = re.compile(r"(value = (?:dense<)?)(\d+)(>? : (?:index|i\d+|tensor<[su]?i\d+>))")
_WEIGHTS = re.compile(r'dense_resource<[^>]*>|dense<"0x[0-9A-Fa-f]*">')
_NAMES_A_TARGET = re.compile(r"target(-|$)|^compile-")
_EMPTY = ("tensor.empty", "flow.tensor.empty", "flow.tensor.alloca", "bufferization.alloc_tensor")


def unused(case: Case) -> Steps:
    yield Shrinking(
        "unused", "dropping what is unused", lambda: case.with_tree(case.tree, thoroughly=True)
    )


def functions(case: Case) -> Steps:
    others = [op.number for op in editing.entry_points(case.tree) if op.symbol != case.function]
    for some in chunks(others):
        if case.function or len(some) < len(others):
            yield Shrinking(("drop", some), "dropping functions", partial(_without, case, some))


def results(case: Case) -> Steps:
    values = case.results
    if case.expected and len(case.expected) != len(values):
        return
    for some in chunks(range(len(values))):
        if kept := [value for n, value in enumerate(values) if n not in some]:
            yield Shrinking(("return", *kept), "dropping results", partial(case.returning, kept))


def endings(case: Case) -> Steps:
    """Returns what an earlier op gives: a half of the way back, a quarter, and so on."""
    ops = [op for op in case.body if op.results and op.operands and op.name not in _EMPTY]
    back = len(ops) // 2
    while back:
        values = ops[-1 - back].results
        yield Shrinking(("return", *values), "ending earlier", partial(case.returning, values))
        back //= 2


def beginnings(values_of: ValuesOf, case: Case) -> Steps:
    """Turns the results of ops into arguments. Of constants, only those that hold data."""
    ops = [op for op in case.body if op.results and _computes(op)]
    for some in chunks(ops):
        if not set(case.results) <= {value for op in some for value in op.results}:
            make = partial(case.with_arguments_for, some, values_of)
            yield Shrinking(("pass", *(op.number for op in some)), "passing operands in", make)


def _computes(op: TextOp) -> bool:
    if op.name in _EMPTY or not any("tensor<" in value.type for value in op.results):
        return False
    return bool(op.operands) or not re.search(r"dense<[^\[\"]", op.head)


def ops(case: Case) -> Steps:
    """Puts an operand in the place of an op's result, at any depth."""
    undefined = {v for op in case.tree.top.walk() if op.name in _EMPTY for v in op.results}
    fixed = _sizing_packs(case.tree.top)
    for choice in (0, -1):
        stand_ins: dict[int, tuple[Value, ...]] = {}
        for block in (block for op in case.tree.top.walk() for block in op.blocks):
            for op in (op for op in block.ops if fixed.isdisjoint(op.results)):
                alike = [
                    [v for v in op.operands if v.type == result.type and v not in undefined]
                    for result in op.results
                ]
                if op is not block.ops[-1] and not op.symbol and all(alike):
                    stand_ins[op.number] = tuple(values[choice] for values in alike)
        for some in chunks(list(stand_ins.items())):
            yield Shrinking(("bypass", some), "dropping ops", partial(_bypassed, case, dict(some)))


def _sizing_packs(top: TextOp) -> set[Value]:
    """What counts the tiles of a pack. No check would notice that there are then too many."""
    makers = {value: op for op in top.walk() for value in op.results}
    packs = (op for op in top.walk() if op.name in ("linalg.pack", "tensor.pack"))
    found, pending = set(), [op.operands[1] for op in packs]
    while pending:
        maker = makers.get(value := pending.pop())
        if maker and value not in found and (maker.name in _EMPTY or value.type == "index"):
            found.add(value)
            pending += maker.operands
    return found


def trips(case: Case) -> Steps:
    """Lowers the constants that end loops."""
    everything = list(case.tree.top.walk())
    bounds = {op.operands[1].name for op in everything if op.name == "scf.for"}
    for loop in (op for op in everything if op.name in ("scf.while", "stablehlo.while")):
        bounds.update(name for op in loop.regions[0][0].ops for name in op.uses)
    for op in everything:
        if op.results and op.results[0].name in bounds and (found := _COUNT.search(op.head)):
            count = int(found[2])
            for fewer in sorted(n for n in {1, 2, count // 2} if 0 < n < count):
                changed = replace(op, head=_COUNT.sub(rf"\g<1>{fewer}\g<3>", op.head))
                make = partial(_with_op, case, changed)
                yield Shrinking(("trips", op.number, fewer), "shortening a loop", make)


def weights(case: Case) -> Steps:
    """Replaces with ones the weights that could not become arguments."""
    for op in case.tree.top.walk():
        if _WEIGHTS.search(op.head):
            is_float = re.search(r"(?:x|<)b?f\d\w*>", op.head)
            head = _WEIGHTS.sub("dense<1.0>" if is_float else "dense<1>", op.head)
            make = partial(_with_op, case, replace(op, head=head))
            yield Shrinking(("weights", op.number), "dropping weights", make)


def symptom(case: Case) -> Steps:
    """It is needed only to choose among several faults of one module."""
    if case.symptom:
        yield Shrinking("symptom", "leaving the symptom out", partial(replace, case, symptom=None))


def flags(case: Case, *, keeps_target: bool) -> Steps:
    """Without the flags of its target, a compile would get passblame's default and not IREE's."""
    needed = [flag for flag in case.flags if keeps_target and _NAMES_A_TARGET.search(name_of(flag))]
    for some in chunks([flag for flag in case.flags if flag not in needed]):
        kept = tuple(flag for flag in case.flags if flag not in some)
        yield Shrinking(("flags", some), "dropping flags", partial(replace, case, flags=kept))


def sizes(case: Case) -> Steps:
    """Shrinks sizes. Two that differ stay different, so that a reader can tell the axes apart."""
    present = case.sizes
    large = sorted(size for size in present if size > 4)
    free = [size for size in range(2, 4 + len(present)) if size not in present]
    together = {size: small for size, small in zip(large, free, strict=False) if small < size}
    if len(together) > 1:
        yield Shrinking("sizes", "shrinking every size", partial(case.resized, together))
    for size in reversed(large):
        for goal in (2, size // 8, size // 2):
            small = next(n for n in range(max(goal, 2), size + len(present)) if n not in present)
            if small <= size // 2:
                make = partial(case.resized, {size: small})
                yield Shrinking(("size", size, small), f"shrinking {size} to {small}", make)


def inputs(case: Case) -> Steps:
    given = case.inputs or ()
    varied = [n for n, datum in enumerate(given) if datum.splat is None and datum.count > 4]
    for simpler in ("ones", "small numbers"):
        for some in chunks(varied):
            make = partial(_with_simple_data, case, some, simpler == "ones")
            yield Shrinking((simpler, some), f"making inputs {simpler}", make)
    if not case.expects_reference and any(data.inline(datum) is None for datum in given):
        yield Shrinking("made up", "leaving the inputs out", partial(replace, case, inputs=None))


def _without(case: Case, numbers: Sequence[int]) -> Case:
    return case.with_tree(editing.without(case.tree, set(numbers)))


def _bypassed(case: Case, stand_ins: dict[int, tuple[Value, ...]]) -> Case:
    return case.with_tree(editing.bypassed(case.tree, stand_ins))


def _with_op(case: Case, changed: TextOp) -> Case:
    tree = case.tree.rebuilt(lambda op: changed if op.number == changed.number else op)
    return replace(case, tree=tree)


def _with_simple_data(case: Case, numbers: Sequence[int], ones: bool) -> Case | None:
    def simple(datum: Datum) -> Datum:
        shape, element = datum.shape or (), datum.element_type
        made = data.filled(shape, element.name, 1) if ones else data.counting(shape, element)
        return replace(made, storage=datum.storage)

    try:
        changed = (simple(one) if n in numbers else one for n, one in enumerate(case.inputs or ()))
        return replace(case, inputs=tuple(changed))
    except ArithmeticError:
        return None
