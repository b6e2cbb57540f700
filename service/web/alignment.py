"""Puts each line of one snapshot opposite its counterpart in the other."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count, zip_longest
from typing import NamedTuple

from passblame.render.diff import changed_lines
from passblame.render.matching import matching_lines

_HEAD = 160
_FUNCTION = re.compile(r"\w+\.func (?:public |private )?(@[\w$.]+)")
_OP = re.compile(r"(?<![\w%@#!.])([a-z_]\w*(?:\.\w+)+)(?: @(\w+(?:\.\w+)+)\()?")
_CONSTANT = re.compile(r"arith\.constant|vm\.const\b")


class Row(NamedTuple):
    """Indices of lines, with None on the side that has none."""

    old: int | None
    new: int | None
    changed: bool


def align(old: list[str], new: list[str]) -> list[Row]:
    rows: list[Row] = []
    i = j = 0
    for change in changed_lines(old, new):
        rows += (Row(i + k, j + k, False) for k in range(change.old.start - i))
        rows += _opposed(old, new, change.old, change.new, (_function, _operation))
        i, j = change.old.stop, change.new.stop
    return rows + [Row(i + k, j + k, False) for k in range(len(old) - i)]


def packed(rows: Sequence[Row]) -> bytes:
    """A byte for each row. Its indices follow from those before it."""
    return bytes((r.old is not None) | (r.new is not None) << 1 | r.changed << 2 for r in rows)


def unpacked(data: bytes) -> list[Row]:
    old, new = count(), count()
    return [
        Row(next(old) if bits & 1 else None, next(new) if bits & 2 else None, bool(bits & 4))
        for bits in data
    ]


def _opposed(
    old: Sequence[str],
    new: Sequence[str],
    a: range,
    b: range,
    keys: Sequence[Callable[[str], str | None]],
) -> Iterator[Row]:
    """Pairs the lines that agree in the first key, and those between them by the other keys."""
    if not (keys and a and b):
        for i, j in zip_longest(a, b):
            same = i is not None and j is not None and old[i].strip() == new[j].strip() == "}"
            yield Row(i, j, not same)
        return
    left, right = (
        [(k, key) for k in side if (key := keys[0](lines[k].lstrip()[:_HEAD]))]
        for lines, side in ((old, a), (new, b))
    )
    for x, y in matching_lines([key for _, key in left], [key for _, key in right]):
        i, j = left[x][0], right[y][0]
        yield from _opposed(old, new, range(a.start, i), range(b.start, j), keys[1:])
        yield Row(i, j, True)
        a, b = range(i + 1, a.stop), range(j + 1, b.stop)
    yield from _opposed(old, new, a, b, keys[1:])


def _function(line: str) -> str | None:
    return found[1] if (found := _FUNCTION.match(line)) else None


def _operation(line: str) -> str | None:
    """In the VM, an op has become a call of the import that bears its name."""
    found = _OP.search(line)
    if found is None or _CONSTANT.match(found[1]):
        return None
    return found[2] if found[2] and ".call" in found[1] else found[1]
