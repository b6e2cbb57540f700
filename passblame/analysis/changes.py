"""Says what a pass did, from the ops before and after it."""

import re
from collections import Counter

from passblame.compiler.snapshots import PassList

_OP = re.compile(r'"(\w+\.[\w.]+)"\(')
_COPIES = (
    "stream.async.clone",
    "stream.async.transfer",
    "stream.tensor.clone",
    "flow.tensor.clone",
)
_NOISE = re.compile(r"arith\.constant|vm\.const\.|\.(yield|return)$")
_MAX_NAMED = 3


def _named(ops: Counter[str]) -> str:
    names = [f"{count} {name}" for name, count in ops.most_common(_MAX_NAMED)]
    return ", ".join(names) + (" and others" if len(ops) > _MAX_NAMED else "")


def describe_change(passes: PassList, index: int) -> str:
    before, after = (passes.snapshot(i).read_text(errors="replace") for i in (index - 1, index))
    old, new = (
        Counter(name for name in _OP.findall(text) if not _NOISE.search(name))
        for text in (before, after)
    )
    removed, added = old - new, new - old
    was_in_place = passes.steps[index - 1].in_place if index else passes.starts_in_place
    if passes.steps[index].in_place and not was_in_place:
        copies = sum(added[name] for name in _COPIES)
        guards = "1 copy" if copies == 1 else f"{copies or 'no'} copies"
        return f"made updates happen in place, and added {guards} to guard them"
    if sum(new[name] for name in _COPIES) < sum(old[name] for name in _COPIES):
        dropped = Counter({name: removed[name] for name in _COPIES if removed[name]})
        return f"dropped a copy: removed {_named(dropped)}"
    if removed or added:
        deeds = (("removed", removed), ("added", added))
        return "; ".join(f"{verb} {_named(ops)}" for verb, ops in deeds if ops)
    return "kept the same ops, and changed their operands, types or attributes"
