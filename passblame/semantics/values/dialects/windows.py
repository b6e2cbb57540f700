"""The ops of `iree_linalg_ext` that rearrange a convolution: im2col and Winograd's transforms."""

import math
import re
from collections.abc import Sequence

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.slices import mixed
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values.data import Array, Data, choose, holder, index, trailing
from passblame.semantics.values.indexing import (
    as_tensor,
    deliver,
    gather,
    grid,
    shape_of,
    shifted,
    unravelled,
    within,
)
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.reductions import contract

dialect = Dialect[Executor]()

_NEW = (
    "kernel_size",
    "offsets",
    "output_sizes",
    "input_pad_low",
    "input_pad_high",
    "output_pad_low",
    "output_pad_high",
)
_OLD = ("kernel_size", "m_offset", "m_strides", "k_offset", "k_strides")


@dialect.op("iree_linalg_ext.im2col")
def im2col(machine: Executor, op: Op, args: list[Value]) -> Value:
    source, shape = as_tensor(machine, op, args[0]), shape_of(machine, args[1])
    names, groups = _NEW if op.text("static_offsets") else _OLD, op.groups(args)[2:]
    given = {
        name: list(mixed(op.integers(f"static_{name}"), (value.array for value in dynamic)))
        for name, dynamic in zip(names, groups, strict=False)
    }
    batch, rows, depth = (op.integers(f"{part}_pos") for part in ("batch", "m", "k"))
    order = op.integers("output_perm") or list(range(len(shape)))
    steps = [grid(shape)[order.index(axis)] for axis in range(len(shape))]
    # The window's axes and the channels, in the order in which the input has them.
    inner = sorted((*rows, *depth))
    spans = [given["kernel_size"][rows.index(a)] if a in rows else source.shape[a] for a in inner]
    permutation = op.integers("input_k_perm") or list(range(len(inner)))
    split = _split_by_sizes if names is _NEW else _split_by_strides
    outer, window = split(op, given, steps, [spans[n] for n in permutation], source.shape)
    places: dict[int, Array] = dict(zip(batch, outer, strict=False))
    places |= {inner[n]: at for n, at in zip(permutation, window, strict=True)}
    axes = zip(
        rows, outer[len(batch) :], op.integers("strides"), op.integers("dilations"), strict=True
    )
    places |= {axis: at * stride + places[axis] * dilation for axis, at, stride, dilation in axes}
    low = given.get("input_pad_low") or [0] * source.rank
    indices = [
        Data(places[n] - trailing(low[n], len(shape)), len(shape)) for n in range(source.rank)
    ]
    result = gather(machine, op, source, indices).broadcast(shape)
    if names is _NEW and groups[-1]:
        inside = within(source.shape, indices)
        pads = zip(
            grid(shape), shape, given["output_pad_low"], given["output_pad_high"], strict=False
        )
        for at, size, before, after in pads:
            inside = (
                inside
                & (at.array >= trailing(before, at.rank))
                & (at.array < size - trailing(after, at.rank))
            )
        result = choose(inside, result, groups[-1][0].broadcast(shape))
    return deliver(machine, op, args[1:2], [result])


def _arrays(flat: Data, sizes: Sequence[Array]) -> list[Array]:
    return [part.array for part in unravelled(flat, [trailing(n, flat.rank) for n in sizes])]


def _split_by_sizes(
    op: Op,
    given: dict[str, list[Array]],
    steps: Sequence[Data],
    spans: Sequence[Array],
    shape: Sequence[int],
) -> tuple[list[Array], list[Array]]:
    """The batch and output coordinates, and those in the window, of each element of the result."""
    rows = re.findall(r"(?:array<i64: |\[)(-?\d[^>\]]*)", op.text("static_output_sizes") or "")
    sizes, coordinates = iter(given["output_sizes"]), []
    for offset, at, row in zip(given["offsets"], steps, rows, strict=True):
        own = [next(sizes) for _ in row.split(",")]
        coordinates += _arrays(shifted(index(offset), at), own)
    return coordinates[: -len(spans)], coordinates[-len(spans) :]


def _split_by_strides(
    op: Op,
    given: dict[str, list[Array]],
    steps: Sequence[Data],
    spans: Sequence[Array],
    shape: Sequence[int],
) -> tuple[list[Array], list[Array]]:
    """As `_split_by_sizes`, for the releases in which M and K are each one flat index."""
    batches, rank = len(op.integers("batch_pos")), len(steps)

    def flat(part: str, own: Sequence[Data]) -> Data:
        terms = zip(given[f"{part}_offset"], own, given[f"{part}_strides"], strict=True)
        return Data(
            sum(shifted(index(o), at).array * trailing(s, rank) for o, at, s in terms), rank
        )

    middle = batches + len(given["m_offset"])
    axes = zip(
        op.integers("m_pos"),
        given["kernel_size"],
        op.integers("strides"),
        op.integers("dilations"),
        strict=True,
    )
    sizes = [
        (shape[axis] - 1 - dilation * (size - 1)) // stride + 1
        for axis, size, stride, dilation in axes
    ]
    rows = _arrays(flat("m", steps[batches:middle]), sizes)
    return [*(at.array for at in steps[:batches]), *rows], _arrays(flat("k", steps[middle:]), spans)


def _winograd() -> dict[str, Array]:
    """F(6x6, 3x3), by Toom-Cook on IREE's points and with its scales."""
    points = np.array([0, 1, -1, 2, -2, 1 / 2, -1 / 2])
    others = [np.delete(points, n) for n in range(7)]
    scales = np.array([np.prod(point - rest) for point, rest in zip(points, others, strict=True)])
    scales[0] *= -1
    rows = [np.append(np.poly(rest)[::-1], 0) for rest in others]
    rows[0] = -rows[0]

    def powers(count: int) -> Array:
        return np.vstack([np.vander(points, count, increasing=True), np.eye(count)[-1]])

    filter_ = powers(3) / np.append(scales, 1)[:, None]
    return {
        "input": np.vstack([*rows, np.poly(points)[::-1]]),
        "filter": filter_,
        "output": powers(6).T,
    }


_MATRICES = _winograd()


def _transformed(machine: Executor, op: Op, tiles: Data) -> Data:
    """The matrix times each tile, times its transpose. A tile is the first two axes."""
    if (op.integer("kernel_size"), op.integer("output_tile_size")) != (3, 6):
        raise UnsupportedError(f"passblame cannot execute {op.name} for these sizes")
    element, rank = op.operand_types[1].scalar, tiles.rank + 1
    matrix = _MATRICES[op.name.split(".")[-1].removesuffix("_transform")].astype(holder(element))
    left = Data(matrix.reshape(*matrix.shape, *(1,) * (rank - 2)), rank)
    zero = Data(np.zeros((1,) * rank, matrix.dtype), rank)
    for _ in range(2):
        product = contract(
            machine, element, left, tiles.reshaped((1, *tiles.shape)), [1 - rank], zero
        )
        tiles = product.reshaped((len(matrix), *tiles.shape[1:])).transposed(
            [1, 0, *range(2, rank - 1)]
        )
    return tiles


def _image_first(op: Op, name: str) -> list[int]:
    """The order that brings the two image axes to the front."""
    image = op.integers(name)
    return [*image, *(axis for axis in range(4) if axis not in image)]


@dialect.op("iree_linalg_ext.winograd.input_transform")
def input_transform(machine: Executor, op: Op, args: list[Value]) -> Value:
    source, shape = as_tensor(machine, op, args[0]), shape_of(machine, args[1])
    source = (
        source.transposed(_image_first(op, "image_dimensions"))
        if source.rank == 4
        else source.reshaped((*source.shape, 1, 1))
    )
    y, x, image, down, across, channel = grid((*shape, 1, 1, 1, 1)[:6])
    rows, columns = (Data(6 * tile.array + at.array, 6) for tile, at in ((down, y), (across, x)))
    indices = [rows, columns, image, channel]
    zero = Data(np.zeros((), source.array.dtype))
    tiles = choose(within(source.shape, indices), gather(machine, op, source, indices), zero)
    return deliver(machine, op, args[1:], [_transformed(machine, op, tiles).reshaped(shape)])


@dialect.op("iree_linalg_ext.winograd.filter_transform")
def filter_transform(machine: Executor, op: Op, args: list[Value]) -> Value:
    source = as_tensor(machine, op, args[0])
    if source.rank == 4 and op.integers("kernel_dimensions") == [2, 3]:
        source = source.transposed([2, 3, 1, 0])
    return deliver(machine, op, args[1:], [_transformed(machine, op, source)])


@dialect.op("iree_linalg_ext.winograd.output_transform")
def output_transform(machine: Executor, op: Op, args: list[Value]) -> Value:
    tiles, shape = (
        _transformed(machine, op, as_tensor(machine, op, args[0])),
        shape_of(machine, args[1]),
    )
    if tiles.rank == 6:
        _, _, images, down, across, channels = tiles.shape
        whole = tiles.transposed([3, 0, 4, 1, 2, 5]).reshaped(
            (6 * down, 6 * across, images, channels)
        )
        tiles = whole.transposed(np.argsort(_image_first(op, "image_dimensions")).tolist())
    if math.prod(tiles.shape) != math.prod(shape):
        raise UnsupportedError(f"the result of {op.name} is not made of whole tiles")
    return deliver(machine, op, args[1:], [tiles])
