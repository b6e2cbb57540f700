"""Faults that are there when input conversion ends: the reporter's, or that phase's own."""

from passblame.analysis.accusing import conclusion_of
from passblame.analysis.conclusion import Conclusion, wrong_from_the_start
from passblame.analysis.criteria import FIRM, Criterion, criterion_for
from passblame.analysis.facts import Facts
from passblame.analysis.oracles import ChecksOracle
from passblame.analysis.timelines import Phases
from passblame.compiler.phases import CONVERSION, TRANSLATION
from passblame.model.checked import Checked
from passblame.model.judgements import Bad, Good
from passblame.model.questions import Check, CheckBorders
from passblame.model.scenario import Snapshot
from passblame.search.blame import Doubt, Suspects, blame
from passblame.verdict import Outcome


def invalid_module(error: str) -> Conclusion:
    return Conclusion(
        Outcome.INPUT_AT_FAULT,
        f"The module does not parse or verify: {error}",
        remedy="Mend the module there, or name the release of IREE that it was written for.",
    )


def conversion(facts: Facts) -> Phases:
    """From the reporter's own module to the end of input conversion."""
    return Phases(facts.dumps, [Snapshot(facts.dumps.source()), facts.checker.end_of(CONVERSION)])


def does_conversion_change_the_border(facts: Facts) -> Conclusion | None:
    """Whether input conversion changes the types that the program takes and returns."""
    if CONVERSION not in facts.compilation.phases or not facts.phases or facts.run.matched:
        return None
    checker, one_call = facts.checker, len(facts.plan.calls) == 1
    expected = facts.job.expected_outputs if facts.run.failure and one_call else ()
    oracle = ChecksOracle(
        lambda s: facts.reader.check(CheckBorders(s.path, checker.scenario, expected)), FIRM
    )
    if not isinstance(oracle.judge(checker.end_of(CONVERSION)), Bad):
        return None
    found = blame(conversion(facts), oracle)
    if isinstance(found, Suspects) and found.doubt is Doubt.FROM_THE_START:
        summary = f"The request does not fit the module: {found.bad.findings[0].message}."
        remedy = "Give inputs and expected outputs of the types that the function declares."
        return Conclusion(Outcome.INPUT_AT_FAULT, summary, remedy, findings=found.bad.findings)
    return conclusion_of(facts.reader, found) if found else None


def is_the_input_at_fault(facts: Facts) -> Conclusion | None:
    run, phase = facts.run, next(iter(facts.phases), None)
    if phase is None or run.matched:
        return None
    first = facts.phases[phase]
    findings = tuple(one for one in FIRM.findings(first) if one.function not in first.assuming)
    problems = [
        *((refusal.function, refusal.reason) for refusal in first.sure_refusals),
        *((finding.function, finding.message) for finding in findings),
    ]
    call, invented = facts.reproduction.call, facts.plan.invented
    if call and run.bad_inputs and run.failure and _accepted_throughout(facts):
        problems.append((call.function, run.failure.message))
    if not problems:
        return None
    if findings and (conclusion := _changed_in_conversion(facts, FIRM)):
        return conclusion
    function, problem = min(problems, key=lambda one: one[0] in invented)
    if function in invented:
        return Conclusion(
            Outcome.INCONCLUSIVE,
            f"The module does not take the inputs that passblame made up: {problem}.",
            remedy="Give it inputs that fit.",
        )
    where = f"On these inputs it already shows in the compiler's first phase, called {phase}."
    own = tuple(finding for finding in findings if finding.function == function)
    return wrong_from_the_start(problem, own, where)


def does_conversion_explain_the_run(facts: Facts) -> Conclusion | None:
    return _changed_in_conversion(facts, criterion_for(facts.run)) if facts.run.failure else None


def _changed_in_conversion(facts: Facts, criterion: Criterion) -> Conclusion | None:
    """Holds input conversion against the source, if that is in dialects that can be evaluated."""
    if CONVERSION not in facts.compilation.phases or not facts.phases:
        return None
    timeline, scenario = conversion(facts), facts.checker.scenario
    source = timeline.snapshot(-1)

    def check(snapshot: Snapshot) -> Checked:
        return facts.reader.check(Check(snapshot, scenario, source))

    start = facts.reader.check(Check(source, scenario))
    if start.refusals or not isinstance(criterion.judge(start), Good):
        return None
    seen = criterion.counted(check(timeline.snapshot(0)))
    found = blame(timeline, ChecksOracle(check, criterion, seen[0])) if seen else None
    return conclusion_of(facts.reader, found) if found else None


def unless_the_inputs_misfit(facts: Facts, conclusion: Conclusion) -> Conclusion:
    """Withdraws an accusation that inputs of clashing sizes could explain as well.

    Where an op's dynamic shapes cannot be checked, a clash first shows when a pass lowers or tiles
    it.
    """
    culprit, first = conclusion.culprit, next(iter(facts.phases.values()), None)
    if not (first and first.unruled and culprit and conclusion.findings):
        return conclusion
    finding = conclusion.findings[0]
    in_tiles = culprit.phase in TRANSLATION and finding.rule.startswith("tile")
    if not in_tiles and not (finding.op or "").startswith("linalg."):
        return conclusion
    doubt = (
        f"passblame has no rule for the dynamic shapes of {', '.join(first.unruled)}, and inputs "
        "that do not fit each other would look the same. With static shapes it can tell."
    )
    return Conclusion(
        Outcome.INCONCLUSIVE,
        f"The IR goes wrong, but the inputs may be the cause: {finding.message}.",
        remedy="Check that the inputs' sizes fit each other, or give the module static shapes.",
        findings=conclusion.findings,
        explanation=(doubt,),
        suspects=(culprit.name,),
    )


def _accepted_throughout(facts: Facts) -> bool:
    """Whether no snapshot's own checks refuse the inputs."""
    return not any(checked.refusals for checked in facts.phases.values())
