"""What can be said when nothing is to blame."""

from dataclasses import replace

from passblame.analysis.assembly import coverage_of
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.facts import Facts
from passblame.analysis.values import reporting, second_runs, undefined
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.precision import ONLY_ROUNDING, missed_by_rounding
from passblame.model.findings import Kind
from passblame.verdict import Failure, Outcome

# With more unknowns than this among the checks, a clean result says too little.
_MAX_UNKNOWN_SHARE = 0.1
_FLAWS = {
    Kind.LIFETIME: "a use after free",
    Kind.BINDING_RANGE: "an access out of range",
    Kind.BINDING_SIZE: "a buffer of the wrong size",
    Kind.WORKGROUP_COUNT: "an odd count of workgroups",
}


def what_is_left(facts: Facts) -> Conclusion:
    for evaluation in facts.evaluations:
        if conclusion := second_runs.disagreement(facts.job, evaluation):
            return replace(conclusion, explanation=(*conclusion.explanation, *facts.remarks))
    if failure := facts.run.failure:
        return (
            _only_rounding(facts, failure)
            or undefined.on_made_up_inputs(facts)
            or _unexplained(facts, failure)
        )
    return _nothing_failed(facts)


def _only_rounding(facts: Facts, failure: Failure) -> Conclusion | None:
    evaluation = facts.missed_by_the_run
    met = evaluation.met if evaluation and not evaluation.compared.unknown else None
    if met is None or (met.finding and not met.by_rounding):
        return None
    others = tuple(remark for remark in facts.remarks if remark != ONLY_ROUNDING)
    return replace(missed_by_rounding(failure.message, ran=True), explanation=others)


def _unexplained(facts: Facts, failure: Failure) -> Conclusion:
    explanation = list(facts.remarks)
    if failure.kind == "wrong_output" and set(facts.run.numbers) == {"result"}:
        explanation.append(
            "No pass after input conversion changes a result's shape or type. So the expected "
            "output does not fit these inputs, or input conversion changed it."
        )
    elif failure.kind == "wrong_output" and not any(
        one.compared.compared for one in facts.evaluations
    ):
        explanation.append(
            f"{reporting.sentence(facts.evaluations)} That leaves the arithmetic inside a kernel, "
            "the passes that rewrite computations, and the expected outputs themselves."
        )
    if blocker := _blocker(facts):
        explanation.append(f"Part of the program could not be evaluated: {blocker}.")
    return Conclusion(
        Outcome.UNEXPLAINED,
        f"The failure reproduces, and no check explains it: {failure.message.rstrip('.')}.",
        explanation=tuple(explanation),
    )


def _nothing_failed(facts: Facts) -> Conclusion:
    reproduction = facts.reproduction
    if not facts.phases:
        summary = "The module compiles, but it has no function that passblame can evaluate."
        return Conclusion(Outcome.INCONCLUSIVE, summary)
    if (blocker := _blocker(facts)) and not facts.run.matched:
        summary = f"Nothing was found, but too little could be evaluated: {blocker}."
        return Conclusion(Outcome.INCONCLUSIVE, summary)
    refused = facts.run.status and facts.run.status.refuses_parameters
    if refused and facts.job.parameters and reproduction.call is None:
        return Conclusion(
            Outcome.INCONCLUSIVE,
            "No check finds a fault, but the run did not take the parameters.",
            remedy="Give parameter files that hold what the module loads, under the same scope.",
            explanation=(facts.run.skipped,) if facts.run.skipped else (),
        )
    if wrong := next((one for one in facts.evaluations if one.is_wrong), None):
        return _wrong_somewhere(facts, wrong)
    if facts.run.status and facts.run.status.refuses_kernels and reproduction.call is None:
        return Conclusion(
            Outcome.INCONCLUSIVE,
            "The module compiles, but the runtime cannot load it: a kernel calls a function that "
            "the runtime does not have.",
            remedy="Unless an executable plugin of yours has that function, report this to IREE.",
        )
    for dispatches in (one.dispatches for one in facts.evaluations):
        if dispatches and dispatches.suspicious:
            summary = f"No value was seen to be wrong, but {dispatches.doubts[0]}."
            return Conclusion(Outcome.INCONCLUSIVE, summary)
    tested = facts.run.matched or any(one.met for one in facts.evaluations)
    if facts.job.expected_outputs and not tested:
        summary = "No check finds a fault, but nothing tested the expected outputs."
        values = reporting.sentence(facts.evaluations)
        return Conclusion(Outcome.INCONCLUSIVE, summary, explanation=(values,))
    return (
        undefined.on_made_up_inputs(facts)
        or undefined.in_spite_of_a_match(facts)
        or _no_divergence(facts)
    )


def _no_divergence(facts: Facts) -> Conclusion:
    ran = "The module runs without an error"
    ran = "The module compiles but was not run" if facts.reproduction.call is None else ran
    ran = "The module returns the expected outputs" if facts.run.matched else ran
    values = reporting.sentence(facts.evaluations)
    summary = reporting.all_clear(f"{ran}, and no check finds a fault", values, facts.evaluations)
    flaw = next((one.finding for checked in facts.everything for one in checked.findings), None)
    if flaw:
        what = _FLAWS.get(flaw.kind, "a flaw") + (f" at {flaw.location}" if flaw.location else "")
        summary = f"{ran}; its IR has {what}, which was not seen to do harm."
    return Conclusion(
        Outcome.NO_DIVERGENCE,
        summary,
        explanation=(values, *reporting.beyond_the_ir(facts.job, facts.evaluations)),
    )


def _wrong_somewhere(facts: Facts, evaluation: Evaluation) -> Conclusion:
    dispatch = evaluation.dispatches and evaluation.dispatches.wrong
    finding = dispatch.finding if dispatch else evaluation.compared.finding
    assert finding
    summary = f"The compiled program is wrong, but no pass can be named: {finding.message}."
    return Conclusion(
        Outcome.INCONCLUSIVE, summary, findings=(finding,), explanation=tuple(facts.remarks)
    )


def _blocker(facts: Facts) -> str | None:
    for checked in facts.everything:
        if not checked.complete or checked.out_of_steps:
            return next(iter(checked.reasons), "an op is unknown")
    coverage = coverage_of(facts)
    too_many = coverage.unknown > _MAX_UNKNOWN_SHARE * (coverage.checked + coverage.unknown)
    return coverage.reasons[0] if too_many else None
