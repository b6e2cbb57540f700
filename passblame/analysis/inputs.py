"""Faults that are there when input conversion ends: the reporter's, or that phase's own."""

from pathlib import Path

from passblame.analysis.blame import Bisection
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.deciding import FIRM, Criterion
from passblame.analysis.examiner import KERNEL_PHASES
from passblame.analysis.study import Study
from passblame.analysis.values import missed_outputs
from passblame.findings import Finding
from passblame.reader.questions import Assess, Assessment, Snapshot
from passblame.snapshots import dump_phase
from passblame.snapshots.routes import source_snapshot
from passblame.verdict import Outcome, Status


def invalid_module(error: str) -> Conclusion:
    return Conclusion(Outcome.INPUT_AT_FAULT, f"The module does not parse or verify: {error}")


def faulty_input(study: Study) -> Conclusion | None:
    examiner, run = study.examiner, study.reproduction.run
    if not study.phases or run.matched:
        return None
    if conclusion := _converted_wrongly(study):
        return conclusion
    first = study.phases[examiner.first_phase]
    findings = () if first.assumed else FIRM.findings(first)
    refusals = () if first.assumed else first.refusals
    problem = next(iter((*refusals, *(finding.message for finding in findings))), None)
    if problem is None and run.bad_inputs and run.failure and _accepted_throughout(study):
        problem = run.failure.message
    if problem is None:
        return None
    if findings and (conclusion := changed_in_conversion(study, FIRM)):
        return conclusion
    if _depends_on_our_inputs(study, findings):
        return Conclusion(
            Outcome.INCONCLUSIVE,
            f"The module does not take the default inputs ({problem}). Give it inputs that fit.",
        )
    return Conclusion(
        Outcome.INPUT_AT_FAULT,
        f"The module or its inputs are wrong before any pass runs: {problem}.",
        findings=findings,
        explanation=(f"It shows in the {examiner.first_phase} snapshot, on these inputs.",),
    )


def changed_in_conversion(study: Study, criterion: Criterion) -> Conclusion | None:
    """Holds input conversion against the source, if that is in dialects that can be evaluated."""
    if "input" not in study.compilation.phases or not study.phases:
        return None
    examiner = study.examiner
    source = Snapshot(source_snapshot(study.compilation), in_place=False)

    missed = missed_outputs(study)

    def assess(path: Path, index: int) -> Assessment:
        snapshot = Snapshot(path, in_place=False)
        question = Assess(snapshot, examiner.scenario, source, expected_outputs=missed)
        return examiner.reader.assess(question)

    start = examiner.reader.assess(Assess(source, examiner.scenario))
    if start.refusals or criterion.status(start) is not Status.GOOD:
        return None
    seen = criterion.findings(assess(examiner.phases["input"], 0))
    if not seen:
        return None
    passes = dump_phase(study.compilation, "input")
    return Bisection(examiner.reader, passes, assess, criterion).conclude(seen)


def unless_the_inputs_misfit(study: Study, conclusion: Conclusion) -> Conclusion:
    """Shapes that do not fit an op first show when a pass lowers or tiles it."""
    culprit, first = conclusion.culprit, study.phases.get(study.examiner.first_phase)
    if not (first and first.unruled and culprit and conclusion.findings):
        return conclusion
    finding = conclusion.findings[0]
    in_tiles = culprit.phase in KERNEL_PHASES and finding.unit == "elements"
    if not in_tiles and not (finding.op or "").startswith("linalg."):
        return conclusion
    doubt = (
        f"passblame has no rule for the dynamic shapes of {', '.join(first.unruled)}, and inputs "
        "that do not fit each other would look the same. With static shapes it can tell."
    )
    return Conclusion(
        Outcome.INCONCLUSIVE,
        f"The IR goes wrong ({finding.message}), but the inputs may be the cause.",
        findings=conclusion.findings,
        explanation=(doubt,),
        suspects=(culprit.name,),
    )


def _accepted_throughout(study: Study) -> bool:
    """If a later snapshot refuses inputs that the first one takes, a pass changed its mind."""
    return not any(assessment.refusals for assessment in study.phases.values())


def _depends_on_our_inputs(study: Study, findings: tuple[Finding, ...]) -> bool:
    invented = study.plan.invented
    return findings[0].function in invented if findings else bool(invented)


def _converted_wrongly(study: Study) -> Conclusion | None:
    """Input conversion may change the types at the program's border."""
    examiner, job = study.examiner, study.job
    if "input" not in study.compilation.phases:
        return None
    failure = study.reproduction.run.failure
    expected = job.expected_outputs if failure and len(study.plan.calls) == 1 else ()
    seen = FIRM.findings(examiner.borders(examiner.phases["input"], expected))
    if not seen:
        return None
    passes = dump_phase(study.compilation, "input")

    def assess(path: Path, index: int) -> Assessment:
        return examiner.borders(path, expected)

    search = Bisection(examiner.reader, passes, assess, FIRM)
    if search.status(-1) is not Status.BAD:
        return search.conclude(seen)
    findings = FIRM.findings(search.assessment(-1))
    return Conclusion(
        Outcome.INPUT_AT_FAULT,
        f"The request does not fit the module: {findings[0].message}.",
        findings=findings,
    )
