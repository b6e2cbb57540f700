"""Compares results with expected outputs.

The tolerances are `iree-run-module`'s, but its own comparison is not used: it fails every scalar
result, takes a `.npy` file's integers for another type, and changes from release to release.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from passblame.model.data import Datum
from passblame.model.elements import Element, Family

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ABSOLUTE = {
    "f16": 1e-3,
    "bf16": 1e-2,
    "f32": 1e-4,
    "f64": 1e-4,
    "complex<f32>": 1e-4,
    "complex<f64>": 1e-4,
}
_RELATIVE = 1e-5


@dataclass(frozen=True)
class Difference:
    message: str
    kind: str
    """What differs, without the values: a race or stray memory gives new ones each time."""
    numbers: dict[str, int]


def type_difference(index: int, expected: Datum, got: Datum) -> Difference | None:
    if got.shape is None or expected.shape is None:
        return None
    if expected.shape != got.shape:
        what = "shape"
    elif not expected.element_type.same_as(got.element_type):
        what = "element type"
    else:
        return None
    message = f"result {index} has the wrong {what}: expected {expected.type}, got {got.type}"
    return Difference(message, f"result {index} has the wrong {what}", {"result": index})


class Miss(NamedTuple):
    """The first element that differs, and how many do."""

    position: int
    wanted: Any
    got: Any
    differing: int


def first_difference(expected: Datum, element: Element, got: Iterable[bytes]) -> Miss | None:
    """`got` comes in the chunks that `expected` does."""
    import numpy as np

    first: tuple[int, Any, Any] | None = None
    done = differing = 0
    for wanted_bytes, got_bytes in zip(expected.chunks(), got, strict=True):
        wanted = element.array(wanted_bytes, expected.count - done)
        actual = element.array(got_bytes, expected.count - done)
        wrong = np.flatnonzero(~_agree(wanted, actual, element))
        if first is None and wrong.size:
            first = done + int(wrong[0]), wanted[wrong[0]], actual[wrong[0]]
        done, differing = done + wanted.size, differing + wrong.size
    return Miss(*first, differing) if first else None


def contents_difference(
    index: int, expected: Datum, element: Element, got: Iterable[bytes]
) -> Difference | None:
    import numpy as np

    if (miss := first_difference(expected, element, got)) is None:
        return None
    flat, wanted, actual, differing = miss
    place = ", ".join(map(str, np.unravel_index(flat, expected.shape))) if expected.shape else ""
    where = f"result {index} first differs at [{place}]" if place else f"result {index} differs"
    message = f"{where}: expected {wanted!s}, got {actual!s}"
    if expected.count > 1:
        message += f" ({differing} of {expected.count} elements differ{'s' * (differing == 1)})"
    numbers = {"result": index, "index": flat, "differing": differing}
    return Difference(message, f"result {index} has wrong values", numbers)


def _agree(wanted: "NDArray[Any]", actual: "NDArray[Any]", element: Element) -> "NDArray[Any]":
    import numpy as np

    if element.family not in (Family.FLOAT, Family.COMPLEX):
        return np.asarray(wanted == actual)
    wide = np.complex128 if element.family is Family.COMPLEX else np.float64
    tolerance = _ABSOLUTE.get(element.name, 0.0)
    with np.errstate(all="ignore"):
        return np.isclose(actual.astype(wide), wanted.astype(wide), _RELATIVE, tolerance, True)
