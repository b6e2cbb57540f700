"""Which pass ran on which op, from dumps that leave out all regions and so cost little."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from passblame.compiler.snapshots.banners import Banner, Entry
from passblame.compiler.snapshots.irtext import MODULE, VARIANT, OpText, is_whole_module
from passblame.compiler.snapshots.roles import INLINER, OPAQUE
from passblame.compiler.snapshots.segment import Log, Segment

_FUNCTION = re.compile(r".*\.(func|initializer)")
_DEEPEST = 4


@dataclass(frozen=True)
class PassEvent:
    banner: Banner
    op_name: str
    symbol: str | None
    location: str
    depth: int
    """From 0: the top module, executables and host functions, variants, their modules, kernels."""

    @property
    def op(self) -> tuple[str, str | None, str]:
        return self.op_name, self.symbol, self.location


def outline(segment: Segment, *, changes_only: bool) -> tuple[list[PassEvent], Log]:
    """An event for the start of each pass, and one for its end: always, or if it changed the IR."""
    flags = ["--mlir-print-ir-after-change"] if changes_only else []
    log = segment.run("--mlir-print-skip-regions", *flags, before=None)
    return [event_of(entry) for entry in log.entries], log


def unfinished(events: Sequence[PassEvent]) -> list[int]:
    """The starts of the passes under way at the first failure or the log's end, outermost first."""
    stack: list[int] = []
    for position, event in enumerate(events):
        if event.banner.before:
            stack.append(position)
        elif event.banner.failed:
            break
        elif stack:
            stack.pop()
    opaque = [n for n, start in enumerate(stack) if events[start].banner.pass_name in OPAQUE]
    return stack[: opaque[0] + 1] if opaque else stack


def run_number(events: Sequence[PassEvent], position: int) -> int:
    """Which run of its pass the start at `position` is. Sibling ops share their runs."""
    hidden = _inside_opaque_passes(events)
    starts = [e for n, e in enumerate(events[:position]) if e.banner.before and n not in hidden]
    target = events[position]
    return _count([*starts, target], target.banner.pass_name, depth=0, ends_in_target=True)


def event_of(entry: Entry) -> PassEvent:
    text = entry.read()
    if is_whole_module(text):
        return PassEvent(entry.banner, MODULE, None, "", 0)
    op = OpText(text)
    if op.name.endswith(".executable") or op.name.startswith("util.") or op.name == "vm.module":
        depth = 1
    else:
        depth = {VARIANT: 2, MODULE: 3, "spirv.module": 3, "gpu.module": 3}.get(op.name, _DEEPEST)
    return PassEvent(entry.banner, op.name, op.symbol, op.location, depth)


def _inside_opaque_passes(events: Sequence[PassEvent]) -> set[int]:
    hidden: set[int] = set()
    for position, event in enumerate(events):
        name = event.banner.pass_name
        if position in hidden or name not in OPAQUE or not event.banner.before:
            continue
        later = range(position + 1, len(events))
        end = next((n for n in later if events[n].banner.pass_name == name), None)
        if end is not None and not events[end].banner.before:
            hidden.update(range(position + 1, end))
        elif name == INLINER:
            # It changed nothing, so its end is not printed. It has simplified each function once.
            seen = set()
            for n in later:
                inner = events[n]
                if inner.banner.pass_name != "canonicalize" or not _is_function(inner):
                    break
                if inner.op in seen:
                    break
                seen.add(inner.op)
                hidden.add(n)
    return hidden


def _count(starts: Sequence[PassEvent], pass_name: str, depth: int, ends_in_target: bool) -> int:
    """Runs one after another add up. Of the runs on sibling ops, the longest series counts."""
    total = 0
    groups = [(own, list(group)) for own, group in groupby(starts, lambda e: e.depth <= depth)]
    for own, group in groups:
        if own:
            total += sum(event.banner.pass_name == pass_name for event in group)
        elif ends_in_target and group is groups[-1][1]:
            total += _count(_siblings(group, depth + 1)[-1], pass_name, depth + 1, True)
        else:
            siblings = _siblings(group, depth + 1)
            total += max(_count(sibling, pass_name, depth + 1, False) for sibling in siblings)
    return total


def _siblings(starts: Sequence[PassEvent], depth: int) -> list[list[PassEvent]]:
    """Splits consecutive starts by the op at `depth` that they ran on or in."""
    siblings: list[list[PassEvent]] = []
    head: PassEvent | None = None
    for event in starts:
        if event.depth == depth:
            fresh = head is not None and event.op != head.op
            # Only functions come before the first pass on the module that holds them.
            fresh |= head is None and depth == 1
            head = event
        else:
            fresh = head is not None and _is_function(head)
            head = None if fresh else head
        if fresh or not siblings:
            siblings.append([])
        siblings[-1].append(event)
    return [part for sibling in siblings for part in _split_lookalikes(sibling)]


def _split_lookalikes(starts: list[PassEvent]) -> list[list[PassEvent]]:
    """Initializers with one location look alike, but each goes through the same list of passes."""
    if starts[0].symbol or not _is_function(starts[0]):
        return [starts]
    names = [event.banner.pass_name for event in starts]
    period = next(n for n in range(1, len(names) + 1) if names[n:] == names[: len(names) - n])
    return [starts[n : n + period] for n in range(0, len(starts), period)]


def _is_function(event: PassEvent) -> bool:
    return _FUNCTION.fullmatch(event.op_name) is not None
