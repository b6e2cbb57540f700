"""The ops of `iree_linalg_ext` that move elements by index, and its scan and FFT."""

import math
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values.data import Array, Data, choose, combine, join, wrapped
from passblame.semantics.values.elementwise import float_result
from passblame.semantics.values.indexing import (
    as_tensor,
    deliver,
    gather,
    grid,
    scatter,
    shape_of,
    sizes_of,
    within,
)
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.races import Race
from passblame.semantics.values.rounding import Error

dialect = Dialect[Executor]()


def _places(op: Op, indices: Data, slices: Sequence[int], whole_rank: int) -> list[Data]:
    """For each element of the slices, its indices in the tensor that they are slices of."""
    mapping, rank = op.integers("dimension_map"), len(slices)
    # The last axis of the indices may be left out where it would have the size 1.
    bare = len(mapping) == 1 and rank - indices.rank == whole_rank - 1
    batch = indices.shape if bare else indices.shape[:-1]
    rows = indices.reshaped((*batch, *(1,) * (rank - len(batch)), len(mapping)))
    inner = grid(slices)[len(batch) :]
    places = [Data(np.zeros((1,) * rank, np.int64), rank)] * (whole_rank - len(inner)) + inner
    for column, axis in enumerate(mapping):
        start = rows.moved(itemgetter((..., column)), rank)
        places[axis] = Data(start.array.astype(np.int64) + places[axis].array, rank, start.marks)
    return places


def _mask(machine: Executor, op: Op, masks: Sequence[Value], rank: int) -> Array:
    if not masks:
        return None
    mask = as_tensor(machine, op, masks[0])
    return mask.reshaped(mask.shape + (1,) * (rank - mask.rank)).array != 0


@dialect.op("iree_linalg_ext.gather")
def gather_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    source, indices, *masks, target = args
    shape = shape_of(machine, target)
    places = _places(op, as_tensor(machine, op, indices), shape, len(sizes_of(source)))
    mask = _mask(machine, op, masks, len(shape))
    result = gather(machine, op, source, places, mask).broadcast(shape)
    if op.regions:
        (result,) = machine.scalars(op, [result, as_tensor(machine, op, target)])
    if mask is not None:
        result = choose(mask, result, as_tensor(machine, op, target))
    return deliver(machine, op, [target], [result])


@dialect.op("iree_linalg_ext.scatter")
def scatter_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    updates, indices, *masks, target = args
    updates, shape = as_tensor(machine, op, updates), shape_of(machine, target)
    if not math.prod(updates.shape):
        return () if not op.results else target
    places = _places(op, as_tensor(machine, op, indices), updates.shape, len(shape))
    mask = _mask(machine, op, masks, updates.rank)
    machine.spend(16 * math.prod(updates.shape))
    turns, flat = _turns(places, shape, updates.shape, mask)
    last = int(turns.max(initial=0))
    if last:
        machine.repeats_indices = True
        if op.text("unique_indices") == "true":
            updates = updates.marked(_broken_promise(machine, op, flat, turns, shape))
    if last > 16 and (summed := _summed(machine, op, target, updates, flat, mask)):
        return summed
    for turn in range(last + 1):
        now = turns == turn if mask is None else mask & (turns == turn)
        (merged,) = machine.scalars(
            op, [updates, gather(machine, op, target, places, now).broadcast(updates.shape)]
        )
        target = scatter(machine, op, target, places, merged, now) or target
        machine.loop_again()
    return target if op.results else ()


def _turns(
    places: Sequence[Data], shape: Sequence[int], updates: Sequence[int], mask: Array
) -> tuple[Array, Array]:
    """For each update, how many earlier ones go to the same element, and that element."""
    flat: Array = np.zeros(updates, np.int64)
    for extent, at in zip(shape, places, strict=True):
        flat = flat * extent + at.array
        # Past the end of one row is not the start of the next.
        if not (inside := (at.array >= 0) & (at.array < extent)).all():
            mask = inside if mask is None else mask & inside
    keys = (
        flat
        if mask is None
        else np.where(mask, flat, -1 - np.arange(math.prod(updates)).reshape(updates))
    )
    rows = keys.reshape(-1, math.prod(updates))
    order = np.argsort(rows, -1, kind="stable")
    ordered, steps = np.take_along_axis(rows, order, -1), np.arange(rows.shape[-1])
    fresh = np.diff(ordered, axis=-1, prepend=ordered[:, :1] - 1) != 0
    turns = np.empty_like(rows)
    np.put_along_axis(turns, order, steps - np.maximum.accumulate(steps * fresh, -1), -1)
    return turns.reshape(keys.shape), flat


def _broken_promise(
    machine: Executor, op: Op, flat: Array, turns: Array, shape: Sequence[int]
) -> Array:
    """Where races are looked for it is one, and elsewhere it leaves those elements undefined."""
    element = int(np.broadcast_to(flat, turns.shape).flat[np.argmax(turns)])
    place = [int(at) for at in np.unravel_index(element % max(math.prod(shape), 1), shape)]
    broken = f"promises unique indices, and {turns.max() + 1:,} updates go to element {place}"
    if machine.races is None:
        return machine.mark(op, broken, turns > 0)
    machine.note(Race(op, f"{op.name} {broken}", "promise-of-unique-indices"))
    return None


def _summed(
    machine: Executor, op: Op, target: Value, updates: Data, flat: Array, mask: Array
) -> Data | None:
    """Many updates of one element would take as many turns, unless they are only added up."""
    *body, _ = op.regions[0][0].ops
    adds = [inner.name for inner in body] in (["arith.addi"], ["arith.addf"])
    plain = isinstance(target, Data) and not (
        target.lanes or updates.lanes or flat.ndim > updates.rank
    )
    if not (
        adds and plain and mask is None and set(body[0].operands) == set(op.regions[0][0].arguments)
    ):
        return None
    if flat.min() < 0 or flat.max() >= target.array.size or machine.rounding.ordered:
        return None
    machine.spend(4 * flat.size)
    element, whole = op.type.scalar, target.reshaped([target.array.size]).owned((), updates)
    if whole.marks is not None and updates.marks is not None:
        np.maximum.at(whole.marks, flat.ravel(), updates.marks.ravel())
    np.add.at(whole.array, flat.ravel(), updates.array.ravel())
    total = whole.reshaped(target.shape)
    if not op.type.is_float:
        return Data(wrapped(total.array, element), total.rank, total.marks)
    return float_result(machine, op, [total], np.positive, Error(2.0**-24 * math.sqrt(flat.size)))


@dialect.op("iree_linalg_ext.map_store", "iree_linalg_ext.map_scatter")
def map_store(machine: Executor, op: Op, args: list[Value]) -> Value:
    source = as_tensor(machine, op, args[0])
    *places, mask = machine.scalars(op, grid(source.shape))
    return scatter(machine, op, args[1], places, source, mask.array != 0) or ()


@dialect.op("iree_linalg_ext.map_load", "iree_linalg_ext.map_gather")
def map_load(machine: Executor, op: Op, args: list[Value]) -> Value:
    shape = shape_of(machine, args[1])
    *places, padding = machine.scalars(op, grid(shape))
    inside = within(sizes_of(args[0]), places)
    result = choose(inside, gather(machine, op, args[0], places, inside), padding)
    return deliver(machine, op, args[1:], [result.broadcast(shape)])


@dialect.op("iree_linalg_ext.scan")
def scan(machine: Executor, op: Op, args: list[Value]) -> Value:
    source, output, total = (as_tensor(machine, op, arg) for arg in args)
    axis, inclusive = op.integer("dimension"), op.text("inclusive") == "true"
    length, before = source.shape[axis], (slice(None),) * axis
    if length:
        rows = [source.at([*before, 0]) if inclusive else total]
        machine.spend(4000 * length)
        for step in range(1, length):
            (total,) = machine.scalars(op, [rows[-1], source.at([*before, step - (not inclusive)])])
            rows.append(total)
        output = combine(rows, lambda *arrays: np.stack(arrays, axis - source.rank), source.rank)
    return deliver(machine, op, args[1:], [output, total])


@dialect.op("iree_linalg_ext.fft")
def fft(machine: Executor, op: Op, args: list[Value]) -> Value:
    """One stage of butterflies, along the last axis."""
    half = 1 << machine.number(args[0]) - 1
    *given, real, imaginary = (as_tensor(machine, op, arg) for arg in args[1:])
    if real.shape[-1] % (2 * half):
        raise UnsupportedError("a stage of the FFT is longer than its tensor")
    twiddle = np.exp(-1j * np.pi * np.arange(half) / half)
    if given:
        twiddle = (given[0].array + 1j * given[1].array).reshape(
            *given[0].lanes, *(1,) * real.rank, half
        )
    pairs = (real.array + 1j * imaginary.array.astype(np.float64)).reshape(
        *np.broadcast_shapes(real.array.shape, imaginary.array.shape)[:-1], -1, 2, half
    )
    low, high = pairs[..., 0, :], pairs[..., 1, :] * twiddle
    whole = np.stack([low + high, low - high], -2).reshape(*low.shape[:-2], -1)
    marks = join(real.marks, imaginary.marks)
    marks = None if marks is None else marks.max(-1, keepdims=True)
    error = Error(0.0, 2.0**-23 * float(np.abs(np.nan_to_num(whole)).max(initial=0)))
    element = op.operand_types[-1].scalar
    parts = (Data(part, real.rank, marks) for part in (whole.real, whole.imag))
    return deliver(
        machine,
        op,
        args[-2:],
        [float_result(machine, op, [p], np.positive, error, element) for p in parts],
    )


@dialect.op("iree_linalg_ext.custom_op")
def custom_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Its body computes one tile, and the whole is one too."""
    outer, machine.point = machine.point, [Data(np.int64(0))] * 16
    try:
        return tuple(machine.run(op.regions[0], args).values)
    finally:
        machine.point = outer
