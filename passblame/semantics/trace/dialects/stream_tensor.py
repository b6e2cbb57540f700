"""`stream.tensor.*`: resources that still know their shapes, and are still plain values."""

import math
from collections.abc import Sequence

from passblame.semantics.ir import Op
from passblame.semantics.ir.slices import Slice, linear
from passblame.semantics.ir.types import Shape, Type
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.trace.constants import stored
from passblame.semantics.trace.contents import Contents, Weights
from passblame.semantics.trace.dialects.stream_async import dispatch_on_resources, tied
from passblame.semantics.trace.events import Fit
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.slicing import check_slice
from passblame.semantics.trace.values import View, bit_count, splat

dialect = Dialect[Tracer]()


def _encoding(op: Op, name: str, dims: Sequence[int]) -> tuple[Type, Shape]:
    type_ = op.type_attribute(name)
    if not type_.bits:
        raise UnsupportedError(f"the size of {type_.text}")
    return type_, type_.shape(dims)


def _result(machine: Tracer, op: Op, dims: Sequence[int], size: int, contents: Contents) -> View:
    type_, shape = _encoding(op, "result_encoding", dims)
    machine.trace.fits.append(Fit(op, op.name, type_.padded(shape), type_.bits, size))
    return machine.device.allocate(op, size, contents.slice(0, bit_count(type_, shape)))


def _start(
    machine: Tracer, op: Op, type_: Type, shape: Shape, indices: list[int], sizes: Sequence[int]
) -> int:
    if len(sizes) == len(indices):
        check_slice(machine, op, Slice.dense(shape, indices, sizes), op.name, type_.element)
    return linear(shape, indices) * type_.bits


@dialect.op("stream.tensor.sizeof")
def sizeof(machine: Tracer, op: Op, args: list[Value]) -> Value:
    type_, shape = _encoding(op, "encoding", args)
    return type_.storage(shape)


@dialect.op("stream.tensor.empty")
def empty(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return _result(machine, op, args[:-1], args[-1], Contents(0))


@dialect.op("stream.tensor.constant")
def constant(machine: Tracer, op: Op, args: list[Value]) -> Value:
    type_, shape = _encoding(op, "result_encoding", args)
    contents = stored(op.module, op.text("value") or "", bit_count(type_, shape))
    return _result(machine, op, args, type_.storage(shape), contents)


@dialect.op("stream.tensor.parameter.load")
def parameter_load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return _result(machine, op, op.groups(args)[-2], args[-1], Contents.of(Weights(), 8 * args[-1]))


@dialect.op("stream.tensor.splat")
def splat_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    value, *dims, size = args
    type_, shape = _encoding(op, "result_encoding", dims)
    contents = Contents.of(splat(value, type_), bit_count(type_, shape))
    return _result(machine, op, dims, size, contents)


@dialect.op("stream.tensor.clone", "stream.tensor.encode")
def clone(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return _result(machine, op, op.groups(args)[-2], args[-1], args[0].read())


@dialect.op("stream.tensor.slice")
def slice_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    (source,), source_dims, _, indices, lengths, dims, (size,) = op.groups(args)
    type_, shape = _encoding(op, "source_encoding", source_dims)
    start = _start(machine, op, type_, shape, indices, lengths)
    return _result(machine, op, dims, size, source.read(start, 8 * size))


def _updated(
    machine: Tracer, op: Op, groups: list[list[Value]], sizes: Sequence[int], part: Contents
) -> View:
    (target,), dims, _, indices, *_ = groups
    type_, shape = _encoding(op, "target_encoding", dims)
    result = tied(machine, target)
    result.write(part, _start(machine, op, type_, shape, indices, sizes))
    return result


@dialect.op("stream.tensor.update")
def update(machine: Tracer, op: Op, args: list[Value]) -> Value:
    groups = op.groups(args)
    type_, shape = _encoding(op, "update_encoding", groups[5])
    return _updated(machine, op, groups, shape, groups[4][0].read(0, bit_count(type_, shape)))


@dialect.op("stream.tensor.fill", "stream.tensor.store")
def fill(machine: Tracer, op: Op, args: list[Value]) -> Value:
    groups, type_ = op.groups(args), op.type_attribute("target_encoding")
    sizes = groups[4] if op.name.endswith("fill") else [1] * len(groups[3])
    part = Contents.of(splat(args[-1], type_), math.prod(sizes) * type_.bits)
    return _updated(machine, op, groups, sizes, part)


@dialect.op("stream.tensor.load")
def load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    (source,), dims, _, indices = op.groups(args)
    type_, shape = _encoding(op, "source_encoding", dims)
    start = _start(machine, op, type_, shape, indices, [1] * len(indices))
    return machine.readbacks.read(machine.trace, op, source.read(start, type_.bits), op.type)


@dialect.op("stream.tensor.dispatch", lenient=True)
def dispatch_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    workload, operands, _, _, result_sizes, _ = op.groups(args)
    return dispatch_on_resources(machine, op, workload, operands, None, result_sizes)
