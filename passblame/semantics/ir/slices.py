"""Rectangular slices, as ops spell them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from passblame.semantics.ir.nodes import Op
from passblame.semantics.ir.types import Shape, Type

DYNAMIC = -(1 << 63)


def mixed(static: Iterable[int], dynamic: Iterable[Any]) -> tuple[Any, ...]:
    values = iter(dynamic)
    return tuple([next(values) if number == DYNAMIC else number for number in static])


def linear(shape: Sequence[int], indices: Sequence[int]) -> int:
    position = 0
    for extent, index in zip(shape, indices, strict=True):
        position = position * extent + index
    return position


def inner_basis(op: Op, dynamic: Sequence[Any], rank: int) -> tuple[Any, ...]:
    """Of an index's (de)linearisation. The outermost extent is optional."""
    static = op.integers("static_basis")
    basis = mixed(static, dynamic) if op.text("static_basis") else tuple(dynamic)
    return basis[len(basis) - rank + 1 :]


def kept_axes(op: Op, type_: Type) -> list[int]:
    """The axes of the op's slice that `type_` has. It may drop those whose static size is 1."""
    static = op.integers("static_sizes")
    axes = list(range(len(static)))
    for position, dim in enumerate((*type_.dims, 0)):
        while len(axes) > len(type_.dims) and static[axes[position]] == 1 and dim != 1:
            del axes[position]
    return axes


@dataclass(frozen=True)
class Slice:
    shape: Shape
    """Of the whole tensor."""
    offsets: Shape
    sizes: Shape
    strides: Shape

    @staticmethod
    def of(op: Op, shape: Shape, dynamic: Sequence[Sequence[Any]]) -> "Slice":
        """From the last three operand groups of an op with offsets, sizes and strides."""
        names = ("static_offsets", "static_sizes", "static_strides")
        groups = zip(names, dynamic[-3:], strict=True)
        return Slice(shape, *(mixed(op.integers(name), values) for name, values in groups))

    @staticmethod
    def dense(shape: Shape, offsets: Sequence[int], sizes: Sequence[int]) -> "Slice":
        return Slice(shape, tuple(offsets), tuple(sizes), (1,) * len(shape))

    @property
    def count(self) -> int:
        return math.prod(self.sizes) if all(size > 0 for size in self.sizes) else 0

    def reduced(self, op: Op, type_: Type) -> Shape:
        return tuple(self.sizes[axis] for axis in kept_axes(op, type_))

    def hull(self) -> tuple[int, int]:
        """The first element, and the number of elements from there to the last."""
        axes = zip(self.offsets, self.sizes, self.strides, strict=True)
        last = linear(self.shape, [offset + (size - 1) * stride for offset, size, stride in axes])
        first = linear(self.shape, self.offsets)
        return min(first, last), abs(last - first) + 1

    def pieces(self, most: int = 128) -> list[tuple[int, int]] | None:
        """The start and length of each contiguous piece, or None if there are too many."""
        if not self.count:
            return []
        axis, length = len(self.shape), 1
        while axis and (self.strides[axis - 1] == 1 or self.sizes[axis - 1] == 1):
            axis -= 1
            length *= self.sizes[axis]
            if self.sizes[axis] != self.shape[axis]:
                break
        if math.prod(self.sizes[:axis]) > most:
            return None
        outer = [
            [self.offsets[i] + n * self.strides[i] for n in range(self.sizes[i])]
            for i in range(axis)
        ]
        starts = (linear(self.shape, point + self.offsets[axis:]) for point in product(*outer))
        return [(start, length) for start in starts]
