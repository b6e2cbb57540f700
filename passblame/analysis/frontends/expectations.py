"""What it means that a program behind a front end misses the reporter's expected outputs."""

from dataclasses import replace

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.facts import Facts
from passblame.analysis.remedies import CHECK_THE_EXPECTED
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.precision import missed_by_rounding
from passblame.compiler.phases import CONVERSION
from passblame.verdict import Outcome


def missed_behind_a_front_end(facts: Facts, evaluation: Evaluation) -> Conclusion | None:
    """Decides between the expected outputs and the lowering, where the lowered program misses."""
    lowering, met = evaluation.lowering, evaluation.met
    assert lowering and met and met.finding
    if lowering.unchecked is None and lowering.met:
        finding = lowering.met.finding
        if finding is None or lowering.met.by_rounding:
            ran, dialect = evaluation.real is not None, lowering.dialect
            missed = missed_by_rounding(met.finding.message, ran=ran, dialect=dialect)
            return replace(missed, findings=(met.finding,))
        agrees = f"IREE gives what {lowering.evaluator} gives, so no pass is at fault."
        return Conclusion(
            Outcome.INPUT_AT_FAULT,
            f"Even in {lowering.evaluator}, the program misses the expected outputs: "
            f"{finding.message}.",
            remedy=CHECK_THE_EXPECTED,
            findings=(finding,),
            explanation=(agrees,),
        )
    step = evaluation.reference.program.snapshot.step
    steps = facts.dumps.phase(CONVERSION).steps[: step + 1] if step >= 0 else ()
    gives = "the run's wrong values" if evaluation.real else "other values"
    return Conclusion(
        Outcome.INCONCLUSIVE,
        f"The fault is in input conversion, or in the expected outputs: {met.finding.message}.",
        findings=(met.finding,),
        explanation=(f"The first IR that passblame can execute already gives {gives}.",),
        suspects=tuple(dict.fromkeys(step.pass_name for step in steps)),
    )
