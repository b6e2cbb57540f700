"""What all the specifications leave open, in the same way."""

from collections.abc import Iterator, Sequence

import numpy as np

from passblame.semantics.values.data import Array
from passblame.semantics.values.frontends.delegating import Open

RANDOM = Open("gives random numbers")
REPEATED = Open("writes one element more than once, in any order")


def is_whole(array: Array) -> bool:
    return array.dtype.kind in "iu"


def of_a_cast(source: Array, result: Array) -> Iterator[Open]:
    if source.dtype.kind in "biu":
        return
    wide = np.real(source).astype(np.float64)
    if is_whole(result):
        limits, whole = np.iinfo(result.dtype), np.trunc(wide)
        fits = (whole >= limits.min) & (whole < float(limits.max + 1))
        yield Open("casts a value that its result's type cannot hold", ~fits)
    elif result.dtype.kind != "b" and result.dtype.itemsize == 1:
        # The smallest floats saturate or become NaN, as each implementation likes.
        got = result.astype(np.float64)
        far = ~(np.abs(got - wide) <= np.abs(wide) / 8 + 2.0**-6)
        yield Open("casts a value that its result's type cannot hold", far)


def undividable(dividend: Array, divisor: Array) -> Array:
    if not (is_whole(dividend) and is_whole(divisor)):
        return np.False_
    signed = divisor.dtype.kind == "i"
    return (divisor == 0) | (
        signed and (divisor == -1) & (dividend == np.iinfo(dividend.dtype).min)
    )


def of_a_division(dividend: Array, divisor: Array) -> Open:
    return Open("divides an integer by zero, or overflows", undividable(dividend, divisor))


def of_a_shift(value: Array, amount: Array) -> Open:
    return Open("shifts by its width or more", (amount < 0) | (amount >= 8 * value.dtype.itemsize))


def of_a_power(base: Array, exponent: Array, result: Array) -> Iterator[Open]:
    if is_whole(result):
        size = np.abs(base.astype(np.float64)) ** exponent.astype(np.float64)
        beyond = (exponent < 0) | (size > np.iinfo(result.dtype).max)
        yield Open("raises an integer to a power that is negative or too large", beyond)


def repeats(columns: Sequence[Array]) -> bool:
    """Whether two places are the same. Each column has one of their coordinates."""
    if not columns:
        return False
    places = np.stack([np.ravel(column) for column in np.broadcast_arrays(*columns)], -1)
    return len(np.unique(places, axis=0)) < len(places)


def repeats_along(indices: Array, axis: int, size: int) -> bool:
    ordered = np.sort(np.atleast_1d(indices) % max(size, 1), axis)
    return bool((np.diff(ordered, axis=axis) == 0).any())
