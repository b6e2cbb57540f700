"""The few lines of a diff that matter, with one name for each value in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from passblame.render.diff import Diff, header, with_names
from passblame.render.listing import LONGEST_READ, Listing, Value
from passblame.render.matching import Change

_NEAR = 3
_WIDTH = 220
_SMALLEST_HUNK = 5
_MOST_CONTINUED = 4
_MOST_SOURCES = 8
_MOST_FOLLOWED = 200
_OF_THE_FOCUS = 100.0

_ROUTINE = re.compile(r"\s*(%\S+ = (arith\.constant|vm\.const).*|[})]*|#\w+ = .*|vm\.import .*)")
_ATTRIBUTES = re.compile(r" attributes \{.*")
_AFFINITY = re.compile(r"(?<=\()#hal\.device\.affinity<[^<>]*>(?=\))")


class Focus(NamedTuple):
    """The line after the pass that has to be shown, and a comment to put above it."""

    line: int
    caption: str


class _Line(NamedTuple):
    mark: str
    """`-` for a line before the pass. `+` and a space are for lines after it."""
    at: int


_GAP = _Line("...", 0)


@dataclass(frozen=True)
class _Hunk:
    change: Change
    lines: list[_Line]


def excerpt(
    diff: Diff, hints: Sequence[str], focus: Focus | None = None, max_lines: int = 24
) -> str:
    """At most `max_lines` lines of the diff: the focus, and then those near `hints`.

    Hints are names of ops and dispatches. The excerpt is empty if nothing changed.
    """
    if not diff.changes:
        return ""
    scorer = _Scorer(diff, hints, focus)
    scores = {change: scorer.of_change(change) for change in diff.changes}
    changes = sorted(diff.changes, key=lambda change: -scores[change])
    best = scores[changes[0]]

    hunks: list[_Hunk] = []
    apart = _unchanged_focus(diff, focus)
    room = max_lines - (len(changes) > 1) - bool(focus) - sum(len(h.lines) + 1 for h in apart)
    for change in changes:
        whole = change.size + 2 <= room and (scores[change] > 0 or best == 0)
        relevant = scores[change] >= 1 or (best < 1 and scores[change] > 0)
        if not hunks or whole or (relevant and room >= _SMALLEST_HUNK):
            hunks.append(_Hunk(change, _chosen_lines(change, scorer, room - 1)))
            room -= len(hunks[-1].lines) + 1
        if room < 2:
            break
    out = list(_typeset(diff, _joined([*hunks, *apart]), focus))
    if left := len(changes) - len(hunks):
        out.append(f"@@ {left} more change{'s' * (left > 1)} @@")
    return "\n".join(out[:max_lines])


def lead_up(listing: Listing, focus: Focus) -> str:
    """Plain IR: the op at the focus, in its function, and the ops that give it its operands."""
    wanted = _sources(listing, focus.line, _MOST_SOURCES)
    head = listing.heads[focus.line]
    shown = sorted({*wanted, *_whole_op(listing, focus.line), focus.line if head is None else head})
    texts = _without_affinity([listing.lines[line][:LONGEST_READ] for line in shown])
    if head is not None:
        texts[shown.index(head)] = _ATTRIBUTES.sub(" {", texts[shown.index(head)])
    outer, out = min(map(listing.indent, shown)), []
    for previous, line, text in zip([shown[0], *shown], shown, texts, strict=False):
        comments = ["..."] * (line > previous + 1) + [focus.caption] * (line == focus.line)
        out += [f"{' ' * (listing.indent(line) - outer)}// {comment}" for comment in comments]
        out.append(_cut(text, ())[outer:])
    return "\n".join(out)


class _Scorer:
    """How much each line and each change has to do with the finding."""

    def __init__(self, diff: Diff, hints: Sequence[str], focus: Focus | None) -> None:
        self.diff = diff
        text = "\n".join(
            line[:LONGEST_READ] for side in (diff.old, diff.new) for line in side.lines
        )
        counts = {hint: text.count(hint) for hint in hints if hint}
        # A hint counts for more the rarer it is.
        self._weights = {hint: 2 + 8 / count for hint, count in counts.items() if count}
        self._function = diff.new.function(focus.line) if focus else None
        at = focus.line if focus else -1
        before = (_Line("-", i) for i, j in (*diff.edited, *diff.moved) if j == at)
        self._focused = {_Line("+", at), _Line(" ", at), *before}
        sources = _sources(diff.new, at, _MOST_FOLLOWED) if focus else {}
        self._distances = {_Line("+", line): steps for line, steps in sources.items()}
        self._used = {
            value
            for change in diff.changes
            for side, lines in ((diff.old, change.old), (diff.new, change.new))
            for line in lines
            for value in side.values[line]
            if value.constant and value.line != line and not value.is_plain
        }

    def side(self, line: _Line) -> Listing:
        return self.diff.old if line.mark == "-" else self.diff.new

    def is_routine(self, line: _Line) -> bool:
        return bool(_ROUTINE.fullmatch(self.side(line).lines[line.at][:LONGEST_READ]))

    def of_line(self, line: _Line) -> float:
        if line in self._focused:
            return _OF_THE_FOCUS
        side = self.side(line)
        text = side.lines[line.at][:LONGEST_READ]
        score = sum(weight for hint, weight in self._weights.items() if hint in text)
        if steps := self._distances.get(line):
            score += 1 + 3 / steps
        return score / 10 if score and self.is_routine(line) else score

    def of_change(self, change: Change) -> float:
        """At least 1 if it holds a hint, or follows one as a dispatch's bindings do.

        It is 0 for constants whose names give their values, which say nothing of their own.
        """
        lines = _all_lines(change)
        inside = max(map(self.of_line, lines))
        if all(map(self.is_routine, lines)):
            sides = ((self.side(line), line.at) for line in lines)
            telling = (
                not side.is_constant(at) or not self._used.isdisjoint(side.defined(at))
                for side, at in sides
            )
            return max(inside / 2, 0.25) if any(telling) else 0
        above = range(max(0, change.new.start - _NEAR), change.new.start)
        near = max((self.of_line(_Line(" ", at)) for at in above), default=0) / 2
        score = max(inside, near, 0.5)
        function = self.side(lines[0]).function(lines[0].at)
        return score / 4 if self._function and function and function != self._function else score


def _sources(listing: Listing, start: int, most: int) -> dict[int, int]:
    """The nearest lines that the op at `start` depends on, each with how many steps away it is."""
    steps, queue = {start: 0}, [start]
    for line in queue:
        for value in listing.values[line]:
            if value.line is None or value.line in steps or value.constant:
                continue
            if len(steps) > most:
                return steps
            steps[value.line] = steps[line] + 1
            queue.append(value.line)
    return steps


def _all_lines(change: Change) -> list[_Line]:
    return [*(_Line("-", at) for at in change.old), *(_Line("+", at) for at in change.new)]


def _whole_op(listing: Listing, first: int) -> range:
    """An op's line, and the first few that continue it, such as the bindings of a dispatch."""
    rest = range(first + 1, min(first + 1 + _MOST_CONTINUED, len(listing.lines)))
    inner = takewhile(lambda at: listing.indent(at) > listing.indent(first), rest)
    return range(first, first + 1 + sum(1 for _ in inner))


def _unchanged_focus(diff: Diff, focus: Focus | None) -> list[_Hunk]:
    """The op at the focus as a hunk of its own, unless a change holds it."""
    if focus is None or any(focus.line in change.new for change in diff.changes):
        return []
    earlier = [change for change in diff.changes if change.new.stop <= focus.line]
    later = diff.changes[len(earlier) : len(earlier) + 1]
    shift = earlier[-1].old.stop - earlier[-1].new.stop if earlier else 0
    stop = min([_whole_op(diff.new, focus.line).stop, *(change.new.start for change in later)])
    new = range(focus.line, stop)
    change = Change(range(new.start + shift, new.stop + shift), new)
    return [_Hunk(change, [_Line(" ", at) for at in new])]


def _chosen_lines(change: Change, scorer: _Scorer, room: int) -> list[_Line]:
    context = [_Line(" ", change.new.start - 1)] if change.new.start and change.size < room else []
    lines = _all_lines(change)
    old_room = min(len(change.old), max(room // 2, room - len(change.new)))
    removed = _nearest(lines[: len(change.old)], scorer, old_room)
    return [*context, *removed, *_nearest(lines[len(change.old) :], scorer, room - len(removed))]


def _nearest(lines: list[_Line], scorer: _Scorer, room: int) -> list[_Line]:
    """The lines nearest to a hint that fit in `room`, with a mark for each gap."""
    if len(lines) <= room:
        return lines
    scores = [scorer.of_line(line) for line in lines]
    for k in range(1, len(lines)):
        scores[k] = max(scores[k], min(scores[k - 1], 10) * 0.6)
    for k in reversed(range(len(lines) - 1)):
        scores[k] = max(scores[k], min(scores[k + 1], 10) * 0.5)
    routine = [scorer.is_routine(line) for line in lines]
    order = sorted(range(len(lines)), key=lambda k: (-round(scores[k], 2), routine[k]))
    for count in range(room - 1, 0, -1):
        picked = sorted(order[:count])
        shown: list[_Line] = []
        for k, following in zip(picked, [*picked[1:], len(lines)], strict=True):
            # A gap of one line takes the room that the line would.
            shown += lines[k:following] if following <= k + 2 else [lines[k], _GAP]
        if len(shown) <= room:
            return shown
    return [lines[order[0]]] if room > 0 else []


def _joined(hunks: list[_Hunk]) -> list[_Hunk]:
    """In order, with those that have no hidden line between them under one header."""
    joined: list[_Hunk] = []
    for hunk in sorted(hunks, key=lambda one: (one.change.new.start, one.change.old.start)):
        start = hunk.change.new.start
        if joined and (between := start - joined[-1].change.new.stop) <= 1:
            last = joined.pop()
            lines = [line for line in hunk.lines if line != _Line(" ", start - 1)]
            old = range(last.change.old.start, hunk.change.old.stop)
            change = Change(old, range(last.change.new.start, hunk.change.new.stop))
            joined.append(_Hunk(change, [*last.lines, *[_Line(" ", start - 1)] * between, *lines]))
        else:
            joined.append(hunk)
    return joined


def _names(diff: Diff, lines: Sequence[_Line]) -> dict[Value, str]:
    """Values keep the names that they have after the pass, unless two would share one."""
    after, gone = {}, {}
    for mark, at in lines:
        side = diff.old if mark == "-" else diff.new
        for value in side.values[at]:
            if mark == "-" and value not in diff.became:
                gone[value] = side.function(at)
            else:
                after[diff.became.get(value, value)] = side.function(at)
    names: dict[Value, str] = {}
    taken: dict[tuple[str | None, str], Value] = {}
    for value, function in (*after.items(), *gone.items()):
        stem = value.name + "_old" * (value in gone)
        for name in (value.name, stem, *(f"{stem}_{n}" for n in range(2, len(taken) + 3))):
            holder = taken.setdefault((function, name), value)
            if holder is value or (value.is_plain and holder.is_plain):
                names[value] = name
                break
    return names


def _typeset(diff: Diff, hunks: Sequence[_Hunk], focus: Focus | None) -> Iterator[str]:
    lines = [line for hunk in hunks for line in hunk.lines if line != _GAP]
    names = _names(diff, lines)
    renamed = [
        diff.renamed(at, names)
        if mark == "-"
        else with_names(diff.new.lines[at], diff.new.values[at], names)
        for mark, at in lines
    ]
    texts = dict(zip(lines, _without_affinity(renamed), strict=True))
    for hunk in hunks:
        own = {line: texts[line] for line in hunk.lines if line != _GAP}
        indent = min((len(text) - len(text.lstrip()) for text in own.values() if text), default=0)
        functions = {(diff.old if mark == "-" else diff.new).function(at) for mark, at in own}
        place = f" in {function}" if len(functions) == 1 and (function := functions.pop()) else ""
        yield header(hunk.change.old, hunk.change.new) + place
        for line in hunk.lines:
            if line == _GAP:
                yield " ..."
                continue
            opposite = {"-": "+", "+": "-"}.get(line.mark)
            text = _cut(own[line], [own[other] for other in own if other.mark == opposite])[indent:]
            if focus and line.mark != "-" and line.at == focus.line:
                yield f" {text.removesuffix(text.lstrip())}// {focus.caption}"
            yield line.mark + text


def _without_affinity(texts: list[str]) -> list[str]:
    """Where all ops are on one device, naming it only takes room."""
    several = len({found for text in texts for found in _AFFINITY.findall(text)}) > 1
    return texts if several else [_AFFINITY.sub("...", text) for text in texts]


def _cut(line: str, others: Sequence[str]) -> str:
    """Keeps a long line's start, and the place where it departs from its counterpart."""
    indent = len(line) - len(line.lstrip())
    if len(line) <= indent + _WIDTH:
        return line
    shared = max((_shared(line, other) for other in others), default=0)
    if shared < indent + _WIDTH - 30:
        return line[: indent + _WIDTH] + " ..."
    window = line[shared - 30 : shared + _WIDTH // 2 - 30]
    more = " ..." * (shared + _WIDTH // 2 - 30 < len(line))
    return f"{line[: indent + _WIDTH // 2]} ... {window}{more}"


def _shared(line: str, other: str) -> int:
    """How far the two agree, after the results that they define."""
    start, other_start = (text.find(" = ", 0, 100) + 1 for text in (line, other))
    pairs = zip(line[start:], other[other_start:], strict=False)
    return start + sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
