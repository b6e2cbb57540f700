"""Says what a pass did, from the ops before and after it."""

import re
from collections import Counter

from passblame.snapshots.roles import COPY_ON_WRITE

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


def describe_change(pass_name: str, before: str, after: str) -> str:
    old, new = (
        Counter(name for name in _OP.findall(text) if not _NOISE.search(name))
        for text in (before, after)
    )
    removed, added = old - new, new - old
    if pass_name == COPY_ON_WRITE:
        return "left out a copy that it had to add, since updates are in place from here on"
    if sum(new[name] for name in _COPIES) < sum(old[name] for name in _COPIES):
        copies = Counter({name: removed[name] for name in _COPIES if removed[name]})
        return f"dropped a copy: removed {_named(copies)}"
    if removed or added:
        deeds = (("removed", removed), ("added", added))
        return "; ".join(f"{verb} {_named(ops)}" for verb, ops in deeds if ops)
    return "kept the same ops, and changed their operands, types or attributes"
