"""What the parent may ask the reader about kernels."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TypedDict

from passblame.reader.questions import Assessment, KernelName, Kernels, Question, Scenario, Snapshot


class Forms(TypedDict):
    """One executable, as text. The last two are by variant."""

    exports: str
    tiled: dict[str, list[str]]
    distributed: dict[str, str]


class Form(Enum):
    """How far a kernel's translation has come."""

    TILED = auto()
    """Up to workgroup tiling: its slices and bindings are still those of its tensors."""
    LOWERED = auto()
    DISTRIBUTED = auto()
    """No workgroup loop is left to be made or resolved."""


@dataclass(frozen=True)
class AssessKernels(Question[Assessment]):
    """Checks every kernel that the program launches, in the forms that the compile printed."""

    kernels: Kernels
    scenario: Scenario

    handler = "passblame.kernels.answering:assess_all"
    answer = Assessment


@dataclass(frozen=True)
class AssessKernel(Question[Assessment]):
    """Checks one kernel, or all of them, in a snapshot of their own passes."""

    launches: Snapshot
    scenario: Scenario
    name: KernelName | None
    path: Path
    form: Form
    body: Path | None = None
    """An earlier snapshot to read the kernel's body from, once its own is past reading."""
    tiled: Path | None = None
    """The last snapshot that had the kernel's workgroup loops."""

    handler = "passblame.kernels.answering:assess_one"
    answer = Assessment
