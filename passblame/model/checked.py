"""What the checks make of one snapshot."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum

from passblame.model.findings import DispatchRow, Finding, Kind
from passblame.model.scenario import KernelName


class Weight(IntEnum):
    """What it takes for a finding to decide the outcome."""

    LATENT = 0
    """An experiment has to show that it explains the failure."""
    SILENT = 1
    """Nothing may fail, since it cannot explain a failure: no result shows it."""
    SUSPECT = 2
    """The run has to fail."""
    FIRM = 3
    """Nothing, unless the expected outputs matched."""


@dataclass(frozen=True)
class Weighed:
    finding: Finding
    weight: Weight = Weight.FIRM
    kernel: KernelName | None = None
    """For a finding that arose in a kernel's own passes."""
    comparison: str | None = None
    """Which tensor was held against which reference, as in `Checked.uncompared`."""
    early: bool = False
    """It shows in the first trips of a long loop, and without the program's end."""


@dataclass(frozen=True)
class Refusal:
    """One of the program's own checks, which its inputs fail."""

    function: str
    reason: str


@dataclass(frozen=True)
class Checked:
    findings: tuple[Weighed, ...] = ()
    checked: Mapping[Kind, int] = field(default_factory=dict)
    unknown: Mapping[Kind, int] = field(default_factory=dict)
    """The checks that this snapshot did not allow, and another might."""
    beyond: Mapping[Kind, int] = field(default_factory=dict)
    """The checks that no snapshot allows. They are unknown too, but they hide no boundary."""
    reasons: tuple[str, ...] = ()
    """Why those could not be made."""
    uncompared: tuple[str, ...] = ()
    """The comparisons that left out data which a pass may have rewritten."""
    complete: bool = True
    """Whether every op was followed, as far as the step budget went."""
    out_of_steps: bool = False
    past_early_trips: bool = False
    """A loop was followed well beyond the trips in which a finding counts as `early`."""
    refusals: tuple[Refusal, ...] = ()
    assumed: tuple[str, ...] = ()
    """Where the host read tensor data whose value had to be assumed."""
    assuming: tuple[str, ...] = ()
    """The functions that read such data. What fails in them may be down to the assumption."""
    unruled: tuple[str, ...] = ()
    """The ops whose operands' shapes could not be held against each other."""
    dispatches: tuple[DispatchRow, ...] = ()
    peak_bytes: int = 0

    @property
    def sure_refusals(self) -> tuple[Refusal, ...]:
        return tuple(one for one in self.refusals if one.function not in self.assuming)

    def with_kernels(self, kernels: "Checked") -> "Checked":
        """For a host program, with what the checks of its kernels gave."""
        return replace(
            self,
            findings=(*self.findings, *kernels.findings),
            checked=Counter(self.checked) + Counter(kernels.checked),
            unknown=Counter(self.unknown) + Counter(kernels.unknown),
            beyond=Counter(self.beyond) + Counter(kernels.beyond),
            reasons=(*self.reasons, *kernels.reasons),
            complete=self.complete and kernels.complete,
        )


def unreadable(reason: str) -> Checked:
    return Checked(unknown={Kind.BINDING_SIZE: 1}, reasons=(reason,), complete=False)
