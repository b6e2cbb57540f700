"""A kernel's tensors fit their bindings, and each slice of them stays inside."""

from collections.abc import Iterator
from dataclasses import replace

from passblame.model.checked import Weight
from passblame.model.findings import Finding, Kind, Picture, Span
from passblame.semantics.ir import Op
from passblame.semantics.ir.shapes import EXTRACTS, SUBSPAN
from passblame.semantics.ir.slices import Slice
from passblame.semantics.trace.checks.binding_size import has_room, too_small
from passblame.semantics.trace.events import Fit
from passblame.semantics.trace.tiles.body import INSERTS, Body, container
from passblame.semantics.trace.tiles.point import DataError, Point, UnknownError
from passblame.semantics.trace.tiles.subject import Subject
from passblame.semantics.trace.values import describe
from passblame.semantics.trace.words import counted, indices

_ELEMENT_ACCESSES = {"memref.load": 0, "vector.load": 0, "memref.store": 1, "vector.store": 1}
_TILES = {0: "the first tile", -1: "the last tile", -2: "the last tile but one"}


def check_fits(subject: Subject) -> None:
    """Encodings get their layouts inside the executable, apart from the host's sizes."""
    point, bound = subject.points[0], subject.work.bound
    for op in subject.body.named(SUBSPAN):
        binding, type_ = op.integer("binding"), op.type
        if not type_.bits or binding >= len(bound):
            continue
        try:
            shape = type_.padded(point.shape(op.results[0], type_))
            offset = sum(point.values(op.groups(op.operands)[0]))
        except UnknownError as error:
            subject.results.unsure(Kind.BINDING_SIZE, str(error))
            continue
        # Type propagation widens unpacked booleans to i8, so those that are left take a bit each.
        bits = 1 if type_.element == "i1" else type_.bits
        fit = Fit(op, subject.where(op.results[0]), shape, bits, bound[binding], offset)
        if has_room(fit):
            subject.results.passed(Kind.BINDING_SIZE)
        else:
            subject.report(op, too_small(fit))


def check_slices(subject: Subject, weight: Weight) -> None:
    for op in _slices(subject.body):
        try:
            finding = next(filter(None, (_outside(subject, p, op) for p in subject.points)), None)
        except DataError:
            subject.results.cannot(
                Kind.BINDING_RANGE, f"tensor data places a slice of {subject.where()}"
            )
            continue
        except UnknownError as error:
            subject.results.unsure(Kind.BINDING_RANGE, str(error))
            continue
        if finding and (op.name in INSERTS or op.results[0] in subject.body.used):
            subject.report(op, finding, weight)
        else:
            subject.results.passed(Kind.BINDING_RANGE)


def count_gathers(subject: Subject) -> None:
    """Such a read has a place of its own for each element, which no tile's corners tell."""
    for op in (op for top in subject.body.blocks[0].ops for op in top.walk()):
        if op.name == "iree_linalg_ext.gather" or (op.name == "tensor.extract" and op.operands[1:]):
            reason = f"where {op.name} reads in {subject.where()} was not checked"
            subject.results.cannot(Kind.BINDING_RANGE, reason)


def stray_access(subject: Subject) -> str | None:
    """What the last workgroup touches outside a binding, if that can be shown."""
    body, ids = subject.body, tuple(n - 1 for n in subject.count or ())
    point = Point(body, subject.given, 0, ids)
    for op in (*_slices(body), *body.named(*_ELEMENT_ACCESSES)):
        try:
            if not point.reaches(op):
                continue
            index = _ELEMENT_ACCESSES.get(op.name, op.name in INSERTS)
            target, type_ = op.operands[index], op.operand_types[index]
            if op.name in _ELEMENT_ACCESSES:
                shape, offsets = point.shape(target, type_), point.values(op.operands[index + 1 :])
                box = Slice.dense(shape, offsets, (1,) * len(shape))
            else:
                box = point.box(op)
        except UnknownError:
            continue
        if (binding := body.binding(target)) is not None:
            for dim, start, end in _overhangs(box):
                shape_text = describe(box.shape, type_.element)
                return (
                    f"{indices(start, end)} of dimension {dim} of binding {binding} ({shape_text})"
                )
    return None


def _slices(body: Body) -> list[Op]:
    return [op for op in body.named(*EXTRACTS, *INSERTS) if body.binding(container(op)) is not None]


def _overhangs(box: Slice) -> Iterator[tuple[int, int, int]]:
    axes = zip(box.shape, box.offsets, box.sizes, box.strides, strict=True)
    for dim, (extent, offset, size, stride) in enumerate(axes) if box.count else ():
        start, last = sorted((offset, offset + (size - 1) * stride))
        if start < 0 or last >= extent:
            yield dim, start, last + 1


def _outside(subject: Subject, point: Point, op: Op) -> Finding | None:
    if not point.reaches(op):
        return None
    box = point.box(op)
    for dim, start, end in _overhangs(box):
        extent, where = box.shape[dim], subject.where(container(op))
        tensor = describe(box.shape, op.operand_types[op.name in INSERTS].element)
        tile = _TILES.get(point.position, "a tile")
        verb = "writes" if op.name in INSERTS else "takes" if "memref" in op.name else "reads"
        spans = Span("needed", tile, start, end), Span("bound", "available", 0, extent)
        finding = Finding(
            Kind.BINDING_RANGE,
            where,
            f"within {indices(0, extent)}" if extent else "no access",
            indices(start, end),
            f"dimension {dim} of a {tensor} tensor has {counted(extent, 'element')}",
            f"{tile} of {subject.where()} {verb} {indices(start, end)} in dimension {dim} "
            f"of a {tensor} tensor",
            unit="elements",
            picture=Picture("buffer", extent, "elements", spans),
            rule="tile-out-of-range",
        )
        step = _step(subject, op, dim)
        tiling = f"tile {step}, " if step else ""
        reach = f"from index {start}" if start < 0 else f"up to index {end - 1}"
        return replace(finding, condition=f"extent {extent}, {tiling}{tile} {verb} {reach}")
    return None


def _step(subject: Subject, op: Op, dim: int) -> int:
    """How far the slice moves along a dimension from the first tile to the second."""
    try:
        first, second = (Point(subject.body, subject.given, at).box(op) for at in (0, 1))
    except UnknownError:
        return 0
    return abs(second.offsets[dim] - first.offsets[dim])
