"""Checks any snapshot of one compile against the right references."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from passblame.compiler.phases import KERNEL_SOURCES, KernelStage, Phase
from passblame.model.checked import Checked
from passblame.model.questions import Check, CheckKernels
from passblame.model.scenario import FEW_TRIPS, Call, Kernels, Scenario, Snapshot
from passblame.sandbox.reader import Reader


class Budget(Enum):
    """A loop that is too long in one snapshot is too long in the others, so one try is enough."""

    OPEN = auto()
    """Snapshots are followed in full, until one runs out of steps."""
    SPENT = auto()
    """Only the first trips of loops are followed."""
    LIFTED = auto()
    """Each snapshot gets all the steps, since a fault may show only in later trips."""


@dataclass(frozen=True)
class Checker:
    reader: Reader
    phases: dict[Phase, Path]
    """The first is the program as it came in: after input conversion, or the reporter's own."""
    scenario: Scenario
    forms: Path | None = None
    """The kernels as the compile printed them."""
    budget: Budget = Budget.OPEN
    """As it was at the start."""
    _done: dict[Snapshot, Checked] = field(default_factory=dict, init=False)

    @property
    def is_spent(self) -> bool:
        ran_out = any(checked.out_of_steps for checked in self._done.values())
        return self.budget is Budget.SPENT or (self.budget is Budget.OPEN and ran_out)

    def with_forms(self, forms: Path | None) -> "Checker":
        checker = replace(self, forms=forms)
        # The first phase's checks do not read the kernels' forms.
        checker._done.update((s, c) for s, c in self._done.items() if s.phase == self.first_phase)
        return checker

    def on_calls(self, calls: tuple[Call, ...]) -> "Checker":
        """For other numbers in the same shapes. A budget that is spent stays so."""
        budget = Budget.SPENT if self.is_spent else self.budget
        return replace(self, scenario=replace(self.scenario, calls=calls), budget=budget)

    def lifted(self) -> "Checker":
        """What was followed to its end is not checked again."""
        checker = replace(self, budget=Budget.LIFTED)
        checker._done.update((s, one) for s, one in self._done.items() if not one.out_of_steps)
        return checker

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
        if kernels is None:
            return Checked()
        host = self._done.get(kernels.launches)
        scenario = self.scenario if host and not host.out_of_steps else self._within_the_budget
        return self.reader.check(CheckKernels(kernels, scenario))

    @property
    def _within_the_budget(self) -> Scenario:
        return replace(self.scenario, most_trips=FEW_TRIPS) if self.is_spent else self.scenario

    def _question(self, snapshot: Snapshot) -> Check:
        first, phase = self.first_phase, Phase(snapshot.phase)
        if phase == first:
            return Check(snapshot, self._within_the_budget)
        baseline = phase.baseline and (phase.baseline if phase.baseline in self.phases else first)
        fixed = phase.baseline is not None and phase.baseline.kernels >= KernelStage.FIXED
        return Check(
            snapshot,
            self._within_the_budget,
            self.end_of(first),
            self.end_of(baseline) if baseline else None,
            kernels_fixed=fixed,
            kernels=self.kernels if phase.kernels is KernelStage.LAUNCHED else None,
        )
