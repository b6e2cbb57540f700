"""Goes past the last pass: asks the real runtime what it sees."""

import re
from dataclasses import dataclass, replace

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.deciding import FIRM
from passblame.analysis.reproduction import job_for
from passblame.analysis.study import Study
from passblame.analysis.trigger import with_trigger
from passblame.execution import Run, run_module
from passblame.findings import Finding, Kind
from passblame.job import Job
from passblame.probe.questions import Compare, Comparison, Probes, Role
from passblame.probe.running import ProbeError, with_probes
from passblame.probe.story import Story, story_of
from passblame.progress import Progress, Stage
from passblame.reader.client import ReaderError
from passblame.reader.questions import Assessment, Call, Weight
from passblame.verdict import Failure, Outcome, Status

_LIGHTER_AND_LIGHTER = (Probes.ALL, Probes.CALLS, Probes.NUMBERS)
# What leads to a hang is in the log long before the timeout.
_HANG_SECONDS = 10.0
_MISSING = re.compile(
    r"ref is null|null (?:ref|buffer)|is (?:NULL|null)|must not be null|no buffer"
    r"|indirect buffer reference slot|binding table (?:slot|entry)"
)
_BLAME = "The last IR is right, and the bytecode or the runtime does something else"


@dataclass(frozen=True)
class Probing:
    conclusion: Conclusion | None = None
    remarks: tuple[str, ...] = ()
    """What the probes showed, for a verdict that blames nothing."""

    def added_to(self, other: Conclusion) -> Conclusion:
        return replace(other, explanation=(*self.remarks, *other.explanation))


@dataclass(frozen=True)
class _Observation:
    probes: Probes
    run: Run
    comparison: Comparison

    def shows(self, failure: Failure) -> bool:
        return self.run.failure is not None and self.run.failure.signature == failure.signature

    @property
    def flawless(self) -> bool:
        """The run succeeded every time, and did all that the IR says."""
        seen = self.comparison
        return not (self.run.failure or self.run.skipped or seen.differences) and seen.finished


def past_the_last_pass(study: Study) -> Probing:
    """For a run that fails, where no finding can explain it."""
    call, run = study.reproduction.call, study.reproduction.run
    if call is None or run.failure is None or run.bad_inputs or "vm" not in study.phases:
        return Probing()
    observations: list[_Observation] = []
    try:
        for probes in _LIGHTER_AND_LIGHTER:
            observations.append(seen := _observe(study, call, probes))
            if seen.shows(run.failure):
                if story := story_of(seen.comparison, _error_numbers(seen.run), call.function):
                    return Probing(_diverged(study, call, story, seen))
                break
        conclusion = _from_the_failure_alone(study, call, run.failure, observations)
    except (ProbeError, ReaderError) as error:
        return Probing(remarks=(f"The runtime could not be probed: {error}.",))
    return Probing(conclusion, (_remark(observations[-1], run.failure),))


def _job(study: Study, call: Call) -> Job:
    job, failure = job_for(study.job, study.plan, call), study.reproduction.run.failure
    if failure is None or failure.kind != "hang":
        return job
    return replace(job, tools=replace(job.tools, timeout=min(job.tools.timeout, _HANG_SECONDS)))


def _error_numbers(run: Run) -> dict[str, int]:
    return run.numbers if run.failure and run.failure.kind == "error" else {}


def _observe(study: Study, call: Call, probes: Probes) -> _Observation:
    study.job.report(Progress(Stage.PROBE, f"running @{call.function} with probes ({probes})"))
    examiner = study.examiner
    probed = with_probes(study.compilation, examiner.reader, probes)
    run = probed.run(_job(study, call))
    # The study's own call has the readbacks of the real run.
    own = next(c for c in examiner.scenario.calls if c.function == call.function)
    error = _error_numbers(study.reproduction.run)
    question = Compare(
        examiner.end_of("vm"),
        replace(examiner.scenario, calls=(own,)),
        probes,
        probed.log,
        tuple(error[key] for key in ("offset", "length") if key in error),
    )
    return _Observation(probes, run, examiner.reader.ask(question))


def _agreement(study: Study) -> str:
    good = [FIRM.status(assessment) is Status.GOOD for assessment in study.phases.values()]
    if all(good):
        return "All snapshots agree with the shapes, from the ABI wrapper to the binding table."
    return "As far as they could be checked, no snapshot has a fault that explains the failure."


def _diverged(study: Study, call: Call, story: Story, seen: _Observation) -> Conclusion:
    message = story.message
    first = f"Probes in the real runtime find the first value that differs: {message}."
    lighter = "The full set of probes hides the failure, so it may start before this place."
    conclusion = Conclusion(
        Outcome.RUNTIME_DIVERGED,
        f"{_BLAME}: {message}.",
        findings=(story.finding(call.function),),
        explanation=(_agreement(study), first, *story.sentences()),
        notes=() if seen.probes is Probes.ALL else (lighter,),
    )
    origin = story.origin
    if origin.callee is None or origin.role is Role.OPERAND:
        return conclusion
    return with_trigger(conclusion, study.compilation, study.examiner.reader, origin.callee)


def _remark(seen: _Observation, failure: Failure) -> str:
    comparison = seen.comparison
    if not seen.shows(failure):
        return "Probes in the real runtime hide or change the failure, even the lightest."
    if comparison.differences:
        return "Probes saw a value that differs from the IR's, but nothing was seen to use it."
    agree = f"{comparison.compared:,} values that probes saw in the real runtime agree with the IR"
    if comparison.lost:
        return f"The first {agree}; then {comparison.lost}."
    return f"All {agree}."


def _is_clean(assessment: Assessment) -> bool:
    doubts = (assessment.assumed, assessment.out_of_steps, assessment.refusals)
    faults = (weighed.weight > Weight.LATENT for weighed in assessment.findings)
    return FIRM.status(assessment) is Status.GOOD and not any((*doubts, *faults))


def _from_the_failure_alone(
    study: Study, call: Call, failure: Failure, observations: list[_Observation]
) -> Conclusion | None:
    """Where probes cannot show the value, the failure is the observation."""
    if not _is_clean(study.phases["vm"]) or failure.failed < failure.attempts:
        return None
    full = observations[0]
    if full.shows(failure) or not full.flawless:
        expected = _impossible_number(study, full.comparison, wild_only=True)
    elif failure.kind == "error":
        expected = _impossible_number(study, full.comparison, wild_only=False)
        if not expected and _MISSING.search(failure.message):
            expected = "every buffer is there when it is used"
    elif failure.kind != "hang" and _survives_placebo(study, call, failure):
        expected = "a module does the same with and without probes"
    else:
        return None
    if not expected:
        return None
    if full.shows(failure):
        probing = _remark(full, failure)
    elif full.flawless:
        probing = (
            "Probes hide the failure: they change the register allocation and nothing else, and "
            "with them the module runs correctly. So the runtime's own failure is the observation."
        )
    else:
        probing = "Probes change the failure, so the runtime's own error is the observation."
    observed = failure.message.rstrip(".")
    message = f"by the last IR {expected}, and yet the run fails with: {observed}"
    finding = Finding(
        Kind.RUNTIME_VALUE,
        f"the run of @{call.function}",
        expected=expected,
        observed=observed,
        derivation="the last IR, evaluated to its end on the same inputs",
        message=message,
        function=call.function,
    )
    return Conclusion(
        Outcome.RUNTIME_DIVERGED,
        f"{_BLAME}: {message}.",
        findings=(finding,),
        explanation=(_agreement(study), probing),
    )


def _impossible_number(study: Study, comparison: Comparison, *, wild_only: bool) -> str | None:
    """The runtime adds offsets up, so a number inside some buffer may be right and yet not ours."""
    failure = study.reproduction.run.failure
    if failure is None or "OUT_OF_RANGE" not in failure.message:
        return None
    for number in comparison.foreign:
        if not wild_only or not 0 <= number <= comparison.largest_buffer:
            return f"every access is in range, and none has an offset or a length of {number}"
    return None


def _survives_placebo(study: Study, call: Call, failure: Failure) -> bool:
    """Probes also take time and move the heap, which can hide a race or a kernel's stray write."""
    study.job.report(Progress(Stage.PROBE, f"running @{call.function} with idle probes"))
    probed = with_probes(study.compilation, study.examiner.reader, Probes.PLACEBO)
    again = run_module(_job(study, call), probed.module, call.function, call.inputs).failure
    if again is None or again.signature != failure.signature:
        return False
    return again.failed == again.attempts
