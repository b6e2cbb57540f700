"""The `vector` dialect's reads and writes, of tensors and of memory."""

from collections.abc import Sequence

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.affine import AffineMap, parse_map, parse_maps
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values import memory
from passblame.semantics.values.data import Array, Data, choose, join, trailing
from passblame.semantics.values.dialects.vector import fixed_shape, mask_of
from passblame.semantics.values.indexing import (
    gather,
    grid,
    scatter,
    shifted,
    sizes_of,
    unravelled,
    within,
)
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import MemRef
from passblame.semantics.values.structured import in_space

dialect = Dialect[Executor]()


def _indices(base: Sequence[Data], shape: Sequence[int], axes: Sequence[int | None]) -> list[Data]:
    """`axes` says which axis of the source each of the vector's runs along, if any."""
    steps = dict(zip(axes, grid(shape), strict=True))
    flat = (1,) * len(shape)
    return [shifted(at, steps[n]) if n in steps else at.reshaped(flat) for n, at in enumerate(base)]


def _transfer(
    machine: Executor,
    op: Op,
    source: Value,
    base: Sequence[Data],
    shape: Sequence[int],
    masks: Sequence[Data],
) -> tuple[list[Data], Array]:
    """The indices of the vector's elements, and which of them are transferred. None for all."""
    if not op.operand_types[op.name.endswith("write")].bits:
        raise UnsupportedError(f"passblame cannot execute {op.name} on memory that holds vectors")
    map_ = parse_map(op.text("permutation_map") or "")
    axes = [map_.names.index(r) if isinstance(r, str) else None for r in map_.results]
    indices, sizes = _indices(base, shape, axes), sizes_of(source)
    promised = (op.text("in_bounds") or "").strip("[]").split(", ")
    checked = [a for n, a in enumerate(axes) if a is not None and promised[n : n + 1] != ["true"]]
    keep = within([sizes[a] for a in checked], [indices[a] for a in checked]) if checked else None
    mask = masks[0].array != 0 if masks else mask_of(machine, op)
    if mask is not None:
        # A mask follows the order of the source's axes, and lacks those that are broadcast.
        used = [axis for axis in axes if axis is not None]
        own = Data(mask, max(len(used), 1)).reshaped([shape[axes.index(a)] for a in sorted(used)])
        spread = own.transposed([sorted(used).index(axis) for axis in used])
        mask = spread.reshaped(
            [1 if a is None else n for a, n in zip(axes, shape, strict=True)]
        ).array
        keep = mask if keep is None else keep & mask
    return indices, None if keep is None or keep.all() else keep


@dialect.op("vector.transfer_read")
def transfer_read(machine: Executor, op: Op, args: list[Value]) -> Value:
    (source,), base, (padding,), masks = op.groups(args)
    shape = fixed_shape(op.type)
    indices, keep = _transfer(machine, op, source, base, shape, masks)
    result = gather(machine, op, source, indices, keep).broadcast(shape)
    return result if keep is None else choose(keep, result, padding.broadcast(shape))


@dialect.op("vector.transfer_write")
def transfer_write(machine: Executor, op: Op, args: list[Value]) -> Value:
    (vector,), (target,), base, masks = op.groups(args)
    indices, keep = _transfer(machine, op, target, base, vector.shape, masks)
    return scatter(machine, op, target, indices, vector, keep) or ()


def _innermost(source: MemRef, base: Sequence[Data], shape: Sequence[int]) -> memory.Pointer:
    """Along its last axis a vector is contiguous, whatever the memref's stride there."""
    outer = [len(base) - len(shape) + n for n in range(len(shape) - 1)]
    rows = source.pointer(
        _indices(base, (*shape[:-1], 1)[: len(shape)], [*outer, None][: len(shape)])
    )
    return rows.plus(grid(shape)[-1], source.type.bits) if shape else rows


def _read(
    machine: Executor, op: Op, at: memory.Pointer, source: MemRef, masked: Sequence[Data]
) -> Data:
    keep = masked[0].array != 0 if masked else None
    result = memory.load(machine, op, at, source.type.scalar, source.type.bits, keep)
    return choose(keep, result, masked[1]).marked(masked[0].marks) if masked else result


@dialect.op("vector.load", "vector.maskedload")
def load(machine: Executor, op: Op, args: list[Value]) -> Value:
    source, rank = args[0], len(args[0].sizes)
    at = _innermost(source, args[1 : 1 + rank], fixed_shape(op.type))
    return _read(machine, op, at, source, args[1 + rank :])


@dialect.op("vector.store")
def store(machine: Executor, op: Op, args: list[Value]) -> None:
    vector, target, *base = args
    at = _innermost(target, base, vector.shape)
    memory.store(machine, op, at, vector, target.type.scalar, target.type.bits)


@dialect.op("vector.maskedstore")
def masked_store(machine: Executor, op: Op, args: list[Value]) -> None:
    target, *base, mask, vector = args
    at = _innermost(target, base, vector.shape)
    memory.store(machine, op, at, vector, target.type.scalar, target.type.bits, mask.array != 0)


def _scattered(source: Data | MemRef, base: Sequence[Data], offsets: Data) -> list[Data]:
    """The offsets count elements of the source as if it were flat, whatever its strides."""
    flat: Array = np.int64(0)
    sizes = sizes_of(source)
    for size, at in zip(sizes, base, strict=True):
        flat = flat * size + at.array
    return unravelled(
        shifted(Data(flat), offsets), [trailing(size, offsets.rank) for size in sizes]
    )


@dialect.op("vector.gather")
def gather_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    source, *base, offsets, mask, passed = args
    outer = mask_of(machine, op)
    keep = mask.array != 0 if outer is None else outer & (mask.array != 0)
    result = gather(machine, op, source, _scattered(source, base, offsets), keep)
    return choose(keep, result, passed).marked(mask.marks)


@dialect.op("vector.scatter")
def scatter_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    target, *base, offsets, mask, vector = args
    return (
        scatter(machine, op, target, _scattered(target, base, offsets), vector, mask.array != 0)
        or ()
    )


def _looked_up(
    machine: Executor, op: Op, args: list[Value], shape: Sequence[int]
) -> tuple[list[Data], Array]:
    """The indices and the mask, from one map for the memory and one for each vector that helps."""
    if not op.text("indexing_maps"):
        raise UnsupportedError(f"passblame cannot execute {op.name} in this release's form")
    groups, rank = op.groups(args), len(shape)
    base, tables = groups[1:3] if op.name.endswith("gather") else groups[2:4]
    first, *maps = parse_maps(op.text("indexing_maps") or "")
    spread = [
        in_space(machine, op, table, AffineMap(map_.names[:rank], map_.results), shape)
        for table, map_ in zip([*tables, *groups[-1]], maps, strict=True)
    ]
    known = [*grid(shape), *spread[: len(tables)]]
    flat, marks = np.zeros((1,) * rank, np.int64), join(*(one.marks for one in spread))
    steps = first([one.array for one in known])
    indices = [shifted(at, Data(flat + n, rank, marks)) for at, n in zip(base, steps, strict=True)]
    return indices, spread[-1].array != 0 if groups[-1] else None


@dialect.op("iree_vector_ext.transfer_gather")
def transfer_gather(machine: Executor, op: Op, args: list[Value]) -> Value:
    shape = fixed_shape(op.type)
    indices, keep = _looked_up(machine, op, args, shape)
    result = gather(machine, op, args[0], indices, keep).broadcast(shape)
    return result if keep is None else choose(keep, result, op.groups(args)[3][0].broadcast(shape))


@dialect.op("iree_vector_ext.transfer_scatter")
def transfer_scatter(machine: Executor, op: Op, args: list[Value]) -> Value:
    indices, keep = _looked_up(machine, op, args, args[1].shape)
    return scatter(machine, op, args[0], indices, args[1], keep) or ()
