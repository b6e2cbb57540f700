"""Scalars, vectors and tensors, with their lanes and their marks.

An integer is held sign-extended, so a true `i1` is -1. A float narrower than f32 is held as the
f32 of the same value.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from passblame.model.elements import Element, Family, squeeze
from passblame.semantics.ir.types import Shape

Array = Any
"""A NumPy array or scalar."""
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


class Data:
    """The last `rank` axes of `array` are the value's own. Any before them are lanes.

    An inner scope's lanes come first, so that values of the outer scopes broadcast as they are.
    `marks` has the shape of `array`, and 0 for a clean element. It is None if all are clean.
    """

    __slots__ = ("array", "marks", "rank")

    def __init__(self, array: Array, rank: int = 0, marks: Array = None) -> None:
        if marks is not None and marks.shape != array.shape:
            array, marks = np.broadcast_arrays(array, marks)
        self.array, self.rank, self.marks = array, rank, marks

    @property
    def shape(self) -> Shape:
        shape: Shape = self.array.shape[self.array.ndim - self.rank :]
        return shape

    @property
    def lanes(self) -> Shape:
        lanes: Shape = self.array.shape[: self.array.ndim - self.rank]
        return lanes

    def moved(self, move: Callable[[Array], Array], rank: int | None = None) -> "Data":
        """For a function that only moves elements about, so that their marks go with them."""
        marks = None if self.marks is None else move(self.marks)
        return Data(move(self.array), self.rank if rank is None else rank, marks)

    def marked(self, marks: Array) -> "Data":
        return self if marks is None else Data(self.array, self.rank, join(self.marks, marks))

    def reshaped(self, shape: Sequence[int]) -> "Data":
        whole = (*self.lanes, *shape)
        return self.moved(lambda a: np.reshape(a, whole), len(shape))

    def transposed(self, order: Sequence[int]) -> "Data":
        first = len(self.lanes)
        return self.moved(lambda a: a.transpose((*range(first), *(first + n for n in order))))

    def broadcast(self, shape: Sequence[int]) -> "Data":
        """Repeats it along new leading axes, and along those of size 1."""
        padded = self.reshaped((1,) * (len(shape) - self.rank) + self.shape)
        whole = (*self.lanes, *shape)
        return padded.moved(lambda a: np.broadcast_to(a, whole))

    def at(self, index: Sequence[int | slice | Array]) -> "Data":
        """Indexes the first of its own axes, alike in every lane."""
        key = (..., *index, *(slice(None),) * (self.rank - len(index)))
        return self.moved(lambda a: a[key], self.rank - sum(type(i) is int for i in index))

    def updated(self, index: Sequence[int | slice], part: "Data") -> "Data":
        key = (..., *index, *(slice(None),) * (self.rank - len(index)))
        whole = self.owned(part.lanes, part)
        whole.array[key] = part.array
        if whole.marks is not None:
            whole.marks[key] = 0 if part.marks is None else part.marks
        return whole.tidied()

    def owned(self, lanes: Shape, part: "Data") -> "Data":
        """A copy with at least these lanes, that can take the part's elements and marks."""
        shape = np.broadcast_shapes(self.lanes, lanes) + self.shape if lanes else self.array.shape
        array = np.empty(shape, np.promote_types(self.array.dtype, part.array.dtype))
        array[...] = self.array
        if self.marks is None and part.marks is None:
            return Data(array, self.rank)
        marks = np.empty(shape, np.int32)
        marks[...] = 0 if self.marks is None else self.marks
        return Data(array, self.rank, marks)

    def tidied(self) -> "Data":
        return self if self.marks is None or self.marks.any() else Data(self.array, self.rank)

    def as_lanes(self, depth: int) -> "Data":
        """Its elements as scalars of a new scope, inside `depth` axes of lanes."""
        rank, lanes = self.rank, (1,) * (depth - len(self.lanes)) + self.lanes
        order = (*range(depth, depth + rank), *range(depth))
        return self.moved(lambda a: np.reshape(a, lanes + self.shape).transpose(order), 0)

    def from_lanes(self, shape: Sequence[int], depth: int) -> "Data":
        """The reverse of `as_lanes`."""
        rank = len(shape)
        have = (1,) * (rank + depth - self.array.ndim) + self.array.shape
        full, order = (*shape, *have[rank:]), (*range(rank, rank + depth), *range(rank))
        return self.moved(lambda a: np.broadcast_to(a, full).transpose(order), rank)


def join(*marks: Array) -> Array:
    joined = None
    for one in marks:
        if one is not None:
            joined = one if joined is None else np.maximum(joined, one)
    return joined


def combine(parts: Iterable[Data], move: Callable[..., Array], rank: int) -> Data:
    """As `Data.moved`, for a function of several arrays. They are given the same lanes."""
    parts = list(parts)
    if len(lanes := {part.lanes for part in parts}) > 1:
        common = np.broadcast_shapes(*lanes)
        parts = [_with_lanes(part, common) for part in parts]
    array = move(*(part.array for part in parts))
    if all(part.marks is None for part in parts):
        return Data(array, rank)
    marks = (np.zeros(p.array.shape, np.int32) if p.marks is None else p.marks for p in parts)
    return Data(array, rank, move(*marks)).tidied()


def _with_lanes(data: Data, lanes: Shape) -> Data:
    shape = lanes + data.shape
    return data.moved(lambda a: np.broadcast_to(a, shape))


def trailing(array: Array, axes: int) -> Array:
    """Lets one number for each lane broadcast against values of that rank."""
    return np.reshape(array, np.shape(array) + (1,) * axes) if axes else array


def choose(condition: Array, chosen: Data, other: Data) -> Data:
    """Element by element. The marks of what is not chosen stay behind."""
    array = np.where(condition, chosen.array, other.array)
    if chosen.marks is None and other.marks is None:
        return Data(array, chosen.rank)
    marks = (np.int32(0) if one.marks is None else one.marks for one in (chosen, other))
    return Data(array, chosen.rank, np.where(condition, *marks)).tidied()


def differs(old: Data, new: Data) -> Array:
    """Element by element, in its bits or in its mark."""
    same = (old.array == new.array) | ((old.array != old.array) & (new.array != new.array))
    if new.array.dtype.kind == "f":
        same &= np.signbit(old.array) == np.signbit(new.array)
    was, now = (0 if one.marks is None else one.marks for one in (old, new))
    return ~(same & (was == now))


def index(number: int | Array) -> Data:
    return Data(np.int64(number) if isinstance(number, int) else number.astype(np.int64))


def boolean(truth: Array) -> Array:
    return -np.asarray(truth).view(np.int8)


@cache
def holder(element: Element) -> np.dtype[Any]:
    """The NumPy type that holds such elements here."""
    if element.family is Family.COMPLEX:
        return np.dtype(np.complex128 if element.width > 64 else np.complex64)
    if element.width > 64:
        raise ArithmeticError(f"{element.name} is wider than 64 bits")
    if element.family is Family.FLOAT:
        return np.dtype(np.float64 if element.width == 64 else np.float32)
    return np.dtype(f"i{-(-element.stored_bits() // 8)}")


def wrapped(array: Array, element: Element) -> Array:
    """Integers, cut to the element's width."""
    dtype = holder(element)
    array = array if array.dtype == dtype else array.astype(dtype)
    spare = 8 * dtype.itemsize - element.width
    return (array << spare) >> spare if spare else array


def unsigned(array: Array, element: Element) -> Array:
    array = array.astype(_UNSIGNED[array.dtype.itemsize])
    return array if element.width == 8 * array.dtype.itemsize else array & (2**element.width - 1)


def held(stored: Array, element: Element) -> Array:
    """From the element's own NumPy type."""
    if element.family in (Family.FLOAT, Family.COMPLEX):
        return stored.astype(holder(element), copy=False)
    return wrapped(stored, element)


def stored(array: Array, element: Element) -> Array:
    """In the element's own NumPy type, with no bit set beyond its width."""
    if element.family in (Family.FLOAT, Family.COMPLEX):
        return array.astype(element.dtype, copy=False)
    return unsigned(wrapped(array, element), element).view(element.dtype)


def as_bytes(array: Array, element: Element, bits: int) -> Array:
    """The elements as a buffer holds them."""
    flat = np.ascontiguousarray(stored(array, element)).reshape(-1).view(np.uint8)
    return np.frombuffer(squeeze(flat.data, bits), np.uint8) if bits < 8 else flat


def reinterpreted(data: Data, source: Element, target: Element, padded: bool = False) -> Data:
    """The same bits as other elements. Where the widths differ, the last axis changes its size.

    With `padded`, a wider element is undefined only if all of its parts are.
    """
    raw = stored(np.asarray(data.array), source)
    if source.width == target.width:
        return Data(held(raw.view(target.dtype), target), data.rank, data.marks)
    count = raw.shape[-1] * source.width // target.width
    rows = np.ascontiguousarray(raw)[..., None].view(np.uint8)
    bits = np.unpackbits(rows, -1, source.width, "little").reshape(*raw.shape[:-1], count, -1)
    array = held(np.packbits(bits, -1, "little").view(target.dtype)[..., 0], target)
    if data.marks is None:
        return Data(array, data.rank)
    by_bit = np.repeat(data.marks, source.width, -1).reshape(bits.shape)
    return Data(array, data.rank, by_bit.min(-1) if padded else by_bit.max(-1))
