"""Judges the same request on other releases, flags and targets."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from passblame.analysis import analyse_job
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
        if run.failure is None:
            return result(result="good", detail=run.success)
        outcome = run.failure
    if not isinstance(outcome, Failure):
        return result(result="good", detail=_after_compiling(job, outcome))
    same = Fault(signature=outcome.signature).matches(verdict.fault)
    if not same and any(not finding.latent for finding in verdict.findings):
        # One wrong size can abort on one release, and return garbage on another.
        again = _judge_by_analysis(verdict, job)
        same = again.result == "bad"
    return result(result="bad" if same else "different", detail=outcome.message)


def _after_compiling(job: Job, module: Path) -> str:
    """A flag that lifts a limit may only move the failure into the run."""
    if not (job.run and job.inputs):
        return "it compiles"
    run = run_module(job, module, job.function, job.inputs)
    if run.failure and not run.bad_inputs:
        return f"it compiles, but its run then fails: {run.failure.message}"
    return "it compiles" if run.failure or run.skipped else f"it compiles, and {run.success}"


def _judge_by_analysis(verdict: Verdict, job: Job) -> ReleaseResult:
    other = analyse_job(replace(job, report=silent)).verdict
    result = partial(ReleaseResult, release=other.iree, detail=other.summary)
    if other.outcome is Outcome.NO_DIVERGENCE:
        return result(result="good", detail="no check finds the fault")
    # Releases rename passes, and move a fold from one to another.
    if replace(other.fault, culprit=None).matches(verdict.fault):
        return result(result="bad")
    return result(result="unknown" if other.outcome is Outcome.INCONCLUSIVE else "different")


def on_target(job: Job, target: str) -> TargetResult:
    job.report(Progress(Stage.COMPARE, f"analysing the same module for {target}"))
    flags = retarget(job.flags, target, job.tools.toolchain.version)
    verdict = analyse_job(replace(job, flags=flags, report=silent)).verdict
    return TargetResult(
        target=target, outcome=verdict.outcome, summary=verdict.summary, culprit=verdict.culprit
    )
