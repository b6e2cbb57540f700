"""What a pass changed: which lines, and which value of one side is which of the other."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter

from passblame.render.listing import LONGEST_READ, MAP, VALUE, Listing, Value
from passblame.render.matching import Change, Pair, changes_between, matching_lines

_CONTEXT = 3
_SMALL_CHANGE = 5

# What the printer numbers afresh: %12, %arg3, the _4 of %c0_4, ^bb2. A constant's name holds its
# value, so that stays.
_NUMBERED = re.compile(r"%(?:arg)?\d+\b")
_SUFFIXED = re.compile(r"(%[\w$.-]+?)_\d+\b")
_BLOCK = re.compile(r"\^bb\d+")
_LOCATION = re.compile(r" loc\(#loc\d*\)|^#loc\d* = .*")
_CALLEE = re.compile(r"(?<= )@[\w$.]+")


class Diff:
    """A line whose values were only renumbered has not changed. One that uses another value has."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        self.old, self.new = Listing(old), Listing(new)
        self.became: dict[Value, Value] = {}
        """The value after the pass, for each value before it that has a counterpart."""
        self._counterparts: set[Value] = set()
        alike = matching_lines(_keys(self.old), _keys(self.new))
        self.edited, self.moved = self._same_ops(changes_between(alike, len(old), len(new)))
        """The lines of ops that stayed in their place but changed, and of those that moved."""
        for i, j in (*alike, *self.edited, *self.moved):
            for before, after in zip(self.old.defined(i), self.new.defined(j), strict=False):
                self._link(before, after)
        kept: list[Pair] = []
        for i, j in alike:
            uses = zip(self.old.values[i], self.new.values[j], strict=False)
            same = [self.is_same(*use) or self._is_replaced(*use) for use in uses]
            (kept if all(same) else self.edited).append((i, j))
        self.changes = _rewrites_joined(changes_between(kept, len(old), len(new)), old)

    @classmethod
    def of(cls, before: str, after: str) -> "Diff":
        return cls(_lines(before), _lines(after))

    def is_same(self, before: Value, after: Value) -> bool:
        if before.constant or after.constant:
            return before.constant == after.constant
        return self.became.get(before) is after

    def renamed(self, index: int, names: dict[Value, str]) -> str:
        """A line from before the pass, with the names that its values and maps have after it."""
        now = {meaning: name for name, meaning in self.new.maps.items()}

        def alias(found: re.Match[str]) -> str:
            meaning = self.old.maps.get(found[0], "")
            return now.get(meaning) or found[0] + "_old" * (found[0] in self.new.maps)

        values = [self.became.get(value, value) for value in self.old.values[index]]
        return MAP.sub(alias, with_names(self.old.lines[index], values, names))

    def _link(self, before: Value, after: Value) -> bool:
        free = before not in self.became and after not in self._counterparts
        if free and before.constant == after.constant:
            self.became[before] = after
            self._counterparts.add(after)
        return self.became.get(before) is after

    def _is_replaced(self, before: Value, after: Value) -> bool:
        """The result of a new op may take over from that of an op which is gone."""
        both_unknown = before.line is None and after.line is None
        return (both_unknown and before.name == after.name) or self._link(before, after)

    def _same_ops(self, changes: Sequence[Change]) -> tuple[list[Pair], list[Pair]]:
        edited: list[Pair] = []
        left: dict[tuple[str | None, str], tuple[list[int], list[int]]]
        left = defaultdict(lambda: ([], []))
        for change in changes:
            old, new = _ops(self.old, change.old), _ops(self.new, change.new)
            rows, columns = list(old), list(new)
            for x, y in matching_lines(list(old.values()), list(new.values())):
                edited.append((rows[x], columns[y]))
                del old[rows[x]], new[columns[y]]
            for side, (listing, ops) in enumerate(((self.old, old), (self.new, new))):
                for index, op in ops.items():
                    left[listing.function(index), op][side].append(index)
        return edited, [(old[0], new[0]) for old, new in left.values() if len(old) == len(new) == 1]


def changed_lines(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    return Diff(old, new).changes


def with_names(line: str, values: Sequence[Value], names: dict[Value, str]) -> str:
    """The start of the line, with one of `values` for each name on it."""
    chosen = (names.get(value, value.name) for value in values)
    return VALUE.sub(lambda _: next(chosen), line[:LONGEST_READ])


def unified(before: str, after: str) -> str:
    """A unified diff from `before.mlir` to `after.mlir`; empty if they are the same."""
    old, new = _lines(before), _lines(after)
    out = []
    for group in _groups(changes_between(matching_lines(old, new), len(old), len(new))):
        lead = min(_CONTEXT, group[0].old.start)
        trail = min(_CONTEXT, len(old) - group[-1].old.stop)
        a = range(group[0].old.start - lead, group[-1].old.stop + trail)
        b = range(group[0].new.start - lead, group[-1].new.stop + trail)
        out.append(header(a, b))
        position = a.start
        for change in group:
            out += [" " + line for line in old[position : change.old.start]]
            out += ["-" + old[i] for i in change.old] + ["+" + new[j] for j in change.new]
            position = change.old.stop
        out += [" " + line for line in old[position : a.stop]]
    return "\n".join(["--- before.mlir", "+++ after.mlir", *out, ""]) if out else ""


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _groups(changes: list[Change]) -> Iterator[list[Change]]:
    group: list[Change] = []
    for change in changes:
        if group and change.old.start - group[-1].old.stop > 2 * _CONTEXT:
            yield group
            group = []
        group.append(change)
    if group:
        yield group


def header(old: range, new: range) -> str:
    a, b = (f"{side.start + bool(side)},{len(side)}" for side in (old, new))
    return f"@@ -{a} +{b} @@"


def _keys(listing: Listing) -> list[str]:
    return [_key(line, listing.maps) for line in listing.lines]


def _key(line: str, maps: dict[str, str]) -> str:
    """The line without its indentation and numbering. A line of weights is left as it is."""
    if len(line) > LONGEST_READ:
        name, equals, rest = line.partition(" = ")
        return _key(name, maps) + equals + rest if len(name) < 100 else line
    line = _LOCATION.sub("", line.strip()) if "#loc" in line else line.strip()
    if "#map" in line:
        line = MAP.sub(lambda found: maps.get(found[0], found[0]), line)
    return _BLOCK.sub("^bb", _SUFFIXED.sub(itemgetter(1), _NUMBERED.sub("%", line)))


def _ops(listing: Listing, lines: range) -> dict[int, str]:
    """The op on each line that has one, with what it calls or dispatches. A block counts too."""
    ops = {}
    for index in lines:
        line = listing.lines[index][:LONGEST_READ].lstrip()
        op = "^" if line.startswith("^") else listing.op(index)
        if op and not listing.is_constant(index):
            ops[index] = " ".join([op, *_CALLEE.findall(line)[:1]])
    return ops


def _rewrites_joined(changes: list[Change], old: Sequence[str]) -> list[Change]:
    """When a pass rewrites everything, braces still match by chance, and tear the sides apart."""
    joined: list[Change] = []
    for change in changes:
        last = joined[-1] if joined else None
        if last and min(last.size, change.size) > _SMALL_CHANGE:
            between = old[last.old.stop : change.old.start]
            if all(line.strip() in ("", "}") for line in between):
                old_side = range(last.old.start, change.old.stop)
                joined[-1] = Change(old_side, range(last.new.start, change.new.stop))
                continue
        joined.append(change)
    return joined
