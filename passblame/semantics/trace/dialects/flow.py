"""The `flow` dialect. Tensors are still values, so a dispatch gets copies of them."""

import math
from collections.abc import Sequence

from passblame.model.elements import whole_bytes
from passblame.semantics.ir import Op
from passblame.semantics.ir.slices import Slice, linear
from passblame.semantics.ir.types import Shape
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.trace.compute import retyped
from passblame.semantics.trace.constants import constant, stored
from passblame.semantics.trace.contents import Weights
from passblame.semantics.trace.dialects.tensor import agree, read_element, reshaped, with_element
from passblame.semantics.trace.dispatch import dispatch, entry_point
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.slicing import check_slice
from passblame.semantics.trace.values import Export, Tensor, UnknownValue, View, bit_count

dialect = Dialect[Tracer]()


def _result_shapes(op: Op, dims: Sequence[Value]) -> list[Shape]:
    if unknown := next((dim for dim in dims if isinstance(dim, UnknownValue)), None):
        raise UnsupportedError(f"a result's shape depends on {unknown.reason}")
    remaining = iter(dims)
    return [type_.shape(remaining) for type_ in op.result_types]


@dialect.op("flow.tensor.constant")
def tensor_constant(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return constant(op.module, op.text("value") or "", op.type)


@dialect.op("flow.tensor.dynamic_constant")
def dynamic_constant(machine: Tracer, op: Op, args: list[Value]) -> Value:
    text = op.text("value") or ""
    shape = op.module.parse_type(text.rpartition(" : ")[2]).shape()
    return Tensor(op.type, shape, stored(op.module, text))


@dialect.op("flow.parameter.load")
def parameter_load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Tensor.of(op.type, op.type.shape(op.groups(args)[-1]), Weights())


@dialect.op("flow.tensor.tie_shape")
def tie_shape(machine: Tracer, op: Op, args: list[Value]) -> Value:
    shape = op.type.shape(args[1:])
    agree(machine, op, args[0].shape, shape, "the dims tied to a tensor are its own")
    return retyped(args[0], op, shape)


@dialect.op("flow.tensor.reshape")
def reshape(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return reshaped(machine, op, args[0], op.type.shape(op.groups(args)[-1]))


@dialect.op("flow.tensor.bitcast", "iree_tensor_ext.bitcast")
def bitcast(machine: Tracer, op: Op, args: list[Value]) -> Value:
    shape = op.type.shape(op.groups(args)[-1])
    before, after = whole_bytes(args[0].contents.length), whole_bytes(bit_count(op.type, shape))
    agree(machine, op, (before,), (after,), "a bitcast keeps every byte")
    return retyped(args[0], op, shape)


@dialect.op("flow.tensor.load")
def load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return read_element(machine, op, args[0], op.groups(args)[-1])


@dialect.op("flow.tensor.store")
def store(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return with_element(machine, op, args[1], op.groups(args)[-1], args[0])


def _start(machine: Tracer, op: Op, tensor: Tensor, indices: list[int], sizes: Shape) -> int:
    """These slices are contiguous: they are lowered to one range of bytes."""
    if len(sizes) == len(indices):
        check_slice(
            machine, op, Slice.dense(tensor.shape, indices, sizes), op.name, tensor.type.element
        )
    return linear(tensor.shape, indices) * tensor.type.bits


@dialect.op("flow.tensor.slice")
def slice_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    (source,), _, indices, lengths, dims = op.groups(args)
    shape = op.type.shape(dims)
    agree(machine, op, (math.prod(lengths),), (math.prod(shape),), "a slice has its own lengths")
    start = _start(machine, op, source, indices, tuple(lengths))
    return Tensor(op.type, shape, source.contents.slice(start, bit_count(op.type, shape)))


@dialect.op("flow.tensor.update")
def update(machine: Tracer, op: Op, args: list[Value]) -> Value:
    (target,), _, indices, (part,), _ = op.groups(args)
    start = _start(machine, op, target, indices, part.shape)
    return Tensor(op.type, target.shape, target.contents.replaced(start, part.contents))


@dialect.op("flow.tensor.trace", "stream.tensor.trace", "hal.buffer_view.trace", lenient=True)
def trace(machine: Tracer, op: Op, args: list[Value]) -> None:
    """Prints, and changes nothing."""


@dialect.op("flow.dispatch.region", lenient=True)
def region(machine: Tracer, op: Op, args: list[Value]) -> Value:
    shapes = _result_shapes(op, op.groups(args)[0])
    results = machine.run(op.regions[0]).values
    for result, shape in zip(results, shapes, strict=True):
        if isinstance(result, Tensor):
            agree(machine, op, result.shape, shape, "a region's result is what it returns")
    return tuple(results)


def _storage(tensor: Tensor) -> View:
    view = View.over(tensor.contents, "a tensor")
    return view.part(0, tensor.type.storage(tensor.shape))


@dialect.op("flow.dispatch", "flow.dispatch.workgroups", lenient=True)
def dispatch_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    workload, operands, _, dims = op.groups(args)
    views: dict[int, View] = {}
    for position, type_ in enumerate(op.groups(op.operand_types)[1]):
        if isinstance(operands[position], Tensor):
            views[position] = _storage(operands[position])
        elif type_.kind == "tensor":
            return machine.skip(op, args, operands[position].reason)
    shapes = _result_shapes(op, dims)
    ties = op.integers("tied_operands") or [-1] * len(shapes)
    bindings, results = list(views.values()), []
    for type_, shape, tie in zip(op.result_types, shapes, ties, strict=True):
        results.append(views[tie] if tie >= 0 else _storage(Tensor.of(type_, shape, None)))
        bindings += results[-1:] if tie < 0 else []
    scalars = [value for position, value in enumerate(operands) if position not in views]
    body = op.regions[0] if op.regions else None
    export = Export("", f"at {op.location}") if body else entry_point(op)
    dispatch(machine, op, export, bindings, scalars, workload=workload, body=body)
    return tuple(
        Tensor(type_, shape, view.read(0, bit_count(type_, shape)))
        for type_, shape, view in zip(op.result_types, shapes, results, strict=True)
    )
