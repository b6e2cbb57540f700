"""Rectangular slices of row-major tensors."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from passblame.evaluator.contents import Computed, Contents, Fill, Origin
from passblame.evaluator.machine import Machine
from passblame.evaluator.trace import Range
from passblame.evaluator.values import Shape, Value, describe
from passblame.ir import Op
from passblame.ir.types import Type

DYNAMIC = -(1 << 63)
# A slice in more pieces than this is treated as one computed value.
_MAX_PIECES = 128


def mixed(static: Iterable[int], dynamic: Iterable[Value]) -> tuple[Value, ...]:
    values = iter(dynamic)
    return tuple([next(values) if number == DYNAMIC else number for number in static])


def linear(shape: Sequence[int], indices: Sequence[int]) -> int:
    position = 0
    for extent, index in zip(shape, indices, strict=True):
        position = position * extent + index
    return position


@dataclass(frozen=True)
class Box:
    shape: Shape
    """Of the whole tensor."""
    offsets: Shape
    sizes: Shape
    strides: Shape
    static: Shape = ()
    """The sizes as the op spells them, which tells a static 1 from a dynamic one."""

    @staticmethod
    def of(op: Op, shape: Shape, dynamic: Sequence[Sequence[Value]]) -> "Box":
        """From the last three operand groups of an op with offsets, sizes and strides."""
        names = ("static_offsets", "static_sizes", "static_strides")
        groups = zip(names, dynamic[-3:], strict=True)
        offsets, sizes, strides = (mixed(op.integers(name), values) for name, values in groups)
        return Box(shape, offsets, sizes, strides, tuple(op.integers("static_sizes")))

    @staticmethod
    def dense(shape: Shape, offsets: Sequence[int], sizes: Sequence[int]) -> "Box":
        return Box(shape, tuple(offsets), tuple(sizes), (1,) * len(shape))

    @property
    def count(self) -> int:
        return math.prod(self.sizes) if all(size > 0 for size in self.sizes) else 0

    def check(self, machine: Machine, op: Op, what: str, element: str) -> None:
        if 0 in self.sizes:
            return
        axes = zip(self.shape, self.offsets, self.sizes, self.strides, strict=True)
        for axis, (extent, offset, size, stride) in enumerate(axes):
            reach = (size - 1) * stride
            container = f"dimension {axis} of a {describe(self.shape, element)} tensor"
            length = abs(reach) + 1 if size > 0 else size
            machine.trace.ranges.append(
                Range(op, what, offset + min(reach, 0), length, extent, container, "elements")
            )

    def hull(self) -> tuple[int, int]:
        """The first element, and the number of elements from there to the last."""
        axes = zip(self.offsets, self.sizes, self.strides, strict=True)
        last = linear(self.shape, [offset + (size - 1) * stride for offset, size, stride in axes])
        first = linear(self.shape, self.offsets)
        return min(first, last), abs(last - first) + 1

    def pieces(self) -> list[tuple[int, int]] | None:
        """The start and length of each contiguous piece, or None if there are too many."""
        if not self.count:
            return []
        axis, length = len(self.shape), 1
        while axis and (self.strides[axis - 1] == 1 or self.sizes[axis - 1] == 1):
            axis -= 1
            length *= self.sizes[axis]
            if self.sizes[axis] != self.shape[axis]:
                break
        if math.prod(self.sizes[:axis]) > _MAX_PIECES:
            return None
        outer = [
            [self.offsets[i] + n * self.strides[i] for n in range(self.sizes[i])]
            for i in range(axis)
        ]
        starts = (linear(self.shape, point + self.offsets[axis:]) for point in product(*outer))
        return [(start, length) for start in starts]

    def reduced(self, type_: Type) -> Shape:
        """The sizes, without the unit ones that a slice of this type drops."""
        sizes = list(self.sizes)
        for axis in range(len(type_.dims) + 1):
            dim = type_.dims[axis] if axis < len(type_.dims) else 0
            while (
                len(sizes) > len(type_.dims)
                and self.static[len(self.sizes) - len(sizes) + axis] == 1
                and dim != 1
            ):
                del sizes[axis]
        return tuple(sizes)

    def extract(self, machine: Machine, op: Op, whole: Contents, bits: int) -> Contents:
        pieces = self.pieces()
        if pieces is not None:
            return Contents.joined(whole.slice(start * bits, n * bits) for start, n in pieces)
        if not whole.runs or (isinstance(whole.whole, Fill) and whole.whole.period <= bits):
            return whole.slice(0, self.count * bits)
        origin = machine.kernel.origin if machine.kernel else None
        return Contents.of(self._moved(machine, op, (whole,), origin), self.count * bits)

    def insert(
        self,
        machine: Machine,
        op: Op,
        whole: Contents,
        part: Contents,
        bits: int,
        origin: Origin | None,
    ) -> Contents:
        pieces = self.pieces()
        if pieces is None:
            return Contents.of(self._moved(machine, op, (part, whole), origin), whole.length)
        for index, (start, length) in enumerate(pieces):
            whole = whole.replaced(start * bits, part.slice(index * length * bits, length * bits))
        return whole

    def _moved(
        self, machine: Machine, op: Op, inputs: tuple[Contents, ...], origin: Origin | None
    ) -> Computed:
        formula = hash((len(inputs), self.shape, self.sizes, self.strides))
        source = Computed(op, formula, self.offsets, inputs, origin)
        machine.trace.computed.append(source)
        return source
