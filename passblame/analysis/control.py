"""Analyses a working twin of the module, and finds where the two first differ in kind."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from passblame.analysis import Analysis, analyse_job
from passblame.analysis.deciding import FIRM
from passblame.analysis.study import Study
from passblame.errors import RequestError
from passblame.job import Job
from passblame.progress import Progress, Stage, silent
from passblame.reader.client import Reader, ReaderError
from passblame.twins.questions import ListSteps
from passblame.verdict import Control, Outcome

_MAX_NAMED = 3


def compare_with_control(analysis: Analysis, control: Job) -> Control:
    control.report(Progress(Stage.COMPARE, "analysing the control module"))
    twin, adapted = _analyse_twin(replace(control, report=silent))
    result = Control(outcome=twin.verdict.outcome, summary=twin.verdict.summary + adapted)
    if not (analysis.study and twin.study and analysis.study.phases and twin.study.phases):
        return result
    with Reader(control.tools) as reader:
        try:
            differences = dict(_differences(reader, analysis.study, twin.study))
        except ReaderError as error:
            return result.model_copy(update={"difference": f"it could not be found: {error}."})
    if not differences:
        return result.model_copy(update={"difference": "none: the traces differ only in numbers."})
    phase, difference = next(iter(differences.items()))
    blamed = analysis.verdict.culprit or analysis.verdict.trigger
    if blamed and blamed.phase != phase and blamed.phase in differences:
        difference += f". In the {blamed.phase} phase, {differences[blamed.phase]}"
    return result.model_copy(update={"phase": phase, "difference": f"{difference}."})


def _analyse_twin(job: Job) -> tuple[Analysis, str]:
    """A twin may have another name or other shapes. What does not fit it is left to defaults."""
    adapted = ""
    try:
        twin = analyse_job(job)
    except RequestError as error:
        if error.field != "function":
            raise
        adapted = f" It has no function @{job.function}, so its own were called."
        job = replace(job, function=None)
        twin = analyse_job(job)
    if twin.verdict.outcome is Outcome.INPUT_AT_FAULT and job.inputs and twin.study:
        adapted += " The inputs do not fit it, so it got the default ones."
        twin = analyse_job(replace(job, inputs=()))
    return twin, adapted


def _differences(reader: Reader, ours: Study, theirs: Study) -> Iterator[tuple[str, str]]:
    for phase in (phase for phase in ours.phases if phase in theirs.phases):
        found = FIRM.findings(ours.phases[phase])
        own, other = (
            reader.ask(ListSteps(study.examiner.end_of(phase), study.examiner.scenario))
            if phase in study.examiner.phases
            else {}
            for study in (ours, theirs)
        )
        parts = [_only("the module", own, other), _only("the control", other, own)]
        if found and not FIRM.findings(theirs.phases[phase]):
            parts.append(f"only in the module, {found[0].message}")
        if any(parts):
            yield phase, "; ".join(filter(None, parts))


def _only(who: str, own: Mapping[str, str | None], other: Mapping[str, str | None]) -> str:
    steps = [f"{kind} ({at})" if at else kind for kind, at in own.items() if kind not in other]
    more = f" and {len(steps) - _MAX_NAMED} more" if len(steps) > _MAX_NAMED else ""
    return f"only {who} has {', '.join(steps[:_MAX_NAMED])}{more}" if steps else ""
