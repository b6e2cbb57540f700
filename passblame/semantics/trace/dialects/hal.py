"""The `hal` dialect's devices, buffers and commands."""

from passblame.semantics.ir import Op
from passblame.semantics.ir.numbers import wrap
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.trace import queue
from passblame.semantics.trace.contents import Weights
from passblame.semantics.trace.dialects.stream_async import load_scalar, pattern, store_scalar
from passblame.semantics.trace.dialects.stream_cmd import mapped, weights
from passblame.semantics.trace.dispatch import entry_point
from passblame.semantics.trace.exports import Exports
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.queue import BufferRange
from passblame.semantics.trace.values import CommandBuffer, Executable, Fence, Handle

dialect = Dialect[Tracer]()
# The program looks for its devices among these, and each says yes to every query.
DEVICE_COUNT = 64


@dialect.op("hal.devices.count")
def device_count(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return DEVICE_COUNT


@dialect.op("hal.devices.get")
def device_get(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Handle(f"device {args[0]}")


@dialect.op("hal.device.query")
def query(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return 1, wrap(-1, op.result_types[1].width)


@dialect.op("hal.device.allocator", "hal.command_buffer.device")
def allocator(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Handle(op.type.text)


@dialect.op(
    *("hal.encoding_type", "hal.memory_type", "hal.buffer_usage", "hal.fence.query"),
    "hal.allocator.resolve_memory_properties",
)
def flags(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return (0,) * len(op.results)


@dialect.op("hal.allocator.select", "hal.allocator.select.attr")
def select(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Handle("device"), -1


@dialect.op("hal.allocator.allocate")
def allocate(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return machine.device.allocate(op, args[-1])


@dialect.op("hal.allocator.import")
def import_buffer(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return 1, mapped(machine, op, *args[-3:])


@dialect.op("hal.ex.file.from_memory")
def file_from_memory(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return machine.device.part(op, op.name, *args[2:5])


@dialect.op("hal.buffer.subspan")
def subspan(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return BufferRange(*args).part(machine, op, op.name)


@dialect.op("hal.buffer.load")
def load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return load_scalar(machine, op, *args)


@dialect.op("hal.buffer.store")
def store(machine: Tracer, op: Op, args: list[Value]) -> None:
    store_scalar(machine, op, args[1], args[2], args, 0)


@dialect.op("hal.executable.create", "hal.executable.lookup", lenient=True)
def executable(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Executable((op.references("executable_target") or op.references("executable"))[0])


@dialect.op("hal.executable.export.ordinal", "hal.executable.lookup.function")
def function(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return entry_point(op, "entry_point")


@dialect.op("hal.executable.calculate_workgroups", lenient=True)
def calculate_workgroups(machine: Tracer, op: Op, args: list[Value]) -> Value:
    kernel = Exports(machine.module).find(entry_point(op, "entry_point"))
    if kernel is None or not kernel.export.regions[0]:
        raise UnsupportedError("the export has no count region")
    return tuple(machine.call(kernel.export, args).values)


@dialect.op("hal.command_buffer.create")
def create(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return CommandBuffer()


@dialect.op(
    *("hal.command_buffer.finalize", "hal.device.queue.flush", "hal.fence.signal"),
    *("hal.command_buffer.begin_debug_group", "hal.command_buffer.end_debug_group"),
)
def nothing(machine: Tracer, op: Op, args: list[Value]) -> None:
    """These move no data."""


@dialect.op("hal.command_buffer.execution_barrier")
def barrier(machine: Tracer, op: Op, args: list[Value]) -> None:
    args[0].waves.append([])


@dialect.op("hal.command_buffer.fill_buffer")
def fill_buffer(machine: Tracer, op: Op, args: list[Value]) -> None:
    queue.record_fill(machine, op, args[0], BufferRange(*args[1:4]), pattern(op, args, 4))


@dialect.op("hal.command_buffer.copy_buffer", "hal.command_buffer.update_buffer")
def copy_buffer(machine: Tracer, op: Op, args: list[Value]) -> None:
    start, target, offset, length = args[-4:]
    source = BufferRange(args[1], start, length)
    queue.record_copy(machine, op, args[0], source, BufferRange(target, offset, length))


@dialect.op("hal.command_buffer.dispatch", lenient=True)
def dispatch(machine: Tracer, op: Op, args: list[Value]) -> None:
    constants, *bindings = op.groups(args)[-4:]
    references = list(map(BufferRange, *bindings))
    queue.record_dispatch(machine, op, args[:3], args[3:6], constants, references)


@dialect.op("hal.device.queue.alloca")
def alloca(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return queue.alloca(machine, op, args[2:4], args[-1])


@dialect.op("hal.device.queue.dealloca")
def dealloca(machine: Tracer, op: Op, args: list[Value]) -> None:
    queue.dealloca(machine, op, args[2:4], args[4])


@dialect.op("hal.device.queue.fill")
def fill(machine: Tracer, op: Op, args: list[Value]) -> None:
    queue.fill(machine, op, args, pattern(op, args, 7))


@dialect.op("hal.device.queue.copy", "hal.device.queue.update", "hal.device.queue.read")
def copy(machine: Tracer, op: Op, args: list[Value]) -> None:
    queue.copy(machine, op, args)


@dialect.op("hal.device.queue.execute", "hal.device.queue.barrier")
def execute(machine: Tracer, op: Op, args: list[Value]) -> None:
    queue.execute(machine, op, args[2:4], args[4:])


@dialect.op("hal.device.queue.execute.indirect")
def execute_indirect(machine: Tracer, op: Op, args: list[Value]) -> None:
    table, slots = args[5:], len(args[5:]) // 3
    references = list(map(BufferRange, table[:slots], table[slots:], table[2 * slots :]))
    queue.execute(machine, op, args[2:4], args[4:5], references)


@dialect.op("hal.fence.create")
def fence_create(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Fence()


@dialect.op("hal.fence.await", lenient=True)
def fence_await(machine: Tracer, op: Op, args: list[Value]) -> Value:
    machine.device.wait(args[1:])
    return 0


@dialect.op("io_parameters.load")
def parameters_load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    with machine.device.submission(args[2:3], args[3]):
        return tuple(map(weights, op.groups(args)[-1]))


@dialect.op("io_parameters.gather")
def parameters_gather(machine: Tracer, op: Op, args: list[Value]) -> None:
    (target,), offsets, lengths = op.groups(args)[-3:]
    with machine.device.submission(args[2:3], args[3]):
        for offset, length in zip(offsets, lengths, strict=True):
            machine.device.fill(op, target, offset, length, Weights())
