"""Reads and writes elements by their indices, alike for tensors and for memory."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Shape
from passblame.semantics.machine import Value
from passblame.semantics.values import memory
from passblame.semantics.values.data import Array, Data, index, join, trailing
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import MemRef


def sizes_of(shaped: Data | MemRef) -> Sequence[Array]:
    return shaped.shape if isinstance(shaped, Data) else shaped.sizes


def shape_of(machine: Executor, shaped: Data | MemRef) -> Shape:
    return shaped.shape if isinstance(shaped, Data) else shaped.shape(machine)


def grid(shape: Sequence[int]) -> list[Data]:
    """The indices of every element of that shape, as vectors that broadcast."""
    return [Data(axis, len(shape)) for axis in np.indices(tuple(shape), np.int64, sparse=True)]


def shifted(base: Data, steps: Data, scale: Array = 1) -> Data:
    """A scalar plus a multiple of each element of a vector."""
    rank = steps.rank
    marks = None if base.marks is None else trailing(base.marks, rank)
    array = trailing(base.array, rank) + steps.array.astype(np.int64) * trailing(scale, rank)
    return Data(array, rank, join(marks, steps.marks))


def as_tensor(machine: Executor, op: Op, value: Value) -> Value:
    """What a memref holds now. Anything else stays as it is."""
    if not isinstance(value, MemRef):
        return value
    shape = value.shape(machine)
    data = memory.load(machine, op, value.every(machine), value.type.scalar, value.type.bits)
    return data.broadcast(shape)


def deliver(machine: Executor, op: Op, targets: Sequence[Value], results: Sequence[Data]) -> Value:
    """The results of an op whose destinations are tensors, or nothing once they are stored."""
    for target, result in zip(targets, results, strict=True):
        if isinstance(target, MemRef):
            at = target.every(machine)
            memory.store(machine, op, at, result, target.type.scalar, target.type.bits)
    return tuple(r for t, r in zip(targets, results, strict=True) if not isinstance(t, MemRef))


def gather(
    machine: Executor, op: Op, source: Data | MemRef, indices: Sequence[Data], mask: Array = None
) -> Data:
    """An element outside a tensor is undefined. Those that the mask leaves out hold anything."""
    if isinstance(source, MemRef):
        at = source.pointer(indices)
        return memory.load(machine, op, at, source.type.scalar, source.type.bits, mask)
    flat, inside = _flat(source.shape, indices)
    marks = flat.marks
    if inside is not None:
        why, stray = _outside("reads", source.shape, indices, inside)
        marks = join(marks, machine.mark(op, why, ~inside, stray=stray))
    if not math.prod(source.shape):
        return Data(np.zeros(flat.array.shape, source.array.dtype), flat.rank, marks)
    key = (*_lane_indices(source.lanes, flat.rank), flat.array)
    machine.spend(math.prod(np.broadcast_shapes(*map(np.shape, key))))
    return (
        source.reshaped([math.prod(source.shape)])
        .moved(lambda a: a[key], flat.rank)
        .marked(marks)
        .tidied()
    )


def scatter(
    machine: Executor,
    op: Op,
    target: Data | MemRef,
    indices: Sequence[Data],
    values: Data,
    mask: Array = None,
) -> Data | None:
    """The updated tensor, or None for memory. A write outside a tensor spoils all of it."""
    if isinstance(target, MemRef):
        at = target.pointer([one.broadcast(values.shape) for one in indices])
        if not indices:
            at = replace(at, address=at.address.broadcast(values.shape))
        memory.store(machine, op, at, values, target.type.scalar, target.type.bits, mask)
        return None
    flat, inside = _flat(target.shape, indices)
    flat = flat.broadcast(values.shape)
    keep = np.ones((), bool) if mask is None else mask
    spoilt = None
    if inside is not None:
        stray = (keep & ~inside).any(tuple(range(-values.rank, 0)))
        why, first = _outside("writes", target.shape, indices, inside | ~keep)
        spoilt = machine.mark(op, why, trailing(stray, target.rank), stray=first)
        if machine.stray is None and machine.of_active(stray).any():
            machine.note_stray(op, why)
        keep = keep & inside
    part = values.marked(flat.marks)
    lanes = np.broadcast_shapes(
        flat.lanes, part.lanes, np.shape(keep)[: np.ndim(keep) - values.rank]
    )
    whole = target.reshaped([math.prod(target.shape)]).owned(lanes, part)
    machine.spend(whole.array.size + part.array.size)
    marks = 0 if part.marks is None else part.marks
    keep, array, marks, *key = np.broadcast_arrays(
        keep, part.array, marks, *_lane_indices(whole.lanes, values.rank), flat.array
    )
    chosen = tuple(axis[keep] for axis in key)
    whole.array[chosen] = array[keep]
    if whole.marks is not None:
        whole.marks[chosen] = marks[keep]
    return whole.reshaped(target.shape).marked(spoilt).tidied()


def within(sizes: Sequence[Array], indices: Sequence[Data]) -> Array:
    inside: Array = np.ones((), bool)
    for size, one in zip(sizes, indices, strict=True):
        inside = inside & (one.array >= 0) & (one.array < trailing(size, one.rank))
    return inside


def unravelled(flat: Data, shape: Sequence[Array]) -> list[Data]:
    """The first index takes whatever is left over, so that it shows an overrun."""
    rest, indices = flat.array, []
    for extent in shape[:0:-1]:
        rest, inner = np.divmod(rest, np.maximum(extent, 1))
        indices.append(Data(inner, flat.rank))
    return [Data(rest, flat.rank, flat.marks), *indices[::-1]]


def _flat(shape: Shape, indices: Sequence[Data]) -> tuple[Data, Array]:
    """Row-major positions, and which of them lie inside. None if all do."""
    if not indices:
        return index(0), None
    rank = max(one.rank for one in indices)
    indices = [one if one.rank == rank else one.reshaped((1,) * rank) for one in indices]
    flat: Array = np.int64(0)
    for extent, one in zip(shape, indices, strict=True):
        flat = flat * extent + one.array
    inside, marks = within(shape, indices), join(*(one.marks for one in indices))
    if inside.all():
        return Data(flat, rank, marks), None
    return Data(np.where(inside, flat, 0), rank, marks), inside


def _outside(
    verb: str, shape: Shape, indices: Sequence[Data], inside: Array
) -> tuple[str, int | None]:
    rank = max(one.rank for one in indices)
    arrays = (trailing(one.array, rank - one.rank) for one in indices)
    inside, *axes = np.broadcast_arrays(inside, *arrays)
    place = [int(axis.flat[np.argmin(inside)]) for axis in axes]
    stray = next((at for at, size in zip(place, shape, strict=True) if not 0 <= at < size), None)
    return f"{verb} element {place} of a tensor of shape {'x'.join(map(str, shape))}", stray


def _lane_indices(lanes: Shape, rank: int) -> list[Array]:
    return [trailing(axis, rank) for axis in np.indices(lanes, sparse=True)]
