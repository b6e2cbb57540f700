"""The `tensor` dialect, and the ops of other dialects that only change a tensor's type."""

import math
from collections.abc import Sequence

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.shapes import derive_shape
from passblame.semantics.ir.slices import kept_axes, mixed
from passblame.semantics.ir.types import Shape
from passblame.semantics.machine import Dialect, StopError, Value
from passblame.semantics.values.data import Data, choose, combine, index
from passblame.semantics.values.indexing import gather, grid, scatter, shifted, sizes_of
from passblame.semantics.values.machine import Executor

dialect = Dialect[Executor]()


def shape_for(machine: Executor, op: Op, args: Sequence[Value]) -> Shape:
    shape = derive_shape(op, 0, lambda n: machine.number(args[n]), lambda n: args[n].shape)
    assert shape is not None
    return shape


def reshaped(op: Op, tensor: Data, shape: Sequence[int]) -> Data:
    if tensor.shape == tuple(shape):
        return tensor
    if math.prod(shape) != math.prod(tensor.shape) or min(shape, default=0) < 0:
        raise StopError(f"{op.name} does not keep the number of elements")
    return tensor.reshaped(shape)


def slice_parts(op: Op, args: Sequence[Value]) -> list[list[Data]]:
    """The offsets, sizes and strides, from the op's last three groups of operands."""
    return [
        [part if isinstance(part, Data) else index(part) for part in parts]
        for parts in _numbers_or_operands(op, args)
    ]


def _numbers_or_operands(op: Op, args: Sequence[Value]) -> list[tuple[Value, ...]]:
    names = ("static_offsets", "static_sizes", "static_strides")
    groups = op.groups(args)[-3:]
    return [mixed(op.integers(name), group) for name, group in zip(names, groups, strict=True)]


def slice_indices(machine: Executor, op: Op, args: Sequence[Value]) -> tuple[list[Data], list[int]]:
    offsets, sizes, strides = slice_parts(op, args)
    shape = machine.numbers(sizes)
    machine.room_for(shape)
    axes = zip(offsets, grid(shape), strides, strict=True)
    return [shifted(offset, steps, stride.array) for offset, steps, stride in axes], shape


def plain_slices(
    machine: Executor, op: Op, args: Sequence[Value], shape: Shape
) -> list[slice] | None:
    """The slice as NumPy's own, if it is the same in all lanes and lies inside."""
    slices = []
    for extent, *parts in zip(shape, *_numbers_or_operands(op, args), strict=True):
        for number, part in enumerate(parts):
            if type(part) is not int:
                if part.array.ndim or part.marks is not None:
                    return None
                parts[number] = int(part.array)
        offset, size, stride = parts
        end = offset + (size - 1) * stride + 1
        if min(size, stride) < 1 or offset < 0 or end > extent:
            return None
        slices.append(slice(offset, end, stride))
    return slices


def extracted(machine: Executor, op: Op, source: Data, args: Sequence[Value]) -> Data:
    if (slices := plain_slices(machine, op, args, source.shape)) is not None:
        part = source.at(slices).tidied()
    else:
        indices, sizes = slice_indices(machine, op, args)
        part = gather(machine, op, source, indices).broadcast(sizes)
    return part.reshaped([part.shape[axis] for axis in kept_axes(op, op.type)])


def with_slice(machine: Executor, op: Op, part: Data, target: Data, args: Sequence[Value]) -> Value:
    if (slices := plain_slices(machine, op, args, target.shape)) is not None:
        machine.spend(target.array.size // 4)
        sizes = [len(range(one.start, one.stop, one.step)) for one in slices]
        return target.updated(slices, reshaped(op, part, sizes))
    indices, sizes = slice_indices(machine, op, args)
    return scatter(machine, op, target, indices, reshaped(op, part, sizes))


@dialect.op("tensor.empty", "flow.tensor.empty", "flow.tensor.alloca", "bufferization.alloc_tensor")
def empty(machine: Executor, op: Op, args: list[Value]) -> Value:
    if args and args[-1].rank:
        return args[-1]
    shape = op.type.shape(machine.numbers(args))
    return machine.undefined(op, op.type, shape, "gives elements that nothing writes")


@dialect.op("tensor.splat", "flow.tensor.splat")
def splat(machine: Executor, op: Op, args: list[Value]) -> Value:
    shape = op.type.shape(machine.numbers(args[1:]))
    machine.room_for(shape)
    return args[0].broadcast(shape)


@dialect.op("tensor.from_elements", "vector.from_elements")
def from_elements(machine: Executor, op: Op, args: list[Value]) -> Value:
    if not args:
        return machine.undefined(op, op.type, op.type.shape(), "has no elements")
    whole = combine(args, lambda *arrays: np.stack(arrays, -1 - args[0].rank), args[0].rank + 1)
    return whole.reshaped(op.type.shape())


@dialect.op("tensor.dim", "memref.dim")
def dim(machine: Executor, op: Op, args: list[Value]) -> Value:
    return index(sizes_of(args[0])[machine.number(args[1])])


@dialect.op("tensor.rank", "memref.rank")
def rank(machine: Executor, op: Op, args: list[Value]) -> Value:
    return index(len(sizes_of(args[0])))


@dialect.op(
    *("iree_encoding.set_encoding", "util.numeric.optional_narrow", "hal.tensor.transients"),
    *("iree_tensor_ext.compute_barrier.start", "iree_tensor_ext.compute_barrier.end"),
    *("flow.tensor.clone", "flow.tensor.barrier", "flow.tensor.transfer", "flow.tensor.encode"),
    *("flow.tensor.tie_shape", "iree_codegen.fusion_barrier", "iree_vector_ext.to_layout"),
    *("iree_codegen.index_hint", "iree_codegen.swizzle_hint"),
    "bufferization.materialize_in_destination",
)
def same_values(machine: Executor, op: Op, args: list[Value]) -> Value:
    """An encoding does not change a tensor's elements, only where they will lie."""
    return args[0]


@dialect.op("tensor.cast")
def cast(machine: Executor, op: Op, args: list[Value]) -> Value:
    if any(dim not in (None, n) for dim, n in zip(op.type.dims, args[0].shape, strict=False)):
        raise StopError("tensor.cast changes a size")
    return args[0]


@dialect.op("iree_encoding.unset_encoding")
def unset_encoding(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0].at([slice(size) for size in op.type.shape(machine.numbers(args[1:]))])


@dialect.op("tensor.collapse_shape", "tensor.expand_shape")
def reassociate(machine: Executor, op: Op, args: list[Value]) -> Value:
    return reshaped(op, args[0], shape_for(machine, op, args))


@dialect.op("tensor.reshape")
def reshape(machine: Executor, op: Op, args: list[Value]) -> Value:
    tensor, shape = args
    return reshaped(op, tensor, [machine.number(shape.at([n])) for n in range(shape.shape[0])])


@dialect.op("tensor.extract")
def extract(machine: Executor, op: Op, args: list[Value]) -> Value:
    return gather(machine, op, args[0], args[1:])


@dialect.op("tensor.insert")
def insert(machine: Executor, op: Op, args: list[Value]) -> Value:
    return scatter(machine, op, args[1], args[2:], args[0])


@dialect.op("tensor.extract_slice")
def extract_slice(machine: Executor, op: Op, args: list[Value]) -> Value:
    return extracted(machine, op, args[0], args)


@dialect.op("tensor.insert_slice")
def insert_slice(machine: Executor, op: Op, args: list[Value]) -> Value:
    return with_slice(machine, op, args[0], args[1], args)


@dialect.op("tensor.concat")
def concat(machine: Executor, op: Op, args: list[Value]) -> Value:
    axis, rank = op.integer("dim"), args[0].rank
    if len({(*part.shape[:axis], *part.shape[axis + 1 :]) for part in args}) > 1:
        raise StopError("the parts of tensor.concat differ in shape")
    return combine(args, lambda *arrays: np.concatenate(arrays, axis - rank), rank)


def _generated(machine: Executor, op: Op, shape: Shape) -> Data:
    machine.room_for(shape)
    return machine.scalars(op, grid(shape))[0].broadcast(shape)


@dialect.op("tensor.generate")
def generate(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _generated(machine, op, op.type.shape(machine.numbers(args)))


@dialect.op("tensor.pad")
def pad(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Lanes may pad differently, as long as their results have one shape."""
    (source,), low, _ = op.groups(args)
    sizes = derive_shape(op, 0, lambda n: machine.defined(args[n]), lambda n: args[n].shape)
    shape = tuple(map(machine.uniform, sizes or ()))
    before = mixed(op.integers("static_low"), (one.array for one in low))
    padding = _generated(machine, op, shape)
    if not math.prod(source.shape):
        return padding
    inside, indices = np.True_, []
    for offset, steps, extent in zip(before, grid(shape), source.shape, strict=True):
        at = shifted(index(-offset), steps).array
        inside = inside & (at >= 0) & (at < extent)
        indices.append(Data(np.clip(at, 0, extent - 1), len(shape)))
    return choose(inside, gather(machine, op, source, indices), padding)
