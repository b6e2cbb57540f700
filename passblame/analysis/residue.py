"""What can be said when nothing is to blame."""

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.study import Study
from passblame.verdict import Outcome

# With more unknowns than this among the checks, a clean result says too little.
_MAX_UNKNOWN_SHARE = 0.1


def unexplained(study: Study) -> Conclusion:
    failure = study.reproduction.run.failure
    assert failure
    explanation = []
    if failure.kind == "wrong_output" and "shape" in failure.signature:
        explanation.append(
            "No pass after input conversion changes a result's shape. So the expected output "
            "does not fit these inputs, or input conversion changed the shape."
        )
    elif failure.kind == "wrong_output":
        explanation.append(
            "That leaves the arithmetic inside a kernel, the passes that rewrite computations "
            "before dispatches are formed, and the expected outputs themselves."
        )
    if blocker := _blocker(study):
        explanation.append(f"Part of the program could not be evaluated: {blocker}.")
    return Conclusion(
        Outcome.UNEXPLAINED,
        f"The failure reproduces, and no check explains it: {failure.message.rstrip('.')}.",
        explanation=tuple(explanation),
    )


def nothing_failed(study: Study) -> Conclusion:
    reproduction = study.reproduction
    if not study.phases:
        summary = "The module compiles, but it has no function that passblame can evaluate."
        return Conclusion(Outcome.INCONCLUSIVE, summary)
    if (blocker := _blocker(study)) and not reproduction.run.matched:
        summary = f"Nothing was found, but too little could be evaluated: {blocker}."
        return Conclusion(Outcome.INCONCLUSIVE, summary)
    refusal = next((note for note in reproduction.notes if "parameter" in note), None)
    if refusal and study.job.parameters and reproduction.call is None:
        summary = f"No check finds a fault, but the run did not take the parameters. {refusal}"
        return Conclusion(Outcome.INCONCLUSIVE, summary)
    checked = sum(sum(assessment.checked.values()) for assessment in study.phases.values())
    ran = "The module runs without an error"
    ran = "The module compiles but was not run" if reproduction.call is None else ran
    ran = "The module returns the expected outputs" if reproduction.run.matched else ran
    summary = (
        f"{ran}, and {checked:,} checks over {len(study.phases)} phases find no pass at fault."
    )
    return Conclusion(Outcome.NO_DIVERGENCE, summary)


def _blocker(study: Study) -> str | None:
    assessments = list(study.phases.values())
    for assessment in assessments:
        if not assessment.complete:
            return next(iter(assessment.reasons), "an op is unknown")
    unknown = sum(sum(assessment.unknown.values()) for assessment in assessments)
    checked = sum(sum(assessment.checked.values()) for assessment in assessments)
    if unknown > _MAX_UNKNOWN_SHARE * (checked + unknown):
        return next(reason for assessment in assessments for reason in assessment.reasons)
    return None
