"""`stream.cmd.*`, resources, files and timepoints: explicit allocations on a timeline."""

from itertools import accumulate

from passblame.semantics.ir import Op
from passblame.semantics.ir.types import split_list
from passblame.semantics.machine import Dialect, Value
from passblame.semantics.trace.constants import stored
from passblame.semantics.trace.contents import Contents, Weights
from passblame.semantics.trace.device import joined
from passblame.semantics.trace.dialects.stream_async import known, pattern, run_concurrently
from passblame.semantics.trace.dispatch import dispatch, entry_point
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.values import Fence, Handle, View
from passblame.semantics.trace.words import binding_name

dialect = Dialect[Tracer]()


@dialect.op("stream.context.resolve", "hal.device.resolve")
def resolve(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return tuple(-1 if type_.kind == "scalar" else Handle(type_.text) for type_ in op.result_types)


@dialect.op("stream.resource.alloc")
def alloc(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return machine.device.allocate(op, args[0])


@dialect.op("stream.resource.alloca")
def alloca(machine: Tracer, op: Op, args: list[Value]) -> Value:
    with machine.device.submission(args[1:]) as fence:
        return machine.device.allocate(op, args[0]), fence


@dialect.op("stream.resource.dealloca")
def dealloca(machine: Tracer, op: Op, args: list[Value]) -> Value:
    with machine.device.submission(args[2:]) as fence:
        machine.device.free(op, args[0])
        return fence


@dialect.op("stream.resource.subview")
def subview(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return machine.device.part(op, op.name, args[0], args[2], args[3])


@dialect.op("stream.resource.transients")
def transients(machine: Tracer, op: Op, args: list[Value]) -> Value:
    args[2].buffer.declared_mutable = True
    return args[0], Fence(joined(args[4:]))


@dialect.op("stream.resource.pack")
def pack(machine: Tracer, op: Op, args: list[Value]) -> Value:
    """Any layout will do until a pass chooses one, so the slices lie end to end."""
    offset, sizes = op.groups(args)
    *offsets, end = accumulate(sizes, initial=sum(offset))
    return (end, *offsets)


@dialect.op("stream.resource.constants")
def constants(machine: Tracer, op: Op, args: list[Value]) -> Value:
    values = split_list((op.text("values") or "[]")[1:-1])
    views = [
        View.over(stored(op.module, text, 8 * size).slice(0, 8 * size), "a constant", "constant")
        for text, size in zip(values, args, strict=True)
    ]
    return (*views, Fence())


@dialect.op("stream.resource.try_map")
def try_map(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return 1, mapped(machine, op, *args)


def mapped(machine: Tracer, op: Op, source: View, offset: int, size: int) -> View:
    contents = machine.device.part(op, op.name, source, offset, size).read()
    return View.over(contents, "a constant", "constant")


@dialect.op("stream.file.constant")
def file_constant(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return machine.device.part(op, op.name, args[0], args[2], args[3])


@dialect.op("stream.file.read")
def file_read(machine: Tracer, op: Op, args: list[Value]) -> Value:
    source, start, target, _, offset, length, *waits = args
    with machine.device.submission(waits) as fence:
        machine.device.copy(op, source, start, target, offset, length)
        return fence


def weights(size: int) -> View:
    return View.over(Contents.of(Weights(), 8 * size), "a parameter", "constant")


def _waits(op: Op, args: list[Value]) -> list[Value]:
    return args[-1:] if "timepoint" in op.operand_types[-1].text else []


@dialect.op("stream.parameter.load", "stream.cmd.parameter.load")
def parameter_load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return (*map(weights, op.groups(args)[-2]), Fence(joined(_waits(op, args))))


@dialect.op(
    *("stream.parameter.read", "stream.cmd.parameter.read"),
    *("stream.parameter.gather", "stream.cmd.parameter.gather"),
)
def parameter_read(machine: Tracer, op: Op, args: list[Value]) -> Value:
    waits = _waits(op, args)
    position = next(i for i, t in enumerate(op.operand_types) if "stream.resource" in t.text)
    spans = args[position + 2 : len(args) - len(waits)]
    with machine.device.submission(waits) as fence:
        for offset, length in zip(spans, spans[len(spans) // 2 :], strict=False):
            machine.device.fill(op, args[position], offset, length, Weights())
        return fence


@dialect.op("stream.cmd.execute", lenient=True)
def execute(machine: Tracer, op: Op, args: list[Value]) -> Value:
    resources, _, waits = op.groups(args)
    with machine.device.submission(waits) as fence:
        machine.run(op.regions[0], resources)
        return fence


@dialect.op("stream.cmd.serial")
def serial(machine: Tracer, op: Op, args: list[Value]) -> None:
    machine.run(op.regions[0])


@dialect.op("stream.cmd.concurrent")
def concurrent(machine: Tracer, op: Op, args: list[Value]) -> None:
    run_concurrently(machine, op, [])


@dialect.op("stream.cmd.flush", "stream.cmd.invalidate", "stream.cmd.discard")
def flush(machine: Tracer, op: Op, args: list[Value]) -> None:
    machine.device.part(op, op.name, args[0], args[2], args[3])


@dialect.op("stream.cmd.fill")
def fill(machine: Tracer, op: Op, args: list[Value]) -> None:
    machine.device.fill(op, args[0], args[2], args[3], pattern(op, args, -1))


@dialect.op("stream.cmd.copy")
def copy(machine: Tracer, op: Op, args: list[Value]) -> None:
    source, _, start, target, _, offset, length = args
    machine.device.copy(op, source, start, target, offset, length)


@dialect.op("stream.cmd.dispatch", lenient=True)
def dispatch_op(machine: Tracer, op: Op, args: list[Value]) -> None:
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
def join(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Fence(joined(args))


@dialect.op("stream.timepoint.chain_external", lenient=True)
def chain_external(machine: Tracer, op: Op, args: list[Value]) -> None:
    for fence in args[1:]:
        if isinstance(fence, Fence):
            fence.done |= joined(args[:1])


@dialect.op("stream.timepoint.barrier", lenient=True)
def barrier(machine: Tracer, op: Op, args: list[Value]) -> Value:
    """Stands for whatever produces the resource, which is not scheduled yet."""
    return args[0], Fence(-1)


@dialect.op("stream.timepoint.await", lenient=True)
def await_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    # Any pass may remove one that is not used, so the program must not rely on it.
    if op.is_used or op.text("sync") is not None:
        machine.device.wait(args[-1:])
    return tuple(args[: len(op.results)])
