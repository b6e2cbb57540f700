"""Tests whether a finding that is often harmless is what makes this run fail."""

import re
from dataclasses import replace

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import Criterion
from passblame.analysis.divergence import blame_host, first_bad_phase
from passblame.analysis.facts import Facts
from passblame.compiler.flags import with_flags
from passblame.compiler.phases import ALLOCATION
from passblame.compiler.runs import build, run_module
from passblame.compiler.runs.invocation import SYNC
from passblame.model.checked import Weight
from passblame.model.findings import Kind
from passblame.progress import Progress, Stage
from passblame.verdict import Failure

_FREES = Criterion(lambda w: w.weight is Weight.LATENT and w.finding.kind is Kind.LIFETIME)
_RACES = Criterion(lambda w: w.weight is Weight.LATENT and w.finding.kind is not Kind.LIFETIME)
_DEALLOCA = re.compile(r'"stream\.resource\.dealloca"\(([^)]*)\).*? -> !stream\.timepoint')


def does_a_latent_fault_bite(facts: Facts) -> Conclusion | None:
    """A flaw that is mostly harmless is the cause if the run works once the flaw is avoided."""
    if facts.run.failure is None or facts.run.out_of_range:
        return None
    for criterion, experiment, shown in (
        (_FREES, _works_without_frees, "With its frees taken out"),
        (_RACES, _works_in_order, f"On {SYNC}, which runs submissions in order"),
    ):
        tied = first_bad_phase(facts, criterion)[0] and experiment(facts)
        if tied and (conclusion := blame_host(facts, criterion)):
            said = f"{shown}, the same module runs correctly."
            return replace(conclusion, explanation=(*conclusion.explanation, said))
    return None


def _without_free(dealloca: re.Match[str]) -> str:
    operands = dealloca[1].split(", ")
    if len(operands) < 3:
        return '"stream.timepoint.immediate"() : () -> !stream.timepoint'
    return f'"stream.timepoint.join"({operands[2]}) : (!stream.timepoint) -> !stream.timepoint'


def _works_without_frees(facts: Facts) -> bool:
    call = facts.reproduction.call
    if call is None or ALLOCATION not in facts.compilation.phases:
        return False
    facts.job.report(Progress(Stage.PROBE, "running the module again without its frees"))
    source = facts.compilation.folder / "without-frees.mlir"
    source.write_text(_DEALLOCA.sub(_without_free, facts.compilation.exact(ALLOCATION).read_text()))
    job = facts.job_for(call)
    job = replace(job, source=source, flags=with_flags(job.flags, [f"--compile-from={ALLOCATION}"]))
    module = build(job)
    if isinstance(module, Failure):
        return False
    runs = (run_module(job, module, call.function, call.inputs) for _ in range(_tries(facts)))
    return not any(run.failure or run.skipped for run in runs)


def _works_in_order(facts: Facts) -> bool:
    call, module = facts.reproduction.call, facts.compilation.module
    if call is None or module is None:
        return False
    job = facts.job_for(call)
    run = run_module(job, module, call.function, call.inputs, device=SYNC)
    return not (run.failure or run.skipped)


def _tries(facts: Facts) -> int:
    """How many clean runs to ask for. A failure that comes only at times can stay away by luck."""
    failure = facts.run.failure
    return 1 if failure is None or failure.failed == failure.attempts else 6
