"""What it means that the program, as it is written, leaves a result undefined."""

from dataclasses import replace

from passblame.analysis.conclusion import Conclusion, wrong_from_the_start
from passblame.analysis.criteria import aborted
from passblame.analysis.facts import Facts
from passblame.analysis.frontends.creating import creator
from passblame.analysis.timelines import Passes
from passblame.compiler.phases import CONVERSION
from passblame.model.findings import Finding
from passblame.model.values import Trouble
from passblame.verdict import Outcome

_MUST_BE_DEFINED = "a program has to give every element of its results a value"


def is_a_result_undefined(facts: Facts) -> Conclusion | None:
    for evaluation in () if aborted(facts.run) or facts.run.matched else facts.evaluations:
        trouble, function = evaluation.executed.undefined, evaluation.call.function
        if trouble is None or (trouble.from_data and function in facts.plan.invented):
            continue
        finding = _finding(trouble, function)
        if trouble.given is not None and not facts.programs.clamps_indices:
            return wrong_from_the_start(
                finding.message, (finding,), f"That index is in input {trouble.given}."
            )
        if facts.programs.is_the_reporters(evaluation.reference):
            return wrong_from_the_start(finding.message, (finding,))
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


def on_made_up_inputs(facts: Facts) -> Conclusion | None:
    """Other inputs might avoid it, so it is held against nobody. Nor is the module cleared."""
    failing = facts.reproduction.call if facts.run.failure else None
    for evaluation in () if aborted(facts.run) else facts.evaluations:
        trouble, function = evaluation.executed.undefined, evaluation.call.function
        is_beside = failing is not None and failing.function != function
        if trouble and function in facts.plan.invented and not is_beside:
            return Conclusion(
                Outcome.INCONCLUSIVE,
                f"On made-up inputs the program leaves a result undefined: {trouble.clause}.",
                "If no input can avoid that, mend that op. Otherwise, give inputs that do.",
            )
    return None


def in_spite_of_a_match(facts: Facts) -> Conclusion | None:
    """The reporter's expected outputs outweigh it, and yet another run need not give them."""
    for evaluation in facts.evaluations if facts.run.matched else ():
        trouble, function = evaluation.executed.undefined, evaluation.call.function
        if trouble and function not in facts.plan.invented:
            return Conclusion(
                Outcome.NO_DIVERGENCE,
                f"The run gives the expected outputs, but perhaps by chance: {trouble.clause}.",
                "Look at that op: on another device, or in another run, the result may differ.",
                findings=(replace(_finding(trouble, function), latent=True),),
            )
    return None


def _finding(trouble: Trouble, function: str) -> Finding:
    rule = "undefined-as-written"
    return trouble.finding(function, "a defined value", "undefined", _MUST_BE_DEFINED, rule)


def _creators(facts: Facts, trouble: Trouble) -> tuple[str, ...]:
    if not trouble.strays:
        return ()
    passes = Passes(facts.dumps.phase(CONVERSION))
    created = creator(facts.reader, passes, trouble.op, trouble.location)
    return (passes.steps[created.index].pass_name,) if created else ()
