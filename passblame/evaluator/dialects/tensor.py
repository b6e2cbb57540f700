"""The `tensor` dialect, and the ops of other dialects that only change a tensor's type."""

import math
from collections.abc import Sequence

from passblame.evaluator.boxes import Box, linear, mixed
from passblame.evaluator.compute import captured, compute, retyped
from passblame.evaluator.contents import Contents
from passblame.evaluator.machine import Machine
from passblame.evaluator.registry import Dialect, UnsupportedError
from passblame.evaluator.trace import Agreement
from passblame.evaluator.values import Shape, Tensor, Unknown, Value, splat
from passblame.ir import Op
from passblame.ir.numbers import wrap
from passblame.ir.types import split_list

dialect = Dialect()


def agree(machine: Machine, op: Op, expected: Shape, observed: Shape, derivation: str) -> None:
    machine.trace.agreements.append(Agreement(op, op.name, expected, observed, derivation))


def reshaped(machine: Machine, op: Op, tensor: Tensor, shape: Shape) -> Tensor:
    agree(
        machine,
        op,
        (math.prod(tensor.shape),),
        (math.prod(shape),),
        "a reshape keeps every element",
    )
    return retyped(tensor, op, shape)


def inserted(machine: Machine, op: Op, target: Tensor, box: Box, part: Contents) -> Tensor:
    box.check(machine, op, op.name, target.type.element)
    origin = machine.kernel.origin if machine.kernel else None
    contents = box.insert(machine, op, target.contents, part, target.type.bits, origin)
    return Tensor(target.type, target.shape, contents)


def _element(machine: Machine, op: Op, tensor: Tensor, indices: Sequence[int]) -> int:
    box = Box.dense(tensor.shape, indices, [1] * len(indices))
    box.check(machine, op, op.name, tensor.type.element)
    return linear(tensor.shape, indices) * tensor.type.bits


def read_element(machine: Machine, op: Op, tensor: Tensor, indices: Sequence[int]) -> Value:
    contents = tensor.contents.slice(_element(machine, op, tensor, indices), tensor.type.bits)
    if not machine.kernel:
        return machine.readbacks.read(machine.trace, op, contents, op.type)
    # What a kernel reads for itself is no readback: it matters only as an input of its results.
    value = contents.value()
    return Unknown("tensor data", (contents,)) if value is None else wrap(value, op.type.width)


def with_element(
    machine: Machine, op: Op, tensor: Tensor, indices: Sequence[int], value: Value
) -> Tensor:
    element = Contents.of(splat(value, tensor.type), tensor.type.bits)
    contents = tensor.contents.replaced(_element(machine, op, tensor, indices), element)
    return Tensor(tensor.type, tensor.shape, contents)


@dialect.op("tensor.empty", "flow.tensor.empty", "flow.tensor.alloca")
def empty(machine: Machine, op: Op, args: list[Value]) -> Value:
    return Tensor.of(op.type, op.type.shape(args), None)


@dialect.op("tensor.splat", "flow.tensor.splat")
def splat_op(machine: Machine, op: Op, args: list[Value]) -> Value:
    return Tensor.of(op.type, op.type.shape(args[1:]), splat(args[0], op.type))


@dialect.op("tensor.from_elements", lenient=True)
def from_elements(machine: Machine, op: Op, args: list[Value]) -> Value:
    parts = (Contents.of(splat(value, op.type), op.type.bits) for value in args)
    return Tensor(op.type, op.type.shape(), Contents.joined(parts))


@dialect.op("tensor.dim")
def dim(machine: Machine, op: Op, args: list[Value]) -> Value:
    return args[0].shape[args[1]]


@dialect.op("tensor.rank")
def rank(machine: Machine, op: Op, args: list[Value]) -> Value:
    return len(args[0].shape)


@dialect.op("tensor.cast")
def cast(machine: Machine, op: Op, args: list[Value]) -> Value:
    (tensor,) = args
    if op.type.kind != "tensor":
        return tensor
    dims = zip(tensor.shape, op.type.dims, strict=True)
    shape = tuple(actual if static is None else static for actual, static in dims)
    agree(machine, op, tensor.shape, shape, "a cast keeps the shape")
    return retyped(tensor, op, shape)


@dialect.op(
    *("tensor.bitcast", "iree_encoding.set_encoding", "util.numeric.optional_narrow"),
    *("iree_tensor_ext.compute_barrier.start", "iree_tensor_ext.compute_barrier.end"),
    *("flow.tensor.clone", "flow.tensor.barrier", "flow.tensor.transfer", "flow.tensor.encode"),
    "hal.tensor.transients",
)
def same_values(machine: Machine, op: Op, args: list[Value]) -> Value:
    """Contents are followed in logical order, so an encoding does not change them."""
    return retyped(args[0], op, args[0].shape) if isinstance(args[0], Tensor) else args[0]


@dialect.op("iree_encoding.unset_encoding")
def unset_encoding(machine: Machine, op: Op, args: list[Value]) -> Value:
    return retyped(args[0], op, op.type.shape(args[1:]))


def _reassociation(op: Op) -> list[list[int]]:
    groups = split_list((op.text("reassociation") or "[]")[1:-1])
    return [[int(axis.split()[0]) for axis in split_list(group[1:-1])] for group in groups]


@dialect.op("tensor.collapse_shape")
def collapse_shape(machine: Machine, op: Op, args: list[Value]) -> Value:
    shape = tuple(math.prod(args[0].shape[axis] for axis in g) for g in _reassociation(op))
    return retyped(args[0], op, shape)


@dialect.op("tensor.expand_shape")
def expand_shape(machine: Machine, op: Op, args: list[Value]) -> Value:
    return reshaped(machine, op, args[0], mixed(op.integers("static_output_shape"), args[1:]))


@dialect.op("tensor.reshape")
def reshape(machine: Machine, op: Op, args: list[Value]) -> Value:
    tensor, shape = args
    dims = shape.contents.elements(shape.type.bits)
    if not op.type.dynamic_count:
        dims = op.type.shape()
    if dims is None:
        raise UnsupportedError("its shape depends on tensor data")
    return reshaped(machine, op, tensor, tuple(dims))


@dialect.op("tensor.extract")
def extract(machine: Machine, op: Op, args: list[Value]) -> Value:
    return read_element(machine, op, args[0], args[1:])


@dialect.op("tensor.insert")
def insert(machine: Machine, op: Op, args: list[Value]) -> Value:
    return with_element(machine, op, args[1], args[2:], args[0])


@dialect.op("tensor.extract_slice")
def extract_slice(machine: Machine, op: Op, args: list[Value]) -> Value:
    source = args[0]
    box = Box.of(op, source.shape, op.groups(args))
    box.check(machine, op, op.name, source.type.element)
    contents = box.extract(machine, op, source.contents, source.type.bits)
    return Tensor(op.type, box.reduced(op.type), contents)


@dialect.op("tensor.insert_slice")
def insert_slice(machine: Machine, op: Op, args: list[Value]) -> Value:
    part, target = args[:2]
    box = Box.of(op, target.shape, op.groups(args))
    agree(machine, op, part.shape, box.reduced(part.type), "a slice has the shape of its source")
    return inserted(machine, op, target, box, part.contents)


@dialect.op("tensor.concat")
def concat(machine: Machine, op: Op, args: list[Value]) -> Value:
    axis, first = op.integer("dim"), args[0].shape

    def with_extent(extent: int) -> Shape:
        return (*first[:axis], extent, *first[axis + 1 :])

    result = Tensor.of(op.type, with_extent(sum(part.shape[axis] for part in args)), None)
    offsets = [0] * len(first)
    for part in args:
        why = "the parts of a concatenation match in their other dimensions"
        agree(machine, op, with_extent(part.shape[axis]), part.shape, why)
        box = Box.dense(result.shape, offsets, part.shape)
        result = inserted(machine, op, result, box, part.contents)
        offsets[axis] += part.shape[axis]
    return result


@dialect.op("tensor.pad")
def pad(machine: Machine, op: Op, args: list[Value]) -> Value:
    (source,), low, high = op.groups(args)
    before, after = mixed(op.integers("static_low"), low), mixed(op.integers("static_high"), high)
    shape = tuple(map(sum, zip(before, source.shape, after, strict=True)))
    padding = captured(machine, op)
    plain = all(inner.name in ("arith.constant", "tensor.yield") for inner in op.children)
    if not plain or len(padding) != 1 or min((*before, *after), default=0) < 0:
        return computed(machine, op, args, shape)
    result = Tensor.of(op.type, shape, splat(padding[0], op.type))
    return inserted(machine, op, result, Box.dense(shape, before, source.shape), source.contents)


@dialect.op("tensor.generate")
def generate(machine: Machine, op: Op, args: list[Value]) -> Value:
    return computed(machine, op, args, op.type.shape(args))


def computed(machine: Machine, op: Op, args: list[Value], shape: Shape) -> Value:
    return compute(machine, op, args, shapes=[shape]) or Unknown(op.name)
