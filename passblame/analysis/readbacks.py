"""Replaces assumptions about tensor data with what the host read in the real run."""

from dataclasses import replace

from passblame.analysis.criteria import FIRM
from passblame.analysis.divergence import first_bad_phase
from passblame.analysis.facts import Facts, check_phases, further_into_loops
from passblame.compiler.phases import LAST
from passblame.compiler.runs.probed import Probed, ProbeError, with_probes
from passblame.model.judgements import Unknown
from passblame.model.probes import Probes, ReadLoads
from passblame.model.scenario import Call
from passblame.progress import Progress, Stage
from passblame.sandbox.reader import ReaderError

_MAX_PLACES = 4
_MAX_VALUES = 8


def with_readbacks(facts: Facts) -> Facts:
    """Checks again with the tensor data of the real run, where some had to be assumed."""
    run = facts.run
    if facts.reproduction.call is None or run.bad_inputs or LAST not in facts.phases:
        return facts
    hangs = run.failure is not None and run.failure.kind == "hang"
    if hangs or not facts.phases[LAST].assumed:
        return facts
    facts.job.report(Progress(Stage.PROBE, "recording the tensor data that the host reads"))
    try:
        probed = with_probes(facts.compilation, facts.reader, Probes.LOADS)
        calls = tuple(_answered(facts, probed, call) for call in facts.plan.calls)
    except (ProbeError, ReaderError) as error:
        return _noted(facts, f"The real run's tensor data could not be recorded: {error}.")
    if calls == facts.plan.calls:
        return facts
    checker = replace(facts.checker, scenario=replace(facts.checker.scenario, calls=calls))
    informed = check_phases(replace(facts, plan=replace(facts.plan, calls=calls), checker=checker))
    informed = further_into_loops(informed)
    if _tells_less(informed, facts):
        return facts
    return _noted(informed, *(_stated(call) for call in calls if call.answers))


def _answered(facts: Facts, probed: Probed, call: Call) -> Call:
    checker = facts.checker
    probed.run(replace(facts.job_for(call), expected_outputs=()))
    scenario = replace(checker.scenario, calls=(call,))
    answers = checker.reader.ask(ReadLoads(checker.end_of(LAST), scenario, probed.log))
    return replace(call, answers=answers)


def _tells_less(informed: Facts, assuming: Facts) -> bool:
    # Snapshots that all assume alike can be compared, which beats some that read other data.
    if _judged(informed) < _judged(assuming):
        return True
    # What a miscompiled program reads may be garbage, which must not be held against the input.
    first = informed.checker.first_phase
    accuses_input = informed.phases[first].refusals or FIRM.findings(informed.phases[first])
    return bool(accuses_input) and first_bad_phase(assuming, FIRM)[0] not in (None, first)


def _judged(facts: Facts) -> int:
    """A snapshot that refuses its data, as the real run did, has been judged too."""
    return sum(
        bool(checked.refusals) or not isinstance(FIRM.judge(checked), Unknown)
        for checked in facts.phases.values()
    )


def _noted(facts: Facts, *notes: str) -> Facts:
    return replace(facts, plan=replace(facts.plan, notes=(*facts.plan.notes, *notes)))


def _stated(call: Call) -> str:
    answers = call.answers
    places = list(dict.fromkeys(answer.location for answer in answers if answer.location))
    where = f" at {', '.join(places[:_MAX_PLACES])}" if places else ""
    values = ", ".join(_spelled(answer.value) for answer in answers[:_MAX_VALUES])
    more = f" and {len(answers) - _MAX_VALUES:,} more" if len(answers) > _MAX_VALUES else ""
    return (
        f"In @{call.function} the host reads tensor data{where}. "
        f"The values are those of the real run: {values}{more}."
    )


def _spelled(bits: int) -> str:
    """A large value is likely to be a float or a negative number, so its bits are shown."""
    return str(bits) if bits < 1 << 24 else f"0x{bits:X}"
