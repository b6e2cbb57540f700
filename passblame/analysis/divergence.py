"""Finds the phase in which the host program goes wrong for good, and then the pass."""

from dataclasses import replace
from pathlib import Path

from passblame.analysis.blame import Bisection
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.deciding import Criterion
from passblame.analysis.examiner import KERNEL_PHASES
from passblame.analysis.study import Study
from passblame.findings import SHARED_BYTES
from passblame.progress import Progress, Stage
from passblame.reader.questions import Assessment
from passblame.snapshots import PassList, dump_phase
from passblame.verdict import Status


def first_bad_phase(study: Study, criterion: Criterion) -> str | None:
    """Where the finding that reaches the last snapshot first shows. Earlier ones have healed."""
    first = None
    for phase, assessment in study.phases.items():
        status = criterion.status(assessment)
        if phase in KERNEL_PHASES or status is Status.UNKNOWN:
            continue
        first = (first or phase) if status is Status.BAD else None
    return first


def bisection(
    study: Study, passes: PassList, phase: str, criterion: Criterion, *, by_value: bool = False
) -> Bisection:
    """With `by_value`, a tied operand is never updated in place."""
    examiner = study.examiner

    def assess(path: Path, index: int) -> Assessment:
        if index < 0:
            earlier = [name for name in study.phases if name not in KERNEL_PHASES]
            position = earlier.index(phase) if phase in earlier else len(earlier)
            return study.phases[earlier[position - 1]]
        in_place = passes.steps[index].in_place and not by_value
        return examiner.assess(examiner.snapshot(path, phase, in_place), phase)

    return Bisection(examiner.reader, passes, assess, criterion)


def _lost_dependency(study: Study, search: Bisection, phase: str) -> Bisection | None:
    """A pass may rightly let two commands race, if an earlier one cut the value between them.

    In program order and in place, that cut does not show. It does where each value is its own.
    """
    boundary = search.boundary()
    if boundary is None or boundary.first_bad < 1:
        return None
    findings = search.criterion.findings(search.assessment(boundary.first_bad))
    if not any(finding.unit == SHARED_BYTES for finding in findings):
        return None
    earlier = bisection(study, search.passes, phase, search.criterion, by_value=True)
    earlier.last = boundary.first_bad - 1
    # Commands that are concurrent already may update parts of one value side by side.
    if b".concurrent" in search.passes.snapshot(earlier.last).read_bytes():
        return None
    return earlier if earlier.status(earlier.last) is Status.BAD else None


def blame_phase(study: Study, phase: str, criterion: Criterion) -> Conclusion:
    study.job.report(Progress(Stage.SEARCH, f"dumping the passes of the {phase} phase"))
    passes = dump_phase(study.compilation, phase)
    seen = criterion.findings(study.phases[phase])
    search = bisection(study, passes, phase, criterion)
    conclusion = (_lost_dependency(study, search, phase) or search).conclude(seen)
    if conclusion.findings[0].message == seen[0].message:
        return conclusion
    later = f"By the end of the {phase} phase, {seen[0].message}."
    return replace(conclusion, explanation=(*conclusion.explanation, later))
