"""How floats are rounded: as the IR says, or in one of the other ways that passes may choose."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from passblame.model.elements import Element, Family, element_named
from passblame.semantics.values.data import Array, holder


class Error(NamedTuple):
    """How far an implementation of a function may be from its exact value."""

    relative: float
    absolute: float = 0.0
    sensitivity: Callable[..., Array] | None = None
    """Given the size of a rounding, and the operands: how far those inside move the result."""


@cache
def limits(element: Element) -> Any:
    part = element.part if element.family is Family.COMPLEX else element
    if part.name in ("f16", "f32", "f64"):
        return np.finfo(part.dtype)
    import ml_dtypes  # It takes a second to load, and few modules need it.

    finfo: Any = ml_dtypes.finfo
    return finfo(part.dtype)


def unit(element: Element) -> float:
    """The largest relative error of one rounding."""
    return float(limits(element).eps) / 2


class Rounding:
    """Each op rounds to its type. Sums are made in whatever order is quickest, unless `ordered`."""

    def __init__(self, ordered: bool = False, estimates: bool = False) -> None:
        self.ordered = ordered
        self.estimates = estimates
        """Where there are too many sums to make in order, each strays as far as some of them do."""
        self.used = False
        """Whether any op rounded, so that another way could give other results."""
        self.foreign = False
        """Whether a framework rounded, in ways of its own."""
        self.types: set[str] = set()
        """Of the inputs and constants, which a demotion would round."""

    def operand(self, array: Array) -> Array:
        return array

    def approximated(
        self, array: Array, element: Element, error: Error, operands: Sequence[Array]
    ) -> Array:
        return self.result(array, element, error)

    def result(self, array: Array, element: Element, error: Error | None = None) -> Array:
        self.used = True
        if element.width < 32:
            array = array.astype(element.dtype)
        return array.astype(holder(element), copy=False)

    def given(self, array: Array, element: Element) -> Array:
        """An input or a constant."""
        self.types.add(element.name)
        return array

    def total(self, total: Array, element: Element, terms: "Terms") -> Array:
        return self.result(total, element)


class Flushed(Rounding):
    """The runtime may take subnormal inputs and results for zero."""

    def given(self, array: Array, element: Element) -> Array:
        if array.dtype.kind != "f":
            return array
        return np.where(np.abs(array) < np.finfo(array.dtype).smallest_normal, 0 * array, array)

    def result(self, array: Array, element: Element, error: Error | None = None) -> Array:
        return self.given(super().result(array, element), element)


class Terms(NamedTuple):
    """What a sum adds up: the products of the factors, over `length` points."""

    factors: tuple[Array, ...]
    length: int
    squares: Any
    """A function that gives the sum of the squared terms."""


class Shaken(Rounding):
    """Computes in f64, and moves each inexact result by up to one rounding, at random.

    `narrowest` says which types the flags let the compiler replace by narrower ones. `gain`
    multiplies each move.
    """

    def __init__(self, seed: int, narrowest: Mapping[str, str], gain: float = 1) -> None:
        super().__init__()
        self._random = np.random.default_rng(seed)
        self._narrowest, self._gain = narrowest, gain
        self._flushes = seed % 2 == 0

    def operand(self, array: Array) -> Array:
        wide = {"f": np.float64, "c": np.complex128}.get(array.dtype.kind)
        return array.astype(wide) if wide else array

    def approximated(
        self, array: Array, element: Element, error: Error, operands: Sequence[Array]
    ) -> Array:
        if error.sensitivity:
            more = np.abs(error.sensitivity(2 * unit(self._narrow(element)), *operands))
            error = Error(error.relative, error.absolute + np.nan_to_num(more, posinf=0))
        return self.result(array, element, error)

    def given(self, array: Array, element: Element) -> Array:
        return self.result(array, element) if element.name in self._narrowest else array

    def result(self, array: Array, element: Element, error: Error | None = None) -> Array:
        if array.dtype.kind == "c":
            size = np.abs(array) * (unit(self._narrow(element.part)) + (error or Error(0)).relative)
            return array + size * (self._noise(array) + 1j * self._noise(array))
        narrow, array = self._narrow(element), array.astype(np.float64)
        if error:
            reach = np.abs(array) * (error.relative + unit(narrow)) + error.absolute
        else:
            inexact = array != array.astype(narrow.dtype).astype(np.float64)
            least = float(limits(narrow).smallest_normal)
            reach = np.maximum(np.abs(array), least) * unit(narrow) * inexact
        moved = np.where(np.isfinite(array), array + reach * self._noise(array), array)
        return self._in_range(moved, narrow)

    def total(self, total: Array, element: Element, terms: Terms) -> Array:
        """Each partial sum rounds, unless all of them are exact in any order."""
        part = element.part if element.family is Family.COMPLEX else element
        step, spread = unit(self._narrow(part)), np.sqrt(np.abs(terms.squares()))
        reach = step * np.sqrt(terms.length) * (np.abs(total) + spread)
        if grain := np.prod([_grain(factor) for factor in terms.factors]):
            reach = reach * ((np.abs(total) + spread * np.sqrt(terms.length)) * step >= grain)
        moved = np.where(np.isfinite(reach), total + reach * self._noise(total), total)
        return self.result(moved, element)

    def _narrow(self, element: Element) -> Element:
        return element_named(self._narrowest.get(element.name, element.name)) or element

    def _noise(self, like: Array) -> Array:
        return self._gain * self._random.uniform(-1, 1, np.shape(like))

    def _in_range(self, array: Array, element: Element) -> Array:
        """No pass widens beyond f32, and the runtime may flush what is subnormal there.

        Where the CPU has no f16, the conversion that IREE links in flushes its subnormals too.
        """
        if element.width > 32:
            return array
        single, size = np.finfo(np.float32), np.abs(array)
        array = np.where(size > single.max, array * np.inf, array)
        least = (limits(element) if element.name == "f16" else single).smallest_normal
        return np.where(size < float(least), 0 * array, array) if self._flushes else array


def _grain(array: Array) -> float:
    """A power of two of which every element is a multiple, or 0 if there is no large one."""
    if array.dtype.kind == "c":
        return 0.0
    for grain in (1.0, 1 / 4, 1 / 16, 1 / 256):
        # The first few settle it for most weights.
        if not np.any(array.flat[:32] / grain % 1) and not np.any(array / grain % 1):
            return grain
    return 0.0
