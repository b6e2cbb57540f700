"""What a program is run on, and which snapshots of it there are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

ASSUMPTION = "1 twice and then 0, so that a loop on it runs twice"
FEW_TRIPS = 400
"""How far loops are followed once the job's budget of steps is spent."""


@dataclass(frozen=True)
class Answer:
    """The value of data that cannot be worked out. Snapshots that get equal ones run alike."""

    value: int
    """Unsigned; for a float, its bits."""
    bits: int = field(default=64, compare=False)
    location: str | None = field(default=None, compare=False)
    """Of the read, which passes keep even where they reorder reads."""


def assumed(visit: int) -> int:
    """The value at the op's nth read of data that cannot be known, from 0."""
    return int(visit % 3 < 2)


@dataclass(frozen=True)
class Parameter:
    text: str
    kind: str
    element: str
    dims: tuple[int | None, ...]
    storage: bool
    """The function takes a plain buffer, without a shape."""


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
    most_trips: int | None = None
    """Of all of a call's loops together. None leaves it to the budget of steps."""


@dataclass(frozen=True)
class Snapshot:
    """The whole module at one point of its compile."""

    path: Path
    in_place: bool = False
    """Whether tied operands are updated in place, as they are from copy-on-write on."""
    kernels: Path | None = None
    """An earlier snapshot to read the kernels from, once its own are past reading."""
    phase: str = field(default="", compare=False)
    """The phase that it is in, or ends."""
    step: int = field(default=-1, compare=False)
    """The step of its timeline that it follows."""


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
