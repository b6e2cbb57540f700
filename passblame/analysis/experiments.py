"""Tests whether a finding that is often harmless is what makes this run fail."""

import re
from dataclasses import replace

from passblame.analysis.deciding import Criterion
from passblame.analysis.divergence import first_bad_phase
from passblame.analysis.reproduction import job_for
from passblame.analysis.study import Study
from passblame.execution import build, run_module
from passblame.execution.invocation import SYNC
from passblame.findings import Kind
from passblame.flags import with_flags
from passblame.progress import Progress, Stage
from passblame.reader.questions import Weight
from passblame.verdict import Failure

_FREES = Criterion(lambda w: w.weight is Weight.LATENT and w.finding.kind is Kind.LIFETIME)
_RACES = Criterion(lambda w: w.weight is Weight.LATENT and w.finding.kind is not Kind.LIFETIME)
_DEALLOCA = re.compile(r'"stream\.resource\.dealloca"\(([^)]*)\).*? -> !stream\.timepoint')


def explaining_criterion(study: Study) -> tuple[Criterion, str] | None:
    """The latent findings that an experiment ties to the failure, and what it showed."""
    run = study.reproduction.run
    if run.failure is None or "OUT_OF_RANGE" in run.failure.message:
        return None
    if first_bad_phase(study, _FREES) and _works_without_frees(study):
        return _FREES, "With its frees taken out, the same module runs correctly."
    if first_bad_phase(study, _RACES) and _works_in_order(study):
        return (
            _RACES,
            f"On {SYNC}, which runs submissions in order, the same module runs correctly.",
        )
    return None


def _without_free(dealloca: re.Match[str]) -> str:
    operands = dealloca[1].split(", ")
    if len(operands) < 3:
        return '"stream.timepoint.immediate"() : () -> !stream.timepoint'
    return f'"stream.timepoint.join"({operands[2]}) : (!stream.timepoint) -> !stream.timepoint'


def _works_without_frees(study: Study) -> bool:
    call = study.reproduction.call
    if call is None or "stream" not in study.compilation.phases:
        return False
    study.job.report(Progress(Stage.PROBE, "running the module again without its frees"))
    source = study.compilation.folder / "without-frees.mlir"
    source.write_text(_DEALLOCA.sub(_without_free, study.compilation.exact("stream").read_text()))
    job = job_for(study.job, study.plan, call)
    job = replace(job, source=source, flags=with_flags(job.flags, ["--compile-from=stream"]))
    module = build(job)
    if isinstance(module, Failure):
        return False
    runs = (run_module(job, module, call.function, call.inputs) for _ in range(_tries(study)))
    return not any(run.failure or run.skipped for run in runs)


def _works_in_order(study: Study) -> bool:
    call, module = study.reproduction.call, study.compilation.module
    if call is None or module is None:
        return False
    job = job_for(study.job, study.plan, call)
    run = run_module(job, module, call.function, call.inputs, device=SYNC)
    return not (run.failure or run.skipped)


def _tries(study: Study) -> int:
    """A failure that comes only some of the time can stay away by luck."""
    failure = study.reproduction.run.failure
    return 1 if failure is None or failure.failed == failure.attempts else 6
