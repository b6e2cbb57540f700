"""The HAL's command buffers and queue, shared by the `hal` dialect and the VM's calls to it."""

from collections.abc import Sequence
from typing import NamedTuple

from passblame.semantics.ir import Op
from passblame.semantics.machine import StopError, UnsupportedError, Value
from passblame.semantics.trace.contents import Provenance
from passblame.semantics.trace.dispatch import dispatch
from passblame.semantics.trace.events import Dangling, Range
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.values import CommandBuffer, Export, UnknownValue, View
from passblame.semantics.trace.words import binding_name

Table = Sequence[View | None]
_WHOLE_BUFFER = -1


class BufferRange(NamedTuple):
    """A range of a buffer, or of the buffer in a slot of the binding table."""

    buffer: View | int | None
    offset: int
    length: int

    def resolve(self, machine: Tracer, op: Op, what: str, table: Table) -> tuple[View, int, int]:
        view = self.buffer
        if isinstance(view, int):
            slots = Range(op, what, view, 1, len(table), "the binding table", "slots")
            machine.trace.ranges.append(slots)
            if not 0 <= view < len(table):
                raise StopError(f"{what} names slot {view}, which the binding table lacks")
            view = table[view]
        if view is None:
            machine.trace.dangling.append(Dangling(op, what))
            raise StopError(f"{what} is null")
        length = view.size - self.offset if self.length == _WHOLE_BUFFER else self.length
        return view, self.offset, length

    def part(self, machine: Tracer, op: Op, what: str, table: Table = ()) -> View:
        return machine.device.part(op, what, *self.resolve(machine, op, what, table))


def run_fill(
    machine: Tracer, op: Op, target: BufferRange, pattern: Provenance, table: Table
) -> None:
    machine.device.fill(op, *target.resolve(machine, op, "the target of a fill", table), pattern)


def run_copy(
    machine: Tracer, op: Op, source: BufferRange, target: BufferRange, table: Table
) -> None:
    view, start, _ = source.resolve(machine, op, "the source of a copy", table)
    machine.device.copy(
        op, view, start, *target.resolve(machine, op, "the target of a copy", table)
    )


def record_fill(
    machine: Tracer, op: Op, commands: CommandBuffer, target: BufferRange, pattern: Provenance
) -> None:
    commands.waves[-1].append(lambda table: run_fill(machine, op, target, pattern, table))


def record_copy(
    machine: Tracer, op: Op, commands: CommandBuffer, source: BufferRange, target: BufferRange
) -> None:
    commands.waves[-1].append(lambda table: run_copy(machine, op, source, target, table))


def record_dispatch(
    machine: Tracer,
    op: Op,
    target: Sequence[Value],
    count: Sequence[Value],
    constants: Sequence[Value],
    references: Sequence[BufferRange],
) -> None:
    commands, executable, function = target
    for value in (*target, *(part for ref in references for part in ref)):
        if isinstance(value, UnknownValue):
            raise UnsupportedError(f"it depends on {value.reason}")
    if executable is None:
        machine.trace.dangling.append(Dangling(op, "the executable of a dispatch"))
        raise StopError("the executable of a dispatch is null")
    if isinstance(function, int):
        named = machine.exports.by_ordinal(executable.name, function) if machine.exports else None
        function = named or Export(executable.name, f"{executable.name}[{function}]")

    def run(table: Table) -> None:
        bindings = [
            reference.part(machine, op, binding_name(function.name, index), table)
            for index, reference in enumerate(references)
        ]
        dispatch(machine, op, function, bindings, constants, count=count)

    commands.waves[-1].append(run)


def execute(
    machine: Tracer,
    op: Op,
    fences: Sequence[Value],
    buffers: Sequence[CommandBuffer | None],
    references: Sequence[BufferRange] = (),
) -> None:
    """`fences` are the one to wait for and the one to signal."""
    table = [
        None if ref.buffer is None else ref.part(machine, op, f"slot {i} of the binding table")
        for i, ref in enumerate(references)
    ]
    with machine.device.submission(fences[:1], fences[1]):
        for wave in (wave for commands in buffers if commands for wave in commands.waves):
            machine.steps += len(wave)
            for command in machine.device.lanes(wave):
                command(table)


def alloca(machine: Tracer, op: Op, fences: Sequence[Value], size: int) -> View:
    with machine.device.submission(fences[:1], fences[1]):
        return machine.device.allocate(op, size)


def dealloca(machine: Tracer, op: Op, fences: Sequence[Value], buffer: View | None) -> None:
    with machine.device.submission(fences[:1], fences[1]):
        machine.device.free(
            op, BufferRange(buffer, 0, 0).resolve(machine, op, "a freed buffer", ())[0]
        )


def fill(machine: Tracer, op: Op, args: Sequence[Value], pattern: Provenance) -> None:
    """`args` are those of a queue operation: device, affinity, two fences, then the target."""
    with machine.device.submission(args[2:3], args[3]):
        run_fill(machine, op, BufferRange(*args[4:7]), pattern, ())


def copy(machine: Tracer, op: Op, args: Sequence[Value]) -> None:
    source, start, target, offset, length = args[4:9]
    with machine.device.submission(args[2:3], args[3]):
        run_copy(
            machine, op, BufferRange(source, start, length), BufferRange(target, offset, length), ()
        )
