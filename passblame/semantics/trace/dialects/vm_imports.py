"""The runtime modules that a VM program calls, by import name."""

from passblame.semantics.ir import Op
from passblame.semantics.ir.numbers import unsigned, wrap
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.trace import queue
from passblame.semantics.trace.contents import Fill, Weights
from passblame.semantics.trace.device import joined
from passblame.semantics.trace.dialects import abi, hal, stream_cmd, util
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.outputs import record_call
from passblame.semantics.trace.queue import BufferRange
from passblame.semantics.trace.values import Executable, Export, Fence, View

imports = Dialect[Tracer]()

# These take their arguments in the order of the op that they implement.
for _name in (
    *("devices.count", "devices.get", "allocator.select", "allocator.allocate", "buffer.subspan"),
    *("command_buffer.create", "command_buffer.finalize", "command_buffer.execution_barrier"),
    *("command_buffer.begin_debug_group", "command_buffer.end_debug_group", "device.allocator"),
    *("device.queue.dealloca", "device.queue.copy", "device.queue.update", "device.queue.read"),
    *("device.queue.flush", "fence.create", "fence.signal", "fence.query"),
):
    imports[f"hal.{_name}"] = hal.dialect[f"hal.{_name}"]
for _name in ("buffer_view.buffer", "buffer_view.rank", "buffer_view.create"):
    imports[f"hal.{_name}"] = abi.dialect[f"hal.{_name}"]
imports["hal.buffer.length"] = util.dialect["hal.buffer.length"]
imports.op("hal.buffer_view.trace", lenient=True)(hal.nothing)
imports.op("check.*", lenient=True)(record_call)


def _references(args: list[Value]) -> list[Value]:
    """Leaves out the flags that later releases pass beside fences and command buffers."""
    return [value for value in args if not isinstance(value, int)]


def _either(buffer: View | None, slot: int, offset: int, length: int) -> BufferRange:
    return BufferRange(slot if buffer is None else buffer, offset, length)


@imports.op("hal.device.query.i64")
def query(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return 1, -1


@imports.op("hal.allocator.import")
def import_buffer(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return stream_cmd.mapped(machine, op, *args[-3:])


@imports.op("hal.ex.file.from_memory")
def file_from_memory(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return machine.device.part(op, "a file", *args[3:6])


@imports.op("hal.buffer.assert")
def buffer_assert(machine: Tracer, op: Op, args: list[Value]) -> None:
    abi.assert_buffer(machine, op, args[0], args[3])


@imports.op("hal.buffer.load")
def load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    view, offset, length = BufferRange(*args).resolve(machine, op, "the source of a load", ())
    contents = machine.device.read(op, view, offset, length)
    value = machine.readbacks.read(machine.trace, op, contents, op.type)
    return wrap(unsigned(value, 8 * length), 32) if isinstance(value, int) else value


@imports.op("hal.buffer.store")
def store(machine: Tracer, op: Op, args: list[Value]) -> None:
    queue.run_fill(machine, op, BufferRange(*args[1:]), Fill(args[0], 8 * args[3]), ())


@imports.op("hal.buffer_view.assert")
def view_assert(machine: Tracer, op: Op, args: list[Value]) -> None:
    abi.expect_view(machine, op, args[0], tuple(args[4:]), args[2] & 0xFF)


@imports.op("hal.buffer_view.dim")
def view_dim(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return abi.dim_of(machine, op, *args)


@imports.op("hal.executable.create")
def executable(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Executable(args[-2].buffer.symbol)


@imports.op("hal.executable.lookup.function")
def lookup_function(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Export(args[0].name, args[1].text())


@imports.op("hal.command_buffer.fill_buffer")
def fill_buffer(machine: Tracer, op: Op, args: list[Value]) -> None:
    commands, buffer, offset, length, slot, pattern, size = args[:7]
    target = _either(buffer, slot, offset, length)
    queue.record_fill(machine, op, commands, target, Fill(pattern, 8 * size))


@imports.op("hal.command_buffer.update_buffer")
def update_buffer(machine: Tracer, op: Op, args: list[Value]) -> None:
    commands, source, start, buffer, offset, length, slot = args[:7]
    target = _either(buffer, slot, offset, length)
    queue.record_copy(machine, op, commands, BufferRange(source, start, length), target)


@imports.op("hal.command_buffer.copy_buffer")
def copy_buffer(machine: Tracer, op: Op, args: list[Value]) -> None:
    commands, source_slot, slot, source, start, buffer, offset, length = args[:8]
    origin, target = (
        _either(source, source_slot, start, length),
        _either(buffer, slot, offset, length),
    )
    queue.record_copy(machine, op, commands, origin, target)


@imports.op("hal.command_buffer.dispatch", lenient=True)
def dispatch(machine: Tracer, op: Op, args: list[Value]) -> None:
    first = 7 + op.integers("segment_sizes")[7]
    references = [
        _either(args[i + 2], args[i + 1], args[i + 3], args[i + 4])
        for i in range(first, len(args), 5)
    ]
    count = [unsigned(n, 32) if isinstance(n, int) else n for n in args[3:6]]
    queue.record_dispatch(machine, op, args[:3], count, args[7:first], references)


@imports.op("hal.device.queue.alloca")
def alloca(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return queue.alloca(machine, op, args[2:4], args[7])


@imports.op("hal.device.queue.fill")
def fill(machine: Tracer, op: Op, args: list[Value]) -> None:
    queue.fill(machine, op, args, Fill(args[7], 8 * args[8]))


@imports.op("hal.device.queue.execute", "hal.device.queue.barrier")
def execute(machine: Tracer, op: Op, args: list[Value]) -> None:
    queue.execute(machine, op, args[2:4], _references(args[4:]))


@imports.op("hal.device.queue.execute.indirect")
def execute_indirect(machine: Tracer, op: Op, args: list[Value]) -> None:
    first = len(args) - 3 * op.integers("segment_sizes")[-1]
    references = [BufferRange(*args[i : i + 3]) for i in range(first, len(args), 3)]
    queue.execute(machine, op, args[2:4], args[4:5], references)


@imports.op("hal.fence.join", lenient=True)
def fence_join(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Fence(joined(_references(args)))


@imports.op("hal.fence.await", lenient=True)
def fence_await(machine: Tracer, op: Op, args: list[Value]) -> Value:
    machine.device.wait(_references(args))
    return 0


def _spans(table: View) -> list[tuple[int, int]]:
    """Each span is the offset in the parameter, the offset in the buffer, and the length."""
    words = table.read().elements(64)
    if words is None:
        raise UnsupportedError("its spans are unknown")
    return list(zip(words[1::3], words[2::3], strict=True))


@imports.op("io_parameters.load")
def parameters_load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    with machine.device.submission(args[2:3], args[3]):
        return [stream_cmd.weights(length) for _, length in _spans(args[-1])]


@imports.op("io_parameters.gather")
def parameters_gather(machine: Tracer, op: Op, args: list[Value]) -> None:
    with machine.device.submission(args[2:3], args[3]):
        for offset, length in _spans(args[-1]):
            machine.device.fill(op, args[5], offset, length, Weights())
