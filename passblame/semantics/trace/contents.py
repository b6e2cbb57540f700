"""What a tensor or a buffer holds: which source owns each range of bits."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from operator import itemgetter
from typing import NamedTuple

from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Shape, Type
from passblame.semantics.trace.words import Layout

MAX_READ_BITS = 1 << 23
_unique = count()
_WORDS = {8: "byte", 16: "two bytes", 32: "four bytes", 64: "eight bytes"}


class Provenance:
    """Where bits come from. Equal digests mean equal bits, across snapshots too."""

    digest: int
    period = 0
    """The length after which the bits repeat, or 0."""
    element: Type | None = None
    layout: Layout | None = None
    """For a source that is one tensor."""

    def read(self, offset: int, length: int) -> int | None:
        """The bits themselves, where they can be known."""
        return None


def _cut(data: bytes, offset: int, length: int) -> int | None:
    if offset < 0 or offset + length > 8 * len(data):
        return None
    piece = int.from_bytes(data[offset // 8 : (offset + length + 7) // 8], "little")
    return (piece >> offset % 8) & ((1 << length) - 1)


class Fill(Provenance):
    def __init__(self, value: int, bits: int) -> None:
        value &= (1 << bits) - 1
        while bits < 8:
            value, bits = value | value << bits, 2 * bits
        pattern = value.to_bytes(bits // 8, "little")
        while len(pattern) > 1 and pattern[: len(pattern) // 2] * 2 == pattern:
            pattern = pattern[: len(pattern) // 2]
        self.pattern = pattern
        self.period = 8 * len(pattern)
        self.digest = hash(("fill", pattern))

    def read(self, offset: int, length: int) -> int | None:
        return _cut(self.pattern * (length // self.period + 2), offset % self.period, length)

    def __str__(self) -> str:
        return f"0x{self.pattern[::-1].hex()} in every {_WORDS.get(self.period, 'word')}"


class Constant(Provenance):
    def __init__(self, name: str, key: str, load: Callable[[], bytes | None]) -> None:
        self.name = name
        self.digest = hash(("constant", key))
        self._load = load

    @cached_property
    def data(self) -> bytes | None:
        return self._load()

    def read(self, offset: int, length: int) -> int | None:
        return None if self.data is None else _cut(self.data, offset, length)

    def __str__(self) -> str:
        return f"the constant {self.name}"


class Weights(Provenance):
    """A constant whose data the snapshot leaves out: elided, or in a parameter file."""

    digest = hash("weights")
    period = 1

    def __str__(self) -> str:
        return "stored weights"


class Input(Provenance):
    def __init__(self, index: int, element: Type, layout: Layout, data: Provenance | None) -> None:
        self.layout = layout
        self.index = index
        self.element = element
        self.digest = hash(("input", index))
        self._data = data

    def read(self, offset: int, length: int) -> int | None:
        return self._data.read(offset, length) if self._data else None

    def __str__(self) -> str:
        return f"input {self.index}"


class Opaque(Provenance):
    """Bits from something that could not be evaluated. They match nothing."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.digest = hash(("opaque", next(_unique)))

    def __str__(self) -> str:
        return f"the result of {self.reason}"


@dataclass(frozen=True, eq=False)
class Origin:
    """One run of one kernel."""

    kernel: str
    op: Op
    results: dict[int, int] = field(default_factory=dict)
    """For each source that the kernel stored, by digest, which of its results that was."""


@dataclass(eq=False)
class Computed(Provenance):
    """One result of an op that computes, as a function of what it read."""

    op: Op
    formula: int
    """A digest of what the op computes, whatever it is given."""
    scalars: tuple[int | None, ...]
    inputs: tuple["Contents", ...]
    origin: Origin | None
    element: Type | None = None
    evaluate: Callable[[], bytes | None] | None = None
    operands: Sequence[tuple[Shape, str]] = ()
    """The shape and the element type of each of the first `inputs`, where they are known."""

    def __post_init__(self) -> None:
        inputs = tuple([contents.digest for contents in self.inputs])
        self.digest = hash((self.formula, str(self.scalars), inputs))

    @cached_property
    def data(self) -> bytes | None:
        return self.evaluate() if self.evaluate else None

    def read(self, offset: int, length: int) -> int | None:
        return None if self.data is None else _cut(self.data, offset, length)

    def __str__(self) -> str:
        if self.origin is None:
            return f"the result of {self.op.name}"
        index = self.origin.results.get(self.digest)
        if index is None:
            return f"a value from dispatch {self.origin.kernel}"
        which = f"output {index}" if len(self.origin.results) > 1 else "the output"
        return f"{which} of dispatch {self.origin.kernel}"


class Piece(NamedTuple):
    """Bits `start` to `end` hold those of `source` from `offset` on."""

    start: int
    end: int
    source: Provenance
    offset: int

    @property
    def taken(self) -> tuple[int, int]:
        """Which bits of the source these are."""
        return self.offset, self.offset + self.end - self.start

    def at(self, position: int) -> int:
        offset = self.offset + position - self.start
        return offset % self.source.period if self.source.period else offset


_START, _END = itemgetter(0), itemgetter(1)


def _shifted(runs: Sequence[Piece], by: int) -> tuple[Piece, ...]:
    """A loop may copy a buffer on each trip, with a run for each trip before, so this is quick."""
    if by == 0:
        return tuple(runs)
    new = tuple.__new__
    return tuple([new(Piece, (start + by, end + by, src, at)) for start, end, src, at in runs])


def _merged(runs: Iterable[Piece]) -> tuple[Piece, ...]:
    merged: list[Piece] = []
    for run in runs:
        last = merged[-1] if merged else None
        if (
            last
            and last.end == run.start
            and last.source.digest == run.source.digest
            and last.at(run.start) == run.offset
        ):
            merged[-1] = Piece(last.start, run.end, last.source, last.offset)
        else:
            merged.append(run)
    return tuple(merged)


@dataclass(frozen=True, eq=False)
class Contents:
    """`length` bits. Those that no run covers were never written."""

    length: int
    runs: tuple[Piece, ...] = ()

    @staticmethod
    def of(source: Provenance, length: int) -> "Contents":
        return Contents(length, (Piece(0, length, source, 0),) if length > 0 else ())

    @staticmethod
    def joined(parts: Iterable["Contents"]) -> "Contents":
        runs: list[Piece] = []
        length = 0
        for part in parts:
            runs += _shifted(part.runs, length)
            length += part.length
        return Contents(length, _merged(runs))

    @cached_property
    def digest(self) -> int:
        runs = [(run.start, run.end, run.source.digest, run.offset) for run in self.runs]
        return hash((self.length, *runs))

    @property
    def whole(self) -> Provenance | None:
        """The source that owns every bit, from its own start, if there is one."""
        if len(self.runs) == 1:
            start, end, source, offset = self.runs[0]
            if start == offset == 0 and end == self.length:
                return source
        return None

    def _overlapping(self, start: int, end: int) -> tuple[int, int]:
        return bisect_right(self.runs, start, key=_END), bisect_left(self.runs, end, key=_START)

    def slice(self, start: int, length: int) -> "Contents":
        if length <= 0:
            return Contents(0)
        end = start + length
        if start == 0 and length == self.length and (not self.runs or self.runs[-1].end <= end):
            return self
        first, last = self._overlapping(start, end)
        if first >= last:
            return Contents(length)
        runs = list(self.runs[first:last])
        if runs[0].start < start:
            runs[0] = Piece(start, runs[0].end, runs[0].source, runs[0].at(start))
        if runs[-1].end > end:
            runs[-1] = Piece(runs[-1].start, end, runs[-1].source, runs[-1].offset)
        return Contents(length, _shifted(runs, -start))

    def replaced(self, start: int, update: "Contents") -> "Contents":
        if update.length <= 0:
            return self
        end = start + update.length
        # One bit wider, so that neighbours that continue the update merge with it.
        first, last = self._overlapping(start - 1, end + 1)
        near = self.runs[first:last]
        before = [run._replace(end=min(run.end, start)) for run in near if run.start < start]
        after = [
            Piece(max(run.start, end), run.end, run.source, run.at(max(run.start, end)))
            for run in near
            if run.end > end
        ]
        new = _shifted(update.runs, start)
        # The update's own runs are merged already.
        if len(new) > 2:
            middle = _merged([*before, new[0]]) + new[1:-1] + _merged([new[-1], *after])
        else:
            middle = _merged([*before, *new, *after])
        return Contents(self.length, self.runs[:first] + middle + self.runs[last:])

    def value(self) -> int | None:
        """All the bits as one little-endian number, where each of them can be known."""
        covered = sum(run.end - run.start for run in self.runs)
        if self.length > MAX_READ_BITS or covered != self.length:
            return None
        value = 0
        for run in self.runs:
            bits = run.source.read(run.offset, run.end - run.start)
            if bits is None:
                return None
            value |= bits << run.start
        return value

    def elements(self, bits: int) -> list[int] | None:
        """The contents as unsigned numbers of `bits` each."""
        value = self.value()
        if value is None:
            return None
        data = value.to_bytes((self.length + 7) // 8, "little")
        return [_cut(data, offset, bits) or 0 for offset in range(0, self.length, bits)]
