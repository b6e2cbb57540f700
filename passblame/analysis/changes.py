"""Says what a pass did, in words that complete "The pass ..."."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice

from passblame.compiler.snapshots import PassList
from passblame.render.diff import Diff
from passblame.render.listing import VALUE, Listing, Value
from passblame.render.matching import Pair

_OP = re.compile(r'"(\w+\.[\w.]+)"\(')
_COPIES = (
    "stream.async.clone",
    "stream.async.transfer",
    "stream.tensor.clone",
    "flow.tensor.clone",
)
_NOISE = re.compile(r"arith\.constant|vm\.const\.|\.(yield|return)$")
_TOKEN = re.compile(r"\s*(?:[%@#!^]?[\w$.?-]+|\S)")
_MAX_NAMED = 3
_MOST_COMPARED = 100
_LONGEST_COMPARED = 1500
_LONGEST_QUOTE = 48


def starts_updates_in_place(passes: PassList, index: int) -> bool:
    was_in_place = passes.steps[index - 1].in_place if index else passes.starts_in_place
    return passes.steps[index].in_place and not was_in_place


def describe_change(passes: PassList, index: int, diff: Diff, line: int | None) -> str:
    """`line` is that of the finding's op after the pass."""
    before, after = (passes.snapshot(i).read_text(errors="replace") for i in (index - 1, index))
    old, new = (
        Counter(name for name in _OP.findall(text) if not _NOISE.search(name))
        for text in (before, after)
    )
    if starts_updates_in_place(passes, index):
        copies = sum((new - old)[name] for name in _COPIES)
        guards = {0: "no copy", 1: "only 1 copy"}.get(copies, f"only {copies} copies")
        return f"made ops write into their operands, and inserted {guards} to protect those"
    return describe_edits(old, new, diff, line)


def describe_edits(old: Counter[str], new: Counter[str], diff: Diff, line: int | None) -> str:
    """`old` and `new` count the ops on each side of the diff."""
    removed, added = old - new, new - old
    function = None if line is None else diff.new.function(line)

    def nearest_first(pairs: list[Pair]) -> list[Pair]:
        ranked = sorted(pairs, key=lambda p: (p[1] != line, diff.new.function(p[1]) != function))
        return ranked[:_MOST_COMPARED]

    edited = nearest_first(diff.edited)
    # A pass that lowers copies to other ops has not dropped them.
    lowered = any("copy" in name for name in added)
    if sum(new[name] for name in _COPIES) < sum(old[name] for name in _COPIES) and not lowered:
        dropped = Counter({name: removed[name] for name in _COPIES if removed[name]})
        user = next(_users_of_dropped_copies(diff, edited), None)
        copies = "a copy" if dropped.total() == 1 else "copies"
        return f"dropped {copies} ({_named(dropped)})" + f", so {user} uses the original" * bool(
            user
        )
    counts = (("removed", removed), ("added", added))
    deeds = [f"{verb} {_named(ops)}" for verb, ops in counts if ops]
    # Among many other changes, one edit or move says nothing.
    if len(removed) + len(added) <= 2:
        moves = list(islice(_moves(diff, nearest_first(diff.moved)), 1))
        telling = [pair for pair in edited if pair[1] == line or not (added or moves)]
        deeds += filter(None, (*moves, _rewiring(diff, telling) or _rewording(diff, telling)))
    if not deeds:
        return _other_lines(diff)
    return ", and ".join(filter(None, (", ".join(deeds[:-1]), deeds[-1])))


def _named(ops: Counter[str]) -> str:
    named = ops.most_common(_MAX_NAMED - (len(ops) > _MAX_NAMED))
    names = [f"{count} {name}" for name, count in named]
    if rest := ops.total() - sum(count for _, count in named):
        names.append(f"{rest} other ops")
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _moves(diff: Diff, moved: list[Pair]) -> Iterator[str]:
    """An op without operands does the same wherever it stands."""
    for i, j in moved:
        before, after = diff.old.values[i], diff.new.values[j]
        if (op := diff.new.op(j)) and any(value.line != j for value in after):
            yield f"moved {op}" + " with other operands" * (len(before) != len(after))


def _other_operands(diff: Diff, edited: list[Pair]) -> Iterator[tuple[str, Value, Value]]:
    """Each op that now uses another value, with the value that it had and the one that it has."""
    for i, j in edited:
        before, after = diff.old.values[i], diff.new.values[j]
        if (op := diff.new.op(j)) and len(before) == len(after):
            for was, now in zip(before, after, strict=True):
                if was.line != i and not diff.is_same(was, now):
                    yield op, was, now


def _users_of_dropped_copies(diff: Diff, edited: list[Pair]) -> Iterator[str]:
    for op, was, _ in _other_operands(diff, edited):
        if was.line is not None and was not in diff.became and diff.old.op(was.line) in _COPIES:
            yield op


def _rewiring(diff: Diff, edited: list[Pair]) -> str | None:
    for op, was, now in _other_operands(diff, edited):
        kept = diff.became.get(was)
        earlier = _spelled(diff.new, kept) if kept else _spelled(diff.old, was, is_gone=True)
        if (later := _spelled(diff.new, now)) != earlier:
            return f"made {op} use {later} instead of {earlier}"
    return None


def _spelled(listing: Listing, value: Value, *, is_gone: bool = False) -> str:
    if value.constant:
        number = value.constant.partition(" ")[2].removesuffix(" : index") or "0"
        return f"the constant {_quoted(number)}"
    op = listing.op(value.line) if is_gone and value.line is not None else None
    return f"the result of {op}" if op else value.name


def _rewording(diff: Diff, edited: list[Pair]) -> str | None:
    """The most common change to a type or an attribute."""
    places: dict[tuple[str, str], dict[int, None]] = {}
    gone = {f"{name}_old": meaning for name, meaning in diff.old.maps.items()}
    maps = diff.old.maps | gone | diff.new.maps
    for i, j in edited:
        texts = diff.renamed(i, {}), diff.new.lines[j]
        a, b = (_TOKEN.findall(VALUE.sub("%_", t[:_LONGEST_COMPARED]).strip()) for t in texts)
        left, right = ([token.strip() for token in tokens] for tokens in (a, b))
        for kind, a0, a1, b0, b1 in SequenceMatcher(None, left, right, False).get_opcodes():
            was, now = "".join(a[a0:a1]).strip(" ,"), "".join(b[b0:b1]).strip(" ,")
            if kind != "equal" and was != now and "%_" not in was + now:
                was, now = (maps.get(text, text) for text in (was, now))
                places.setdefault((was, now), {})[j] = None
    if not places:
        return None
    (was, now), lines = max(places.items(), key=lambda item: len(item[1]))
    others = len(lines) - 1
    ops = diff.new.op(next(iter(lines))) or "an op"
    ops += f" and {others} other op{'s' * (others > 1)}" * bool(others)
    if was and now:
        return f"changed {_quoted(was)} to {_quoted(now)} in {ops}"
    return f"added {_quoted(now)} to {ops}" if now else f"removed {_quoted(was)} from {ops}"


def _other_lines(diff: Diff) -> str:
    """For a change that is in no op of its own, such as one to a constant or an alias."""
    if not diff.changes:
        return "changed only data that the printed IR leaves out"
    change = diff.changes[0]
    was, now = (
        _quoted(side.lines[lines[0]].strip()) if lines else None
        for side, lines in ((diff.old, change.old), (diff.new, change.new))
    )
    if was and now:
        return f"replaced {was} with {now}"
    return f"added {now}" if now else f"removed {was}"


def _quoted(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"
