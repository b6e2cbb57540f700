"""What each phase of IREE's pipeline is. Nothing else in passblame needs to know their names."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum, auto

from passblame.compiler.flags import value_of


class KernelStage(IntEnum):
    """What has become of the kernels by the end of a phase."""

    NONE = auto()
    """Passes may rewrite any computation."""
    FORMED = auto()
    """There are dispatches, whose bodies may still change."""
    FIXED = auto()
    """Kernels keep their names and what they compute from here on."""
    SOURCES = auto()
    """They have their targets and bindings, and are still as they were written."""
    TRANSLATING = auto()
    """The phase changes kernels alone, and leaves the host program as it is."""
    LAUNCHED = auto()
    """They are past reading, and the host passes their workgroup counts."""


class Phase(StrEnum):
    INPUT = "input"
    ABI = "abi"
    PREPROCESSING = "preprocessing"
    GLOBAL_OPTIMIZATION = "global-optimization"
    DISPATCH_CREATION = "dispatch-creation"
    FLOW = "flow"
    STREAM = "stream"
    EXECUTABLE_SOURCES = "executable-sources"
    EXECUTABLE_CONFIGURATIONS = "executable-configurations"
    EXECUTABLE_TARGETS = "executable-targets"
    HAL = "hal"
    VM = "vm"
    PIPELINE = "pipeline"
    """The reporter's own list of passes, which stands in for all the others."""

    @property
    def kernels(self) -> KernelStage:
        return _TABLE[self][0]

    @property
    def in_place(self) -> bool:
        """Whether tied operands are updates in place at its end."""
        return _TABLE[self][1]

    @property
    def translates(self) -> bool:
        return self.kernels is KernelStage.TRANSLATING

    @property
    def baseline(self) -> "Phase | None":
        """The phase at whose end each dispatch reads what it should read in this one."""
        earlier = [p for p in PHASES[: PHASES.index(self)] if p.kernels >= KernelStage.FORMED]
        return earlier[:2][-1] if earlier else None

    def comes_after(self, other: "Phase") -> bool:
        return self is not Phase.PIPELINE and PHASES.index(self) > PHASES.index(other)


_TABLE = {
    Phase.INPUT: (KernelStage.NONE, False),
    Phase.ABI: (KernelStage.NONE, False),
    Phase.PREPROCESSING: (KernelStage.NONE, False),
    Phase.GLOBAL_OPTIMIZATION: (KernelStage.NONE, False),
    Phase.DISPATCH_CREATION: (KernelStage.FORMED, False),
    Phase.FLOW: (KernelStage.FIXED, False),
    Phase.STREAM: (KernelStage.FIXED, True),
    Phase.EXECUTABLE_SOURCES: (KernelStage.SOURCES, True),
    Phase.EXECUTABLE_CONFIGURATIONS: (KernelStage.TRANSLATING, True),
    Phase.EXECUTABLE_TARGETS: (KernelStage.TRANSLATING, True),
    Phase.HAL: (KernelStage.LAUNCHED, True),
    Phase.VM: (KernelStage.LAUNCHED, True),
    Phase.PIPELINE: (KernelStage.NONE, False),
}
PHASES = tuple(phase for phase in Phase if phase is not Phase.PIPELINE)
CONVERSION = Phase.INPUT
"""Front ends are lowered here, and types may change at the program's border."""
ALLOCATION = Phase.STREAM
"""By its end, every buffer has its size and its free."""
KERNEL_SOURCES = Phase.EXECUTABLE_SOURCES
TRANSLATION = tuple(phase for phase in PHASES if phase.translates)
EXECUTABLE_PHASES = (KERNEL_SOURCES, *TRANSLATION)
SERIALISATION = Phase.HAL
"""Kernels become machine code here."""
LAST = Phase.VM


def phase_named(name: str | None) -> Phase | None:
    return next((phase for phase in Phase if phase == name), None)


def starting_phase(flags: Sequence[str]) -> Phase | None:
    """The phase that the module has behind it already."""
    return phase_named(value_of(flags, "compile-from"))


def planned_phases(flags: Sequence[str]) -> list[Phase]:
    """The phases that a compile with these flags goes through."""
    start, stop = starting_phase(flags), phase_named(value_of(flags, "compile-to"))
    model = value_of(flags, "iree-execution-model") or ""

    def is_skipped(phase: Phase) -> bool:
        if model == "host-only":
            return phase.comes_after(Phase.ABI) and phase.kernels < KernelStage.LAUNCHED
        return "inline" in model and phase in EXECUTABLE_PHASES

    return [
        phase
        for phase in PHASES
        if (not start or phase.comes_after(start)) and not (stop and phase.comes_after(stop))
        if not is_skipped(phase)
    ]
