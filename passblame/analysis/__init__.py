"""One analysis: gathers the facts, puts the method's questions to them, and gives the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from passblame.analysis.assembly import assemble
from passblame.analysis.background import reader_for
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.facts import Facts, Observed, compile_once, gather
from passblame.analysis.headline import as_clause
from passblame.analysis.inputs import invalid_module
from passblame.analysis.method import conclude
from passblame.analysis.own_command import our_own_failure, with_flags_that_fail
from passblame.analysis.pipelines import analyse_pipeline
from passblame.analysis.readbacks import with_readbacks
from passblame.analysis.values import reporting
from passblame.compiler.job import Job
from passblame.compiler.runs.compiling import COMPILE_ATTEMPTS
from passblame.compiler.snapshots import Dumps, input_error
from passblame.compiler.snapshots.diagnostics import passing_complaints
from passblame.model.findings import Finding, Kind
from passblame.progress import Progress, SharedReporter, Stage
from passblame.sandbox import Ending
from passblame.sandbox.reader import Reader
from passblame.verdict import Verdict

OWN_BUG = (
    "passblame met a bug of its own, so some checks are unknown. "
    "Run it with PASSBLAME_DEBUG=1 to see where."
)


@dataclass(frozen=True)
class Analysis:
    verdict: Verdict
    files: Mapping[str, Path | str]
    job: Job
    """With the function and the inputs filled in, where one call was at the centre."""
    facts: Facts | None = None

    def passes_over(self, finding: Finding) -> bool:
        """Whether a fault in values, like this one, could have gone unseen."""
        if not finding.is_of_values:
            return False
        kind = Kind.RACE if finding.kind is Kind.RACE else Kind.WRONG_VALUE
        tally = self.verdict.coverage.by_kind.get(kind)
        left_out = self.facts and reporting.leaves_kernels_out(self.facts.evaluations)
        return not (tally and tally.checked) or bool(finding.dispatch and left_out)


def analyse_job(job: Job, dumps: Dumps | None = None) -> Analysis:
    """`dumps` stands in for the job's own compile, which lets a benchmark plant a fault."""
    job = replace(job, report=SharedReporter.of(job.report))
    with reader_for(job) as reader:
        observed, conclusion = _analyse(job, reader, dumps)
        conclusion = _with_arrays(observed, conclusion, reader)
    if reader.bugs:
        conclusion = replace(conclusion, notes=(*conclusion.notes, OWN_BUG))
    facts = observed if isinstance(observed, Facts) else None
    centred = facts.job_for(facts.reproduction.call) if facts and facts.reproduction.call else job
    return Analysis(assemble(observed, conclusion), conclusion.files, centred, facts)


def _with_arrays(observed: Observed, conclusion: Conclusion, reader: Reader) -> Conclusion:
    if not observed.evaluations:
        return conclusion
    call = observed.reproduction.call
    named = (*(finding.function for finding in conclusion.findings), call and call.function)
    by_name = {one.call.function: one for one in observed.evaluations}
    central = next((by_name[name] for name in named if name in by_name), observed.evaluations[0])
    observed.job.report(Progress(Stage.EVALUATE, "saving the inputs and the results"))
    files, notes = reporting.arrays(observed.job, reader, central)
    return replace(
        conclusion, files={**conclusion.files, **files}, notes=(*conclusion.notes, *notes)
    )


def _analyse(job: Job, reader: Reader, dumps: Dumps | None) -> tuple[Observed, Conclusion]:
    if job.pass_pipeline:
        return analyse_pipeline(job, reader)
    dumps = dumps or compile_once(job)
    if whole := with_flags_that_fail(dumps.compilation):
        job, dumps = whole, compile_once(whole)
    if ours := our_own_failure(dumps.compilation):
        return Observed(job=job), ours
    job = replace(job, notes=(*job.notes, *passing_complaints(dumps.compilation.finished)))
    if error := input_error(dumps.compilation):
        return Observed(job=job), invalid_module(error)
    facts = with_readbacks(gather(job, dumps, reader))
    return _past_a_rare_crash(facts, conclude(facts))


def _past_a_rare_crash(facts: Facts, crash: Conclusion) -> tuple[Facts, Conclusion]:
    """Compiles again after a crash that comes only now and then, to reach the reported fault."""
    failure, job = crash.failure, facts.job
    if failure is None or failure.kind != "crash" or not (job.run and job.inputs):
        return facts, crash
    if job.symptom and job.symptom.stage == "compile":
        return facts, crash
    if failure.failed == failure.attempts and crash.culprit and crash.culprit.confirmed:
        return facts, crash
    for _ in range(COMPILE_ATTEMPTS):
        dumps = compile_once(job)
        if dumps.compilation.finished.ending is Ending.OK:
            whole = with_readbacks(gather(job, dumps, facts.reader))
            if whole.run.failure is None:
                break
            found = conclude(whole)
            besides = f"Besides, {as_clause(crash.summary)}."
            return whole, replace(found, notes=(*found.notes, besides))
    return facts, crash
