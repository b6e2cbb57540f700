"""The ops of `iree_linalg_ext` that order elements by a comparator."""

from collections.abc import Callable

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, Value
from passblame.semantics.values.data import Array, Data, choose, combine, join, trailing, wrapped
from passblame.semantics.values.indexing import as_tensor, deliver
from passblame.semantics.values.machine import Executor

dialect = Dialect[Executor]()

Rows = list[Data]
"""Tensors that are ordered together, each with the axis in question last."""
Swaps = Callable[[Rows, Rows], Array]
"""Where the second entries have to come before the first."""


def _last(data: Data, axis: int) -> Data:
    return data.moved(lambda a: np.moveaxis(a, axis - data.rank, -1))


def _back(data: Data, axis: int) -> Data:
    return data.moved(lambda a: np.moveaxis(a, -1, axis - data.rank))


def _taken(rows: Rows, places: Array) -> Rows:
    return [row.moved(lambda a: a[..., places]) for row in rows]


def _joined(first: Data, second: Data) -> Data:
    return combine([first, second], lambda *arrays: np.concatenate(arrays, -1), first.rank)


def _numbered(like: Data, op: Op, position: int, base: Array = 0) -> Data:
    numbers = trailing(base, like.rank) + np.arange(like.shape[-1]).reshape(
        *(1,) * (like.rank - 1), -1
    )
    return Data(wrapped(numbers, op.operand_types[position].scalar), like.rank).broadcast(
        like.shape
    )


def _holds(machine: Executor, op: Op, *operands: Data) -> Array:
    return machine.scalars(op, operands)[0].array != 0


def _sorted(machine: Executor, rows: Rows, swaps: Swaps) -> Rows:
    """A bitonic network, each of whose stages compares many pairs at once."""
    length = rows[0].shape[-1]
    places, size = np.arange(length), 2
    doubt = join(*(None if r.marks is None else r.marks.max(-1, keepdims=True) for r in rows[:1]))
    while size < 2 * length:
        for distance in (size - 1, *(size >> n for n in range(2, size.bit_length()))):
            partners = np.where(places ^ distance < length, places ^ distance, places)
            low, high = np.minimum(places, partners), np.maximum(places, partners)
            machine.spend(8 * len(rows) * rows[0].array.size)
            swapped = swaps(_taken(rows, low), _taken(rows, high))
            rows = [
                choose(swapped, *pair) for pair in zip(_taken(rows, partners), rows, strict=True)
            ]
        size *= 2
    return [row.marked(doubt) for row in rows]


def _by_rank(machine: Executor, op: Op) -> Swaps:
    """The comparator says that its first value wins. Of equals, the lower index does."""

    def swaps(first: Rows, second: Rows) -> Array:
        wins, loses = (
            _holds(machine, op, second[0], first[0]),
            _holds(machine, op, first[0], second[0]),
        )
        return np.where(wins == loses, second[-1].array < first[-1].array, wins)

    return swaps


@dialect.op("iree_linalg_ext.sort")
def sort(machine: Executor, op: Op, args: list[Value]) -> Value:
    axis, block = op.integer("dimension"), op.regions[0][0]
    inputs, targets = op.groups(args) if op.text("operandSegmentSizes") else ([], args)
    rows = [_last(as_tensor(machine, op, arg), axis) for arg in inputs or targets]
    places = Data(np.arange(rows[0].shape[-1]), 1).broadcast(rows[0].shape)

    def in_order(first: Rows, second: Rows) -> Array:
        pairs = [one for pair in zip(first, second, strict=True) for one in pair]
        return _holds(machine, op, *pairs[: len(block.arguments)])

    def swaps(first: Rows, second: Rows) -> Array:
        stays, moves = in_order(first, second), in_order(second, first)
        return np.where(stays == moves, second[-1].array < first[-1].array, moves)

    *results, _ = _sorted(machine, [*rows, places], swaps)
    if op.text("is_stable") != "true" and results[0].shape[-1] > 1:
        results = _without_ties(machine, op, results, in_order)
    return deliver(machine, op, targets, [_back(row, axis) for row in results])


def _without_ties(machine: Executor, op: Op, rows: Rows, in_order: Swaps) -> Rows:
    """An unstable sort may order equal keys either way, so what tells them apart is open."""
    length = rows[0].shape[-1]
    first, second = _taken(rows, np.arange(length - 1)), _taken(rows, np.arange(1, length))
    tied = in_order(first, second) == in_order(second, first)
    edge = np.zeros_like(tied[..., :1])
    groups = np.cumsum(np.concatenate([edge, ~tied], -1), -1)
    results = []
    for row, low, high in zip(rows, first, second, strict=True):
        differs = np.concatenate([edge, tied & (low.array != high.array)], -1)
        keys = groups + length * np.arange(groups.size // length).reshape(*groups.shape[:-1], 1)
        open_ = np.isin(keys, keys[np.broadcast_to(differs, keys.shape)])
        results.append(row.marked(machine.leave_open(op, "may order equal keys either way", open_)))
    return results


@dialect.op("iree_linalg_ext.topk")
def topk(machine: Executor, op: Op, args: list[Value]) -> Value:
    """The destinations take part, so that tiles can go on from each other."""
    axis = op.integer("dimension")
    values, *given, best, places = (_last(as_tensor(machine, op, arg), axis) for arg in args)
    rows = [
        _joined(best, values),
        _joined(places, given[0] if given else _numbered(values, op, -1)),
    ]
    rows = _sorted(machine, rows, _by_rank(machine, op))
    return deliver(
        machine, op, args[-2:], [_back(r, axis) for r in _taken(rows, np.arange(best.shape[-1]))]
    )


@dialect.op("iree_linalg_ext.topk_v2")
def topk_v2(machine: Executor, op: Op, args: list[Value]) -> Value:
    axis = op.integer("dimension")
    (source,), given, (best,), places = op.groups(args)
    values, kept = (
        _last(as_tensor(machine, op, source), axis),
        _last(as_tensor(machine, op, best), axis),
    )
    own = Data(np.arange(values.shape[-1]), 1).broadcast(values.shape)
    numbers = (
        [_last(as_tensor(machine, op, given[0]), axis) if given else _numbered(values, op, -1)]
        if places
        else []
    )
    *rows, _ = _taken(
        _sorted(machine, [values, *numbers, own], _by_rank(machine, op)), np.arange(kept.shape[-1])
    )
    unsorted = op.text("is_sorted") in (None, "false") and kept.shape[-1] > 1
    open_ = machine.leave_open(op, "may give its results in any order", unsorted)
    return deliver(machine, op, [best, *places], [_back(row.marked(open_), axis) for row in rows])


@dialect.op("iree_linalg_ext.arg_compare")
def arg_compare(machine: Executor, op: Op, args: list[Value]) -> Value:
    axis = op.integer("dimension")
    shaped = [
        arg for arg, type_ in zip(args, op.operand_types, strict=True) if type_.kind != "scalar"
    ]
    source, *given, best, place = (as_tensor(machine, op, arg) for arg in shaped)
    base = args[-1].array if len(shaped) < len(args) else 0
    values = _last(source, axis)
    numbers = _last(given[0], axis) if given else _numbered(values, op, len(shaped) - 1, base)
    rows = [
        _joined(one.reshaped((*one.shape, 1)), rest)
        for one, rest in ((best, values), (place, numbers))
    ]
    doubt = None if values.marks is None else values.marks.max(-1)
    # A tournament between neighbours, in which the later one has to win outright.
    while (length := rows[0].shape[-1]) > 1:
        machine.spend(4 * rows[0].array.size)
        low = np.arange(0, length, 2)
        first, second = _taken(rows, low), _taken(rows, np.minimum(low + 1, length - 1))
        wins = machine.scalars(op, [second[0], first[0]])[0]
        rows = [
            choose(wins.array != 0, *pair).marked(wins.marks)
            for pair in zip(second, first, strict=True)
        ]
    return deliver(
        machine, op, shaped[-2:], [row.reshaped(best.shape).marked(doubt) for row in rows]
    )
