"""The `stream` dialect's resources and commands, which run in program order here."""

import re
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Type, split_list
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.trace.dispatch import entry_point
from passblame.semantics.values.data import Data, boolean, index
from passblame.semantics.values.dialects.host import constant_region, region_of
from passblame.semantics.values.launch import Dispatch, dispatch
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import Region, allocate, bytes_of
from passblame.semantics.values.program import Shaped

dialect = Dialect[Executor]()
_ALIGNMENT = 64


def part(machine: Executor, whole: Region | None, offset: Data, size: Data) -> Region:
    return region_of(whole).part(machine.number(offset), machine.number(size))


def fresh(machine: Executor, op: Op, size: int, contents: Data | None = None) -> Region:
    region = allocate(machine, op, size, f"the buffer from {op.name}")
    if contents:
        region.write(machine, contents.at([slice(size)]))
    return region


def tied(machine: Executor, op: Op, region: Region) -> Region:
    """What an op that updates the region writes to: before copy-on-write, a copy."""
    return region if machine.in_place else fresh(machine, op, region.size, region.read())


def filled(machine: Executor, region: Region, value: Data, type_: Type) -> None:
    pattern = bytes_of(value.broadcast([max(8 // type_.bits, 1)]), type_)
    region.write(machine, pattern.moved(lambda a: np.resize(a, region.size)))


@dialect.op("stream.tensor.import")
def import_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    return region_of(args[0]).part(0, machine.number(args[-1]))


@dialect.op("stream.tensor.export")
def export(machine: Executor, op: Op, args: list[Value]) -> Value:
    type_ = op.type_attribute("source_encoding")
    return Shaped(args[0].tensor(type_, type_.shape(machine.numbers(args[1:-1]))), type_)


@dialect.op("stream.async.alloca", "stream.resource.alloc", "stream.resource.alloca")
def alloca(machine: Executor, op: Op, args: list[Value]) -> Value:
    return (fresh(machine, op, machine.number(args[0])), None)[: len(op.results)]


@dialect.op("stream.async.constant")
def constant(machine: Executor, op: Op, args: list[Value]) -> Value:
    size = machine.number(args[-1])
    return fresh(
        machine, op, size, constant_region(machine, op, op.text("value") or "", size).read()
    )


@dialect.op("stream.resource.constants")
def constants(machine: Executor, op: Op, args: list[Value]) -> Value:
    values = zip(split_list((op.text("values") or "[]")[1:-1]), machine.numbers(args), strict=True)
    return (
        *(
            fresh(machine, op, n, constant_region(machine, op, text, n).read())
            for text, n in values
        ),
        None,
    )


@dialect.op("stream.async.splat")
def splat(machine: Executor, op: Op, args: list[Value]) -> Value:
    region = fresh(machine, op, machine.number(args[-1]))
    filled(machine, region, args[-2], op.operand_types[-2])
    return region


@dialect.op("stream.async.clone", "stream.async.transfer")
def clone(machine: Executor, op: Op, args: list[Value]) -> Value:
    return fresh(machine, op, machine.number(args[2]), args[0].read())


@dialect.op("stream.async.slice")
def slice_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    source, _, offset, _, size = args
    return fresh(machine, op, machine.number(size), part(machine, source, offset, size).read())


@dialect.op(
    "stream.async.barrier",
    "stream.async.cast",
    "stream.timepoint.barrier",
    "stream.resource.transients",
)
def unchanged(machine: Executor, op: Op, args: list[Value]) -> Value:
    return (args[0], None)[: len(op.results)]


@dialect.op("stream.timepoint.await")
def await_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    return tuple(args[: len(op.results)])


@dialect.op("stream.async.fill", "stream.cmd.fill")
def fill(machine: Executor, op: Op, args: list[Value]) -> Value:
    target = tied(machine, op, args[0]) if op.results else args[0]
    filled(machine, part(machine, target, args[2], args[-2]), args[-1], op.operand_types[-1])
    return target


def _copy(
    machine: Executor, source: Region, start: Data, target: Region, offset: Data, size: Data
) -> Region:
    part(machine, target, offset, size).write(machine, part(machine, source, start, size).read())
    return target


@dialect.op("stream.async.update")
def update(machine: Executor, op: Op, args: list[Value]) -> Value:
    target, _, offset, _, source, size = args
    return _copy(machine, source, index(0), tied(machine, op, target), offset, size)


@dialect.op("stream.async.copy")
def copy(machine: Executor, op: Op, args: list[Value]) -> Value:
    target, _, offset, _, source, _, start, _, size = args
    return _copy(machine, source, start, tied(machine, op, target), offset, size)


@dialect.op("stream.cmd.copy")
def copy_command(machine: Executor, op: Op, args: list[Value]) -> None:
    source, _, start, target, _, offset, size = args
    _copy(machine, source, start, target, offset, size)


@dialect.op("stream.file.read")
def file_read(machine: Executor, op: Op, args: list[Value]) -> None:
    source, start, target, _, offset, size, *_ = args
    _copy(machine, source, start, target, offset, size)


@dialect.op("stream.async.load", "stream.resource.load")
def load(machine: Executor, op: Op, args: list[Value]) -> Value:
    offset = machine.number(args[2])
    return args[0].part(offset, args[0].size - offset).tensor(op.type, op.type.shape())


@dialect.op("stream.async.store", "stream.resource.store")
def store(machine: Executor, op: Op, args: list[Value]) -> Value:
    target = tied(machine, op, args[0]) if op.results else args[0]
    data = bytes_of(args[-1], op.operand_types[-1])
    target.part(machine.number(args[2]), data.shape[0]).write(machine, data)
    return target


@dialect.op("stream.resource.subview", "stream.file.constant", "util.buffer.subspan")
def subview(machine: Executor, op: Op, args: list[Value]) -> Value:
    return part(machine, args[0], args[2], args[3])


@dialect.op("stream.resource.try_map")
def try_map(machine: Executor, op: Op, args: list[Value]) -> Value:
    source, offset, size = args[0], *machine.numbers(args[1:])
    if offset + size > source.size:
        source = fresh(machine, op, offset + size, source.read())
    return Data(boolean(True)), source.part(offset, size)


@dialect.op("stream.resource.pack")
def pack(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Any layout will do until a pass chooses one, so the slices lie end to end."""
    offset, sizes = map(machine.numbers, op.groups(args))
    aligned = (-(-size // _ALIGNMENT) * _ALIGNMENT for size in sizes)
    *offsets, end = accumulate(aligned, initial=sum(offset))
    return tuple(map(index, (end, *offsets)))


def dispatch_on(
    machine: Executor,
    op: Op,
    args: list[Value],
    ranges: Sequence[tuple[Data, Data]],
    result_sizes: Sequence[Data],
) -> Value:
    """The bindings are the resource operands, then the results that are tied to none of them."""
    workload, operands, *_ = op.groups(args)
    ties = op.integers("tied_operands") or [-1] * len(result_sizes)
    for tie in (tie for tie in ties if tie >= 0):
        operands[tie] = tied(machine, op, operands[tie])
    bindings = [operand for operand in operands if isinstance(operand, Region)]
    bindings[: len(ranges)] = [part(machine, b, *r) for b, r in zip(bindings, ranges, strict=False)]
    sizes = zip(machine.numbers(result_sizes), ties, strict=True)
    results = [operands[tie] if tie >= 0 else fresh(machine, op, size) for size, tie in sizes]
    bindings += [result for result, tie in zip(results, ties, strict=True) if tie < 0]
    _dispatch(machine, op, bindings, [o for o in operands if isinstance(o, Data)], workload)
    return tuple(results)


def _dispatch(
    machine: Executor, op: Op, bindings: list[Region], scalars: list[Data], workload: list[Data]
) -> None:
    export = entry_point(op)
    place = export.executable, export.name
    dispatch(machine, Dispatch(op, place, bindings, scalars, machine.numbers(workload)))


@dialect.op("stream.async.dispatch")
def async_dispatch(machine: Executor, op: Op, args: list[Value]) -> Value:
    *_, offsets, _, lengths, result_sizes = op.groups(args)
    return dispatch_on(machine, op, args, list(zip(offsets, lengths, strict=True)), result_sizes)


@dialect.op("stream.cmd.dispatch")
def dispatch_command(machine: Executor, op: Op, args: list[Value]) -> None:
    workload, scalars, resources, _, offsets, lengths = op.groups(args)
    bindings = [part(machine, *each) for each in zip(resources, offsets, lengths, strict=True)]
    _dispatch(machine, op, bindings, scalars, workload)


@dialect.op(
    *("stream.async.execute", "stream.async.concurrent"),
    *("stream.cmd.execute", "stream.cmd.serial", "stream.cmd.concurrent"),
)
def execute(machine: Executor, op: Op, args: list[Value]) -> Value:
    resources = args[: len(op.regions[0][0].arguments)]
    yielded = [
        value for value in machine.run(op.regions[0], resources).values if isinstance(value, Region)
    ]
    return (*yielded, None)[: len(op.results)]


def _named(machine: Executor, op: Op, args: list[Value], count: int) -> list[Region]:
    """The parameters that the op reads. Their names were attributes, and later became operands."""
    buffers = [a for a, t in zip(args, op.operand_types, strict=True) if t.text == "!util.buffer"]
    names = [bytes(buffer.read().array).decode(errors="replace") for buffer in buffers]
    spelled = (op.text(name) or "" for name in ("source_scope", "source_key", "source_keys"))
    scope = names or re.findall(r'"([^"]*)"', "".join(spelled))
    if len(scope) < count:
        raise UnsupportedError(f"{op.name} does not name its parameters")
    prefix = scope[0] if len(scope) > count else ""
    return [
        Region.over(machine.constants.parameter(prefix, key), f"the parameter {key}", constant=True)
        for key in scope[-count:]
    ]


def _integers(machine: Executor, op: Op, args: list[Value], type_: str) -> list[int]:
    return [
        machine.number(a) for a, t in zip(args, op.operand_types, strict=True) if t.text == type_
    ]


@dialect.op("stream.parameter.load", "stream.cmd.parameter.load", "stream.async.parameter.load")
def parameter_load(machine: Executor, op: Op, args: list[Value]) -> Value:
    offsets, sizes = _integers(machine, op, args, "i64"), _integers(machine, op, args, "index")
    rows = zip(_named(machine, op, args, len(offsets)), offsets, sizes, strict=True)
    return (*(whole.part(offset, size) for whole, offset, size in rows), None)


@dialect.op(
    *(f"stream.{kind}parameter.{verb}" for kind in ("", "cmd.") for verb in ("read", "gather"))
)
def parameter_gather(machine: Executor, op: Op, args: list[Value]) -> None:
    starts, (_, *spans) = _integers(machine, op, args, "i64"), _integers(machine, op, args, "index")
    target = next(a for a, t in zip(args, op.operand_types, strict=True) if "resource" in t.text)
    rows = zip(
        _named(machine, op, args, len(starts)), starts, spans, spans[len(starts) :], strict=False
    )
    for whole, start, offset, size in rows:
        target.part(offset, size).write(machine, whole.part(start, size).read())
