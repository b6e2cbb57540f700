"""Compares results with expected outputs.

The tolerances are `iree-run-module`'s, but its own comparison is not used: it fails every scalar
result, takes a `.npy` file's integers for another type, and changes from release to release.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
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
}
_RELATIVE = 1e-5
WRONG_VALUES = "result {} has wrong values"


@dataclass(frozen=True)
class Thresholds:
    """The reporter's own tolerances, where they are not the usual ones."""

    absolute: tuple[tuple[str, float], ...] = ()
    """By the name of a float type."""
    relative: float | None = None
    exact: bool = False


USUAL = Thresholds()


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


class FirstMiss(NamedTuple):
    """The first element that differs, and how many do."""

    position: int
    wanted: Any
    got: Any
    differing: int


def first_difference(
    expected: Datum, element: Element, got: Iterable[bytes], allowed: Path | Thresholds = USUAL
) -> FirstMiss | None:
    """`got` comes in the chunks that `expected` does. A file has a tolerance for each element."""
    import numpy as np

    first: tuple[int, Any, Any] | None = None
    done = differing = 0
    for wanted_bytes, got_bytes in zip(expected.chunks(), got, strict=True):
        wanted = element.array(wanted_bytes, expected.count - done)
        actual = element.array(got_bytes, expected.count - done)
        if isinstance(allowed, Path):
            agree = within_slack(wanted, actual, np.load(allowed, "r")[done:][: wanted.size])
        elif allowed.exact:
            agree = wanted.view(f"V{wanted.itemsize}") == actual.view(f"V{actual.itemsize}")
        else:
            agree = within_slack(wanted, actual, tolerance(wanted, element, allowed))
        wrong = np.flatnonzero(~agree)
        if first is None and wrong.size:
            first = done + int(wrong[0]), wanted[wrong[0]], actual[wrong[0]]
        done, differing = done + wanted.size, differing + wrong.size
    return FirstMiss(*first, differing) if first else None


def contents_difference(
    index: int,
    expected: Datum,
    element: Element,
    got: Iterable[bytes],
    allowed: Path | Thresholds = USUAL,
) -> Difference | None:
    import numpy as np

    if (miss := first_difference(expected, element, got, allowed)) is None:
        return None
    flat, wanted, actual, differing = miss
    place = ", ".join(map(str, np.unravel_index(flat, expected.shape))) if expected.shape else ""
    where = f"result {index} first differs at [{place}]" if place else f"result {index} differs"
    message = f"{where}: expected {wanted!s}, got {actual!s}"
    if expected.count > 1:
        message += f" ({differing} of {expected.count} elements differ{'s' * (differing == 1)})"
    numbers = {"result": index, "index": flat, "differing": differing}
    return Difference(message, WRONG_VALUES.format(index), numbers)


def within_slack(wanted: "NDArray[Any]", got: "NDArray[Any]", slack: Any) -> "NDArray[Any]":
    """NaN agrees with NaN. Where the slack is infinite, anything agrees."""
    import numpy as np

    agree = (wanted == got) | np.isinf(slack)
    if wanted.dtype.kind in "iub":
        return np.asarray(agree)
    wide = np.complex128 if wanted.dtype.kind == "c" else np.float64
    with np.errstate(all="ignore"):
        near = np.abs(got.astype(wide) - wanted.astype(wide)) <= slack
    return np.asarray(agree | near | ((wanted != wanted) & (got != got)))


def tolerance(wanted: "NDArray[Any]", element: Element, own: Thresholds) -> Any:
    """For expected outputs."""
    import numpy as np

    if own.exact or element.family not in (Family.FLOAT, Family.COMPLEX):
        return 0.0
    size = np.nan_to_num(np.abs(wanted).astype(np.float64), posinf=0)
    name = element.name.removeprefix("complex<").removesuffix(">")
    absolute = (_ABSOLUTE | dict(own.absolute)).get(name, 0.0)
    return absolute + (_RELATIVE if own.relative is None else own.relative) * size
