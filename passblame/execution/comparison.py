"""Compares results with expected outputs.

The tolerances are `iree-run-module`'s, but its own comparison is not used: it fails every scalar
result, takes a `.npy` file's integers for another type, and changes from release to release.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from passblame.execution.elements import Element, Family
from passblame.execution.values import Value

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


def type_difference(index: int, expected: Value, got: Value) -> Difference | None:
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


def contents_difference(
    index: int, expected: Value, element: Element, got: Iterable[bytes]
) -> Difference | None:
    """The first element that differs. `got` comes in the chunks that `expected` does."""
    import numpy as np

    first: tuple[int, Any, Any] | None = None
    done = differing = 0
    for wanted_bytes, got_bytes in zip(expected.chunks(), got, strict=True):
        wanted = _unpacked(wanted_bytes, element)[: expected.count - done]
        actual = _unpacked(got_bytes, element)[: expected.count - done]
        wrong = np.flatnonzero(~_agree(wanted, actual, element))
        if first is None and wrong.size:
            first = done + int(wrong[0]), wanted[wrong[0]], actual[wrong[0]]
        done, differing = done + wanted.size, differing + wrong.size
    if first is None:
        return None
    flat, wanted_one, actual_one = first
    place = ", ".join(map(str, np.unravel_index(flat, expected.shape))) if expected.shape else ""
    where = f"result {index} first differs at [{place}]" if place else f"result {index} differs"
    message = f"{where}: expected {wanted_one!s}, got {actual_one!s}"
    if done > 1:
        message += f" ({differing} of {done} elements differ{'s' * (differing == 1)})"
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


def _unpacked(packed: bytes, element: Element) -> "NDArray[Any]":
    import numpy as np

    if element.family is Family.BOOLEAN:
        # Only the low bit of an i1 is defined.
        return np.frombuffer(packed, np.uint8) & 1
    if element.bits >= 8:
        return np.frombuffer(packed, element.dtype())
    bits = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little")
    rows = bits[: bits.size - bits.size % element.bits].reshape(-1, element.bits)
    codes = np.packbits(rows, axis=1, bitorder="little").ravel()
    if element.family is Family.INTEGER:
        spare = 8 - element.bits
        return (codes << spare).view(np.int8) >> spare
    return codes.view(element.dtype())
