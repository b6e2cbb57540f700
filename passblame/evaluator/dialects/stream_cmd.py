"""`stream.cmd.*`, resources, files and timepoints: explicit allocations on a timeline."""

from itertools import accumulate

from passblame.evaluator.constants import stored
from passblame.evaluator.contents import Contents, Weights
from passblame.evaluator.device import joined
from passblame.evaluator.dialects.stream_async import known, pattern, run_concurrently
from passblame.evaluator.dispatch import binding_name, dispatch, entry_point
from passblame.evaluator.machine import Machine
from passblame.evaluator.registry import Dialect
from passblame.evaluator.values import Fence, Token, Value, View
from passblame.ir import Op
from passblame.ir.types import split_list

dialect = Dialect()


@dialect.op("stream.context.resolve", "hal.device.resolve")
def resolve(machine: Machine, op: Op, args: list[Value]) -> Value:
    return tuple(-1 if type_.kind == "scalar" else Token(type_.text) for type_ in op.result_types)


@dialect.op("stream.resource.alloc")
def alloc(machine: Machine, op: Op, args: list[Value]) -> Value:
    return machine.device.allocate(op, args[0])


@dialect.op("stream.resource.alloca")
def alloca(machine: Machine, op: Op, args: list[Value]) -> Value:
    with machine.device.submission(args[1:]) as fence:
        return machine.device.allocate(op, args[0]), fence


@dialect.op("stream.resource.dealloca")
def dealloca(machine: Machine, op: Op, args: list[Value]) -> Value:
    with machine.device.submission(args[2:]) as fence:
        machine.device.free(op, args[0])
        return fence


@dialect.op("stream.resource.subview")
def subview(machine: Machine, op: Op, args: list[Value]) -> Value:
    return machine.device.part(op, op.name, args[0], args[2], args[3])


@dialect.op("stream.resource.transients")
def transients(machine: Machine, op: Op, args: list[Value]) -> Value:
    args[2].buffer.declared_mutable = True
    return args[0], Fence(joined(args[4:]))


@dialect.op("stream.resource.pack")
def pack(machine: Machine, op: Op, args: list[Value]) -> Value:
    """Any layout will do until a pass chooses one, so the slices lie end to end."""
    offset, sizes = op.groups(args)
    *offsets, end = accumulate(sizes, initial=sum(offset))
    return (end, *offsets)


@dialect.op("stream.resource.constants")
def constants(machine: Machine, op: Op, args: list[Value]) -> Value:
    values = split_list((op.text("values") or "[]")[1:-1])
    views = [
        View.over(stored(op.module, text, 8 * size).slice(0, 8 * size), "a constant", "constant")
        for text, size in zip(values, args, strict=True)
    ]
    return (*views, Fence())


@dialect.op("stream.resource.try_map")
def try_map(machine: Machine, op: Op, args: list[Value]) -> Value:
    return 1, mapped(machine, op, *args)


def mapped(machine: Machine, op: Op, source: View, offset: int, size: int) -> View:
    contents = machine.device.part(op, op.name, source, offset, size).read()
    return View.over(contents, "a constant", "constant")


@dialect.op("stream.file.constant")
def file_constant(machine: Machine, op: Op, args: list[Value]) -> Value:
    return machine.device.part(op, op.name, args[0], args[2], args[3])


@dialect.op("stream.file.read")
def file_read(machine: Machine, op: Op, args: list[Value]) -> Value:
    source, start, target, _, offset, length, *waits = args
    with machine.device.submission(waits) as fence:
        machine.device.copy(op, source, start, target, offset, length)
        return fence


def weights(size: int) -> View:
    return View.over(Contents.of(Weights(), 8 * size), "a parameter", "constant")


def _waits(op: Op, args: list[Value]) -> list[Value]:
    return args[-1:] if "timepoint" in op.operand_types[-1].text else []


@dialect.op("stream.parameter.load", "stream.cmd.parameter.load")
def parameter_load(machine: Machine, op: Op, args: list[Value]) -> Value:
    return (*map(weights, op.groups(args)[-2]), Fence(joined(_waits(op, args))))


@dialect.op(
    *("stream.parameter.read", "stream.cmd.parameter.read"),
    *("stream.parameter.gather", "stream.cmd.parameter.gather"),
)
def parameter_read(machine: Machine, op: Op, args: list[Value]) -> Value:
    waits = _waits(op, args)
    position = next(i for i, t in enumerate(op.operand_types) if "stream.resource" in t.text)
    spans = args[position + 2 : len(args) - len(waits)]
    with machine.device.submission(waits) as fence:
        for offset, length in zip(spans, spans[len(spans) // 2 :], strict=False):
            machine.device.fill(op, args[position], offset, length, Weights())
        return fence


@dialect.op("stream.cmd.execute", lenient=True)
def execute(machine: Machine, op: Op, args: list[Value]) -> Value:
    resources, _, waits = op.groups(args)
    with machine.device.submission(waits) as fence:
        machine.run(op.regions[0], resources)
        return fence


@dialect.op("stream.cmd.serial")
def serial(machine: Machine, op: Op, args: list[Value]) -> None:
    machine.run(op.regions[0])


@dialect.op("stream.cmd.concurrent")
def concurrent(machine: Machine, op: Op, args: list[Value]) -> None:
    run_concurrently(machine, op, [])


@dialect.op("stream.cmd.flush", "stream.cmd.invalidate", "stream.cmd.discard")
def flush(machine: Machine, op: Op, args: list[Value]) -> None:
    machine.device.part(op, op.name, args[0], args[2], args[3])


@dialect.op("stream.cmd.fill")
def fill(machine: Machine, op: Op, args: list[Value]) -> None:
    machine.device.fill(op, args[0], args[2], args[3], pattern(op, args, -1))


@dialect.op("stream.cmd.copy")
def copy(machine: Machine, op: Op, args: list[Value]) -> None:
    source, _, start, target, _, offset, length = args
    machine.device.copy(op, source, start, target, offset, length)


@dialect.op("stream.cmd.dispatch", lenient=True)
def dispatch_op(machine: Machine, op: Op, args: list[Value]) -> None:
    workload, constants, resources, _, offsets, lengths = op.groups(args)
    known(op, [*resources, *offsets, *lengths])
    export = entry_point(op)
    bindings = [
        machine.device.part(op, binding_name(export.name, index), *binding)
        for index, binding in enumerate(zip(resources, offsets, lengths, strict=True))
    ]
    dispatch(machine, op, export, bindings, constants, workload=workload)


@dialect.op(
    *("stream.timepoint.immediate", "stream.timepoint.import", "stream.timepoint.export"),
    *("stream.timepoint.join", "hal.fence.join"),
    lenient=True,
)
def join(machine: Machine, op: Op, args: list[Value]) -> Value:
    return Fence(joined(args))


@dialect.op("stream.timepoint.chain_external", lenient=True)
def chain_external(machine: Machine, op: Op, args: list[Value]) -> None:
    for fence in args[1:]:
        if isinstance(fence, Fence):
            fence.done |= joined(args[:1])


@dialect.op("stream.timepoint.barrier", lenient=True)
def barrier(machine: Machine, op: Op, args: list[Value]) -> Value:
    """Stands for whatever produces the resource, which is not scheduled yet."""
    return args[0], Fence(-1)


@dialect.op("stream.timepoint.await", lenient=True)
def await_op(machine: Machine, op: Op, args: list[Value]) -> Value:
    machine.device.wait(args[-1:])
    return tuple(args[: len(op.results)])
