"""Judges the same request on other releases, flags and targets."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from passblame.analysis import Analysis, analyse_job
from passblame.analysis.agreement import agreement
from passblame.analysis.history.judging import Judge
from passblame.compiler.flags import retarget
from passblame.compiler.job import Job
from passblame.compiler.runs import build, run_module
from passblame.model.fault import Fault
from passblame.progress import Progress, Stage, silent
from passblame.verdict import Failure, Outcome, ReleaseResult, TargetResult, Verdict


def judge_of(verdict: Verdict) -> Judge:
    """Tells whether a variant of the job shows the fault of this verdict."""
    return partial(_judge, verdict)


def _judge(verdict: Verdict, job: Job) -> ReleaseResult:
    result = partial(ReleaseResult, release=job.tools.toolchain.version)
    if verdict.failure is None or job.pass_pipeline:
        return _judge_by_analysis(verdict, job)
    outcome = build(job)
    if not isinstance(outcome, Failure) and verdict.failure.stage == "run":
        run = run_module(job, outcome, job.function, job.inputs)
        if run.skipped:
            return result(result="unknown", detail=run.skipped)
        if run.failure is None and not run.matched and _still_found(verdict, job):
            return result(result="bad", detail="the same finding, though the run gives no error")
        if run.failure is None:
            return result(result="good", detail=run.success)
        outcome = run.failure
    if not isinstance(outcome, Failure):
        if _still_found(verdict, job):
            return result(result="bad", detail="the same finding, though it compiles")
        return result(result="good", detail=_after_compiling(job, outcome))
    same = Fault(signature=outcome.signature).matches(verdict.fault)
    if not same and verdict.fault.rule:
        same = _judge_by_analysis(verdict, job).result == "bad"
    return result(result="bad" if same else "different", detail=outcome.message)


def _after_compiling(job: Job, module: Path) -> str:
    """A flag that lifts a limit may only move the failure into the run."""
    if not (job.run and job.inputs):
        return "it compiles"
    run = run_module(job, module, job.function, job.inputs)
    if run.failure and not run.bad_inputs:
        return f"it compiles, but its run then fails: {run.failure.message}"
    return "it compiles" if run.failure or run.skipped else f"it compiles, and {run.success}"


def _still_found(verdict: Verdict, job: Job) -> bool:
    """One wrong size can abort on one release, and pass in silence on another."""
    in_the_ir = verdict.fault.rule and verdict.outcome is not Outcome.RUNTIME_DIVERGED
    return bool(in_the_ir) and _judge_by_analysis(verdict, job).result == "bad"


def _judge_by_analysis(verdict: Verdict, job: Job) -> ReleaseResult:
    analysis = analyse_job(replace(job, report=silent))
    other = analysis.verdict
    result = partial(ReleaseResult, release=other.iree, detail=other.summary)
    if other.outcome is Outcome.NO_DIVERGENCE:
        if verdict.deciding and analysis.passes_over(verdict.deciding):
            return result(result="unknown")
        return result(result="good", detail="no check finds the fault")
    # Releases rename passes, and move a fold from one to another.
    if replace(other.fault, culprit=None).matches(verdict.fault):
        return result(result="bad")
    return result(result="unknown" if other.outcome is Outcome.INCONCLUSIVE else "different")


def on_target(main: Analysis, job: Job, target: str) -> TargetResult:
    job.report(Progress(Stage.COMPARE, f"analysing the same module for {target}"))
    flags = retarget(job.flags, target, job.tools.toolchain.version)
    other = analyse_job(replace(job, flags=flags, report=silent, is_beside=True))
    return TargetResult(
        target=target,
        outcome=other.verdict.outcome,
        summary=other.verdict.summary,
        culprit=other.verdict.culprit,
        results=agreement(main, other),
    )
