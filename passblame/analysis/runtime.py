"""Goes past the last pass: asks the real runtime what it sees."""

import re
from dataclasses import dataclass, replace

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.deciding import FIRM
from passblame.analysis.reproduction import job_for
from passblame.analysis.study import Study
from passblame.analysis.trigger import with_trigger
from passblame.execution import Run
from passblame.execution.running import MEMORY_CRASH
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
_ALL_VALID = "every access of the host is valid"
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
    try:
        return _probe(study, call, run.failure)
    except (ProbeError, ReaderError) as error:
        return Probing(remarks=(f"The runtime could not be probed: {error}.",))


def _probe(study: Study, call: Call, failure: Failure) -> Probing:
    observations: list[_Observation] = []
    for probes in _LIGHTER_AND_LIGHTER:
        observations.append(_observe(study, call, probes))
        if observations[-1].shows(failure) or observations[-1].run.skipped:
            break
    seen = observations[-1]
    story = story_of(seen.comparison, _error_numbers(seen.run), call.function)
    if story and seen.shows(failure):
        return Probing(_diverged(study, call, story, seen))
    remark = _remark(seen, failure)
    if not _is_clean(study.phases["vm"]):
        return Probing(remarks=(remark,))
    if failure.signature == MEMORY_CRASH:
        return _from_the_crash(study, call, failure, remark)
    return Probing(_from_the_error(study, call, failure, observations[0]), (remark,))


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
    if seen.run.skipped:
        return f"The probed module gave no observation. {seen.run.skipped}"
    if not seen.shows(failure):
        return (
            "Even the lightest probes hide or change the failure. So it depends on timing, on "
            "where things lie in memory, or on the VM's register allocation."
        )
    if comparison.differences:
        return "Probes saw a value that differs from the IR's, but nothing was seen to use it."
    agree = f"{comparison.compared:,} values that probes saw in the real runtime agree with the IR"
    if comparison.lost:
        return f"The first {agree}; then {comparison.lost}."
    if failure.kind in ("crash", "hang") and not comparison.finished:
        return f"All {agree}; the last probe that the run passed is at {comparison.last_seen}."
    return f"All {agree}."


def _is_clean(assessment: Assessment) -> bool:
    doubts = (assessment.assumed, assessment.out_of_steps, assessment.refusals)
    faults = (weighed.weight > Weight.LATENT for weighed in assessment.findings)
    return FIRM.status(assessment) is Status.GOOD and not any((*doubts, *faults))


def _from_the_crash(study: Study, call: Call, failure: Failure, remark: str) -> Probing:
    """A crash does not say who wrote where. That probes hide it proves nothing: they move the heap.

    It is the runtime's if it also comes where no kernel runs and nothing is freed too early.
    """
    if any(weighed.finding.kind is Kind.LIFETIME for weighed in study.phases["vm"].findings):
        return Probing(remarks=(remark,))
    study.job.report(Progress(Stage.PROBE, f"running @{call.function} without its kernels"))
    idle = with_probes(study.compilation, study.examiner.reader, Probes.NO_KERNELS)
    run = idle.run(replace(_job(study, call), expected_outputs=()))
    if run.failure is None and not run.skipped:
        return Probing(remarks=(remark, "With zero workgroups in every dispatch, it is gone."))
    if run.failure is None or run.failure.signature != failure.signature:
        return Probing(remarks=(remark,))
    shown = "It also crashes with zero workgroups in every dispatch, so no kernel is at fault."
    return Probing(_contradicted(study, call, failure, _ALL_VALID, (remark, shown)))


def _from_the_error(
    study: Study, call: Call, failure: Failure, full: _Observation
) -> Conclusion | None:
    """Where probes cannot show the value, the runtime's error is the observation."""
    steady = failure.kind == "error" and failure.failed == failure.attempts
    if not steady or not (expected := _ruled_out(failure, full)):
        return None
    if full.shows(failure):
        return _contradicted(study, call, failure, expected, (_remark(full, failure),))
    effect = "with them the module runs correctly" if full.flawless else "it becomes another"
    hidden = (
        f"Probes change the register allocation, and hide the failure: {effect}. "
        "So the runtime's own error is the observation."
    )
    return _contradicted(study, call, failure, expected, (hidden,))


def _contradicted(
    study: Study, call: Call, failure: Failure, expected: str, reasons: tuple[str, ...]
) -> Conclusion:
    observed = failure.message.rstrip(".")
    message = f"in the last IR {expected}, and yet the run fails: {observed}"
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
        explanation=(_agreement(study), *reasons),
    )


def _ruled_out(failure: Failure, full: _Observation) -> str | None:
    """What holds in a clean trace and contradicts the error, if anything does."""
    comparison = full.comparison
    for number in comparison.foreign if "OUT_OF_RANGE" in failure.message else ():
        # The runtime adds offsets up, so a number inside some buffer may be right and not ours.
        if full.flawless or not 0 <= number <= comparison.largest_buffer:
            return f"every access is in range, and none has an offset or a length of {number}"
    if full.flawless and _MISSING.search(failure.message):
        return "every buffer is there when it is used"
    return None
