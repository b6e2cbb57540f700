"""The launched workgroups reach every tile, and none goes past the last."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from passblame.model.checked import Weight
from passblame.model.findings import Finding, Kind, Picture, Span
from passblame.semantics.ir import Op
from passblame.semantics.trace.tiles.body import GRID, Body, grid_axis
from passblame.semantics.trace.tiles.counts import Tiles, through_placeholder
from passblame.semantics.trace.tiles.point import Count, Point, UnknownError, trips
from passblame.semantics.trace.tiles.slices import stray_access
from passblame.semantics.trace.tiles.subject import Subject

KIND = Kind.WORKGROUP_COUNT
_SOME_COUNT = (7, 11, 13)


@dataclass(frozen=True)
class Stride:
    """A grid-stride loop: each workgroup starts at its own tile, and steps over the others'."""

    loop: Op
    axis: int
    tiles: int
    starts: int
    """How many different tiles the workgroups start at."""
    hop: int
    """How many tiles one step passes."""


def spelled(count: Count) -> str:
    return f"({', '.join(map(str, count))})"


def check_reach(subject: Subject, count: Count, tiles: Tiles | None) -> str | None:
    """Returns why a count other than the number of tiles is right, if it is."""
    launched = math.prod(count)
    strides = list(_strides(subject, count)) if launched else []
    for stride in strides:
        if stride.starts < min(stride.hop, stride.tiles):
            subject.report(stride.loop, _skipped(subject, count, stride))
            return None
    reached = math.prod(
        max([n, *(n // s.starts * s.tiles for s in strides if s.axis == axis)])
        for axis, n in enumerate(count)
    )
    export = subject.kernel.export
    if tiles and reached < tiles.count:
        why = f"so it computes {reached or 'none'} of its {tiles.count} tiles"
        span = Span("covered", "computed", 0, reached)
        subject.report(export, _miscounted(subject, count, tiles, span, why))
        return None
    excess = tiles is not None and launched > tiles.count
    may_stray = not strides and (excess or launched > max(count))
    if tiles and may_stray and (access := stray_access(subject)):
        weight = Weight.FIRM if excess else Weight.SUSPECT
        why = "so the last goes outside its tensor"
        touches = f", and the last workgroup touches {access}"
        span = Span("covered", "launched", 0, launched)
        finding = _miscounted(subject, count, tiles, span, why)
        subject.report(export, replace(finding, derivation=finding.derivation + touches), weight)
        return None
    subject.results.passed(KIND)
    if tiles is None or launched == tiles.count:
        return "the reduction is split" if tiles and tiles.split else None
    return "a grid-stride loop covers the rest" if strides else "the others have nothing to do"


def check_placeholder(subject: Subject) -> None:
    """A region that bends an undecided count would first show in the pass that decides it."""
    given = through_placeholder(subject.kernel, subject.given, _SOME_COUNT)
    if given is not None and given != _SOME_COUNT:
        where, asked = subject.where(), spelled(_SOME_COUNT)
        finding = Finding(
            KIND,
            where,
            asked,
            spelled(given),
            "a later pass works out the count that the tiles need, and the region has to return "
            f"that unchanged ({asked} is only an example)",
            f"the count region of {where} would turn {asked} workgroups into {spelled(given)}",
            rule="count-bent",
        )
        subject.report(subject.kernel.export, finding, Weight.SUSPECT)


def _strides(subject: Subject, count: Count) -> Iterator[Stride]:
    body = subject.body
    for loop in body.named("scf.for"):
        start, stop, step = (body.axes(bound) for bound in loop.operands[:3])
        if len(start) != 1 or not start <= set(GRID) or stop or step:
            continue
        if loop in body.places and not _follows_count(body, loop.operands[2]):
            continue
        axis = GRID.index(str(next(iter(start))))

        def bounds(at: int, loop: Op = loop, axis: int = axis) -> tuple[int, ...]:
            ids = tuple(at * (other == axis) for other in range(3))
            return Point(body, subject.given, 0, ids).bounds(loop)[0]

        first, end, hop = bounds(0)
        last = bounds(count[axis] - 1)[0]
        size = bounds(1)[0] - first
        if size <= 0 and last != first:
            raise UnknownError("a loop whose start does not follow the workgroup's id")
        size = size if size > 0 else hop
        yield Stride(
            loop, axis, trips(first, end, size), (last - first) // size + 1, -(-hop // size)
        )


def _follows_count(body: Body, value: int) -> bool:
    op = body.defining(value)
    return op is not None and (
        grid_axis(op, "count") is not None or any(_follows_count(body, v) for v in op.operands)
    )


def _condition(tiles: Tiles) -> str | None:
    extents, sizes = ("x".join(map(str, numbers)) for numbers in (tiles.extents, tiles.sizes))
    return f"extent {extents}, tile {sizes}" if sizes else None


def _miscounted(subject: Subject, count: Count, tiles: Tiles, span: Span, why: str) -> Finding:
    """`span` is what the workgroups compute, or what is launched."""
    where, launched = subject.where(), math.prod(count)
    picture = Picture("iterations", tiles.count, "tiles", (span,), 1)
    wanted: int | str = tiles.count
    got: int | str = launched
    if launched == tiles.count:
        wanted, got = " x ".join(map(str, tiles.per_axis)), spelled(count)
    return Finding(
        KIND,
        where,
        wanted,
        got,
        "each tile needs one workgroup, and there are " * bool(tiles.sizes) + tiles.derivation,
        f"{where} launches {got} workgroup{'s' * (got != 1)} instead of {wanted}, {why}",
        unit="workgroups",
        condition=_condition(tiles),
        picture=picture if span.end != tiles.count else None,
        rule="too-few-workgroups" if span.end < tiles.count else "too-many-workgroups",
    )


def _skipped(subject: Subject, count: Count, stride: Stride) -> Finding:
    where, needed = subject.where(), min(stride.hop, stride.tiles)
    starts = range(0, stride.tiles, stride.hop)[:8]
    spans = tuple(Span("covered", "computed", at, at + stride.starts) for at in starts)
    return Finding(
        KIND,
        where,
        needed,
        stride.starts,
        f"its loop over {stride.tiles} tiles steps by {stride.hop}, so a workgroup has to start "
        f"at each of the first {needed}",
        f"{where} launches {spelled(count)} workgroups, too few on {GRID[stride.axis]}, "
        f"so tile {stride.starts} is never computed",
        unit="workgroups",
        picture=Picture("iterations", min(stride.tiles, 8 * stride.hop), "tiles", spans, 1),
        rule="stride-skips-tiles",
    )
