"""What a step has to keep. A reducer that slides to another fault is worse than none."""

from passblame.analysis import Analysis
from passblame.compiler.job import Job
from passblame.compiler.runs import build, run_module
from passblame.model.findings import Kind
from passblame.verdict import Failure, Outcome, Verdict


def keeps(original: Analysis, other: Analysis) -> bool:
    """Whether both show one fault. `Fault` is laxer, since it must allow for other releases."""
    wanted, got = original.verdict, other.verdict
    return (
        _claims(wanted) == _claims(got)
        and (wanted.fault.matches(got.fault) or wanted.fault == got.fault)
        and (_shows_alike(wanted.failure, got.failure) or _passed_by_luck(wanted, got))
        and not (wanted.culprit and wanted.culprit.confirmed > _is_confirmed(got))
        and not has_new_troubles(original, other)
    )


def has_new_troubles(original: Analysis, other: Analysis) -> bool:
    return not _troubles(other) <= _troubles(original)


def may_keep(wanted: Verdict, job: Job) -> bool:
    """False if a plain compile and run rule the step out, which costs less than an analysis."""
    failure = wanted.failure
    is_plain = failure and failure.kind in ("error", "crash") and failure.failed == failure.attempts
    if not (failure and is_plain) or job.pass_pipeline:
        return True
    module = build(job)
    if isinstance(module, Failure):
        return _shows_alike(failure, module)
    if failure.stage == "compile":
        return False
    if not (job.function and job.inputs):
        return True
    return _shows_alike(failure, run_module(job, module, job.function, job.inputs).failure)


def _claims(verdict: Verdict) -> tuple[object, ...]:
    passes = (run and (run.name, run.phase) for run in (verdict.culprit, verdict.trigger))
    # Every mistake in an input breaks one of very few rules, so the op has to be the same too.
    blames_the_input = verdict.outcome is Outcome.INPUT_AT_FAULT and verdict.findings
    op = verdict.findings[0].op if blames_the_input else None
    return verdict.outcome, *passes, verdict.fault.rule, op


def _is_confirmed(verdict: Verdict) -> bool:
    return verdict.culprit is not None and verdict.culprit.confirmed


def _shows_alike(wanted: Failure | None, got: Failure | None) -> bool:
    if wanted is None or got is None:
        return wanted is None
    # That signature holds the result's number, which changes when others are dropped.
    if wanted.kind == "wrong_output":
        return got.kind == wanted.kind
    return got.signature == wanted.signature


def _passed_by_luck(wanted: Verdict, got: Verdict) -> bool:
    """A run that fails only now and then need not fail again, where a finding shows the fault."""
    failure = wanted.failure
    if got.failure or not (failure and failure.stage == "run" and wanted.fault.rule):
        return False
    return failure.failed < failure.attempts or wanted.findings[0].kind is Kind.RACE


def _troubles(analysis: Analysis) -> set[tuple[str, str]]:
    """The ops that make the program's own results undefined, or not finite."""
    found = set()
    for evaluation in analysis.facts.evaluations if analysis.facts else ():
        executed = evaluation.executed
        troubles = {"undefined": executed.undefined, "not finite": executed.non_finite}
        found |= {(kind, trouble.op) for kind, trouble in troubles.items() if trouble}
    return found
