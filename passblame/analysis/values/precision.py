"""Which pass loses the precision that the reporter's expected outputs need."""

from dataclasses import replace

from passblame.analysis.accusing import conclusion_of
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.facts import Facts
from passblame.analysis.remedies import LOOSEN
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.oracles import ExecutingOracle, deadline_for
from passblame.compiler.flags import backends, offered_flags, with_flags
from passblame.compiler.flags.switches import switches_for
from passblame.compiler.phases import KernelStage
from passblame.compiler.runs import build, run_module
from passblame.model.findings import Kind
from passblame.model.values import CompareExpected, Program, Seen
from passblame.search.blame import Blamed, blame
from passblame.verdict import Failure, Outcome

_MOST_SWITCHES = 3
ONLY_ROUNDING = (
    "The run differs from the expected outputs only as far as rounding can move its results, "
    "which the compiler may do."
)


def missed_by_rounding(message: str, *, ran: bool, dialect: str = "") -> Conclusion:
    """`dialect` is a front end's, where it may also have left the result open."""
    freedom = f" or where {dialect} allows more than one result" if dialect else ""
    summary = (
        f"The {'run' if ran else 'program'} misses the expected outputs, but only by "
        f"rounding{freedom}: {message}."
    )
    return Conclusion(Outcome.UNEXPLAINED if ran else Outcome.INCONCLUSIVE, summary, LOOSEN)


def is_precision_lost(facts: Facts) -> Conclusion | None:
    """The program as written gives the expected outputs, and the run only rounds otherwise."""
    evaluation = facts.missed_by_the_run
    if not (evaluation and evaluation.met and evaluation.met.finding is None):
        return None
    programs, reference = facts.programs, evaluation.reference

    def look(program: Program) -> Seen:
        met = facts.reader.ask(CompareExpected(reference, facts.job.expected_outputs, program))
        if met.finding and not met.by_rounding:
            return Seen(reason="it misses the expected outputs by more than rounding")
        return Seen(
            met.finding and replace(met.finding, kind=Kind.PRECISION, rule="precision-lost")
        )

    oracle = ExecutingOracle(look, programs.of, deadline_for(facts.job))
    found = blame(programs.until(KernelStage.TRANSLATING, reference), oracle)
    if not isinstance(found, Blamed):
        facts.remarks.append(ONLY_ROUNDING)
        return None
    conclusion = conclusion_of(facts.reader, found)
    assert conclusion.culprit
    switch = _switch(facts, evaluation, conclusion.culprit.name)
    summary = (
        f"The pass {conclusion.culprit.name} loses precision, which it is allowed to do: "
        f"{conclusion.findings[0].message}."
    )
    allowed = (
        "The program as written gives the expected outputs. After this pass it rounds in another "
        "way, so this is no miscompile."
    )
    return replace(conclusion, summary=summary, remedy=switch, explanation=(allowed,))


def _switch(facts: Facts, evaluation: Evaluation, name: str) -> str:
    """Names a flag that keeps the precision, if a real run with it gives the expected outputs."""
    job = facts.job_for(evaluation.call)
    offered = offered_flags(job.tools.run("iree-compile", ["--help-hidden"]).stdout)
    for switch in switches_for(name, job.flags, offered, backends(job.flags))[:_MOST_SWITCHES]:
        other = replace(job, flags=with_flags(job.flags, switch))
        module = build(other)
        if (
            not isinstance(module, Failure)
            and run_module(other, module, job.function, job.inputs).matched
        ):
            return f"Compile with {' '.join(switch)}: then the run gives the expected outputs."
    return f"{LOOSEN} passblame knows no flag that keeps the precision."
