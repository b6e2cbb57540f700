"""Answers the questions about one snapshot."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from passblame.checks import CHECKS
from passblame.checks.borders import check_casts, check_signature
from passblame.checks.context import MAX_REASONS, Context, Results
from passblame.evaluator.signatures import entry_points, parameters, signature
from passblame.evaluator.trace import Trace
from passblame.execution.values import parse_values
from passblame.findings import Kind
from passblame.ir import Module
from passblame.kernels.answering import survey
from passblame.reader.questions import (
    Assess,
    AssessBorders,
    Assessment,
    ListFunctions,
    Parameter,
    Print,
    Snapshot,
)
from passblame.reader.session import Session
from passblame.reader.table import dispatch_rows


def assess(session: Session, question: Assess) -> Assessment:
    scenario = question.scenario

    def reference(snapshot: Snapshot | None) -> Sequence[Trace | None]:
        return session.traces(snapshot, scenario) if snapshot else [None] * len(scenario.calls)

    counts = survey(session, question.kernels, scenario).counts if question.kernels else None
    sources, baselines = reference(question.source), reference(question.baseline)
    traces = session.traces(question.snapshot, scenario)
    expected = parse_values(question.expected_outputs, Path.cwd())
    results = Results()
    for trace, source, baseline in zip(traces, sources, baselines, strict=True):
        context = Context(
            trace, results, source, baseline, question.kernels_fixed, expected, counts
        )
        for check in CHECKS:
            check(context)
        for gap in trace.gaps:
            results.unsure(Kind.BINDING_SIZE, gap.reason)
        if trace.stopped:
            results.unsure(Kind.BINDING_SIZE, trace.stopped)
    assumed = (op.location or op.name for trace in traces for op in trace.assumed)
    return replace(
        results.summary(),
        complete=not any(t.gaps or (t.stopped and not t.out_of_steps) for t in traces),
        out_of_steps=any(trace.out_of_steps for trace in traces),
        refusals=tuple(dict.fromkeys(gap.reason for trace in traces for gap in trace.refusals))[:4],
        assumed=tuple(dict.fromkeys(assumed))[:MAX_REASONS],
        unruled=tuple(dict.fromkeys(op.name for trace in traces for op in trace.unruled)),
        dispatches=dispatch_rows(traces, counts),
        peak_bytes=max((trace.peak_bytes for trace in traces), default=0),
    )


def assess_borders(session: Session, question: AssessBorders) -> Assessment:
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


def print_custom(session: Session, question: Print) -> bool:
    module = Module.load(question.path)
    question.to.write_text(module.top.raw.get_asm(large_elements_limit=256))
    return True
