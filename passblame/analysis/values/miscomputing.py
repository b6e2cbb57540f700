"""Whether a pass changes what the program computes, and which."""

from dataclasses import replace

from passblame.analysis.accusing import conclusion_of
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import FIRM
from passblame.analysis.facts import Facts
from passblame.analysis.oracles import BackedOracle, ChecksOracle
from passblame.analysis.timelines import Passes, Phases
from passblame.analysis.values.dispatches import blame_a_dispatch
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.searching import Search
from passblame.compiler.phases import KernelStage, Phase
from passblame.model.judgements import Bad, Good
from passblame.model.scenario import Snapshot
from passblame.progress import Progress, Stage
from passblame.search.blame import Blamed, Doubt, Suspects, blame


def does_a_pass_miscompute(facts: Facts) -> Conclusion | None:
    """Searches by values, unless a wrong size or range was found, which would say more."""
    if any(map(FIRM.findings, (facts.kernels, *list(facts.phases.values())[-1:]))):
        return None
    return culprit_by_values(facts)


def culprit_by_values(facts: Facts) -> Conclusion | None:
    conclusion = _searched(facts)
    return conclusion if conclusion and conclusion.culprit else None


def culprit_before(facts: Facts, snapshot: Snapshot) -> Conclusion | None:
    """For a snapshot that the checks find right. It may give the run's wrong values already."""
    wrong = next((one for one in facts.evaluations if one.is_wrong), None)
    if wrong is None or wrong.compared.finding is None or wrong.observed is None:
        return None
    if Phase(snapshot.phase).kernels > KernelStage.SOURCES:
        snapshot = _until_translation(facts, wrong).ends[-1]
    judgement = Search.of(facts, wrong, wrong.observed).oracle.judge(snapshot)
    return culprit_by_values(facts) if isinstance(judgement, Bad) else None


def does_some_pass_miscompute(facts: Facts) -> Conclusion | None:
    return _searched(facts)


def before_the_kernels(facts: Facts, evaluation: Evaluation) -> Conclusion | None:
    """The pass that makes the results wrong before any kernel is translated, if one is proved.

    A fault in a kernel may add to the real run's errors, so the IR itself stands in for that.
    """
    if evaluation.compared.finding is None:
        return None
    return _by_the_ir_alone(facts, evaluation, _until_translation(facts, evaluation))


def _until_translation(facts: Facts, evaluation: Evaluation) -> Phases:
    return facts.programs.until(KernelStage.SOURCES, evaluation.reference)


def _by_the_ir_alone(facts: Facts, evaluation: Evaluation, phases: Phases) -> Conclusion | None:
    search = Search.of(facts, evaluation, facts.programs.of(phases.ends[-1]))
    found = search.blame(phases)
    return search.conclusion(found) if isinstance(found, Blamed) else None


def _behind_wrong_sizes(
    search: Search, phases: Phases, found: Blamed | Suspects
) -> Conclusion | None:
    """IR whose sizes disagree cannot be executed. A later pass may settle them the wrong way."""
    if isinstance(found, Blamed) or found.doubt is not Doubt.HIDDEN:
        return None
    sizes, settling = ChecksOracle(search.facts.checker.check, FIRM), found.indices[-1]
    if not isinstance(sizes.judge(found.timeline.snapshot(settling - 1)), Bad):
        return None
    first = blame(phases, BackedOracle(search.oracle, sizes))
    if not isinstance(first, Blamed) or not isinstance(found.timeline, Passes):
        return None
    conclusion = conclusion_of(search.reader, first)
    later = (
        f"The sizes agree again after {found.timeline.steps[settling].pass_name}, "
        f"but then {found.bad.findings[0].message}."
    )
    return replace(conclusion, explanation=(*conclusion.explanation, later))


def _searched(facts: Facts) -> Conclusion | None:
    wrong = next((evaluation for evaluation in facts.evaluations if evaluation.is_wrong), None)
    if wrong and wrong.call not in facts.searched:
        facts.searched[wrong.call] = _search(facts, wrong)
    return facts.searched[wrong.call] if wrong else None


def _search(facts: Facts, evaluation: Evaluation) -> Conclusion | None:
    programs, reference, observed = facts.programs, evaluation.reference, evaluation.observed
    assert observed is not None
    facts.job.report(Progress(Stage.SEARCH, "bisecting the phases by their results"))
    search = Search.of(facts, evaluation, observed)
    if evaluation.compared.finding:
        phases = _until_translation(facts, evaluation)
        if found := search.blame(phases):
            return _behind_wrong_sizes(search, phases, found) or search.conclusion(found)
        is_right = isinstance(search.oracle.judge(phases.ends[-1]), Good)
        if not is_right and (earlier := _by_the_ir_alone(facts, evaluation, phases)):
            return earlier
    conclusion, kernels_are_right = blame_a_dispatch(search)
    if conclusion or kernels_are_right or evaluation.real is None:
        return conclusion
    found = search.blame(programs.until(KernelStage.TRANSLATING, reference))
    return search.conclusion(found) if found else None
