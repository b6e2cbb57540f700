"""Colour, tables, and keeping other people's text from steering the terminal."""

import re
from collections.abc import Sequence
from enum import StrEnum

# Control characters, the marks that reorder text, and what cannot be encoded.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)


class Ink(StrEnum):
    BOLD = "1"
    DIM = "2"
    RED = "31"
    GREEN = "32"
    YELLOW = "33"
    CYAN = "36"


def neutral(text: str) -> str:
    """Control characters are shown as escapes. Line feeds and tabs stay."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return neutral(re.sub(r"\s*\n\s*", " ", text))


def painted(text: str, ink: Ink | None, colour: bool) -> str:
    return f"\x1b[{ink}m{text}\x1b[0m" if colour and ink and text else text


def table(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> list[str]:
    """Aligned columns; those in `right` hold numbers."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if index in right else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]
