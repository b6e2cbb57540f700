"""Analyses the control, and finds where the two first differ in kind."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from passblame.analysis import Analysis, analyse_job
from passblame.analysis.agreement import agreement
from passblame.analysis.criteria import FIRM
from passblame.analysis.facts import Facts
from passblame.compiler.job import Job
from passblame.errors import RequestError
from passblame.model.questions import ListSteps
from passblame.progress import Progress, Stage, silent
from passblame.sandbox.reader import Reader, ReaderError
from passblame.verdict import Control, Outcome

_MAX_NAMED = 3


def compare_with_control(analysis: Analysis, control: Job) -> Control:
    control.report(Progress(Stage.COMPARE, "analysing the control"))
    twin, adapted = _analyse_twin(
        replace(control, report=silent), control.source != analysis.job.source
    )
    result = Control(
        outcome=twin.verdict.outcome,
        summary=twin.verdict.summary + adapted,
        iree=twin.verdict.iree,
        flags=twin.verdict.flags,
        results=agreement(analysis, twin),
    )
    if not (analysis.facts and twin.facts and analysis.facts.phases and twin.facts.phases):
        return result
    # Only the release that printed a snapshot can read it.
    with Reader(analysis.job.tools) as ours, Reader(control.tools) as theirs:
        try:
            differences = dict(_differences((ours, theirs), analysis.facts, twin.facts))
        except ReaderError as error:
            return result.model_copy(update={"difference": f"it could not be found: {error}."})
    if not differences:
        return result.model_copy(
            update={"difference": "none, as the two run the same kinds of op."}
        )
    phase, difference = next(iter(differences.items()))
    blamed = analysis.verdict.culprit or analysis.verdict.trigger
    if blamed and blamed.phase != phase and blamed.phase in differences:
        difference += f". In the {blamed.phase} phase, {differences[blamed.phase]}"
    return result.model_copy(update={"phase": phase, "difference": f"{difference}."})


def _analyse_twin(job: Job, another_module: bool) -> tuple[Analysis, str]:
    """Another module may have other names or shapes. What does not fit it is left to defaults."""
    if not another_module:
        return analyse_job(job), ""
    adapted = ""
    try:
        twin = analyse_job(job)
    except RequestError as error:
        if error.field != "function":
            raise
        adapted = f" It has no function @{job.function}, so its own were called."
        job = replace(job, function=None)
        twin = analyse_job(job)
    if twin.verdict.outcome is Outcome.INPUT_AT_FAULT and job.inputs and twin.facts:
        adapted += " The inputs do not fit it, so it got the default ones."
        twin = analyse_job(replace(job, inputs=()))
    return twin, adapted


def _differences(
    readers: tuple[Reader, Reader], ours: Facts, theirs: Facts
) -> Iterator[tuple[str, str]]:
    for phase in (phase for phase in ours.phases if phase in theirs.phases):
        found = FIRM.findings(ours.phases[phase])
        own, other = (
            reader.ask(ListSteps(facts.checker.end_of(phase), facts.checker.scenario))
            for reader, facts in zip(readers, (ours, theirs), strict=True)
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
