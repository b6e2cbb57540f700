"""The whole analysis: reproduce, evaluate, search, confirm, probe."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from passblame.analysis.assembly import assemble
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.deciding import FIRM, aborted, can_explain, criterion_for
from passblame.analysis.divergence import blame_phase, first_bad_phase
from passblame.analysis.examiner import KERNELS_CHECKED, is_after
from passblame.analysis.experiments import explaining_criterion
from passblame.analysis.failures import failed_compile
from passblame.analysis.inputs import (
    changed_in_conversion,
    faulty_input,
    invalid_module,
    unless_the_inputs_misfit,
)
from passblame.analysis.kernels import faulty_kernel
from passblame.analysis.pipelines import analyse_pipeline
from passblame.analysis.readbacks import with_readbacks
from passblame.analysis.reproduction import Reproduction, job_for
from passblame.analysis.residue import nothing_failed, unexplained
from passblame.analysis.runtime import past_the_last_pass
from passblame.analysis.scenario import Plan
from passblame.analysis.study import Study, compile_for_study, gather
from passblame.analysis.values import miscomputed
from passblame.execution.compiling import COMPILE_ATTEMPTS
from passblame.findings import Kind
from passblame.job import Job
from passblame.process import Ending
from passblame.reader.client import Reader
from passblame.snapshots import Compilation, input_error
from passblame.verdict import Verdict


@dataclass(frozen=True)
class Analysis:
    verdict: Verdict
    files: Mapping[str, Path | str]
    job: Job
    """With the function and the inputs filled in, where one call was at the centre."""
    study: Study | None = None


def analyse_job(job: Job, compilation: Compilation | None = None) -> Analysis:
    """`compilation` stands in for the job's own, which lets a benchmark plant a fault."""
    with Reader(job.tools) as reader:
        if job.pass_pipeline:
            conclusion, plan, phases = analyse_pipeline(job, reader)
            verdict = assemble(job, conclusion, plan, phases, Reproduction())
            return Analysis(verdict, conclusion.files, job)
        compilation = compilation or compile_for_study(job)
        if error := input_error(compilation):
            return Analysis(
                assemble(job, invalid_module(error), Plan(()), {}, Reproduction()), {}, job
            )
        study = with_readbacks(gather(job, compilation, reader))
        study, conclusion = _past_a_rare_crash(study, _conclude(study))
    verdict = assemble(job, conclusion, study.plan, study.phases, study.reproduction)
    call = study.reproduction.call
    return Analysis(
        verdict, conclusion.files, job_for(job, study.plan, call) if call else job, study
    )


def _past_a_rare_crash(study: Study, crash: Conclusion) -> tuple[Study, Conclusion]:
    """A compiler that crashes only now and then may stand before the fault that was reported."""
    failure, job = crash.failure, study.job
    if failure is None or failure.kind != "crash" or not (job.run and job.inputs):
        return study, crash
    if failure.failed == failure.attempts and crash.culprit and crash.culprit.confirmed:
        return study, crash
    for _ in range(COMPILE_ATTEMPTS):
        compilation = compile_for_study(job)
        if compilation.finished.ending is Ending.OK:
            whole = with_readbacks(gather(job, compilation, study.examiner.reader))
            if whole.reproduction.run.failure is None:
                break
            found = _conclude(whole)
            return whole, replace(found, notes=(*found.notes, f"Besides, {crash.summary}"))
    return study, crash


def _conclude(study: Study) -> Conclusion:
    conclusion = _reason(study)
    return unless_the_inputs_misfit(study, conclusion) if study.phases else conclusion


def _reason(study: Study) -> Conclusion:
    if study.compilation.finished.ending is not Ending.OK:
        return failed_compile(study)
    if conclusion := faulty_input(study):
        return conclusion
    run = study.reproduction.run
    criterion = criterion_for(run)
    phase = first_bad_phase(study, criterion)
    seen = criterion.findings(study.phases[phase]) if phase else ()
    explains = any(can_explain(finding, run) for finding in seen)
    # Kernels are translated in the middle, and the earlier fault comes first.
    related = not aborted(run) or any(finding.kind is Kind.WORKGROUP_COUNT for finding in seen)
    kernels_first = related and (not phase or is_after(phase, KERNELS_CHECKED))
    if kernels_first and (conclusion := faulty_kernel(study, criterion)):
        return conclusion
    if phase and explains:
        return blame_phase(study, phase, criterion)
    if not phase and (conclusion := miscomputed(study)):
        return conclusion
    probing = past_the_last_pass(study)
    if probing.conclusion:
        return probing.conclusion
    if phase:
        return blame_phase(study, phase, criterion)
    if not kernels_first and (conclusion := faulty_kernel(study, FIRM)):
        return conclusion
    if explaining := explaining_criterion(study):
        criterion, shown = explaining
        conclusion = blame_phase(study, first_bad_phase(study, criterion) or "", criterion)
        return replace(conclusion, explanation=(*conclusion.explanation, shown))
    if run.failure is None:
        return nothing_failed(study)
    return changed_in_conversion(study, criterion) or probing.added_to(unexplained(study))
