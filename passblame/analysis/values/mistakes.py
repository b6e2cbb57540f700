"""What it means that the program, as it is written, misses the expected outputs."""

from passblame.analysis.conclusion import Conclusion, wrong_from_the_start
from passblame.analysis.facts import Facts
from passblame.analysis.frontends.expectations import missed_behind_a_front_end
from passblame.analysis.remedies import CHECK_THE_EXPECTED
from passblame.analysis.residue import what_is_left
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.precision import ONLY_ROUNDING
from passblame.model.values import Trouble
from passblame.verdict import Outcome

_AS_WRITTEN = "the program as written already gives the observed value, on these inputs"


def does_the_run_only_do_as_written(facts: Facts) -> Conclusion | None:
    """Clears the passes if the run agrees with the program, and both miss the expected outputs."""
    evaluation = facts.missed_by_the_run
    if not (evaluation and evaluation.met):
        return None
    conclusion = _missed(facts, evaluation)
    return conclusion or (None if evaluation.compared.unknown else what_is_left(facts))


def would_a_run_miss_its_outputs(facts: Facts) -> Conclusion | None:
    unrun = (one for one in facts.evaluations if one.real is None and not facts.run.failure)
    evaluation = next(unrun, None)
    return _missed(facts, evaluation) if evaluation else None


def _missed(facts: Facts, evaluation: Evaluation) -> Conclusion | None:
    lowering, met = evaluation.lowering, evaluation.met
    own = lowering is None and facts.programs.is_the_reporters(evaluation.reference)
    if lowering and met and met.finding and not _overflow(evaluation, own):
        is_open = lowering.source == evaluation.reference and evaluation.compared.unknown
        if is_open or not met.by_rounding:
            return missed_behind_a_front_end(facts, evaluation)
    return missed(evaluation, own, facts.remarks)


def _overflow(evaluation: Evaluation, own: bool) -> Trouble | None:
    """Where the expected outputs are missed only because an op of the reporter's is not finite."""
    met, lowering = evaluation.met, evaluation.lowering
    trouble = evaluation.executed.non_finite if met and met.wants_finite else None
    confirmed = lowering and lowering.met and lowering.met.wants_finite
    return trouble if trouble and (own or trouble.alone or confirmed) else None


def missed(evaluation: Evaluation, own: bool, remarks: list[str]) -> Conclusion | None:
    """Where the reference misses the expected outputs. `own` if the reporter wrote its ops."""
    met = evaluation.met
    if met is None or met.finding is None:
        return None
    if trouble := _overflow(evaluation, own):
        expected, observed = met.finding.expected, met.finding.observed
        function, rule = evaluation.call.function, "not-finite-as-written"
        finding = trouble.finding(function, expected, observed, _AS_WRITTEN, rule)
        return wrong_from_the_start(finding.message, (finding,))
    if met.by_rounding:
        remarks.append(ONLY_ROUNDING)
        return None
    if own:
        message = met.finding.message
        summary = f"Even as it is written, the program misses the expected outputs: {message}."
        agrees = ("The run gives just what the program says, so no pass is at fault.",)
        return Conclusion(
            Outcome.INPUT_AT_FAULT,
            summary,
            CHECK_THE_EXPECTED,
            findings=(met.finding,),
            explanation=agrees if evaluation.real else (),
        )
    doubt = (
        "Either the expected outputs or the front end's lowering are wrong, since the program "
        f"misses them as soon as it is lowered: {met.finding.message}."
    )
    remarks.append(doubt)
    return (
        None
        if evaluation.real
        else Conclusion(Outcome.INCONCLUSIVE, doubt, findings=(met.finding,))
    )
