"""Each dispatch reads, and each result holds, what it did before. The caller's inputs survive."""

from dataclasses import replace

from passblame.checks.context import Context
from passblame.checks.expected_values import check_expected
from passblame.checks.matching import Difference, Matcher, Mismatch, Unsure, WrongScalar
from passblame.evaluator.contents import Computed, Run
from passblame.evaluator.trace import Output, Trace
from passblame.findings import Finding, Kind, Picture, Span
from passblame.ir import Op
from passblame.reader.questions import Weight

KIND = Kind.BINDING_CONTENTS


def check(context: Context) -> None:
    trace = context.trace
    if trace.blind:
        return
    for reference, computed in ((context.baseline, True), (context.source, False)):
        if not (reference := context.comparable(reference, KIND)):
            continue
        if reference.blind:
            context.results.unsure(KIND, reference.blind)
            continue
        matcher = Matcher(reference, trace, computed=computed, kernels_fixed=context.kernels_fixed)
        settled = not computed or context.kernels_fixed
        _check_outputs(context, reference, matcher, Weight.FIRM if settled else Weight.SUSPECT)
        _check_inputs(context, reference, matcher)
        if computed:
            context.results.passed(KIND, sum(len(launch.windows) for launch in trace.launches))
    check_expected(context)


def _check_outputs(context: Context, reference: Trace, matcher: Matcher, most: Weight) -> None:
    for name, expected in reference.outputs.items():
        observed = context.trace.outputs.get(name)
        # Missing results and wrong shapes are `binding_size`'s to report.
        if not isinstance(expected, Output) or not isinstance(observed, Output):
            continue
        if expected.contents.length == observed.contents.length:
            difference = matcher.compare(expected.contents, observed.contents)
            _report(context, observed.op, name, difference, most)


def _check_inputs(context: Context, reference: Trace, matcher: Matcher) -> None:
    trace = context.trace
    known = [t for t in (trace, context.source, context.baseline) if t]
    for index, expected in reference.final_inputs.items():
        buffer = trace.inputs[index]
        if any(t.inputs[index].declared_mutable for t in known if index in t.inputs):
            continue
        difference = matcher.compare(expected, trace.final_inputs[index])
        writers = (
            event.op
            for event in trace.memory
            if event.buffer is buffer and getattr(event, "write", False)
        )
        if difference is None:
            context.results.passed(KIND)
        elif writer := next(writers, None):
            _report(context, writer, f"the caller's input {index}", difference, Weight.SILENT)


def _report(context: Context, op: Op, name: str, difference: Difference, most: Weight) -> None:
    if difference is None:
        context.results.passed(KIND)
    elif isinstance(difference, Unsure):
        context.results.unsure(KIND, difference.reason)
    else:
        reader = difference.reader
        if reader:
            op = reader.origin.op if reader.origin else reader.op
        if isinstance(difference, WrongScalar):
            finding = _wrong_scalar(difference)
        else:
            finding = _wrong_tensor(name, difference)
        if reader:
            finding = replace(finding, message=f"{finding.message} (this reaches {name})")
        context.report(op, finding, most if most is Weight.SILENT else min(most, difference.weight))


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
    )


def _range(start: int, end: int, scale: int) -> str:
    return f"{'bytes' if scale == 8 else 'bits'} [{start // scale}, {end // scale})"


def _held(run: Run, scale: int) -> str:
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
    )
