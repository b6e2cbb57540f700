"""Matches the lines of two snapshots. `difflib` alone is quadratic on IR, where lines repeat."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

Pair = tuple[int, int]

_EXACT_CELLS = 40_000
_DEEPEST = 12


@dataclass(frozen=True)
class Change:
    """The lines `old` of one side became the lines `new` of the other."""

    old: range
    new: range

    @property
    def size(self) -> int:
        return len(self.old) + len(self.new)


def matching_lines(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    """Pairs of equal lines, rising on both sides."""
    return list(_match(old, new, range(len(old)), range(len(new)), 0))


def changes_between(pairs: Sequence[Pair], old_count: int, new_count: int) -> list[Change]:
    changes, i, j = [], 0, 0
    for next_i, next_j in (*pairs, (old_count, new_count)):
        if (i, j) != (next_i, next_j):
            changes.append(Change(range(i, next_i), range(j, next_j)))
        i, j = next_i + 1, next_j + 1
    return changes


def _match(
    old: Sequence[str], new: Sequence[str], a: range, b: range, depth: int
) -> Iterator[Pair]:
    shorter = min(len(a), len(b))
    head = next((k for k in range(shorter) if old[a[k]] != new[b[k]]), shorter)
    rest = shorter - head
    tail = next((k for k in range(rest) if old[a[-1 - k]] != new[b[-1 - k]]), rest)
    yield from zip(a[:head], b[:head], strict=True)
    inner_a, inner_b = a[head : len(a) - tail], b[head : len(b) - tail]
    if len(inner_a) * len(inner_b) <= _EXACT_CELLS:
        yield from _exact(old, new, inner_a, inner_b)
    elif depth < _DEEPEST and (anchors := _anchors(old, new, inner_a, inner_b)):
        i, j = inner_a.start, inner_b.start
        for next_i, next_j in anchors:
            if i < next_i and j < next_j:
                yield from _match(old, new, range(i, next_i), range(j, next_j), depth + 1)
            yield next_i, next_j
            i, j = next_i + 1, next_j + 1
        yield from _match(old, new, range(i, inner_a.stop), range(j, inner_b.stop), depth + 1)
    yield from zip(a[len(a) - tail :], b[len(b) - tail :], strict=True)


def _exact(old: Sequence[str], new: Sequence[str], a: range, b: range) -> Iterator[Pair]:
    if a and b:
        matcher = SequenceMatcher(None, old[a.start : a.stop], new[b.start : b.stop], False)
        for i, j, size in matcher.get_matching_blocks():
            yield from zip(a[i : i + size], b[j : j + size], strict=True)


def _anchors(old: Sequence[str], new: Sequence[str], a: range, b: range) -> list[Pair]:
    """Patience diff: lines that occur once on each side, or else equally often, pair in order."""
    in_old, in_new = Counter(old[i] for i in a), Counter(new[j] for j in b)
    balanced = {line for line, count in in_old.items() if in_new[line] == count}
    chosen = {line for line in balanced if in_old[line] == 1} or balanced
    places: dict[str, list[int]] = {line: [] for line in chosen}
    for j in reversed(b):
        if new[j] in chosen:
            places[new[j]].append(j)
    return _longest_rising([(i, places[old[i]].pop()) for i in a if old[i] in chosen])


def _longest_rising(pairs: list[Pair]) -> list[Pair]:
    ends: list[int] = []
    last_of_length: list[int] = []
    previous = []
    for index, (_, j) in enumerate(pairs):
        length = bisect_left(ends, j)
        previous.append(last_of_length[length - 1] if length else -1)
        ends[length : length + 1] = [j]
        last_of_length[length : length + 1] = [index]
    chain, index = [], last_of_length[-1] if pairs else -1
    while index >= 0:
        chain.append(pairs[index])
        index = previous[index]
    return chain[::-1]
