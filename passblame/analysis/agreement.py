"""Whether the real run of another target, or of the control, gives the main run's results."""

from collections.abc import Sequence
from dataclasses import replace

from passblame.analysis import Analysis
from passblame.analysis.facts import Facts
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.second_runs import rounding_doubt
from passblame.compiler.job import Job
from passblame.model.data import Datum, are_equal, parse_values
from passblame.model.values import Apart, CompareRuns
from passblame.sandbox.reader import Reader, ReaderError
from passblame.verdict import Agreement


def agreement(main: Analysis, other: Analysis) -> Agreement:
    for analysis, who in ((main, "the main"), (other, "its")):
        if not (analysis.facts and analysis.facts.reproduction.results):
            return _not_compared(_why_no_results(analysis, who))
    assert main.facts and other.facts
    ours, theirs = _by_function(main.facts), _by_function(other.facts)
    if len(ours) == len(theirs) == 1:  # A control module may call its function something else.
        theirs = dict(zip(ours, theirs.values(), strict=True))
    found = []
    for name in [call.function for call in main.facts.plan.calls]:
        if name in ours and name in theirs:
            one = _of_call(main.facts, ours[name], other.facts, theirs[name])
        else:
            one = _not_compared("it did not return in both runs")
        found.append((name, one))
    return _of_all(found)


def _why_no_results(analysis: Analysis, who: str) -> str:
    if failure := analysis.verdict.failure:
        return f"{who} {failure.stage} failed"
    skipped = analysis.facts and analysis.facts.run.skipped
    why = f" ({skipped.removeprefix('The run was skipped: ').rstrip('.')})" if skipped else ""
    what = "gave none" if analysis.verdict.reproduced is False else "was not made"
    return f"{who} run {what}{why}"


def _by_function(facts: Facts) -> dict[str, Evaluation]:
    return {one.call.function: one for one in facts.evaluations if one.real is not None}


def _of_all(found: Sequence[tuple[str, Agreement]]) -> Agreement:
    """The worst of the functions' results: one that differs, or else one not compared."""
    if len(found) == 1:
        return found[0][1]
    for result in ("differ", "unknown"):
        for name, one in found:
            if one.result == result:
                return Agreement(result=one.result, detail=f"@{name}: {one.detail}")
    detail = f"The results of all {len(found)} functions agree with the main run's."
    return Agreement(result="agree", detail=detail)


def _of_call(main: Facts, ours: Evaluation, other: Facts, theirs: Evaluation) -> Agreement:
    assert ours.real is not None and theirs.real is not None
    folder = main.job.tools.folder
    if not are_equal(*(parse_values(one.call.inputs, folder) for one in (ours, theirs))):
        return _not_compared("the two runs had different inputs")
    own, others = parse_values(ours.real, folder), parse_values(theirs.real, folder)
    if not (own and others):
        return _not_compared("the function returns none")
    for number, (one, two) in enumerate(zip(own, others, strict=False)):
        if one.element and two.element and one.shape != two.shape:
            return _differ(f"result {number} is {two.type}, and {one.type} in the main run")
    if all(value.element for value in own) and are_equal(own, others):
        return _agree(sum(value.count for value in own), "are the main run's, bit for bit")
    try:
        apart = _apart(main.job, ours, ours.real, theirs.real)
        # Its flags may allow roundings that the job's do not.
        if apart.differing and other.job.source == main.job.source and not theirs.executed.blocked:
            apart = _apart(other.job, theirs, ours.real, theirs.real)
            ours = theirs
    except ReaderError as error:
        return _not_compared(str(error))
    return _worded(apart, ours, own)


def _apart(job: Job, by: Evaluation, ours: tuple[str, ...], theirs: tuple[str, ...]) -> Apart:
    """Only the release that printed a snapshot can read it, so each job has its own reader."""
    reference = replace(by.reference, given=ours) if by.executed.blocked else by.reference
    with Reader(job.tools) as reader:
        return reader.ask(CompareRuns(reference, ours, theirs))


def _worded(apart: Apart, by: Evaluation, results: Sequence[Datum]) -> Agreement:
    if apart.differing:
        witness = (
            f"{apart.element} is {apart.theirs}, and {apart.ours} in the main run "
            f"({apart.differing:,} of {apart.compared:,} elements)"
        )
        if by.executed.blocked and (doubt := rounding_doubt(by, results[apart.result])):
            detail = f"It cannot be told whether its results agree: {witness}, but {doubt}."
            return Agreement(result="unknown", detail=detail)
        return _differ(witness)
    if not apart.compared:
        return _not_compared(next(iter(apart.reasons), "they have no elements"))
    if apart.reasons:
        detail = f"Only some of its results could be compared: {apart.reasons[0]}. The rest agree."
        return Agreement(result="unknown", detail=detail)
    how = "with no gross difference" if by.executed.blocked else "up to rounding"
    return _agree(apart.compared, f"agree with the main run's, {how}")


def _agree(count: int, how: str) -> Agreement:
    elements = f"{count:,} element{'s' * (count != 1)}"
    return Agreement(result="agree", detail=f"Its results {how} ({elements}).")


def _differ(witness: str) -> Agreement:
    return Agreement(result="differ", detail=f"Its results differ: {witness}.")


def _not_compared(why: str) -> Agreement:
    return Agreement(result="unknown", detail=f"Its results were not compared: {why}.")
