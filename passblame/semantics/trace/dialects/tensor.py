"""The `tensor` dialect, and the ops of other dialects that only change a tensor's type."""

import math
from collections.abc import Sequence

from passblame.semantics.ir import Op
from passblame.semantics.ir.numbers import wrap
from passblame.semantics.ir.shapes import result_shape
from passblame.semantics.ir.slices import Slice, linear, mixed
from passblame.semantics.ir.types import Shape
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.trace.compute import captured, compute, retyped
from passblame.semantics.trace.contents import Contents
from passblame.semantics.trace.events import SameShape
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.slicing import check_slice, extracted, with_slice
from passblame.semantics.trace.values import Tensor, UnknownValue, splat

dialect = Dialect[Tracer]()


def agree(machine: Tracer, op: Op, expected: Shape, observed: Shape, derivation: str) -> None:
    machine.trace.agreements.append(SameShape(op, op.name, expected, observed, derivation))


def reshaped(machine: Tracer, op: Op, tensor: Tensor, shape: Shape) -> Tensor:
    agree(
        machine,
        op,
        (math.prod(tensor.shape),),
        (math.prod(shape),),
        "a reshape keeps every element",
    )
    return retyped(tensor, op, shape)


def inserted(machine: Tracer, op: Op, target: Tensor, box: Slice, part: Contents) -> Tensor:
    check_slice(machine, op, box, op.name, target.type.element)
    origin = machine.kernel.origin if machine.kernel else None
    contents = with_slice(machine, op, box, target.contents, part, target.type.bits, origin)
    return Tensor(target.type, target.shape, contents)


def _element(machine: Tracer, op: Op, tensor: Tensor, indices: Sequence[int]) -> int:
    box = Slice.dense(tensor.shape, indices, [1] * len(indices))
    check_slice(machine, op, box, op.name, tensor.type.element)
    return linear(tensor.shape, indices) * tensor.type.bits


def read_element(machine: Tracer, op: Op, tensor: Tensor, indices: Sequence[int]) -> Value:
    contents = tensor.contents.slice(_element(machine, op, tensor, indices), tensor.type.bits)
    if not machine.kernel:
        return machine.readbacks.read(machine.trace, op, contents, op.type)
    # What a kernel reads for itself is no readback: it matters only as an input of its results.
    value = contents.value()
    return UnknownValue("tensor data", (contents,)) if value is None else wrap(value, op.type.width)


def with_element(
    machine: Tracer, op: Op, tensor: Tensor, indices: Sequence[int], value: Value
) -> Tensor:
    element = Contents.of(splat(value, tensor.type), tensor.type.bits)
    contents = tensor.contents.replaced(_element(machine, op, tensor, indices), element)
    return Tensor(tensor.type, tensor.shape, contents)


@dialect.op("tensor.empty", "flow.tensor.empty", "flow.tensor.alloca")
def empty(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Tensor.of(op.type, op.type.shape(args), None)


@dialect.op("tensor.splat", "flow.tensor.splat")
def splat_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Tensor.of(op.type, op.type.shape(args[1:]), splat(args[0], op.type))


@dialect.op("tensor.from_elements", lenient=True)
def from_elements(machine: Tracer, op: Op, args: list[Value]) -> Value:
    parts = (Contents.of(splat(value, op.type), op.type.bits) for value in args)
    return Tensor(op.type, op.type.shape(), Contents.joined(parts))


@dialect.op("tensor.dim")
def dim(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return args[0].shape[args[1]]


@dialect.op("tensor.rank")
def rank(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return len(args[0].shape)


@dialect.op("tensor.cast")
def cast(machine: Tracer, op: Op, args: list[Value]) -> Value:
    (tensor,) = args
    if op.type.kind != "tensor":
        return tensor
    dims = zip(tensor.shape, op.type.dims, strict=True)
    shape = tuple(actual if static is None else static for actual, static in dims)
    what, why = f"the operand of {op.name}", f"it is cast to {op.type.text}"
    machine.trace.agreements.append(SameShape(op, what, shape, tensor.shape, why))
    return retyped(tensor, op, shape)


@dialect.op(
    *("tensor.bitcast", "iree_encoding.set_encoding", "util.numeric.optional_narrow"),
    *("iree_tensor_ext.compute_barrier.start", "iree_tensor_ext.compute_barrier.end"),
    *("flow.tensor.clone", "flow.tensor.barrier", "flow.tensor.transfer", "flow.tensor.encode"),
    "hal.tensor.transients",
)
def same_values(machine: Tracer, op: Op, args: list[Value]) -> Value:
    """Contents are followed in logical order, so an encoding does not change them."""
    return retyped(args[0], op, args[0].shape) if isinstance(args[0], Tensor) else args[0]


@dialect.op("iree_encoding.unset_encoding")
def unset_encoding(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return retyped(args[0], op, op.type.shape(args[1:]))


@dialect.op("tensor.collapse_shape")
def collapse_shape(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return retyped(args[0], op, result_shape(op, args))


@dialect.op("tensor.expand_shape")
def expand_shape(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return reshaped(machine, op, args[0], result_shape(op, args))


@dialect.op("tensor.reshape")
def reshape(machine: Tracer, op: Op, args: list[Value]) -> Value:
    tensor, shape = args
    dims = shape.contents.elements(shape.type.bits)
    if not op.type.dynamic_count:
        dims = op.type.shape()
    if dims is None:
        raise UnsupportedError("its shape depends on tensor data")
    return reshaped(machine, op, tensor, tuple(dims))


@dialect.op("tensor.extract")
def extract(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return read_element(machine, op, args[0], args[1:])


@dialect.op("tensor.insert")
def insert(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return with_element(machine, op, args[1], args[2:], args[0])


@dialect.op("tensor.extract_slice")
def extract_slice(machine: Tracer, op: Op, args: list[Value]) -> Value:
    source = args[0]
    box = Slice.of(op, source.shape, op.groups(args))
    check_slice(machine, op, box, op.name, source.type.element)
    contents = extracted(machine, op, box, source.contents, source.type.bits)
    return Tensor(op.type, box.reduced(op, op.type), contents)


@dialect.op("tensor.insert_slice")
def insert_slice(machine: Tracer, op: Op, args: list[Value]) -> Value:
    part, target = args[:2]
    box = Slice.of(op, target.shape, op.groups(args))
    agree(
        machine, op, part.shape, box.reduced(op, part.type), "a slice has the shape of its source"
    )
    return inserted(machine, op, target, box, part.contents)


@dialect.op("tensor.concat")
def concat(machine: Tracer, op: Op, args: list[Value]) -> Value:
    axis, first = op.integer("dim"), args[0].shape

    def with_extent(extent: int) -> Shape:
        return (*first[:axis], extent, *first[axis + 1 :])

    result = Tensor.of(op.type, with_extent(sum(part.shape[axis] for part in args)), None)
    offsets = [0] * len(first)
    for part in args:
        why = "the parts of a concatenation match in their other dimensions"
        agree(machine, op, with_extent(part.shape[axis]), part.shape, why)
        box = Slice.dense(result.shape, offsets, part.shape)
        result = inserted(machine, op, result, box, part.contents)
        offsets[axis] += part.shape[axis]
    return result


@dialect.op("tensor.pad")
def pad(machine: Tracer, op: Op, args: list[Value]) -> Value:
    (source,), low, _ = op.groups(args)
    before, shape = mixed(op.integers("static_low"), low), result_shape(op, args)
    after = (n - m - pad for n, m, pad in zip(shape, source.shape, before, strict=True))
    padding = captured(machine, op)
    plain = all(inner.name in ("arith.constant", "tensor.yield") for inner in op.children)
    if not plain or len(padding) != 1 or min((*before, *after), default=0) < 0:
        return computed(machine, op, args, shape)
    result = Tensor.of(op.type, shape, splat(padding[0], op.type))
    return inserted(machine, op, result, Slice.dense(shape, before, source.shape), source.contents)


@dialect.op("tensor.generate")
def generate(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return computed(machine, op, args, op.type.shape(args))


def computed(machine: Tracer, op: Op, args: list[Value], shape: Shape) -> Value:
    return compute(machine, op, args, shapes=[shape]) or UnknownValue(op.name)
