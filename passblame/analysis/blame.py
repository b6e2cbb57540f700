"""Bisects a list of passes for a finding, and confirms the result by replaying that pass."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from passblame.analysis import evidence
from passblame.analysis.changes import describe_change
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.deciding import Criterion
from passblame.findings import Finding
from passblame.progress import Progress, Stage
from passblame.reader.client import Reader
from passblame.reader.questions import Assessment
from passblame.search import Boundary, find_boundary
from passblame.snapshots import PassList, replay
from passblame.verdict import Culprit, Outcome, PassStatus, Status

StepAssessor = Callable[[Path, int], Assessment]
"""Assesses IR as it stands after the step of that index; -1 is the start."""


def where_is(culprit: Culprit) -> str:
    place = "the pass pipeline" if culprit.phase == "pipeline" else f"the {culprit.phase} phase"
    return f"{culprit.name} (run {culprit.run} in {place})"


def pass_statuses(
    passes: PassList, statuses: dict[int, Status], marks: dict[int, str]
) -> dict[str, tuple[PassStatus, ...]]:
    phases: dict[str, tuple[PassStatus, ...]] = {}
    for index, step in enumerate(passes.steps):
        status = statuses.get(index, Status.NOT_EXAMINED)
        entry = PassStatus.model_validate(
            {"pass": step.pass_name, "status": status, "mark": marks.get(index)}
        )
        phases[step.phase] = (*phases.get(step.phase, ()), entry)
    return phases


@dataclass
class Bisection:
    reader: Reader
    passes: PassList
    assess: StepAssessor
    criterion: Criterion
    last: int | None = None
    """The step to search up to, if not the last that succeeded."""

    def __post_init__(self) -> None:
        self._assessments: dict[int, Assessment] = {}

    def assessment(self, index: int) -> Assessment:
        if index not in self._assessments:
            self._assessments[index] = self.assess(self.passes.snapshot(index), index)
        return self._assessments[index]

    def status(self, index: int) -> Status:
        return self.criterion.status(self.assessment(index))

    def boundary(self) -> Boundary | None:
        steps = self.passes.steps
        last = len(steps) - 1 - bool(steps and steps[-1].failed) if self.last is None else self.last
        if last not in self._assessments:
            self.passes.job.report(Progress(Stage.SEARCH, f"bisecting {last + 1} passes"))
        return find_boundary(-1, last, self.status)

    def conclude(self, seen: tuple[Finding, ...]) -> Conclusion:
        """`seen` is what showed at the end of these passes, in the real compile."""
        boundary = self.boundary()
        if boundary is None:
            why = "The fault did not show again when the passes were dumped one by one."
            return self._doubt(seen, range(0), why)
        if not boundary.exact:
            start = 0 if boundary.last_good is None else boundary.last_good + 1
            before = self.assessment(max(boundary.first_bad - 1, -1))
            reason = next(iter(before.reasons), "it is already bad when these passes start")
            why = f"The snapshot before it could not be judged: {reason}."
            found = self.criterion.findings(self.assessment(boundary.first_bad))
            return self._doubt(found, range(start, boundary.first_bad + 1), why)
        return self.accuse(boundary.first_bad)

    def accuse(self, index: int) -> Conclusion:
        passes, step = self.passes, self.passes.steps[index]
        findings = self.criterion.findings(self.assessment(index))
        passes.job.report(Progress(Stage.CONFIRM, f"replaying {step.pass_name} alone"))
        with ThreadPoolExecutor(1) as pool:
            run = pool.submit(passes.run_of, index)
            replayed = replay(passes, index)
            again = self.assess(replayed.after, index) if replayed.after else Assessment()
            hints = evidence.hints_for(findings)
            shown, files = evidence.of_change(self.reader, passes, index, replayed, hints)
        confirmed = bool(self.criterion.findings(again))
        if not confirmed and not shown.note:
            note = "alone under iree-opt, the pass does not do the same"
            shown = shown.model_copy(update={"note": note})
        texts = (passes.snapshot(i).read_text(errors="replace") for i in (index - 1, index))
        culprit = Culprit(
            name=step.pass_name,
            phase=step.phase,
            run=run.result(),
            confirmed=confirmed,
            scope=str(step.scope),
            change=describe_change(step.pass_name, *texts),
        )
        return Conclusion(
            Outcome.PASS_DIVERGED,
            f"After {where_is(culprit)}, {findings[0].message}.",
            culprit=culprit,
            findings=findings,
            explanation=(f"The IR is right before this pass. The pass {culprit.change}.",),
            evidence=shown,
            files=files,
            passes=self._statuses({index: "culprit"}),
        )

    def _doubt(self, findings: tuple[Finding, ...], indices: range, why: str) -> Conclusion:
        suspects = tuple(dict.fromkeys(self.passes.steps[i].pass_name for i in indices))
        return Conclusion(
            Outcome.INCONCLUSIVE,
            f"The IR goes wrong ({findings[0].message}), but no single pass can be named.",
            findings=findings,
            explanation=(why,),
            suspects=suspects,
            passes=self._statuses(dict.fromkeys(indices, "suspect")),
        )

    def _statuses(self, marks: dict[int, str]) -> dict[str, tuple[PassStatus, ...]]:
        statuses = {index: self.status(index) for index in self._assessments}
        return pass_statuses(self.passes, statuses, marks)
