"""Bisects the reporter's own list of passes, which `iree-opt` runs."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from passblame.analysis.blame import Bisection, pass_statuses
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.deciding import criterion_for
from passblame.analysis.failures import caught_by, failed_pass, is_verification, undecided
from passblame.analysis.inputs import invalid_module
from passblame.analysis.kernels import Translation
from passblame.analysis.scenario import Plan
from passblame.analysis.study import prepare
from passblame.execution import Run
from passblame.job import Job
from passblame.progress import Progress, Stage
from passblame.reader.client import Reader
from passblame.reader.questions import Assess, Assessment, Snapshot
from passblame.snapshots import FailingPass, PassList, PipelineRun, Undecided, run_pipeline
from passblame.verdict import Outcome, Status

PHASE = "pipeline"


def analyse_pipeline(job: Job, reader: Reader) -> tuple[Conclusion, Plan, dict[str, Assessment]]:
    job.report(Progress(Stage.COMPILE, "running the pass pipeline under iree-opt"))
    run = run_pipeline(job)
    if run.input_error:
        return invalid_module(run.input_error), Plan(()), {}
    plan, search = _search(job, reader, run.passes)
    conclusion = _conclude(run, plan, search)
    note = "A pass pipeline gives no module to run, so only the IR was checked."
    last = search.assessment(len(run.passes.steps) - 1 - isinstance(run.failing, FailingPass))
    return replace(conclusion, notes=(*conclusion.notes, note)), plan, {PHASE: last}


def _search(job: Job, reader: Reader, passes: PassList) -> tuple[Plan, Bisection]:
    text = passes.snapshot(-1).read_text(errors="replace")
    in_place = '"stream.cmd.' in text or '"stream.async.execute"' in text
    start = Snapshot(
        passes.snapshot(-1), passes.steps[0].in_place and in_place if passes.steps else in_place
    )
    plan, examiner = prepare(job, reader, {PHASE: start.path}, {})
    outlined = '.executable"(' in text

    translated = '"hal.executable"(' in text
    kernels = Translation(examiner, start, passes)

    def assess(path: Path, index: int) -> Assessment:
        host = assess_host(path, index)
        return _together(host, kernels.assess(path, index)) if translated else host

    def assess_host(path: Path, index: int) -> Assessment:
        if index < 0:
            return reader.assess(Assess(start, examiner.scenario))
        snapshot = Snapshot(path, passes.steps[index].in_place, start.path if translated else None)
        return reader.assess(
            Assess(snapshot, examiner.scenario, start, start if outlined else None)
        )

    return plan, Bisection(reader, passes, assess, criterion_for(Run()))


def _together(host: Assessment, kernels: Assessment) -> Assessment:
    return replace(
        host,
        findings=(*host.findings, *kernels.findings),
        checked=Counter(host.checked) + Counter(kernels.checked),
        unknown=Counter(host.unknown) + Counter(kernels.unknown),
        reasons=(*host.reasons, *kernels.reasons),
        complete=host.complete and kernels.complete,
    )


def _conclude(run: PipelineRun, plan: Plan, search: Bisection) -> Conclusion:
    failing, passes = run.failing, run.passes
    if isinstance(failing, Undecided):
        return undecided(failing)
    boundary = search.boundary() if plan.calls else None
    if failing:
        if boundary and boundary.exact and is_verification(failing):
            return caught_by(search.accuse(boundary.first_bad), failing)
        return failed_pass(search.reader, failing)
    if boundary and boundary.first_bad < 0:
        findings = search.criterion.findings(search.assessment(-1))
        outcome = Outcome.INCONCLUSIVE if plan.invented else Outcome.INPUT_AT_FAULT
        summary = f"The IR is wrong before the first pass: {findings[0].message}."
        return Conclusion(outcome, summary, findings=findings)
    if boundary:
        return search.conclude(search.criterion.findings(search.assessment(boundary.first_bad)))
    last = len(passes.steps) - 1
    statuses = pass_statuses(passes, {last: search.status(last)}, {})
    if plan.calls and search.status(-1) is search.status(last) is Status.GOOD:
        summary = "No pass of the pipeline fails, and its result agrees with the module's shapes."
        return Conclusion(Outcome.NO_DIVERGENCE, summary, passes=statuses)
    reasons = (*search.assessment(last).reasons, *search.assessment(-1).reasons)
    why = next(iter(reasons), "the module has no function to evaluate")
    summary = f"No pass of the pipeline fails, but its result could not be checked: {why}."
    return Conclusion(Outcome.INCONCLUSIVE, summary, passes=statuses)
