"""A binding, import or export has room for its tensor, and results keep their shapes."""

import math

from passblame.model.elements import whole_bytes
from passblame.model.findings import Finding, Kind, Picture, Span
from passblame.semantics.ir.types import Shape
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.events import Fit, Gap, Output, SameShape

KIND = Kind.BINDING_SIZE


def check(context: Context) -> None:
    trace = context.trace
    for fit in trace.fits:
        if finding := too_small(fit):
            context.report(fit.op, finding)
        else:
            context.results.passed(KIND)
    for agreement in trace.agreements:
        if agreement.expected == agreement.observed:
            context.results.passed(KIND)
        else:
            context.report(agreement.op, _disagreement(agreement))
    _check_results(context)


def spelled(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "a scalar"


def size_derivation(shape: Shape, bits: int) -> str:
    element = f"{bits} bits" if bits % 8 else f"{bits // 8} byte{'s' * (bits > 8)}"
    return " x ".join([*map(str, shape or (1,)), element])


def too_small(fit: Fit) -> Finding | None:
    size = whole_bytes(math.prod(fit.shape) * fit.bits)
    end = fit.offset + size
    if min(fit.shape, default=0) >= 0 and (not size or (fit.offset >= 0 and end <= fit.available)):
        return None
    start = f" from offset {fit.offset}" if fit.offset else ""
    derivation = size_derivation(fit.shape, fit.bits) + start
    spans = Span("needed", "needed", fit.offset, end), Span("bound", "bound", 0, fit.available)
    return Finding(
        KIND,
        fit.what,
        end,
        fit.available,
        derivation,
        f"{fit.what} needs {end} bytes ({derivation}) and has {fit.available}",
        unit="bytes",
        picture=Picture("buffer", fit.available, "bytes", spans),
        rule="too-small",
    )


def _disagreement(agreement: SameShape) -> Finding:
    expected, observed = spelled(agreement.expected), spelled(agreement.observed)
    message = f"{agreement.what} has the size {observed} where {expected} is implied"
    return Finding(
        KIND,
        agreement.what,
        expected,
        observed,
        agreement.derivation,
        message,
        rule="shapes-disagree",
    )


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
            context.report(observed.op, _reshaped(expected, observed))
        elif expected.bits != observed.bits:
            # Some flags narrow or pack elements on purpose.
            context.results.unsure(KIND, f"the elements of {name} changed their width")
        else:
            context.results.passed(KIND)


def _reshaped(expected: Output, observed: Output) -> Finding:
    needed, bound = whole_bytes(expected.contents.length), whole_bytes(observed.contents.length)
    shape, other = spelled(expected.shape), spelled(observed.shape)
    spans = Span("needed", f"shape {shape}", 0, needed), Span("bound", f"shape {other}", 0, bound)
    return Finding(
        KIND,
        expected.what,
        needed if needed != bound else shape,
        bound if needed != bound else other,
        f"the input program gives it the shape {shape}: "
        f"{size_derivation(expected.shape, expected.bits)}",
        f"{expected.what} should have the shape {shape} and has {other}",
        unit="bytes" if needed != bound else "",
        picture=Picture("buffer", bound, "bytes", spans),
        rule="result-reshaped",
    )
