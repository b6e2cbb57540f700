"""A binding, import or export has room for its tensor, and results keep their shapes."""

import math

from passblame.model.checked import Weight
from passblame.model.elements import whole_bytes
from passblame.model.findings import Finding, Kind, Picture, Span
from passblame.semantics.ir.types import Shape
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.events import Fit, Gap, Output, SameShape
from passblame.semantics.trace.words import counted

KIND = Kind.BINDING_SIZE


def check(context: Context) -> None:
    trace = context.trace
    for fit in trace.fits:
        if has_room(fit):
            context.results.passed(KIND)
        else:
            context.report(fit.op, too_small(fit._replace(what=context.named(fit.op, fit.what))))
    for agreement in trace.agreements:
        if agreement.expected == agreement.observed:
            context.results.passed(KIND)
        else:
            context.report(agreement.op, _disagreement(agreement), agreement.weight)
    _check_inputs(context)
    _check_results(context)


def spelled(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "a scalar"


def size_derivation(shape: Shape, bits: int) -> str:
    each = counted(bits, "bit") if bits % 8 else counted(bits // 8, "byte")
    if math.prod(shape) == 1:
        return f"its one element takes {each}"
    return f"its {spelled(shape)} elements take {each} each"


def _end(fit: Fit) -> int:
    return fit.offset + whole_bytes(math.prod(fit.shape) * fit.bits)


def has_room(fit: Fit) -> bool:
    end = _end(fit)
    inside = end == fit.offset or (fit.offset >= 0 and end <= fit.available)
    return inside and min(fit.shape, default=0) >= 0


def too_small(fit: Fit) -> Finding:
    end, count = _end(fit), math.prod(fit.shape)
    room = max(fit.available - fit.offset, 0) * 8 // max(fit.bits, 1)
    if min(fit.shape, default=0) < 0:
        message = f"{fit.what} has a negative dimension in its shape {spelled(fit.shape)}"
    elif fit.offset < 0:
        message = f"the tensor in {fit.what} starts {counted(-fit.offset, 'byte')} before it"
    else:
        share = f"{room or 'none'} of its {count} elements" if count > 1 else "no element"
        message = f"{fit.what} has room for {share} ({fit.available} of {end} bytes)"
    start = f", from byte {fit.offset} on" if fit.offset else ""
    spans = Span("needed", "needed", fit.offset, end), Span("bound", "available", 0, fit.available)
    picture = Picture("buffer", fit.available, "bytes", spans)
    return Finding(
        KIND,
        fit.what,
        end,
        fit.available,
        size_derivation(fit.shape, fit.bits) + start,
        message,
        unit="bytes",
        picture=picture if min(fit.shape, default=0) >= 0 else None,
        rule="too-small",
    )


def _disagreement(agreement: SameShape) -> Finding:
    expected, observed = spelled(agreement.expected), spelled(agreement.observed)
    message = f"{agreement.what} has the size {observed} instead of {expected}"
    return Finding(
        KIND,
        agreement.what,
        expected,
        observed,
        agreement.derivation,
        message,
        rule="shapes-disagree",
    )


def _check_inputs(context: Context) -> None:
    """What the input program takes, no later one may refuse."""
    source, trace = context.source, context.trace
    if source is None or source.refusals or source.stopped or trace.answers:
        return
    # An assertion or an assumption that fails does not stop the trace, and says nothing of sizes.
    for gap in (gap for gap in trace.refusals if gap.reason == trace.stopped):
        finding = Finding(
            KIND,
            "the check of the inputs",
            "the inputs fit",
            gap.reason,
            "the program as written takes these inputs",
            f"it refuses its inputs, since {gap.reason}",
            rule="input-refused",
        )
        context.report(gap.op, finding, Weight.SUSPECT)


def _check_results(context: Context) -> None:
    source = context.comparable(context.source, KIND) or (
        context.comparable(context.baseline, KIND)
    )
    for name, expected in source.outputs.items() if source else ():
        observed = context.trace.outputs.get(name)
        if not isinstance(expected, Output) or not isinstance(observed, Output):
            gap = expected if isinstance(expected, Gap) else observed
            context.results.unsure(KIND, gap.reason if isinstance(gap, Gap) else f"{name} is gone")
        elif expected.shape != observed.shape:
            context.report(observed.export or observed.op, _reshaped(expected, observed))
        elif expected.bits != observed.bits:
            # Some flags narrow or pack elements on purpose.
            context.results.unsure(KIND, f"the elements of {name} changed their width")
        else:
            context.results.passed(KIND)


def _reshaped(expected: Output, observed: Output) -> Finding:
    needed, bound = whole_bytes(expected.contents.length), whole_bytes(observed.contents.length)
    shape, other = spelled(expected.shape), spelled(observed.shape)
    spans = (
        Span("needed", f"should be {shape}", 0, needed),
        Span("bound", f"is {other}", 0, bound),
    )
    are_vectors = len(expected.shape) == len(observed.shape) == 1
    has = counted(observed.shape[0], "element") if are_vectors else f"the shape {other}"
    # Two shapes of one size look alike as bars.
    surplus = (needed, bound) if needed < bound else None
    picture = Picture("buffer", bound, "bytes", spans, wrong=surplus) if needed != bound else None
    return Finding(
        KIND,
        expected.what,
        needed if needed != bound else shape,
        bound if needed != bound else other,
        f"the program gives it the shape {shape}, and "
        f"{size_derivation(expected.shape, expected.bits)}",
        f"{expected.what} has {has} instead of {shape}",
        unit="bytes" if needed != bound else "",
        picture=picture,
        rule="result-reshaped",
    )
