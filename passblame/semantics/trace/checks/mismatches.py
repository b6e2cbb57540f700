"""Puts wrong contents into words: which elements of which tensor, and what they hold instead."""

import math
from dataclasses import dataclass, replace

from passblame.model.elements import whole_bytes
from passblame.model.findings import OVERWRITTEN, Finding, Kind, Picture, Span
from passblame.semantics.ir import Op
from passblame.semantics.ir.numbers import unsigned
from passblame.semantics.ir.types import Type
from passblame.semantics.trace.checks.matching import Mismatch, WrongScalar
from passblame.semantics.trace.compute import formula_of
from passblame.semantics.trace.contents import (
    MAX_READ_BITS,
    Computed,
    Constant,
    Fill,
    Input,
    Piece,
)
from passblame.semantics.trace.values import describe
from passblame.semantics.trace.words import Layout, byte_range, literal, placed

_UNWRITTEN = "memory that nothing wrote"


@dataclass(frozen=True)
class Place:
    """The tensor that has the wrong contents."""

    tensor: str
    """The result or the input. If a dispatch reads the wrong data, the result that this reaches."""
    layout: Layout | None
    is_input: bool = False


def wrong_tensor(place: Place, mismatch: Mismatch) -> Finding:
    layout, reader = place.layout, mismatch.reader
    mismatch = _first_wrong_element(mismatch, layout)
    ours, theirs, start, end = mismatch.expected, mismatch.observed, mismatch.start, mismatch.end
    if layout and not layout.divides(start, end):
        layout = None
    shifted = theirs is not None and theirs.source.digest == ours.source.digest
    expected, observed = _both(ours, theirs, layout)
    part = layout.elements(start, end) if layout else byte_range(start, end)
    whole = (start, end) == (0, mismatch.length)
    owner = _reader(reader) if reader else f"{'your ' * place.is_input}{place.tensor}"
    subject = owner if whole else f"{part} of {owner}"
    got, instead = _briefly(ours, theirs, expected, observed, layout)
    if reader:
        message = f"{owner} reads {got} instead of {instead}"
    elif place.is_input:
        message = f"{owner} was overwritten{'' if whole else f' at {part}'} with {got}"
        expected = "the data that you passed"
    elif theirs is None:
        message = f"nothing writes {subject}, which should hold {instead}"
    else:
        holds = "holds" if whole or part.startswith("element ") else "hold"
        message = f"{subject} {holds} {got} instead of {instead}"
    name = _operand(layout) if reader else place.tensor
    picture = _picture(name, mismatch, layout, f"holds {got}" if theirs else "never written")
    if theirs and shifted and not place.is_input:
        picture = _picture_of_the_source(ours, theirs) or picture
    where = f"{owner}, {part}" if not layout or layout.shape else owner
    where += f" of {name}" * bool(reader and where != owner)
    return Finding(
        Kind.BINDING_RANGE if shifted else Kind.BINDING_CONTENTS,
        where + f" ({byte_range(start, end)})" * bool(layout),
        expected,
        observed,
        _reason(place, mismatch),
        message,
        picture=picture,
        rule=OVERWRITTEN if place.is_input else "wrong-contents",
        tensor=place.tensor,
    )


def wrong_scalar(place: Place, difference: WrongScalar) -> Finding:
    reader, type_ = difference.reader, _type_of_scalar(difference)
    numbers = difference.expected, difference.observed
    right, wrong = (
        (literal(unsigned(n, type_.width), type_.element) if type_ else None) or str(n)
        for n in numbers
    )
    expected, observed = (right, wrong) if type_ and type_.is_float else numbers
    return Finding(
        Kind.BINDING_CONTENTS,
        _reader(reader),
        expected,
        observed,
        f"the program gives {right} to {placed(reader.op)}, and {place.tensor} depends on that",
        f"{_reader(reader)} computes with {wrong} instead of {right}",
        rule="wrong-scalar",
        tensor=place.tensor,
    )


def _type_of_scalar(difference: WrongScalar) -> Type | None:
    """The scalars of a computation are its operands, and then what its body takes from outside."""
    op = difference.reader.op
    used = {v: t for one in op.walk() for v, t in zip(one.operands, one.operand_types, strict=True)}
    outside = (use.type if isinstance(use, Op) else used[use] for use in formula_of(op).outside)
    types = [type_ for type_ in (*op.operand_types, *outside) if type_.kind != "tensor"]
    return types[difference.position] if len(types) == len(difference.reader.scalars) else None


def _reader(reader: Computed) -> str:
    return f"dispatch {reader.origin.kernel}" if reader.origin else reader.op.name


def _operand(layout: Layout | None) -> str:
    return f"the {describe(layout.shape, layout.element)} operand" if layout else "an operand"


def _first_wrong_element(mismatch: Mismatch, layout: Layout | None) -> Mismatch:
    """Two constants are told apart by the first element in which they differ."""
    ours, theirs = mismatch.expected, mismatch.observed
    if not (theirs and layout and layout.divides(mismatch.start, mismatch.end)):
        return mismatch
    kinds = {type(ours.source), type(theirs.source)}
    if Constant not in kinds or not kinds <= {Constant, Fill}:
        return mismatch
    length = min(mismatch.end - mismatch.start, MAX_READ_BITS)
    right, wrong = (run.source.read(run.offset, length) for run in (ours, theirs))
    if right is None or wrong is None or right == wrong:
        return mismatch
    lowest = ((right ^ wrong) & -(right ^ wrong)).bit_length() - 1
    start = mismatch.start + lowest - lowest % layout.bits
    end = start + layout.bits
    ours, theirs = (Piece(start, end, run.source, run.at(start)) for run in (ours, theirs))
    return replace(mismatch, start=start, end=end, expected=ours, observed=theirs)


def _value(run: Piece, layout: Layout | None) -> str | None:
    """The constant that each element of the run holds, if there is one."""
    source = run.source
    if layout is None or not isinstance(source, Fill | Constant):
        return None
    repeats = source.period and layout.bits % source.period == 0
    if isinstance(source, Fill) and layout.bits < 8 and source.period == 8:
        repeats = Fill(source.pattern[0], layout.bits).pattern == source.pattern
    if not repeats and run.end - run.start != layout.bits:
        return None
    code = source.read(run.offset, layout.bits)
    return None if code is None else literal(code, layout.element)


def _is_whole(run: Piece) -> bool:
    layout = run.source.layout
    return bool(run.source.period or (layout and layout.is_whole(*run.taken)))


def _both(ours: Piece, theirs: Piece | None, layout: Layout | None) -> tuple[str, str]:
    """What should be there and what is, in full. Ranges of one tensor are given in one unit."""
    alike = [run for run in (ours, theirs) if run and run.source.digest == ours.source.digest]

    def said(run: Piece) -> str:
        if value := _value(run, layout):
            return value
        if _is_whole(run):
            return str(run.source)
        own, runs = run.source.layout, alike if run in alike else [run]
        if own and all(own.divides(*one.taken) for one in runs):
            return f"{own.elements(*run.taken)} of {run.source}"
        if any(bit % 8 for one in runs for bit in one.taken):
            return f"bits [{run.taken[0]}, {run.taken[1]}) of {run.source}"
        return f"{byte_range(*run.taken)} of {run.source}"

    expected, observed = said(ours), said(theirs) if theirs else _UNWRITTEN
    if theirs and theirs not in alike and str(theirs.source) == str(ours.source):
        observed = observed.replace(str(theirs.source), _another(theirs))
    return expected, observed


def _another(run: Piece) -> str:
    """For a source that has the same name as the right one, as the trips of a loop have."""
    if isinstance(run.source, Computed) and run.source.origin:
        return f"another value from dispatch {run.source.origin.kernel}"
    return f"another {str(run.source).removeprefix('the ')}"


def _briefly(
    ours: Piece, theirs: Piece | None, expected: str, observed: str, layout: Layout | None
) -> tuple[str, str]:
    """What is there, and what should be. Indices matter only between parts of one tensor."""

    def said(run: Piece, full: str) -> str:
        if _value(run, layout) or _is_whole(run):
            return full
        return "part of " + full.partition(" of ")[2]

    if theirs is None:
        return observed, said(ours, expected)
    if theirs.source.digest == ours.source.digest and not _value(ours, layout):
        rest = expected.removesuffix(f" of {ours.source}")
        return observed, rest.partition(" ")[2] if rest != expected else "all of it"
    got, instead = said(theirs, observed), said(ours, expected)
    a, b = ours.source, theirs.source
    if isinstance(a, Computed) and isinstance(b, Computed) and a.origin and b.origin:
        instead = instead.removesuffix(f" of dispatch {b.origin.kernel}")
    return got, instead


def _reason(place: Place, mismatch: Mismatch) -> str:
    source, reader = mismatch.expected.source, mismatch.reader
    if place.is_input:
        return (
            f"the program does not declare {place.tensor} mutable, so its caller may still use it"
        )
    if isinstance(source, Computed):
        made = f"computes this data with {placed(source.op)}"
    elif isinstance(source, Input):
        made = f"takes this data unchanged from {source}"
    else:
        made = "sets this data to a constant, whatever its inputs are"
    if reader:
        return f"the program {made}, and {placed(reader.op)} needs it for {place.tensor}"
    return f"the program {made}, and returns it in {place.tensor}"


def _picture(name: str, mismatch: Mismatch, layout: Layout | None, label: str) -> Picture:
    if layout:
        scale, unit, extent = layout.bits, "elements", mismatch.length // layout.bits
    elif mismatch.start % 8 or mismatch.end % 8:
        scale, unit, extent = 1, "bits", mismatch.length
    else:
        scale, unit, extent = 8, "bytes", whole_bytes(mismatch.length)
    span = Span("needed", label, mismatch.start // scale, mismatch.end // scale)
    return Picture("buffer", extent, unit, (span,), name=name, wrong=(span.start, span.end))


def _picture_of_the_source(ours: Piece, theirs: Piece) -> Picture | None:
    """For an offset that is only a little off: the range that is taken, beside the right one."""
    layout, right, taken = ours.source.layout, ours.taken, theirs.taken
    if layout is None or not (right[0] < taken[1] and taken[0] < right[1]):
        return None
    aligned = layout.divides(*right) and layout.divides(*taken)
    scale, unit = (layout.bits, "elements") if aligned else (1, "bits")
    spans = (
        Span("needed", "should be taken", right[0] // scale, right[1] // scale),
        Span("bound", "taken", taken[0] // scale, taken[1] // scale),
    )
    start, end = (taken[0], right[0]) if taken < right else (right[1], taken[1])
    extent, wrong = math.prod(layout.shape) * layout.bits // scale, (start // scale, end // scale)
    return Picture("buffer", extent, unit, spans, name=str(ours.source), wrong=wrong)
