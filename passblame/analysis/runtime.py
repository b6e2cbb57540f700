"""Looks for a fault after the last pass, by logging the values inside a real run."""

from dataclasses import dataclass, replace

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import FIRM
from passblame.analysis.facts import Facts
from passblame.analysis.headline import first_that_fits
from passblame.analysis.probe_story import Story, story_of
from passblame.analysis.trigger import with_trigger
from passblame.compiler.job import Job
from passblame.compiler.phases import LAST
from passblame.compiler.runs import Run
from passblame.compiler.runs.probed import ProbeError, with_probes
from passblame.compiler.runs.running import MEMORY_CRASH
from passblame.model.checked import Checked, Weight
from passblame.model.findings import Finding, Kind
from passblame.model.judgements import Good
from passblame.model.probes import Compare, ProbeRole, Probes, Sightings
from passblame.model.scenario import Call
from passblame.progress import Progress, Stage
from passblame.sandbox.reader import ReaderError
from passblame.verdict import Failure, Outcome

_LIGHTER_AND_LIGHTER = (Probes.ALL, Probes.CALLS, Probes.NUMBERS)
# What leads to a hang is in the log long before the timeout.
_HANG_SECONDS = 10.0
_ALL_VALID = "every access to a buffer is valid"
_REPORT = "Report this against IREE's VM: the fix belongs in the runtime or in the bytecode writer."


@dataclass(frozen=True)
class _Observation:
    probes: Probes
    run: Run
    comparison: Sightings

    def shows(self, failure: Failure) -> bool:
        return self.run.failure is not None and self.run.failure.signature == failure.signature

    @property
    def flawless(self) -> bool:
        """The run succeeded every time, and did all that the IR says."""
        seen = self.comparison
        return not (self.run.failure or self.run.skipped or seen.differences) and seen.finished


def does_the_runtime_stray(facts: Facts) -> Conclusion | None:
    """For a run that fails, where no finding can explain it."""
    call, run = facts.reproduction.call, facts.run
    if call is None or run.failure is None or run.bad_inputs or LAST not in facts.phases:
        return None
    if run.on_sync and _is_clean(facts.phases[LAST]):
        return _hangs_on_one_device(facts, call, run.failure, run.on_sync)
    try:
        return _probe(facts, call, run.failure)
    except (ProbeError, ReaderError) as error:
        facts.remarks.append(f"The values inside the run could not be logged: {error}.")
        return None


def _hangs_on_one_device(facts: Facts, call: Call, failure: Failure, other: Run) -> Conclusion:
    device = facts.run.device
    message = f"the compiled module hangs on {device}, and on {other.device} {other.success}"
    finding = Finding(
        Kind.RUNTIME_VALUE,
        f"the run of @{call.function} on {device}",
        expected=other.success,
        observed=failure.message,
        derivation=f"the same module does so on {other.device}, with the same inputs",
        message=message,
        function=call.function,
        rule="hangs-on-one-device",
    )
    return Conclusion(
        Outcome.RUNTIME_DIVERGED,
        f"IREE's runtime hangs on the {device} device, and the same compiled module works on "
        f"{other.device}.",
        remedy=f"Run with --device={other.device} for now, and report this against IREE's runtime.",
        findings=(finding,),
        explanation=(_agreement(facts),),
    )


def _probe(facts: Facts, call: Call, failure: Failure) -> Conclusion | None:
    observations: list[_Observation] = []
    for probes in _LIGHTER_AND_LIGHTER:
        observations.append(_observe(facts, call, probes))
        if observations[-1].shows(failure) or observations[-1].run.skipped:
            break
    seen = observations[-1]
    story = story_of(seen.comparison, _error_numbers(seen.run), call.function)
    if story and seen.shows(failure):
        return _diverged(facts, call, story, seen)
    remark = _remark(seen, failure)
    facts.remarks.append(remark)
    if failure.signature == MEMORY_CRASH:
        return _from_the_crash(facts, call, failure, remark)
    return _from_the_error(facts, call, failure, observations[0])


def _job(facts: Facts, call: Call) -> Job:
    job, failure = facts.job_for(call), facts.run.failure
    if failure is None or failure.kind != "hang":
        return job
    return replace(job, tools=replace(job.tools, timeout=min(job.tools.timeout, _HANG_SECONDS)))


def _error_numbers(run: Run) -> dict[str, int]:
    return run.numbers if run.failure and run.failure.kind == "error" else {}


def _observe(facts: Facts, call: Call, probes: Probes) -> _Observation:
    which = "the" if probes is Probes.ALL else "fewer"
    facts.job.report(Progress(Stage.PROBE, f"logging {which} values inside @{call.function}"))
    checker = facts.checker
    probed = with_probes(facts.compilation, checker.reader, probes)
    run = probed.run(_job(facts, call))
    # The scenario's own call has the readbacks of the real run.
    own = next(c for c in checker.scenario.calls if c.function == call.function)
    error = _error_numbers(facts.run)
    question = Compare(
        checker.end_of(LAST),
        replace(checker.scenario, calls=(own,)),
        probes,
        probed.log,
        tuple(error[key] for key in ("offset", "length") if key in error),
    )
    return _Observation(probes, run, checker.reader.ask(question))


def _agreement(facts: Facts) -> str:
    good = [FIRM.judge(checked) == Good() for checked in facts.everything]
    if all(good):
        return "The checks of sizes, ranges and counts pass after every phase of the compiler."
    return "As far as the IR could be checked, no phase has a fault that explains the failure."


def _diverged(facts: Facts, call: Call, story: Story, seen: _Observation) -> Conclusion:
    lighter = (
        "Logging every value hides the failure, so only some were logged, "
        "and the fault may start before this place."
    )
    conclusion = Conclusion(
        Outcome.RUNTIME_DIVERGED,
        story.summary,
        _REPORT,
        findings=(story.finding(call.function),),
        explanation=(*story.sentences(), _agreement(facts)),
        notes=() if seen.probes is Probes.ALL else (lighter,),
    )
    origin = story.origin
    if origin.callee is None or origin.role is ProbeRole.OPERAND:
        return conclusion
    return with_trigger(facts, conclusion, origin.callee)


def _remark(seen: _Observation, failure: Failure) -> str:
    comparison = seen.comparison
    if seen.run.skipped:
        return f"The values inside the run could not be logged. {seen.run.skipped}"
    if not seen.shows(failure):
        return (
            "Logging even a few values hides or changes the failure. So it depends on timing, on "
            "where things lie in memory, or on the VM's register allocation."
        )
    if comparison.differences:
        return "A value logged in the run differs from the IR's, but nothing was seen to use it."
    agree = f"{comparison.compared:,} values that were logged in the run agree with the IR"
    if comparison.lost:
        return f"The first {agree}; then {comparison.lost}."
    if failure.kind in ("crash", "hang") and not comparison.finished:
        return f"All {agree}; the last op that the run was seen to reach is {comparison.last_seen}."
    return f"All {agree}."


def _is_clean(checked: Checked, harmless: Weight = Weight.LATENT) -> bool:
    doubts = (checked.assumed, checked.refusals)
    faults = (weighed.weight > harmless for weighed in checked.findings)
    return FIRM.judge(checked) == Good() and not any((*doubts, *faults))


def _from_the_crash(facts: Facts, call: Call, failure: Failure, remark: str) -> Conclusion | None:
    """Blames the runtime for a crash that also comes when no kernel runs.

    Logging moves things in memory, so a crash that goes away under it proves nothing.
    """
    last = facts.phases[LAST]
    frees_wrongly = any(weighed.finding.kind is Kind.LIFETIME for weighed in last.findings)
    if frees_wrongly or not _is_clean(last, harmless=Weight.SILENT):
        return None
    facts.job.report(Progress(Stage.PROBE, f"running @{call.function} without its kernels"))
    idle = with_probes(facts.compilation, facts.reader, Probes.NO_KERNELS)
    run = idle.run(replace(_job(facts, call), expected_outputs=()))
    if run.failure is None and not run.skipped:
        facts.remarks.append("With zero workgroups in every dispatch, it is gone.")
    if run.failure is None or run.failure.signature != failure.signature:
        return None
    shown = "It also crashes with zero workgroups in every dispatch, so no kernel is at fault."
    return _contradicted(facts, call, failure, _ALL_VALID, (remark, shown))


def _from_the_error(
    facts: Facts, call: Call, failure: Failure, full: _Observation
) -> Conclusion | None:
    """Blames the runtime if its error contradicts the last IR, where no logged value differs."""
    steady = failure.kind == "error" and failure.failed == failure.attempts
    if not steady or not _is_clean(facts.phases[LAST]):
        return None
    if not (expected := _ruled_out(facts.run, full)):
        return None
    if full.shows(failure):
        return _contradicted(facts, call, failure, expected, (_remark(full, failure),))
    effect = "the module runs correctly" if full.flawless else "it fails in another way"
    hidden = (
        f"Logging the run's values changes the VM's register allocation, and then {effect}. "
        "So the only evidence is the runtime's own error."
    )
    return _contradicted(facts, call, failure, expected, (hidden,))


def _contradicted(
    facts: Facts, call: Call, failure: Failure, expected: str, reasons: tuple[str, ...]
) -> Conclusion:
    observed = failure.message.rstrip(".")
    fails = "crashes" if failure.kind == "crash" else "stops with an error"
    message = f"in the last IR {expected}, and yet the run fails: {observed}"
    finding = Finding(
        Kind.RUNTIME_VALUE,
        f"the run of @{call.function}",
        expected=expected,
        observed=observed,
        derivation="the compiler's last IR says so, when it is followed on the same inputs",
        message=message,
        function=call.function,
        rule="runtime-contradicts-ir",
    )
    return Conclusion(
        Outcome.RUNTIME_DIVERGED,
        first_that_fits(
            f"IREE's runtime {fails}, although in the compiler's last IR {expected}.",
            f"IREE's runtime {fails}, although the compiler's last IR is right.",
        ),
        _REPORT,
        findings=(finding,),
        explanation=(_agreement(facts), *reasons),
    )


def _ruled_out(run: Run, full: _Observation) -> str | None:
    """What holds in a clean trace and contradicts the error, if anything does."""
    comparison = full.comparison
    for number in comparison.foreign if run.out_of_range else ():
        # The runtime adds offsets up, so a number inside some buffer may be right and not ours.
        if full.flawless or not 0 <= number <= comparison.largest_buffer:
            return f"every access is in range, and none has an offset or a length of {number}"
    if full.flawless and run.status and run.status.misses_a_buffer:
        return "every buffer is there when it is used"
    return None
