"""Answers the questions about one snapshot."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from passblame.model.checked import Checked, Refusal
from passblame.model.data import parse_values
from passblame.model.questions import Check, CheckBorders, ListFunctions
from passblame.model.scenario import Parameter, Snapshot
from passblame.semantics.session import Session
from passblame.semantics.trace.checks import run_checks
from passblame.semantics.trace.checks.borders import check_casts, check_signature
from passblame.semantics.trace.checks.context import MAX_REASONS, Context, Results
from passblame.semantics.trace.events import EARLY_TRIPS, Trace
from passblame.semantics.trace.signatures import entry_points, parameters, signature
from passblame.semantics.trace.table import dispatch_rows
from passblame.semantics.trace.tiles.answering import all_kernels


def check(session: Session, question: Check) -> Checked:
    scenario = question.scenario

    def reference(snapshot: Snapshot | None) -> Sequence[Trace | None]:
        return session.traces(snapshot, scenario) if snapshot else [None] * len(scenario.calls)

    counts = all_kernels(session, question.kernels, scenario).counts if question.kernels else None
    sources, baselines = reference(question.source), reference(question.baseline)
    traces = session.traces(question.snapshot, scenario)
    results = Results()
    for trace, source, baseline in zip(traces, sources, baselines, strict=True):
        context = Context(trace, results, source, baseline, question.kernels_fixed, counts)
        run_checks(context)
    assumed = (op.location or op.name for trace in traces for op in trace.assumed)
    refusals = (
        Refusal(trace.function, gap.reason) for trace in traces for gap in trace.refusals[:1]
    )
    opening = Results()
    for trace in traces if results.findings else ():
        if trace.opening:
            run_checks(Context(trace.opening, opening, counts=counts))
    results.findings = [
        replace(weighed, early=any(weighed.finding.same_as(w.finding) for w in opening.findings))
        for weighed in results.findings
    ]
    return replace(
        results.summary(),
        past_early_trips=all(t.trips > 3 * EARLY_TRIPS for t in traces if t.out_of_steps),
        complete=not any(t.gaps or (t.stopped and not t.out_of_steps) for t in traces),
        out_of_steps=any(trace.out_of_steps for trace in traces),
        refusals=tuple(refusals),
        assumed=tuple(dict.fromkeys(assumed))[:MAX_REASONS],
        assuming=tuple(trace.function for trace in traces if trace.assumed),
        unruled=tuple(dict.fromkeys(op.name for trace in traces for op in trace.unruled)),
        dispatches=dispatch_rows(traces, counts),
        peak_bytes=max((trace.peak_bytes for trace in traces), default=0),
    )


def check_borders(session: Session, question: CheckBorders) -> Checked:
    module = session.module(question.path, question.scenario.packed_booleans)
    functions = entry_points(module)
    expected = parse_values(question.expected_outputs, Path.cwd())
    results = Results()
    check_casts(module, results)
    for invocation in session.invocations(question.scenario):
        if function := functions.get(invocation.function):
            check_signature(function, "input", invocation.arguments, parameters(function), results)
            check_signature(function, "result", expected, signature(function)[1], results)
    return results.summary()


def list_functions(session: Session, question: ListFunctions) -> dict[str, tuple[Parameter, ...]]:
    return {
        name: tuple(
            Parameter(t.text, t.kind, t.element, t.dims, own.text.strip(">").endswith("hal.buffer"))
            for t, own in zip(parameters(function), signature(function)[0], strict=True)
        )
        for name, function in entry_points(session.module(question.path, False)).items()
    }
