"""The phrases that findings share: elements, indices and constants as the program spells them."""

import math
from typing import NamedTuple

from passblame.model.elements import Family, element_named
from passblame.model.kernel_names import with_short_kernel_names
from passblame.semantics.ir import Op
from passblame.semantics.ir.numbers import signed, unsigned
from passblame.semantics.ir.types import Shape

LONGEST_MESSAGE = 130
"""A message has to fit in the summary, beside the name of a pass."""
_SHORTEST_WORD = 16


class Layout(NamedTuple):
    """How the bits of a tensor divide into its elements."""

    shape: Shape
    element: str
    bits: int

    def is_whole(self, start: int, end: int) -> bool:
        return (start, end) == (0, math.prod(self.shape) * self.bits)

    def divides(self, start: int, end: int) -> bool:
        """Whether these bits are whole elements of the tensor."""
        inside = 0 <= start < end <= math.prod(self.shape) * self.bits
        return inside and start % self.bits == end % self.bits == 0

    def elements(self, start: int, end: int) -> str:
        """Those in bits `start` to `end`, by the indices of the first and the last."""
        first, last = self._index(start // self.bits), self._index(end // self.bits - 1)
        return f"element {first}" if first == last else f"elements {first} to {last}"

    def _index(self, position: int) -> str:
        indices = []
        for extent in reversed(self.shape):
            position, index = divmod(position, extent)
            indices.append(index)
        return f"[{', '.join(map(str, reversed(indices)))}]"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def indices(start: int, end: int) -> str:
    """From `start` up to, but without, `end`."""
    return f"index {start}" if end == start + 1 else f"indices {start} to {end - 1}"


def byte_range(start: int, end: int) -> str:
    """Of bits `start` to `end`, which stay bits where they split a byte."""
    if start % 8 or end % 8:
        return f"bits [{start}, {end})"
    return f"bytes [{start // 8}, {end // 8})"


def literal(code: int, element_name: str) -> str | None:
    """The bits of one element as MLIR would spell them, such as `-1 : i32`."""
    element = element_named(element_name)
    if element is None or element.family in (Family.COMPLEX, Family.OPAQUE):
        return None
    if element.family is Family.BOOLEAN:
        return {0: "false", 1: "true"}.get(code)
    if element.family is not Family.FLOAT:
        read = unsigned if element.family is Family.UNSIGNED else signed
        return f"{read(code, element.width)} : {element.name}"
    try:
        number = element.float_of(code)
    except ArithmeticError:
        return None
    if math.isfinite(number):
        rounded = (float(f"{number:.{digits}g}") for digits in range(1, 18))
        number = next(
            near for near in rounded if element.float_code(near) == code or near == number
        )
    return f"{number!r} : {element.name}".replace("inf", "infinity").replace("nan", "NaN")


def placed(op: Op) -> str:
    return f"{op.title} at {op.location}" if op.location else op.title


def binding_name(kernel: str, binding: int) -> str:
    return f"binding {binding} of dispatch {kernel}"


def fitted(message: str) -> str:
    """Cuts each kernel's name after its number, and other names as far as it takes to fit."""
    message = with_short_kernel_names(message)
    while (excess := len(message) - LONGEST_MESSAGE) > 0:
        word = max(message.split(), key=len)
        if len(word) <= _SHORTEST_WORD:
            return message[: LONGEST_MESSAGE - 1].rpartition(" ")[0] + "…"
        kept = max(len(word) - excess, _SHORTEST_WORD) - 1
        message = message.replace(word, f"{word[: kept // 3]}…{word[kept // 3 - kept :]}", 1)
    return message
