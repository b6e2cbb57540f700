"""What the parent may ask the reader about traces and tiles. `semantics.child` says who answers."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Generic, TypedDict, TypeVar

from passblame.model.checked import Checked
from passblame.model.scenario import KernelName, Kernels, Parameter, Scenario, Snapshot

A = TypeVar("A")


class Question(Generic[A]):
    """The reader's answer is validated as an `A`."""


class ValuesQuestion(Question[A]):
    """One that executes programs, or builds on what was executed. It may go to a second reader."""


@dataclass(frozen=True)
class Check(Question[Checked]):
    """Evaluates a snapshot's host program, and runs every check on the trace."""

    snapshot: Snapshot
    scenario: Scenario
    source: Snapshot | None = None
    """The input program, which says what shapes the results have and where data moves."""
    baseline: Snapshot | None = None
    """A snapshot with dispatches, which says what each of them reads."""
    kernels_fixed: bool = True
    """Whether passes have stopped rewriting kernels by the time of the baseline."""
    kernels: Kernels | None = None
    """Given once the host passes workgroup counts, which the exports say what to expect of."""


@dataclass(frozen=True)
class CheckBorders(Question[Checked]):
    """Checks signatures, imports and exports alone, for IR that is still being converted."""

    path: Path
    scenario: Scenario
    expected_outputs: tuple[str, ...] = ()


class Forms(TypedDict):
    """One executable, as text. The last two are by variant."""

    exports: str
    tiled: dict[str, list[str]]
    distributed: dict[str, str]


class Lowering(Enum):
    """How far a kernel's translation has come."""

    TILED = auto()
    """Up to workgroup tiling: its slices and bindings are still those of its tensors."""
    LOWERED = auto()
    DISTRIBUTED = auto()
    """No workgroup loop is left to be made or resolved."""


@dataclass(frozen=True)
class CheckKernels(Question[Checked]):
    """Checks every kernel that the program launches, in the forms that the compile printed."""

    kernels: Kernels
    scenario: Scenario


@dataclass(frozen=True)
class CheckKernel(Question[Checked]):
    """Checks one kernel, or all of them, in a snapshot of their own passes."""

    launches: Snapshot
    scenario: Scenario
    name: KernelName | None
    path: Path
    form: Lowering
    body: Path | None = None
    """An earlier snapshot to read the kernel's body from, once its own is past reading."""
    tiled: Path | None = None
    """The last snapshot that had the kernel's workgroup loops."""


@dataclass(frozen=True)
class ListFunctions(Question[dict[str, tuple[Parameter, ...]]]):
    path: Path


@dataclass(frozen=True)
class ListSteps(Question[dict[str, str | None]]):
    """The kinds of step in a trace, in order, each with the source location of its first use."""

    snapshot: Snapshot
    scenario: Scenario


@dataclass(frozen=True)
class Print(Question[tuple[bool, ...]]):
    """Writes a snapshot in the custom form that people read.

    The answer says of each op with the title `op`, from the top, whether it stems from `location`.
    """

    path: Path
    to: Path
    op: str | None = None
    location: str | None = None
