"""Two snapshots side by side, folded to what matters.

Aligning them touches every line once. Only the rows on screen are ever highlighted.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

from markupsafe import Markup

from passblame.verdict import Evidence, Verdict
from service.web import highlight
from service.web.alignment import Row, align, packed, unpacked

PAGE = 200
"""How many rows one click unfolds."""
_ALL_CHANGES_UP_TO = 16
_CONTEXT = 2
_QUOTED_PREFIX = 60
_DISTINCTIVE = 100
"""A smaller number turns up in IR by chance."""

_SIDE = re.compile(r" ([-+])(\d{1,9})(?:,(\d{1,9}))?")
_NAME = re.compile(r"(%c-?\d+)[\w$.-]*|%[\w$.-]+|#map\w*")


@dataclass(frozen=True)
class Clues:
    """What the verdict knows about where the fault shows."""

    excerpt: str = ""
    numbers: frozenset[str] = frozenset()
    line: int | None = None
    """As in `Evidence`."""

    @classmethod
    def of(cls, verdict: Verdict | None) -> Self:
        if verdict is None:
            return cls()
        values = [value for f in verdict.findings[:1] for value in (f.expected, f.observed)]
        numbers = (str(v) for v in values if isinstance(v, int) and v >= _DISTINCTIVE)
        evidence = verdict.evidence or Evidence(excerpt="")
        return cls(evidence.excerpt, frozenset(numbers), evidence.line)


@dataclass(frozen=True)
class Cell:
    number: int
    html: Markup
    is_cut: bool = False


@dataclass(frozen=True)
class Shown:
    index: int
    old: Cell | None
    new: Cell | None
    changed: bool
    is_the_op: bool = False
    """The fault shows in this op."""


@dataclass(frozen=True)
class Fold:
    rows: range
    changed: int


@dataclass(frozen=True)
class Comparison:
    old: Sequence[str]
    new: Sequence[str]
    rows: Sequence[Row]
    clues: Clues

    @classmethod
    def of(cls, before: str, after: str, clues: Clues, rows: list[Row] | None = None) -> Self:
        old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
        return cls(old, new, rows or align(old, new), clues)

    def overview(self) -> list[Shown | Fold]:
        """Every change if there are few, and otherwise those that the verdict's excerpt quotes.

        Of those, the ones that hold the finding's numbers are enough.
        """
        changed = [index for index, row in enumerate(self.rows) if row.changed]
        if len(changed) > _ALL_CHANGES_UP_TO:
            quoted = self._quoted(changed)
            telling = [index for index in quoted if self._has_number(self.rows[index])]
            changed = telling or quoted or changed[:_ALL_CHANGES_UP_TO]
        changed += (index for index, row in enumerate(self.rows) if self._is_the_op(row))
        near = {index + step for index in changed for step in range(-_CONTEXT, _CONTEXT + 1)}
        return self._folded(range(len(self.rows)), near)

    def unfold(self, start: int, stop: int | None) -> list[Shown | Fold]:
        """A page of these rows. Where they hold changes, it begins at the first."""
        rows = range(len(self.rows))[start:stop]
        first = 0
        if len(rows) > PAGE:
            first = next((k for k, index in enumerate(rows) if self.rows[index].changed), 0)
            first = min(max(first - _CONTEXT, 0), len(rows) - PAGE)
        return self._folded(rows, set(rows[first : first + PAGE]))

    def opened(self, index: int) -> list[Shown | Fold]:
        """One row, with what was cut from its lines."""
        if index >= len(self.rows):
            return []
        shown, (old, new) = self._shown(index), self._texts(self.rows[index])
        if shown.changed:
            left, right = highlight.opened_pair(old, new, self.clues.numbers)
        else:
            left, right = highlight.opened(old), highlight.opened(new)
        longest = highlight.LONGEST_OPENED
        before = shown.old and Cell(shown.old.number, left, len(old) > longest)
        after = shown.new and Cell(shown.new.number, right, len(new) > longest)
        return [replace(shown, old=before, new=after)]

    def _quoted(self, changed: Sequence[int]) -> list[int]:
        row_of = {
            "-": {self.rows[index].old: index for index in changed},
            "+": {self.rows[index].new: index for index in changed},
        }
        lines = {"-": self.old, "+": self.new}
        unread: dict[str, range] = {}
        found = []
        for text in self.clues.excerpt.split("\n"):
            sign, quote = text[:1], _unnamed(text[1:].partition("...")[0])[:_QUOTED_PREFIX]
            if sign == "@":
                unread = {
                    side: range(len(lines[side]))[max(int(first) - 1, 0) :][: int(count or 1)]
                    for side, first, count in _SIDE.findall(text)
                }
            elif sign in unread:
                for k in unread[sign]:
                    if k in row_of[sign] and _unnamed(lines[sign][k]).startswith(quote):
                        found.append(row_of[sign][k])
                        unread[sign] = range(k + 1, unread[sign].stop)
                        break
        return found

    def _is_the_op(self, row: Row) -> bool:
        return row.new is not None and row.new + 1 == self.clues.line

    def _has_number(self, row: Row) -> bool:
        starts = (text[: highlight.LONGEST_LINE] for text in self._texts(row))
        return not self.clues.numbers.isdisjoint(re.findall(r"\d+", " ".join(starts)))

    def _texts(self, row: Row) -> tuple[str, str]:
        old = "" if row.old is None else self.old[row.old]
        return old, "" if row.new is None else self.new[row.new]

    def _folded(self, rows: range, wanted: set[int]) -> list[Shown | Fold]:
        parts: list[Shown | Fold] = []
        for is_wanted, group in groupby(rows, key=wanted.__contains__):
            run = list(group)
            if is_wanted or len(run) == 1:
                parts += map(self._shown, run)
            else:
                changed = sum(self.rows[index].changed for index in run)
                parts.append(Fold(range(run[0], run[-1] + 1), changed))
        return parts

    def _shown(self, index: int) -> Shown:
        row = self.rows[index]
        old, new = self._texts(row)
        longest = highlight.LONGEST_LINE if row.changed else highlight.LONGEST_CONTEXT
        if row.changed:
            left, right = highlight.pair(old, new, self.clues.numbers)
        else:
            left, right = highlight.context(old), highlight.context(new)
        return Shown(
            index,
            None if row.old is None else Cell(row.old + 1, left, len(old) > longest),
            None if row.new is None else Cell(row.new + 1, right, len(new) > longest),
            row.changed,
            self._is_the_op(row),
        )


def _unnamed(line: str) -> str:
    """The excerpt gives each value one name, which need not be the one that it has here."""
    return _NAME.sub(r"\1", line[: highlight.LONGEST_LINE].strip())


def view(
    before: bytes,
    after: bytes,
    clues: Clues,
    start: int | None,
    stop: int | None,
    alignment: bytes | None,
    row: int | None = None,
) -> tuple[list[Shown | Fold], bytes]:
    """What to show, and the alignment, which saves the next view of this pair most of its time."""
    old, new = (content.decode(errors="replace") for content in (before, after))
    comparison = Comparison.of(old, new, clues, unpacked(alignment or b""))
    if row is not None:
        parts = comparison.opened(row)
    else:
        parts = comparison.overview() if start is None else comparison.unfold(start, stop)
    return parts, alignment or packed(comparison.rows)
