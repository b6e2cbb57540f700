"""Checks any snapshot of one compile against the right references."""

from dataclasses import dataclass, field
from pathlib import Path

from passblame.compiler.phases import KERNEL_SOURCES, KernelStage, Phase
from passblame.model.checked import Checked
from passblame.model.questions import Check, CheckKernels
from passblame.model.scenario import Kernels, Scenario, Snapshot
from passblame.sandbox.reader import Reader


@dataclass(frozen=True)
class Checker:
    reader: Reader
    phases: dict[Phase, Path]
    """The first is the program as it came in: after input conversion, or the reporter's own."""
    scenario: Scenario
    forms: Path | None = None
    """The kernels as the compile printed them."""
    _done: dict[Snapshot, Checked] = field(default_factory=dict, init=False)

    @property
    def first_phase(self) -> Phase:
        return next(iter(self.phases))

    @property
    def kernels(self) -> Kernels | None:
        if self.forms and KERNEL_SOURCES in self.phases:
            return Kernels(self.end_of(KERNEL_SOURCES), self.forms)
        return None

    def end_of(self, phase: Phase) -> Snapshot:
        sources = self.phases.get(KERNEL_SOURCES) if phase.comes_after(KERNEL_SOURCES) else None
        return Snapshot(self.phases[phase], phase.in_place, sources, phase)

    def check(self, snapshot: Snapshot) -> Checked:
        if snapshot not in self._done:
            self._done[snapshot] = self.reader.check(self._question(snapshot))
        return self._done[snapshot]

    def take_as_checked(self, snapshot: Snapshot, checked: Checked) -> None:
        self._done[snapshot] = checked

    def check_kernels(self) -> Checked:
        kernels = self.kernels
        return self.reader.check(CheckKernels(kernels, self.scenario)) if kernels else Checked()

    def _question(self, snapshot: Snapshot) -> Check:
        first, phase = self.first_phase, Phase(snapshot.phase)
        if phase == first:
            return Check(snapshot, self.scenario)
        baseline = phase.baseline and (phase.baseline if phase.baseline in self.phases else first)
        fixed = phase.baseline is not None and phase.baseline.kernels >= KernelStage.FIXED
        return Check(
            snapshot,
            self.scenario,
            self.end_of(first),
            self.end_of(baseline) if baseline else None,
            kernels_fixed=fixed,
            kernels=self.kernels if phase.kernels is KernelStage.LAUNCHED else None,
        )
