"""What a pass changed: the whole diff, and the few lines of it that matter."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from passblame.render.matching import Change, Pair, changes_between, matching_lines

_CONTEXT = 3
_WIDTH = 220
_LONGEST_KEY = 4000
_SMALLEST_HUNK = 5

_VALUE = re.compile(r"%[\w$.-]+")
# What the printer numbers afresh: %12, %arg3, the _4 of %c0_4, ^bb2, #map1. A constant's name
# holds its value, so that stays.
_NUMBERING = re.compile(r"(%)(?:arg)?\d+\b|(%[\w$.-]+?)_\d+\b|(\^bb|#map)\d+")
_LOCATION = re.compile(r" loc\(#loc\d*\)|^#loc\d* = .*")
_DEFINED = re.compile(r"^\s*%[^=(]*=|[(,] ?%[\w$.-]+(?::| =)|(?:as|for) %[\w$.-]+")
_ROUTINE = re.compile(
    r"\s*(%\S+ = (arith\.constant|vm\.const\S*) .*|[})]*|#\w+ = .*|vm\.import .*)"
)
_AFFINITY = re.compile(r"(?<=\()#hal\.device\.affinity<[^<>]*>(?=\))")


@dataclass(frozen=True)
class _Hunk:
    change: Change
    score: float


def unified(before: str, after: str) -> str:
    """A unified diff from `before.mlir` to `after.mlir`; empty if they are the same."""
    old, new = _lines(before), _lines(after)
    out = []
    for group in _groups(changes_between(matching_lines(old, new), len(old), len(new))):
        lead = min(_CONTEXT, group[0].old.start)
        trail = min(_CONTEXT, len(old) - group[-1].old.stop)
        a = range(group[0].old.start - lead, group[-1].old.stop + trail)
        b = range(group[0].new.start - lead, group[-1].new.stop + trail)
        out.append(_header(a, b))
        position = a.start
        for change in group:
            out += [" " + line for line in old[position : change.old.start]]
            out += ["-" + old[i] for i in change.old] + ["+" + new[j] for j in change.new]
            position = change.old.stop
        out += [" " + line for line in old[position : a.stop]]
    return "\n".join(["--- before.mlir", "+++ after.mlir", *out, ""]) if out else ""


def changed_lines(old: list[str], new: list[str]) -> list[Change]:
    """A line whose values were only renumbered has not changed."""
    pairs = matching_lines([_key(line) for line in old], [_key(line) for line in new])
    changes = changes_between(_only_renumbered(old, new, pairs), len(old), len(new))
    return _rewrites_joined(changes, old)


def excerpt(before: str, after: str, hints: Sequence[str], max_lines: int = 24) -> str:
    """At most `max_lines` lines of the diff, those near `hints` (op and dispatch names) first."""
    old, new = _lines(before), _lines(after)
    changes = changed_lines(old, new)
    weights = _weights(hints, before, after)
    hunks = [_Hunk(change, _score(old, new, change, weights)) for change in changes]
    hunks.sort(key=lambda hunk: -hunk.score)

    shown: list[tuple[int, list[str]]] = []
    room = max_lines - (len(hunks) > 1)
    for hunk in hunks:
        whole = _size(hunk.change) + 2 <= room
        relevant = hunk.score >= 1 or hunks[0].score < 1
        if not shown or whole or (relevant and room >= _SMALLEST_HUNK):
            lines = _show(old, new, hunk.change, weights, room)
            shown.append((hunk.change.old.start, lines))
            room -= len(lines)
        if room < 2:
            break
    out = [line for _, lines in sorted(shown) for line in lines]
    if left := len(hunks) - len(shown):
        out.append(f"@@ {left} more change{'s' * (left > 1)} @@")
    return "\n".join(out[:max_lines])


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


def _header(old: range, new: range) -> str:
    a, b = (f"{side.start + bool(side)},{len(side)}" for side in (old, new))
    return f"@@ -{a} +{b} @@"


def _key(line: str) -> str:
    """The line without its indentation and numbering. A line of weights is left as it is."""
    if len(line) > _LONGEST_KEY:
        name, equals, rest = line.partition(" = ")
        return _key(name) + equals + rest if len(name) < 100 else line
    line = _LOCATION.sub("", line.strip()) if "#loc" in line else line.strip()
    return _NUMBERING.sub(r"\1\2\3", line)


def _only_renumbered(old: list[str], new: list[str], pairs: list[Pair]) -> list[Pair]:
    """Drops the pairs that look alike but now use another value, as swapped operands do."""
    now_called: dict[str, str] = {}
    kept, position = [], 0
    for i, j in pairs:
        for line in old[position:i]:
            for name in _definitions(line):
                now_called.pop(name, None)
        position = i + 1
        if "%" not in old[i]:
            kept.append((i, j))
            continue
        defined = _definitions(old[i])
        values = (_VALUE.findall(line[:_LONGEST_KEY]) for line in (old[i], new[j]))
        names = list(zip(*values, strict=False))
        if all(a in defined or now_called.get(a, b) == b for a, b in names):
            kept.append((i, j))
        now_called.update((a, b) for a, b in names if a in defined)
    return kept


def _rewrites_joined(changes: list[Change], old: list[str]) -> list[Change]:
    """When a pass rewrites everything, braces still match by chance, and tear the sides apart."""
    joined: list[Change] = []
    for change in changes:
        last = joined[-1] if joined else None
        if last and min(_size(last), _size(change)) > _SMALLEST_HUNK:
            between = old[last.old.stop : change.old.start]
            if all(line.strip() in ("", "}") for line in between):
                old_side = range(last.old.start, change.old.stop)
                joined[-1] = Change(old_side, range(last.new.start, change.new.stop))
                continue
        joined.append(change)
    return joined


def _size(change: Change) -> int:
    return len(change.old) + len(change.new)


def _definitions(line: str) -> list[str]:
    return _VALUE.findall(" ".join(_DEFINED.findall(line[:_LONGEST_KEY])))


def _weights(hints: Sequence[str], before: str, after: str) -> dict[str, float]:
    """A hint counts for more the rarer it is."""
    counts = {hint: before.count(hint) + after.count(hint) for hint in hints if hint}
    return {hint: 2 + 8 / count for hint, count in counts.items() if count}


def _line_score(line: str, weights: dict[str, float]) -> float:
    line = line[:_LONGEST_KEY]
    score = sum(weight for hint, weight in weights.items() if hint in line)
    return score / 10 if score and _ROUTINE.fullmatch(line) else score


def _score(old: list[str], new: list[str], change: Change, weights: dict[str, float]) -> float:
    """At least 1 for a change that holds a hint, or follows one as a dispatch's bindings do."""
    lines = [*(old[i] for i in change.old), *(new[j] for j in change.new)]
    above = old[max(0, change.old.start - _CONTEXT) : change.old.start]
    inside = max(_line_score(line, weights) for line in lines)
    near = max((_line_score(line, weights) for line in above), default=0) / 2
    if all(_ROUTINE.fullmatch(line[:_LONGEST_KEY]) for line in lines):
        return inside / 2
    return max(inside, near, 0.5)


def _show(
    old: list[str], new: list[str], change: Change, weights: dict[str, float], room: int
) -> list[str]:
    room -= 1
    context = []
    if change.old.start and _size(change) < room:
        context = [(" ", old[change.old.start - 1])]
    old_room = min(len(change.old), max(room // 2, room - len(change.new)))
    removed = _chosen([old[i] for i in change.old], weights, old_room)
    added = _chosen([new[j] for j in change.new], weights, room - len(removed))
    marked = [*context, *(("-", line) for line in removed), *(("+", line) for line in added)]
    indent = min((len(line) - len(line.lstrip()) for _, line in marked if line), default=0)
    lines = [_header(change.old, change.new)]
    for mark, line in marked:
        others = {"-": added, "+": removed}.get(mark, [])
        lines.append(" ..." if line is None else mark + _cut(line, others)[indent:])
    return lines


def _chosen(lines: list[str], weights: dict[str, float], room: int) -> list[str | None]:
    """The lines nearest to a hint that fit in `room`, with None for each gap."""
    if len(lines) <= room:
        return list(lines)
    scores = [_line_score(line, weights) for line in lines]
    for k in range(1, len(lines)):
        scores[k] = max(scores[k], scores[k - 1] * 0.6)
    for k in reversed(range(len(lines) - 1)):
        scores[k] = max(scores[k], scores[k + 1] * 0.5)
    routine = [bool(_ROUTINE.fullmatch(line[:_LONGEST_KEY])) for line in lines]
    order = sorted(range(len(lines)), key=lambda k: (-round(scores[k], 2), routine[k]))
    for count in range(room - 1, 0, -1):
        picked = sorted(order[:count])
        shown: list[str | None] = []
        for k, following in zip(picked, [*picked[1:], len(lines)], strict=True):
            # A gap of one line takes the room that the line would.
            shown += lines[k:following] if following <= k + 2 else [lines[k], None]
        if len(shown) <= room:
            return shown
    return [lines[order[0]]] if room > 0 else []


def _cut(line: str, others: Sequence[str | None]) -> str:
    """Keeps a long line's start, and the place where it departs from its counterpart."""
    indent = len(line) - len(line.lstrip())
    if len(line) <= indent + _WIDTH:
        return line
    line, *rivals = (_AFFINITY.sub("...", text[:_LONGEST_KEY]) for text in (line, *others) if text)
    if len(line) <= indent + _WIDTH:
        return line
    shared = max((_shared(line, other) for other in rivals), default=0)
    if shared < indent + _WIDTH - 30:
        return line[: indent + _WIDTH] + " ..."
    window = line[shared - 30 : shared + _WIDTH // 2 - 30]
    more = " ..." * (shared + _WIDTH // 2 - 30 < len(line))
    return f"{line[: indent + _WIDTH // 2]} ... {window}{more}"


def _shared(line: str, other: str) -> int:
    """How far the two agree, after the results that they define."""
    start, other_start = (text.find(" = ", 0, 100) + 1 for text in (line, other))
    pairs = zip(line[start:_LONGEST_KEY], other[other_start:], strict=False)
    return start + sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
