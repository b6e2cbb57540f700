"""Two snapshots side by side, folded to what matters.

Aligning them touches every line once. Only the rows on screen are ever highlighted.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import NamedTuple, Self

from markupsafe import Markup

from passblame.render import diff
from passblame.render.matching import Change, changes_between, matching_lines
from service.web import highlight

PAGE = 200
"""How many rows one click unfolds."""
_ALL_CHANGES_UP_TO = 16
_CONTEXT = 2
_QUOTED_PREFIX = 60

_OP = re.compile(r"[a-z_]\w*(?:\.\w+)+")
_HUNK = re.compile(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@")


class Row(NamedTuple):
    """Indices of lines, with None on the side that has none."""

    old: int | None
    new: int | None
    changed: bool


@dataclass(frozen=True)
class Cell:
    number: int
    html: Markup


@dataclass(frozen=True)
class Shown:
    old: Cell | None
    new: Cell | None
    changed: bool


@dataclass(frozen=True)
class Fold:
    rows: range
    changed: int


@dataclass(frozen=True)
class Comparison:
    old: Sequence[str]
    new: Sequence[str]
    rows: Sequence[Row]

    @classmethod
    def of(cls, before: str, after: str) -> Self:
        old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
        rows: list[Row] = []
        i = j = 0
        for change in _changes(old, new):
            rows += (Row(i + k, j + k, False) for k in range(change.old.start - i))
            rows += _aligned(old, new, change)
            i, j = change.old.stop, change.new.stop
        rows += (Row(i + k, j + k, False) for k in range(len(old) - i))
        return cls(old, new, rows)

    def overview(self, excerpt: str) -> list[Shown | Fold]:
        """Every change if there are few, and otherwise those that the verdict's excerpt quotes."""
        changed = [index for index, row in enumerate(self.rows) if row.changed]
        if len(changed) > _ALL_CHANGES_UP_TO:
            changed = self._quoted(excerpt, changed) or changed[:_ALL_CHANGES_UP_TO]
        near = {index + step for index in changed for step in range(-_CONTEXT, _CONTEXT + 1)}
        return self._folded(range(len(self.rows)), near)

    def unfold(self, start: int, stop: int) -> list[Shown | Fold]:
        """A page of these rows. Where they hold changes, it begins at the first."""
        rows = range(len(self.rows))[start:stop]
        first = 0
        if len(rows) > PAGE:
            first = next((k for k, index in enumerate(rows) if self.rows[index].changed), 0)
            first = min(max(first - _CONTEXT, 0), len(rows) - PAGE)
        return self._folded(rows, set(rows[first : first + PAGE]))

    def _quoted(self, excerpt: str, changed: Sequence[int]) -> list[int]:
        row_of = {
            "-": {self.rows[index].old: index for index in changed},
            "+": {self.rows[index].new: index for index in changed},
        }
        lines = {"-": self.old, "+": self.new}
        unread: dict[str, range] = {}
        found = []
        for text in excerpt.split("\n"):
            sign, quote = text[:1], text[1:].strip().partition("...")[0][:_QUOTED_PREFIX]
            if hunk := _HUNK.fullmatch(text):
                a, a_count, b, b_count = map(int, hunk.groups())
                unread = {"-": range(a - 1, a - 1 + a_count), "+": range(b - 1, b - 1 + b_count)}
            elif sign in unread:
                for k in unread[sign]:
                    if k in row_of[sign] and lines[sign][k].lstrip().startswith(quote):
                        found.append(row_of[sign][k])
                        unread[sign] = range(k + 1, unread[sign].stop)
                        break
        return found

    def _folded(self, rows: range, wanted: set[int]) -> list[Shown | Fold]:
        parts: list[Shown | Fold] = []
        for is_wanted, group in groupby(rows, key=wanted.__contains__):
            run = list(group)
            if is_wanted or len(run) == 1:
                parts += (self._shown(self.rows[index]) for index in run)
            else:
                changed = sum(self.rows[index].changed for index in run)
                parts.append(Fold(range(run[0], run[-1] + 1), changed))
        return parts

    def _shown(self, row: Row) -> Shown:
        old = "" if row.old is None else self.old[row.old]
        new = "" if row.new is None else self.new[row.new]
        if not row.changed:
            left, right = highlight.context(old), highlight.context(new)
        elif old and new:
            left, right = highlight.pair(old, new)
        else:
            left, right = highlight.line(old), highlight.line(new)
        return Shown(
            None if row.old is None else Cell(row.old + 1, left),
            None if row.new is None else Cell(row.new + 1, right),
            row.changed,
        )


def _changes(old: list[str], new: list[str]) -> list[Change]:
    """As in the verdict's excerpt, a line whose values were only renumbered has not changed."""
    pairs = matching_lines([diff._key(line) for line in old], [diff._key(line) for line in new])
    return changes_between(diff._only_renumbered(old, new, pairs), len(old), len(new))


def _aligned(old: Sequence[str], new: Sequence[str], change: Change) -> Iterator[Row]:
    """Within a change, each op goes opposite the op of the same name."""
    a, b = change.old, change.new
    i = j = 0
    for next_i, next_j in matching_lines(_ops(old[k] for k in a), _ops(new[k] for k in b)):
        yield from (Row(*sides, True) for sides in zip_longest(a[i:next_i], b[j:next_j]))
        yield Row(a[next_i], b[next_j], True)
        i, j = next_i + 1, next_j + 1
    yield from (Row(*sides, True) for sides in zip_longest(a[i:], b[j:]))


def _ops(lines: Iterable[str]) -> list[str]:
    starts = (line.lstrip()[:120] for line in lines)
    return [found[0] if (found := _OP.search(start)) else start for start in starts]
