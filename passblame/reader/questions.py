"""What the parent may ask the reader, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from passblame.evaluator.assumption import Answer
from passblame.findings import DispatchRow, Finding, Kind

A = TypeVar("A")


class Question(Generic[A]):
    """`handler` names the function that answers it in the child, given the session and itself."""

    handler: ClassVar[str]
    answer: ClassVar[object]


@dataclass(frozen=True)
class Call:
    function: str
    inputs: tuple[str, ...]
    answers: tuple[Answer, ...] = ()
    """The tensor data that the host read in the real run."""


@dataclass(frozen=True)
class Scenario:
    """What stays the same for every snapshot of one compile."""

    calls: tuple[Call, ...]
    packed_booleans: bool = False
    ordinals: Mapping[str, Mapping[int, str]] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Snapshot:
    path: Path
    in_place: bool
    kernels: Path | None = None
    """An earlier snapshot to read the kernels from, once its own are past reading."""


@dataclass(frozen=True)
class Kernels:
    """What there is to know of the kernels of one compile."""

    launches: Snapshot
    """The last snapshot whose kernels are as they were written."""
    forms: Path


@dataclass(frozen=True)
class KernelName:
    executable: str
    variant: str
    export: str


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


@dataclass(frozen=True)
class Assessment:
    findings: tuple[Weighed, ...] = ()
    checked: Mapping[Kind, int] = field(default_factory=dict)
    unknown: Mapping[Kind, int] = field(default_factory=dict)
    reasons: tuple[str, ...] = ()
    """Why the unknown ones could not be checked."""
    complete: bool = True
    """Whether every op was followed, as far as the step budget went."""
    out_of_steps: bool = False
    refusals: tuple[str, ...] = ()
    """The program's own checks that its inputs fail."""
    assumed: tuple[str, ...] = ()
    """Where the host read tensor data whose value had to be assumed."""
    unruled: tuple[str, ...] = ()
    """The ops whose operands' shapes could not be held against each other."""
    dispatches: tuple[DispatchRow, ...] = ()
    peak_bytes: int = 0


@dataclass(frozen=True)
class Assess(Question[Assessment]):
    """Evaluates a snapshot's host program, and runs every check on the trace."""

    snapshot: Snapshot
    scenario: Scenario
    source: Snapshot | None = None
    """The input program, which says what shapes the results have and where data moves."""
    baseline: Snapshot | None = None
    """A snapshot with dispatches, which says what each of them reads."""
    kernels_fixed: bool = True
    """Whether passes have stopped rewriting kernels by the time of the baseline."""
    expected_outputs: tuple[str, ...] = ()
    """Given only where the real run missed them: small results are then worked out."""
    kernels: Kernels | None = None
    """Given once the host passes workgroup counts, which the exports say what to expect of."""

    handler = "passblame.reader.assessing:assess"
    answer = Assessment


@dataclass(frozen=True)
class AssessBorders(Question[Assessment]):
    """Checks signatures, imports and exports alone, for IR that is still being converted."""

    path: Path
    scenario: Scenario
    expected_outputs: tuple[str, ...] = ()

    handler = "passblame.reader.assessing:assess_borders"
    answer = Assessment


@dataclass(frozen=True)
class Parameter:
    text: str
    kind: str
    element: str
    dims: tuple[int | None, ...]
    storage: bool
    """The function takes a plain buffer, without a shape."""


@dataclass(frozen=True)
class ListFunctions(Question[dict[str, tuple[Parameter, ...]]]):
    path: Path

    handler = "passblame.reader.assessing:list_functions"
    answer = dict[str, tuple[Parameter, ...]]


@dataclass(frozen=True)
class Print(Question[bool]):
    """Writes a snapshot in the custom form that people read."""

    path: Path
    to: Path

    handler = "passblame.reader.assessing:print_custom"
    answer = bool
