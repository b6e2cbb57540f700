"""Lays a finding's picture out as bars on one scale. Positions are percentages of its width."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from passblame.model.findings import Finding, Kind, Picture, Span

_THINNEST = 0.6
_MOST_TILES = 64
_MOST_SPANS = 12


@dataclass(frozen=True)
class Box:
    left: float
    width: float


@dataclass(frozen=True)
class Bar:
    role: str
    label: str
    start: int
    end: int
    box: Box
    outside: int
    """How much of the range lies outside the buffer or the iteration space."""
    faults: tuple[Box, ...]
    ticks: tuple[float, ...] = ()


@dataclass(frozen=True)
class Drawing:
    bars: tuple[Bar, ...]
    edge: float
    """Where the buffer or the iteration space ends."""
    uncovered: int
    omitted: int
    contested: int
    """How much is wrong although it lies inside: shared, or holding something else."""

    @property
    def marks_a_fault(self) -> bool:
        return any(bar.faults for bar in self.bars)


@dataclass(frozen=True)
class _Scale:
    low: int
    high: int

    def at(self, position: int) -> float:
        return round(100 * (position - self.low) / max(self.high - self.low, 1), 3)

    def box(self, start: int, end: int) -> Box:
        """Four bytes in a gigabyte must still be visible."""
        width = round(max(self.at(end) - self.at(start), _THINNEST), 3) if end > start else 0
        return Box(round(min(self.at(start), 100 - width), 3), width)


def draw(finding: Finding, picture: Picture) -> Drawing:
    extent, spans = picture.extent, picture.spans[:_MOST_SPANS]
    ends = [0, extent, *(end for span in spans for end in (span.start, span.end))]
    scale = _Scale(min(ends), max(ends))
    contested = [picture.wrong] if picture.wrong else _contested(finding, spans)
    bars = [_bar(span, picture, scale, contested) for span in spans]

    whole = picture.name or ("buffer" if picture.space == "buffer" else "iteration space")
    covered = [span for span in picture.spans if span.role == "covered"]
    gaps = list(_gaps(covered, extent)) if covered else []
    if gaps or not any((s.role, s.start, s.end) == ("bound", 0, extent) for s in spans):
        faults = tuple(scale.box(*gap) for gap in gaps[:_MOST_TILES])
        bars.insert(0, Bar("whole", whole, 0, extent, scale.box(0, extent), 0, faults))
    uncovered = sum(end - start for start, end in gaps)
    omitted = len(picture.spans) - len(spans)
    wrong = sum(end - start for start, end in contested)
    return Drawing(tuple(bars), scale.at(extent), uncovered, omitted, wrong)


def _contested(finding: Finding, spans: Sequence[Span]) -> list[tuple[int, int]]:
    """For verdicts stored before pictures said what is wrong: it is where their spans meet."""
    if not spans or any(span.role == "covered" for span in spans):
        return []
    start, end = max(span.start for span in spans), min(span.end for span in spans)
    shared = (finding.expected, finding.observed) == (0, end - start)
    of_contents = finding.kind is Kind.BINDING_CONTENTS or len(spans) == 1
    inside = 0 <= start < end <= (finding.picture.extent if finding.picture else 0)
    return [(start, end)] if inside and (shared or of_contents) else []


def _bar(span: Span, picture: Picture, scale: _Scale, contested: list[tuple[int, int]]) -> Bar:
    sides = [(span.start, min(span.end, 0)), (max(span.start, picture.extent), span.end)]
    outside = [(start, end) for start, end in sides if start < end]
    own = [(start, end) for start, end in contested if span.start <= start and end <= span.end]
    ticks: Sequence[int] = ()
    if span.role == "covered" and picture.tile and picture.tile > 0:
        few = span.end - span.start <= _MOST_TILES * picture.tile
        ticks = range(span.start + picture.tile, span.end, picture.tile) if few else ()
    return Bar(
        span.role,
        span.label,
        span.start,
        span.end,
        scale.box(span.start, span.end),
        sum(end - start for start, end in outside),
        tuple(scale.box(*side) for side in outside + own),
        tuple(map(scale.at, ticks)),
    )


def _gaps(covered: Sequence[Span], extent: int) -> Iterator[tuple[int, int]]:
    reached = 0
    for start, end in [*sorted((span.start, span.end) for span in covered), (extent, extent)]:
        if reached < min(start, extent):
            yield reached, min(start, extent)
        reached = max(reached, end)
