"""Control flow: `scf`, `cf`, `func`, and the other dialects' calls and terminators."""

from passblame.semantics.ir import Op
from passblame.semantics.ir.numbers import unsigned
from passblame.semantics.machine import Dialect, Exit, Jump, StopError, Value
from passblame.semantics.trace.compute import compute, only_computes
from passblame.semantics.trace.events import Gap
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.outputs import record_call
from passblame.semantics.trace.values import UnknownValue

dialect = Dialect[Tracer]()


@dialect.op(
    *("func.return", "util.return", "flow.return", "stream.return", "hal.return", "vm.return"),
    *("scf.yield", "scf.condition", "linalg.yield", "tensor.yield", "stream.yield"),
    lenient=True,
)
def leave(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Exit(op, args)


@dialect.op("func.call", "util.call", lenient=True)
def call(machine: Tracer, op: Op, args: list[Value]) -> Value:
    name = op.references("callee")[0]
    callee = None if machine.kernel else machine.module.symbols.get(name)
    if callee and callee.regions[0]:
        return tuple(machine.call(callee, args).values)
    return machine.skip(op, args, f"the external function @{name}")


@dialect.op(
    *(f"check.expect_{name}" for name in ("true", "false", "all_true", "eq", "almost_eq")),
    *("check.expect_eq_const", "check.expect_almost_eq_const"),
    lenient=True,
)
def expect(machine: Tracer, op: Op, args: list[Value]) -> None:
    record_call(machine, op, args)


@dialect.op("cf.br", "vm.br", lenient=True)
def branch(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Jump(op.successors[0], args)


@dialect.op("cf.cond_br", "vm.cond_br", lenient=True)
def conditional_branch(machine: Tracer, op: Op, args: list[Value]) -> Value:
    (condition,), *targets = op.groups(args)
    taken = 0 if machine.decide(op, condition) else 1
    return Jump(op.successors[taken], targets[taken])


@dialect.op("cf.switch", "vm.br_table", lenient=True)
def switch(machine: Tracer, op: Op, args: list[Value]) -> Value:
    (flag,), default, operands = op.groups(args)
    sizes = op.integers("case_operand_segments")
    cases = op.integers("case_values") if op.name == "cf.switch" else list(range(len(sizes)))
    value = machine.decide(op, flag)
    if value not in cases:
        return Jump(op.successors[0], default)
    case = cases.index(value)
    start = sum(sizes[:case])
    return Jump(op.successors[case + 1], operands[start : start + sizes[case]])


@dialect.op("cf.assert")
def assertion(machine: Tracer, op: Op, args: list[Value]) -> None:
    if not args[0]:
        at = f" at {op.location}" if op.location else ""
        machine.trace.refusals.append(Gap(op, f"the assertion{at} fails: {op.string('msg')}"))


@dialect.op("util.unreachable", "util.scf.unreachable", "vm.fail", lenient=True)
def unreachable(machine: Tracer, op: Op, args: list[Value]) -> None:
    raise StopError(f"the program aborts at {op.name}: {(op.string('message') or '')[:100]}")


@dialect.op("scf.if", lenient=True)
def if_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    undecided = isinstance(args[0], UnknownValue) and (machine.kernel or only_computes(op))
    if undecided and (results := compute(machine, op, args)):
        return results
    region = op.regions[0 if machine.decide(op, args[0]) else 1]
    return tuple(machine.run(region).values) if region else ()


@dialect.op("scf.index_switch", lenient=True)
def index_switch(machine: Tracer, op: Op, args: list[Value]) -> Value:
    cases, value = op.integers("cases"), machine.decide(op, args[0])
    return tuple(machine.run(op.regions[cases.index(value) + 1 if value in cases else 0]).values)


@dialect.op("scf.execute_region", "hal.device.memoize", lenient=True)
def execute_region(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return tuple(machine.run(op.regions[0]).values)


def _in_kernel(machine: Tracer, op: Op, args: list[Value]) -> Value:
    """A kernel's loops are part of its computation, and are not run."""
    return compute(machine, op, args) or machine.skip(op, args, f"{op.name} in a kernel")


@dialect.op("scf.for", lenient=True)
def for_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    if machine.kernel:
        return _in_kernel(machine, op, args)
    start, stop, step = (machine.decide(op, bound) for bound in args[:3])
    if op.text("unsignedCmp"):
        start, stop = (unsigned(bound, op.operand_types[0].width) for bound in (start, stop))
    if step <= 0:
        raise StopError(f"scf.for has the step {step}")
    carried = args[3:]
    for index in range(start, stop, step):
        if index != start:
            machine.loop_again()
        carried = machine.run(op.regions[0], [index, *carried]).values
    return tuple(carried)


@dialect.op("scf.while", lenient=True)
def while_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    if machine.kernel:
        return _in_kernel(machine, op, args)
    while True:
        condition, *passed = machine.run(op.regions[0], args).values
        if not machine.decide(op, condition):
            return tuple(passed)
        args = machine.run(op.regions[1], passed).values
        machine.loop_again()
