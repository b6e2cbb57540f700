"""Bisects one executable's own passes for a finding about its kernel."""

from dataclasses import dataclass, replace
from pathlib import Path

from passblame.analysis.blame import Bisection
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.deciding import Criterion
from passblame.analysis.examiner import KERNELS_CHECKED, Examiner
from passblame.analysis.study import Study
from passblame.findings import Kind
from passblame.kernels.dumps import DISTRIBUTION, TILING
from passblame.kernels.questions import AssessKernel, Form
from passblame.progress import Progress, Stage
from passblame.reader.questions import Assessment, KernelName, Snapshot, Weighed, Weight
from passblame.snapshots import PassList, Step, dump_executable
from passblame.verdict import Status


@dataclass(frozen=True)
class Translation:
    """A list of passes that takes kernels through their forms."""

    examiner: Examiner
    launches: Snapshot
    passes: PassList
    name: KernelName | None = None
    """None for all kernels."""

    def last_of(self, *names: str) -> int | None:
        steps = enumerate(self.passes.steps)
        own = (i for i, s in steps if s.pass_name in names and not s.failed and self._sees(s))
        return max(own, default=None)

    def _sees(self, step: Step) -> bool:
        if self.name is None:
            return True
        symbols = dict(step.scope.chain)
        wanted = {"hal.executable.variant": self.name.variant, "func.func": self.name.export}
        return all(symbols.get(op, symbol) == symbol for op, symbol in wanted.items())

    def assess(self, path: Path, index: int) -> Assessment:
        examiner, snapshot = self.examiner, self.passes.snapshot
        tiling, distribution = self.last_of(*TILING), self.last_of(DISTRIBUTION)
        form = Form.TILED if index <= (-1 if tiling is None else tiling) else Form.LOWERED
        question = AssessKernel(self.launches, examiner.scenario, self.name, path, form)
        if distribution is not None and index >= distribution:
            question = replace(
                question,
                form=Form.DISTRIBUTED,
                body=snapshot(distribution) if index > distribution else None,
                tiled=snapshot(distribution - 1),
            )
        return examiner.reader.assess(question)


def faulty_kernel(
    study: Study, criterion: Criterion, executable: str | None = None
) -> Conclusion | None:
    """None if no kernel has a finding that counts. `executable` narrows the search to one."""
    for found in study.phases.get(KERNELS_CHECKED, Assessment()).findings:
        name = found.kernel
        if name and criterion.counts(found) and executable in (None, name.executable):
            conclusion = _blame(study, name, found, criterion)
            # What is only suspect, and cannot be pinned on a pass, says nothing.
            if conclusion.culprit or found.weight is Weight.FIRM:
                return conclusion
    return None


def _blame(study: Study, name: KernelName, found: Weighed, criterion: Criterion) -> Conclusion:
    kind, examiner = found.finding.kind, study.examiner
    assert examiner.kernels
    study.job.report(Progress(Stage.SEARCH, f"dumping the passes of @{name.executable}"))
    passes = dump_executable(study.compilation, name.executable)
    translation = Translation(examiner, examiner.kernels.launches, passes, name)

    def assess(path: Path, index: int) -> Assessment:
        return _about(kind, translation.assess(path, index))

    search = Bisection(examiner.reader, passes, assess, criterion)
    # Tiles are plain to see only until the kernel is vectorised.
    tiling = translation.last_of(*TILING)
    if tiling is not None and search.status(tiling) is Status.BAD:
        search.last = tiling
    return search.conclude((found.finding,))


def _about(kind: Kind, assessment: Assessment) -> Assessment:
    """Other faults, and other doubts, do not move the boundary of this one."""
    findings = tuple(found for found in assessment.findings if found.finding.kind is kind)
    # A kernel whose count cannot be read has had no other check either.
    unknown = {k: n for k, n in assessment.unknown.items() if k in (kind, Kind.WORKGROUP_COUNT)}
    return replace(assessment, findings=findings, unknown=unknown)
