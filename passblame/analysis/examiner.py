"""Assesses any snapshot of one compile against the right references."""

from dataclasses import dataclass, field
from pathlib import Path

from passblame.kernels.questions import AssessKernels
from passblame.reader.client import Reader
from passblame.reader.questions import (
    Assess,
    AssessBorders,
    Assessment,
    Kernels,
    Scenario,
    Snapshot,
)
from passblame.snapshots import PHASES

KERNEL_PHASES = ("executable-configurations", "executable-targets")
"""These change kernels alone, and leave the host program as it is."""
KERNELS_CHECKED = "executable-targets"
"""The phase under which a study keeps the assessment of all kernels."""


def is_after(phase: str, other: str) -> bool:
    return phase in PHASES and PHASES.index(phase) > PHASES.index(other)


@dataclass(frozen=True)
class Examiner:
    reader: Reader
    phases: dict[str, Path]
    """The first is the program as it came in: after input conversion, or the reporter's own."""
    scenario: Scenario
    missed_outputs: tuple[str, ...] = ()
    """The expected outputs, if the real run returned other values."""
    forms: Path | None = None
    """The kernels as the compile printed them."""
    _done: dict[tuple[Snapshot, str], Assessment] = field(default_factory=dict, init=False)

    @property
    def first_phase(self) -> str:
        return next(iter(self.phases))

    @property
    def kernels(self) -> Kernels | None:
        if self.forms and "executable-sources" in self.phases:
            return Kernels(self.end_of("executable-sources"), self.forms)
        return None

    def end_of(self, phase: str) -> Snapshot:
        return self.snapshot(self.phases[phase], phase, is_after(phase, "flow"))

    def snapshot(self, path: Path, phase: str, in_place: bool) -> Snapshot:
        sources = self.phases.get("executable-sources")
        return Snapshot(path, in_place, sources if is_after(phase, "executable-sources") else None)

    def assess(self, snapshot: Snapshot, phase: str) -> Assessment:
        if (snapshot, phase) not in self._done:
            self._done[snapshot, phase] = self.reader.assess(self._question(snapshot, phase))
        return self._done[snapshot, phase]

    def assess_phase(self, phase: str) -> Assessment:
        return self.assess(self.end_of(phase), phase)

    def assess_kernels(self) -> Assessment | None:
        kernels = self.kernels
        return self.reader.assess(AssessKernels(kernels, self.scenario)) if kernels else None

    def borders(self, path: Path, expected_outputs: tuple[str, ...]) -> Assessment:
        return self.reader.assess(AssessBorders(path, self.scenario, expected_outputs))

    def _question(self, snapshot: Snapshot, phase: str) -> Assess:
        first = self.first_phase
        if phase == first:
            return Assess(snapshot, self.scenario)
        # Kernels keep their names and their bodies from the end of `flow` on.
        fixed = is_after(phase, "flow")
        baseline = "flow" if fixed else "dispatch-creation" if phase == "flow" else None
        if baseline and baseline not in self.phases:
            baseline = first
        return Assess(
            snapshot,
            self.scenario,
            self.end_of(first),
            self.end_of(baseline) if baseline else None,
            kernels_fixed=fixed,
            expected_outputs=() if fixed else self.missed_outputs,
            kernels=self.kernels if is_after(phase, KERNELS_CHECKED) else None,
        )
