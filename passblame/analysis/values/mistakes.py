"""What the program gets wrong as it is written, before any pass has touched it."""

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import aborted
from passblame.analysis.facts import Facts
from passblame.analysis.frontends.creating import creator
from passblame.analysis.frontends.expectations import missed_behind_a_front_end
from passblame.analysis.remedies import CHECK_THE_EXPECTED
from passblame.analysis.residue import what_is_left
from passblame.analysis.timelines import Passes
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.precision import ONLY_ROUNDING
from passblame.compiler.phases import CONVERSION
from passblame.model.findings import Finding, Kind
from passblame.model.values import Trouble
from passblame.verdict import Outcome

_AS_WRITTEN = "the program as written already gives the observed value, on these inputs"


def is_a_result_undefined(facts: Facts) -> Conclusion | None:
    for evaluation in () if aborted(facts.run) or facts.run.matched else facts.evaluations:
        trouble = evaluation.executed.undefined
        if trouble is None or (
            trouble.from_data and evaluation.call.function in facts.plan.invented
        ):
            continue
        finding = _finding(
            evaluation, trouble, "a defined value", "undefined", "undefined-as-written"
        )
        if trouble.given is not None and not facts.programs.clamps_indices:
            return _at_fault(finding, f"That index is in input {trouble.given}.")
        if facts.programs.is_the_reporters(evaluation.reference):
            return _at_fault(finding)
        summary = f"A result is undefined as soon as the front end is lowered: {finding.message}."
        doubt = "Either the inputs do not suit the program, or the front end's lowering is wrong."
        return Conclusion(
            Outcome.INCONCLUSIVE,
            summary,
            findings=(finding,),
            explanation=(doubt,),
            suspects=_creators(facts, trouble),
        )
    return None


def _creators(facts: Facts, trouble: Trouble) -> tuple[str, ...]:
    if not trouble.strays:
        return ()
    passes = Passes(facts.dumps.phase(CONVERSION))
    created = creator(facts.reader, passes, trouble.op, trouble.location)
    return (passes.steps[created.index].pass_name,) if created else ()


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
        return _at_fault(_finding(evaluation, trouble, expected, observed, "not-finite-as-written"))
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


def _finding(
    evaluation: Evaluation,
    trouble: Trouble,
    expected: int | str | None,
    observed: int | str | None,
    rule: str,
) -> Finding:
    more = f" and {trouble.count - 1:,} more" if trouble.count > 1 else ""
    return Finding(
        Kind.WRONG_VALUE,
        trouble.element,
        expected,
        observed,
        _AS_WRITTEN,
        f"{trouble.clause}, and that reaches {trouble.element}{more}",
        op=trouble.op,
        location=trouble.location,
        function=evaluation.call.function,
        rule=rule,
    )


def _at_fault(finding: Finding, *explanation: str) -> Conclusion:
    summary = f"The module or its inputs are wrong before any pass runs: {finding.message}."
    return Conclusion(Outcome.INPUT_AT_FAULT, summary, findings=(finding,), explanation=explanation)
