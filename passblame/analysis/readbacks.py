"""Replaces assumptions about tensor data with what the host read in the real run."""

from dataclasses import replace

from passblame.analysis.deciding import FIRM
from passblame.analysis.divergence import first_bad_phase
from passblame.analysis.reproduction import job_for
from passblame.analysis.study import Study, survey
from passblame.probe.questions import Probes, ReadLoads
from passblame.probe.running import Probed, ProbeError, with_probes
from passblame.progress import Progress, Stage
from passblame.reader.client import ReaderError
from passblame.reader.questions import Call
from passblame.verdict import Status

_MAX_PLACES = 4
_MAX_VALUES = 8


def with_readbacks(study: Study) -> Study:
    """Surveys again with the tensor data of the real run, where some had to be assumed."""
    run = study.reproduction.run
    if study.reproduction.call is None or run.bad_inputs or "vm" not in study.phases:
        return study
    hangs = run.failure is not None and run.failure.kind == "hang"
    if hangs or not study.phases["vm"].assumed:
        return study
    study.job.report(Progress(Stage.PROBE, "recording the tensor data that the host reads"))
    try:
        probed = with_probes(study.compilation, study.examiner.reader, Probes.LOADS)
        calls = tuple(_answered(study, probed, call) for call in study.plan.calls)
    except (ProbeError, ReaderError) as error:
        return _noted(study, f"The real run's tensor data could not be recorded: {error}.")
    if calls == study.plan.calls:
        return study
    examiner = replace(study.examiner, scenario=replace(study.examiner.scenario, calls=calls))
    informed = replace(
        study,
        plan=replace(study.plan, calls=calls),
        examiner=examiner,
        phases=survey(study.job, examiner),
    )
    if _tells_less(informed, study):
        return study
    return _noted(informed, *(_stated(call) for call in calls if call.answers))


def _answered(study: Study, probed: Probed, call: Call) -> Call:
    examiner = study.examiner
    probed.run(replace(job_for(study.job, study.plan, call), expected_outputs=()))
    scenario = replace(examiner.scenario, calls=(call,))
    answers = examiner.reader.ask(ReadLoads(examiner.end_of("vm"), scenario, probed.log))
    return replace(call, answers=answers)


def _tells_less(informed: Study, assuming: Study) -> bool:
    # Snapshots that all assume alike can be compared, which beats some that read other data.
    if _judged(informed) < _judged(assuming):
        return True
    # What a miscompiled program reads may be garbage, which must not be held against the input.
    first = informed.examiner.first_phase
    accuses_input = informed.phases[first].refusals or FIRM.findings(informed.phases[first])
    return bool(accuses_input) and first_bad_phase(assuming, FIRM) not in (None, first)


def _judged(study: Study) -> int:
    """A snapshot that refuses its data, as the real run did, has been judged too."""
    return sum(
        bool(assessment.refusals) or FIRM.status(assessment) is not Status.UNKNOWN
        for assessment in study.phases.values()
    )


def _noted(study: Study, *notes: str) -> Study:
    return replace(study, plan=replace(study.plan, notes=(*study.plan.notes, *notes)))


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
