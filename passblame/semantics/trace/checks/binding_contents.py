"""Each dispatch reads, and each result holds, what it did before. The caller's inputs survive."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from passblame.model.checked import Weight
from passblame.model.findings import OVERWRITTEN, Finding, Kind, Picture, Span
from passblame.semantics.ir import Op
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.checks.matching import (
    Difference,
    Matcher,
    Mismatch,
    Uncompared,
    Unsure,
    WrongScalar,
)
from passblame.semantics.trace.contents import Computed, Contents, Piece
from passblame.semantics.trace.events import Output, Trace

KIND = Kind.BINDING_CONTENTS


def check(context: Context) -> None:
    trace = context.trace
    for reference, computed in ((context.baseline, True), (context.source, False)):
        if not (reference := context.comparable(reference, KIND)):
            continue
        if blind := trace.blind or reference.blind:
            context.results.unsure(KIND, blind)
            continue
        matcher = Matcher(reference, trace, computed=computed, kernels_fixed=context.kernels_fixed)
        settled = not computed or context.kernels_fixed
        outputs = _outputs(context, reference, Weight.FIRM if settled else Weight.SUSPECT)
        for pair in (*outputs, *_inputs(context, reference)):
            comparison = f"{trace.function}, {pair.name}, {'baseline' if computed else 'source'}"
            _report(context, pair, matcher.compare(pair.expected, pair.observed), comparison)


class _Pair(NamedTuple):
    name: str
    op: Op | None
    """What leaves the observed contents there. None if nothing wrote them."""
    expected: Contents
    observed: Contents
    most: Weight


def _outputs(context: Context, reference: Trace, most: Weight) -> Iterator[_Pair]:
    for name, expected in reference.outputs.items():
        observed = context.trace.outputs.get(name)
        # Missing results and wrong shapes are `binding_size`'s to report.
        if not isinstance(expected, Output) or not isinstance(observed, Output):
            continue
        if expected.contents.length == observed.contents.length:
            yield _Pair(name, observed.op, expected.contents, observed.contents, most)


def _inputs(context: Context, reference: Trace) -> Iterator[_Pair]:
    trace = context.trace
    known = [t for t in (trace, context.source, context.baseline) if t]
    writes = (event for event in reversed(trace.memory) if getattr(event, "write", False))
    writers = {event.buffer: event.op for event in writes}
    for index, expected in reference.final_inputs.items():
        if not any(t.inputs[index].declared_mutable for t in known if index in t.inputs):
            name, writer = f"the caller's input {index}", writers.get(trace.inputs[index])
            yield _Pair(name, writer, expected, trace.final_inputs[index], Weight.SILENT)


def _report(context: Context, pair: _Pair, difference: Difference, comparison: str) -> None:
    if difference is None:
        context.results.passed(KIND)
    elif isinstance(difference, Uncompared):
        context.results.uncompared.add(comparison)
    elif isinstance(difference, Unsure):
        context.results.unsure(KIND, difference.reason)
    elif op := pair.op:
        if isinstance(difference, WrongScalar):
            finding = _wrong_scalar(difference)
        else:
            finding = _wrong_tensor(pair.name, difference)
        if reader := difference.reader:
            op = reader.origin.op if reader.origin else reader.op
            finding = replace(finding, message=f"{finding.message} (this reaches {pair.name})")
        if pair.most is Weight.SILENT:
            finding = replace(finding, rule=OVERWRITTEN)
        weight = pair.most if pair.most is Weight.SILENT else min(pair.most, difference.weight)
        context.report(op, finding, weight, comparison)


def _subject(reader: Computed) -> str:
    return f"dispatch {reader.origin.kernel}" if reader.origin else reader.op.name


def _wrong_scalar(difference: WrongScalar) -> Finding:
    where, expected, observed = (
        _subject(difference.reader),
        difference.expected,
        difference.observed,
    )
    return Finding(
        KIND,
        where,
        expected,
        observed,
        f"{difference.reader.op.name} was given the scalar {expected} in the earlier snapshot",
        f"{where} should compute with the scalar {expected}, and gets {observed}",
        rule="wrong-scalar",
    )


def _range(start: int, end: int, scale: int) -> str:
    return f"{'bytes' if scale == 8 else 'bits'} [{start // scale}, {end // scale})"


def _held(run: Piece, scale: int) -> str:
    if run.source.period or (run.offset, run.end - run.start) == (0, run.source.length):
        return str(run.source)
    return f"{_range(run.offset, run.offset + run.end - run.start, scale)} of {run.source}"


def _wrong_tensor(name: str, mismatch: Mismatch) -> Finding:
    ours, theirs = mismatch.expected, mismatch.observed
    numbers = (mismatch.start, mismatch.end, ours.offset, theirs.offset if theirs else 0)
    scale = 1 if any(number % 8 for number in numbers) else 8
    shifted = theirs is not None and theirs.source.digest == ours.source.digest
    place = _range(mismatch.start, mismatch.end, scale)
    expected = _held(ours, scale)
    where, verb = (_subject(mismatch.reader), "read") if mismatch.reader else (name, "hold")
    if theirs is None:
        observed, found = "bytes that nothing wrote", f"{place} were never written"
    else:
        observed = _held(theirs, scale)
        found = f"{place} hold {observed}"
    unit = "bytes" if scale == 8 else "bits"
    spans = (
        Span("needed", f"should hold {expected}", mismatch.start // scale, mismatch.end // scale),
    )
    return Finding(
        Kind.BINDING_RANGE if shifted else KIND,
        f"{where}, {place}",
        expected,
        observed,
        "following the program's slices, copies and dispatches from its inputs",
        f"{where} should {verb} {expected}; {found}",
        picture=Picture("buffer", -(-mismatch.length // scale), unit, spans),
        rule="wrong-contents",
    )
