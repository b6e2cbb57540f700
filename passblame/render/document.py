"""The pieces that a verdict is told in. The terminal, the page and the comment only typeset them.

Any text in them may come from a stranger's report.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

Mark = Literal["good", "bad", "different", "unknown"]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Link:
    text: str
    url: str


@dataclass(frozen=True)
class Amount:
    number: int
    unit: str

    @property
    def text(self) -> str:
        return f"{self.number} {self.unit}".rstrip()


Span = str | Code | Strong | Link | Amount
Line = tuple[Span, ...]


@dataclass(frozen=True)
class Fact:
    label: str
    value: Line
    aside: Line = ()
    """Follows the value, less prominently."""
    mark: Mark | None = None


@dataclass(frozen=True)
class Facts:
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Paragraph:
    line: Line


@dataclass(frozen=True)
class Bullets:
    sentences: Sequence[str]
    mark: Mark | None = None


@dataclass(frozen=True)
class Listing:
    text: str
    language: Literal["text", "mlir", "diff", "sh"] = "text"
    copy: str | None = None
    """What to call it, if the reader will copy it. A part of such a text is of no use."""


Block = Facts | Paragraph | Bullets | Listing


class Rank(IntEnum):
    ANSWER = 0
    """Always in view."""
    SUPPORT = 1
    """The comment folds it."""
    DETAIL = 2
    """The comment folds it, and the terminal keeps it for `--verbose`."""


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block]
    rank: Rank = Rank.SUPPORT


def said(*spans: Span | None) -> Paragraph:
    return Paragraph(tuple(filter(None, spans)))


def joined(spans: Sequence[Span], between: str = ", ") -> Line:
    return tuple(piece for span in spans for piece in (between, span))[1:]
