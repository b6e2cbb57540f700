"""Each dispatch reads, and each result holds, what it did before. The caller's inputs survive."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from passblame.model.checked import Weight
from passblame.model.findings import Kind
from passblame.semantics.ir import Op
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.checks.matching import (
    Matcher,
    Mismatch,
    Uncompared,
    Unsure,
    WrongScalar,
)
from passblame.semantics.trace.checks.mismatches import Place, wrong_scalar, wrong_tensor
from passblame.semantics.trace.contents import Contents
from passblame.semantics.trace.events import Output, Touch, Trace
from passblame.semantics.trace.values import View
from passblame.semantics.trace.words import Layout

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
            name = pair.place.tensor
            comparison = f"{trace.function}, {name}, {'baseline' if computed else 'source'}"
            difference = matcher.compare(pair.expected, pair.observed)
            if difference is None:
                context.results.passed(KIND)
            elif isinstance(difference, Uncompared):
                context.results.uncompared.add(comparison)
            elif isinstance(difference, Unsure):
                context.results.unsure(KIND, difference.reason)
            elif pair.op:
                _report(context, reference, pair, difference, comparison)


class _Pair(NamedTuple):
    """One result or input, as the reference leaves it and as this snapshot does."""

    place: Place
    op: Op | None
    """What hands the result over, or last writes the input. None if nothing writes the input."""
    view: View | None
    """Where the observed contents lie, once tensors have buffers."""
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
            place = Place(name, Layout(expected.shape, expected.element, expected.bits))
            op = observed.export or observed.op
            yield _Pair(place, op, observed.view, expected.contents, observed.contents, most)


def _inputs(context: Context, reference: Trace) -> Iterator[_Pair]:
    trace = context.trace
    known = [t for t in (trace, context.source, context.baseline) if t]
    writers = {e.buffer: e.op for e in trace.memory if isinstance(e, Touch) and e.write}
    for index, expected in reference.final_inputs.items():
        if not any(t.inputs[index].declared_mutable for t in known if index in t.inputs):
            buffer, given = trace.inputs[index], expected.whole
            place = Place(f"input {index}", given.layout if given else None, is_input=True)
            view, observed = View(buffer, 0, buffer.size), trace.final_inputs[index]
            yield _Pair(place, writers.get(buffer), view, expected, observed, Weight.SILENT)


def _report(
    context: Context,
    reference: Trace,
    pair: _Pair,
    difference: Mismatch | WrongScalar,
    comparison: str,
) -> None:
    place, op = pair.place, pair.op
    if reader := difference.reader:
        op = reader.origin.op if reader.origin else reader.op
    if isinstance(difference, WrongScalar):
        finding = wrong_scalar(place, difference)
    elif reader:
        layout = _layout_as_read(reference, difference.tensor)
        finding = wrong_tensor(replace(place, layout=layout), difference)
    else:
        finding = wrong_tensor(place, difference)
        if pair.view and difference.observed:
            op = _last_writer(context.trace, pair.view, difference.start) or op
    assert op, "only a pair that has an op is reported"
    weight = pair.most if pair.most is Weight.SILENT else min(pair.most, difference.weight)
    context.report(op, finding, weight, comparison)


def _layout_as_read(reference: Trace, tensor: Contents) -> Layout | None:
    for source in reference.computed:
        for contents, (shape, element) in zip(source.inputs, source.operands, strict=False):
            if contents is tensor:
                return Layout(shape, element, tensor.length // math.prod(shape))
    return None


def _last_writer(trace: Trace, view: View, bit: int) -> Op | None:
    """Of one bit of the view. A buffer that was made as a copy is followed back to its source."""
    buffer, byte, copier = view.buffer, view.offset + bit // 8, None
    for event in reversed(trace.memory):
        if not isinstance(event, Touch):
            continue
        if event.write and event.buffer is buffer and event.start <= byte < event.end:
            return event.op
        if not event.write and not event.launch and event.op is buffer.op:
            buffer, byte, copier = event.buffer, event.start + byte, event.op
    return buffer.op or copier
