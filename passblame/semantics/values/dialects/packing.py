"""The ops that cut a tensor into tiles, and that put it together again."""

from collections.abc import Sequence

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, StopError, Value
from passblame.semantics.values.data import Data
from passblame.semantics.values.indexing import as_tensor, deliver, shape_of
from passblame.semantics.values.machine import Executor

dialect = Dialect[Executor]()


def _packing(op: Op, rank: int) -> list[int]:
    """The packed tensor's order of the split axes.

    Split, the plain tensor has its outer and its inner part side by side for each axis.
    """
    axes = op.integers("inner_dims_pos")
    outer = op.integers("outer_dims_perm") or range(rank)
    unit = [2 * axis + 1 for axis in range(rank) if axis not in axes]
    return [*(2 * axis for axis in outer), *(2 * axis + 1 for axis in axes), *unit]


def _split(shape: Sequence[int], order: Sequence[int]) -> list[int]:
    """The split shape, from the packed one."""
    sizes = dict(zip(order, shape, strict=False))
    return [sizes.get(axis, 1) for axis in range(len(order))]


_PACKERS = ("linalg", "tensor", "iree_linalg_ext")


@dialect.op(*(f"{name}.pack" for name in _PACKERS))
def pack(machine: Executor, op: Op, args: list[Value]) -> Value:
    padding = op.groups(args)[3 if op.name.startswith("iree_") else 2]
    source, shape = as_tensor(machine, op, args[0]), shape_of(machine, args[1])
    result = packed(machine, op, source, shape, _packing(op, source.rank), padding)
    return deliver(machine, op, args[1:2], [result])


def packed(
    machine: Executor,
    op: Op,
    source: Data,
    shape: Sequence[int],
    order: Sequence[int],
    padding: Sequence[Data],
) -> Data:
    split = _split(shape, order)
    padded = tuple(outer * inner for outer, inner in zip(split[::2], split[1::2], strict=True))
    if any(have > room for have, room in zip(source.shape, padded, strict=True)):
        raise StopError(f"the destination of {op.name} is too small")
    if padded != source.shape:
        if padding:
            whole = padding[0].broadcast(padded)
        else:
            whole = machine.undefined(op, op.operand_types[0], padded, "pads with no value")
        source = whole.updated([slice(size) for size in source.shape], source)
    machine.spend(source.array.size)
    return source.reshaped(split).transposed(order).reshaped(shape)


@dialect.op(*(f"{name}.unpack" for name in _PACKERS))
def unpack(machine: Executor, op: Op, args: list[Value]) -> Value:
    source, shape = as_tensor(machine, op, args[0]), shape_of(machine, args[1])
    result = unpacked(machine, op, source, shape, _packing(op, len(shape)))
    return deliver(machine, op, args[1:2], [result])


def unpacked(
    machine: Executor, op: Op, source: Data, shape: Sequence[int], order: Sequence[int]
) -> Data:
    split = _split(source.shape, order)
    padded = [outer * inner for outer, inner in zip(split[::2], split[1::2], strict=True)]
    if any(need > have for need, have in zip(shape, padded, strict=True)):
        raise StopError(f"the source of {op.name} is too small")
    machine.spend(source.array.size)
    whole = source.reshaped([split[axis] for axis in order]).transposed(np.argsort(order).tolist())
    return whole.reshaped(padded).at([slice(n) for n in shape])
