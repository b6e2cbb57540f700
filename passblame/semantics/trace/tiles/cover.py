"""Together, the tiles write all of each result, and no element twice."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from passblame.model.checked import Weight
from passblame.model.findings import Finding, Kind, Picture, Span
from passblame.semantics.ir import Op
from passblame.semantics.ir.slices import DYNAMIC, Slice
from passblame.semantics.trace.tiles.body import (
    GRID,
    STORES,
    Axis,
    Body,
    container,
    distributes,
    rank,
)
from passblame.semantics.trace.tiles.point import DataError, Point, UnknownError, pick, trips
from passblame.semantics.trace.tiles.subject import Subject
from passblame.semantics.trace.words import indices

KIND = Kind.WORKGROUP_COUNT


class Tile(NamedTuple):
    """One tile's share of one dimension."""

    number: int
    start: int
    end: int


@dataclass(frozen=True)
class Write:
    op: Op
    forall: Op | None
    """None where workgroup ids place the tile."""

    def lengths(self, point: Point) -> dict[Axis, int]:
        if self.forall is None:
            return dict(zip(GRID, point.given.count or (), strict=True))
        indices = self.forall.regions[0][0].arguments[: rank(self.forall)]
        return dict(zip(indices, (trips(*b) for b in point.bounds(self.forall)), strict=True))


def check_cover(subject: Subject) -> None:
    body = subject.body
    writes = list(_writes(body, by_id=subject.count is not None))
    targets = Counter(container(write.op) for write in writes)
    for write in writes:
        target = container(write.op)
        if targets[target] > 1 or body.binding(target) not in subject.work.whole:
            continue
        try:
            found = next(_faults(subject, write), None)
        except DataError:
            subject.results.cannot(KIND, f"{subject.where()} writes where tensor data says")
            continue
        except UnknownError as error:
            subject.results.unsure(KIND, str(error))
            continue
        if found:
            subject.report(write.op, *found)
        else:
            subject.results.passed(KIND)


def _writes(body: Body, *, by_id: bool) -> Iterator[Write]:
    outputs = {op.operands[-1] for op in body.ops if op.name.startswith("linalg.") and op.operands}
    for op in body.named("tensor.parallel_insert_slice", "memref.subview", *STORES):
        around = [outer for outer, _ in body.around(op) if outer.name != "scf.forall.in_parallel"]
        if op.name == "memref.subview" and op.results[0] not in outputs:
            continue
        if around and distributes(around[0]):
            yield Write(op, around[0])
        elif by_id and body.uses_ids and not around:
            yield Write(op, None)


def _offset_axes(body: Body, op: Op) -> list[frozenset[Axis]]:
    dynamic = iter(op.groups(op.operands)[-3])
    static = op.integers("static_offsets")
    return [body.axes(next(dynamic)) if n == DYNAMIC else frozenset() for n in static]


def _faults(subject: Subject, write: Write) -> Iterator[tuple[Finding, Weight]]:
    op, first = write.op, subject.points[0]
    lengths = write.lengths(first)
    if not all(lengths.values()):
        yield from _no_tiles(subject, write)
        return
    samples = [(point, point.box(op)) for point in subject.points if point.reaches(op)]
    # Under an outer workgroup loop, the result of this one may differ in size.
    samples = [(p, b) for p, b in samples if b.shape == samples[0][1].shape]
    if not samples or 0 in samples[0][1].shape:
        return
    by_dim = [{a for a in axes if lengths.get(a) != 1} for axes in _offset_axes(subject.body, op)]
    moving = Counter(axis for axes in by_dim for axis in axes)
    simple = all(len(axes) <= 1 and axes <= lengths.keys() for axes in by_dim)
    if not simple or max(moving.values(), default=1) > 1 or set(samples[0][1].strides) - {1}:
        _reaches_corners([box for _, box in samples])
        return
    for dim, axes in enumerate(by_dim):
        length = lengths[next(iter(axes))] if axes else 1
        tiles = {
            Tile(pick(p.position, length), b.offsets[dim], b.offsets[dim] + b.sizes[dim])
            for p, b in samples
        }
        yield from _along(subject, op, dim, samples[0][1].shape[dim], length, sorted(tiles))
    idle = [n for axis, n in lengths.items() if n > 1 and axis not in moving]
    if idle and _accumulates_unordered(subject.body):
        yield _race(subject, op, idle[0]), Weight.FIRM


def _no_tiles(subject: Subject, write: Write) -> Iterator[tuple[Finding, Weight]]:
    op, point = write.op, subject.points[0]
    type_ = op.operand_types[op.operands.index(container(op))]
    shape = point.shape(container(op), type_)
    if all(extent > 0 for extent in shape) and point.reaches(write.forall or op):
        yield _gap(subject, op, 0, shape[0] if shape else 1, 0, [], (0, shape[0] if shape else 1))


def _reaches_corners(boxes: list[Slice]) -> None:
    """For tiles that do not line up with the loops, this is all that can be said."""
    for dim, extent in enumerate(boxes[0].shape):
        ends = (b.offsets[dim] + (b.sizes[dim] - 1) * b.strides[dim] + 1 for b in boxes)
        if min(box.offsets[dim] for box in boxes) > 0 or max(ends) < extent:
            raise UnknownError("tiles whose places do not follow their loop's indices")


def _along(
    subject: Subject, op: Op, dim: int, extent: int, length: int, tiles: list[Tile]
) -> Iterator[tuple[Finding, Weight]]:
    step = tiles[1].start - tiles[0].start if len(tiles) > 1 else 0
    if len({tile.number for tile in tiles}) < min(length, 6) or (
        length > 6 and any(t.start != tiles[0].start + step * t.number for t in tiles)
    ):
        if min(t.start for t in tiles) > 0 or max(t.end for t in tiles) < extent:
            raise UnknownError("tiles that are not evenly spaced")
        return
    ordered = sorted((t for t in tiles if t.end > t.start), key=lambda tile: tile.start)
    if not ordered or ordered[0].start > 0:
        hole = 0, ordered[0].start if ordered else extent
        yield _gap(subject, op, dim, extent, length, ordered, hole)
    for one, other in pairwise(ordered):
        neighbours = length <= 6 or abs(one.number - other.number) == 1
        if neighbours and one.end < min(other.start, extent):
            yield _gap(subject, op, dim, extent, length, ordered, (one.end, other.start))
        elif neighbours and one.end > other.start and one.number != other.number:
            yield _overlap(subject, op, dim, one, other), Weight.SUSPECT
    reach = max((tile.end for tile in ordered), default=extent)
    if reach < extent and (length <= 6 or len(ordered) == len(tiles)):
        yield _gap(subject, op, dim, extent, length, ordered, (reach, extent))


def _gap(
    subject: Subject,
    op: Op,
    dim: int,
    extent: int,
    length: int,
    tiles: list[Tile],
    hole: tuple[int, int],
) -> tuple[Finding, Weight]:
    where, size = subject.where(container(op)), tiles[0].end - tiles[0].start if tiles else 0
    ranges = (0, hole[0]), (hole[1], extent)
    spans = tuple(Span("covered", "written", *r) for r in ranges if r[0] < r[1])
    spans = spans or (Span("covered", "written", 0, 0),)
    finding = Finding(
        KIND,
        where,
        f"tiles on {indices(0, extent)}",
        f"no tile on {indices(*hole)}",
        f"the kernel stored all {extent} elements of dimension {dim} before it was tiled",
        f"no workgroup of {subject.where()} writes {indices(*hole)} in dimension {dim} "
        "of its output",
        unit="elements",
        condition=f"extent {extent}, {length} tile{'s' * (length != 1)}"
        + (f" of {size}" if size else ""),
        picture=Picture("iterations", extent, "elements", spans, size or None),
        rule="tiles-leave-gap",
    )
    return finding, Weight.FIRM


def _overlap(subject: Subject, op: Op, dim: int, one: Tile, other: Tile) -> Finding:
    where, shared = subject.where(container(op)), min(one.end, other.end) - other.start
    both = indices(other.start, other.start + shared)
    return Finding(
        KIND,
        where,
        0,
        shared,
        "workgroups run in any order, so only one may write each element",
        f"two workgroups of {subject.where()} write {both} in dimension {dim} of its output",
        unit="shared elements",
        condition=f"tiles of {one.end - one.start}, {other.start - one.start} apart",
        rule="tiles-overlap",
    )


def _accumulates_unordered(body: Body) -> bool:
    scatters = body.named("iree_linalg_ext.scatter")
    return any(op.text("unique_indices") == "false" for op in scatters)


def _race(subject: Subject, op: Op, tiles: int) -> Finding:
    where = subject.where(container(op))
    return Finding(
        KIND,
        where,
        1,
        tiles,
        "the updates of a scatter whose indices may repeat have to stay in one workgroup",
        f"{subject.where()} splits a scatter whose indices may repeat over {tiles} workgroups",
        unit="workgroups",
        rule="scatter-shared",
    )
