"""Compares what two traces hold in the same place: the same, different, or neither."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from passblame.model.checked import Weight
from passblame.semantics.trace.contents import (
    MAX_READ_BITS,
    Computed,
    Constant,
    Contents,
    Fill,
    Opaque,
    Piece,
    Provenance,
    Weights,
)
from passblame.semantics.trace.events import Trace


@dataclass(frozen=True)
class Unsure:
    reason: str


@dataclass(frozen=True)
class Uncompared:
    """Data that passes may rewrite at this stage, or that the snapshots leave out."""


@dataclass(frozen=True)
class Mismatch:
    """Bits `start` to `end` of a tensor. `observed` is None if never written."""

    start: int
    end: int
    tensor: Contents
    """As the reference has it."""
    expected: Piece
    observed: Piece | None
    weight: Weight = Weight.FIRM
    reader: Computed | None = None
    """What reads the tensor; None if it is the one that was asked about."""

    @property
    def length(self) -> int:
        return self.tensor.length


@dataclass(frozen=True)
class WrongScalar:
    reader: Computed
    position: int
    """Among the reader's scalars."""
    expected: int
    observed: int
    weight: Weight = Weight.FIRM


Difference = Mismatch | WrongScalar | Unsure | Uncompared | None
"""None where all of it was compared, and is the same."""
_CONSTANTS = (Fill, Constant, Weights)


def _aligned(expected: Contents, observed: Contents) -> Iterator[tuple[Piece, Piece | None]]:
    """Pairs of runs over the same bits. Bits that were undefined carry no expectation."""
    for run in expected.runs:
        position = run.start
        for piece in observed.slice(run.start, run.end - run.start).runs:
            start, end = run.start + piece.start, run.start + piece.end
            if start > position:
                yield Piece(position, start, run.source, run.at(position)), None
            yield Piece(start, end, run.source, run.at(start)), piece._replace(start=start, end=end)
            position = end
        if position < run.end:
            yield Piece(position, run.end, run.source, run.at(position)), None


def _graver(one: Difference, other: Difference) -> Difference:
    return one if isinstance(one, Unsure) else other or one


def _kernel(source: Computed) -> str:
    return source.origin.kernel if source.origin else ""


class _Summary:
    def __init__(self, trace: Trace) -> None:
        self.digests = {source.digest for source in trace.computed}
        self.formulas = {source.formula for source in trace.computed}
        self.kernels: dict[str, set[int]] = defaultdict(set)
        for source in trace.computed:
            self.kernels[_kernel(source)].add(source.formula)
        self.launched = {launch.kernel for launch in trace.launches}


class Matcher:
    """Before dispatches exist, passes rewrite computations freely. So with `computed` off, only
    inputs, constants and fills are compared, wherever slices and copies have put them."""

    def __init__(
        self, reference: Trace, trace: Trace, *, computed: bool, kernels_fixed: bool = True
    ) -> None:
        self._computed, self._kernels_fixed = computed, kernels_fixed
        self._before, self._now = _Summary(reference), _Summary(trace)
        self._seen: dict[tuple[int, int], Difference] = {}

    def compare(self, expected: Contents, observed: Contents) -> Difference:
        if expected.digest == observed.digest:
            return None
        doubt = None
        for ours, theirs in _aligned(expected, observed):
            difference = self._runs(ours, theirs, expected)
            if isinstance(difference, Mismatch | WrongScalar):
                return difference
            doubt = _graver(doubt, difference)
        return doubt

    def _runs(self, ours: Piece, theirs: Piece | None, tensor: Contents) -> Difference:
        a, b = ours.source, theirs.source if theirs else None
        mismatch = Mismatch(ours.start, ours.end, tensor, ours, theirs)
        for source in (a, b):
            if isinstance(source, Opaque):
                return Unsure(source.reason)
        if theirs and isinstance(a, _CONSTANTS) and isinstance(b, _CONSTANTS):
            return self._constants(ours, theirs, mismatch)
        if not isinstance(a, Computed) and not isinstance(b, Computed):
            same = b and theirs and (a.digest, ours.offset) == (b.digest, theirs.offset)
            return None if same else mismatch
        if not self._computed:
            return Uncompared()
        if theirs and isinstance(a, Computed) and isinstance(b, Computed) and self._akin(a, b):
            if ours.offset != theirs.offset:
                return mismatch if a.formula == b.formula else Unsure(f"{a} changed its layout")
            if a.digest in self._now.digests and b.digest in self._before.digests:
                # Both values are right in themselves, and the wrong one got here.
                return None if a.digest == b.digest else mismatch
            return self._same_op(a, b)
        return self._strangers(a, b, mismatch)

    def _constants(self, ours: Piece, theirs: Piece, mismatch: Mismatch) -> Difference:
        a, b = ours.source, theirs.source
        if Weights in (type(a), type(b)):
            return Uncompared()
        if (a.digest, ours.offset) == (b.digest, theirs.offset):
            return None
        length = min(ours.end - ours.start, MAX_READ_BITS)
        expected, observed = a.read(ours.offset, length), b.read(theirs.offset, length)
        if expected is None or observed is None:
            return Unsure(f"the bytes of {a if expected is None else b}")
        return None if expected == observed else mismatch

    def _akin(self, a: Computed, b: Computed) -> bool:
        """The same computation, or the same result of a kernel that a pass rewrote."""
        if a.formula == b.formula:
            return True
        if not (a.origin and b.origin) or _kernel(a) != _kernel(b) or self._unchanged(a):
            return False
        return a.origin.results.get(a.digest) == b.origin.results.get(b.digest)

    def _unchanged(self, source: Provenance | None) -> bool:
        """Whether both traces compute this in the same way."""
        if not isinstance(source, Computed):
            return True
        if not self._kernels_fixed:
            return source.formula in self._before.formulas and source.formula in self._now.formulas
        name = _kernel(source)
        return self._before.kernels.get(name) == self._now.kernels.get(name)

    def _strangers(self, a: Provenance, b: Provenance | None, mismatch: Mismatch) -> Difference:
        if self._unchanged(a) and self._unchanged(b):
            return mismatch
        dropped = isinstance(a, Computed) and _kernel(a) not in self._now.launched
        if dropped and self._kernels_fixed and self._unchanged(b):
            # The dispatch is gone, either with its last use or because a pass did its work.
            return replace(mismatch, weight=Weight.FIRM if b is None else Weight.SUSPECT)
        if not self._kernels_fixed:
            return Uncompared()
        return Unsure(f"whether {b or 'memory that nothing wrote'} may stand for {a}")

    def _same_op(self, a: Computed, b: Computed) -> Difference:
        key = (a.digest, b.digest)
        if a.digest != b.digest and key not in self._seen:
            found = self._operands(a, b) if a.formula == b.formula else self._reads(a, b)
            if isinstance(found, Mismatch) and found.reader is None:
                found = replace(found, reader=b)
            self._seen[key] = found
        return self._seen.get(key)

    def _operands(self, a: Computed, b: Computed) -> Difference:
        doubt: Difference = None
        for ours, theirs in zip(a.inputs, b.inputs, strict=True):
            difference = self.compare(ours, theirs)
            if isinstance(difference, Mismatch | WrongScalar):
                return difference
            doubt = _graver(doubt, difference)
        for position, (expected, observed) in enumerate(zip(a.scalars, b.scalars, strict=True)):
            if expected is not None and observed is not None and expected != observed:
                return WrongScalar(b, position, expected, observed)
        return doubt

    def _reads(self, a: Computed, b: Computed) -> Difference:
        """Takes a rewritten kernel as an opaque function of whatever it loads."""
        ours, theirs = ([load for load in _loads(one) if load.runs] for one in (a, b))
        # An unwritten tensor is a destination, unless it stands where data was read before.
        blank = {load.length for load in _loads(b) if not load.runs}
        lost = Counter(load.length for load in ours) - Counter(load.length for load in theirs)
        doubt: Difference = None
        if blank & lost.keys():
            doubt = Unsure(f"whether {b} reads bytes that nothing wrote")
        for position, observed in enumerate(theirs):
            alike = [expected for expected in ours if expected.length == observed.length]
            differences = [self.compare(expected, observed) for expected in alike]
            if None in differences:
                continue
            if Uncompared() in differences:
                doubt = _graver(doubt, Uncompared())
                continue
            paired = len(ours) == len(theirs) and ours[position].length == observed.length
            if paired and not any(isinstance(one, Unsure) for one in differences):
                return self.compare(ours[position], observed)
            doubt = _graver(doubt, Unsure(f"what {b} reads, since a pass rewrote the kernel"))
        return doubt


def _loads(result: Computed) -> list[Contents]:
    """What the kernel's ops take from outside the kernel on the way to this result."""
    loads: dict[int, Contents] = {}
    visited = {result}

    def visit(source: Computed) -> None:
        for contents in source.inputs:
            inner = [
                run.source
                for run in contents.runs
                if isinstance(run.source, Computed) and run.source.origin is result.origin
            ]
            if not inner and not isinstance(contents.whole, Fill):
                loads.setdefault(contents.digest, contents)
            for source in inner:
                if source not in visited:
                    visited.add(source)
                    visit(source)

    visit(result)
    return list(loads.values())
