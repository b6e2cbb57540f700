"""What the checks report. Plain dataclasses, because the children that read IR build them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

CONFLICT = "commands-conflict"
"""The rule that two accesses which may run at the same time break."""
OVERWRITTEN = "input-overwritten"
"""The rule that a write to an input which is not declared mutable breaks. No result shows it."""
STRAY = "write-outside"
"""The rule that a kernel breaks if, when it is executed, it writes outside a buffer."""


class Kind(StrEnum):
    BINDING_SIZE = "binding_size"
    BINDING_RANGE = "binding_range"
    BINDING_CONTENTS = "binding_contents"
    WORKGROUP_COUNT = "workgroup_count"
    LIFETIME = "lifetime"
    RUNTIME_VALUE = "runtime_value"
    WRONG_VALUE = "wrong_value"
    RACE = "race"
    PRECISION = "precision"
    RESOURCE_LIMIT = "resource_limit"
    HALT = "halt"


@dataclass(frozen=True)
class Span:
    """A half-open range in a picture."""

    role: Literal["needed", "bound", "covered"]
    label: str
    start: int
    end: int


@dataclass(frozen=True)
class Picture:
    """A buffer or one axis of an iteration space, from 0 to `extent`. Spans may overhang it."""

    space: Literal["buffer", "iterations"]
    extent: int
    unit: str
    spans: tuple[Span, ...]
    tile: int | None = None
    name: str | None = None
    """What to call the whole, such as `result 0`."""
    wrong: tuple[int, int] | None = None
    """The half-open range that is at fault although it lies inside the whole."""


@dataclass(frozen=True)
class ElementMap:
    """Where a tensor's wrong elements are. Its last axis runs across, and the others down."""

    tensor: str
    shape: tuple[int, ...]
    wrong: int
    rows: tuple[str, ...]
    """`x` for a cell that has a wrong element, and `.` for one that has none."""
    cell: tuple[int, int]
    """How many rows and columns of elements one cell stands for."""
    across: int
    """How many elements a row has. A long vector is folded into rows."""


@dataclass(frozen=True)
class Finding:
    kind: Kind
    where: str
    expected: int | str | None
    observed: int | str | None
    derivation: str
    """Why that is the expected value."""
    message: str = ""
    """The finding as one clause, which the summary puts after the name of the pass."""
    unit: str = ""
    op: str | None = None
    location: str | None = None
    """The op's place in the reporter's source, as `file:line:column`."""
    function: str | None = None
    """The entry point that was evaluated."""
    condition: str | None = None
    """The shape, element type and target that it takes to see the fault."""
    latent: bool = False
    """Listed, but not what decided the outcome."""
    picture: Picture | None = None
    rule: str = ""
    """Which check found it. Findings of one rule are alike whatever their numbers."""
    dispatch: str | None = None
    """The kernel that it is about."""
    elements: ElementMap | None = None
    tensor: str | None = None
    """The input or the result whose contents it spoils, such as `input 0`."""

    @property
    def is_of_values(self) -> bool:
        """It shows only when the program is executed on real data."""
        kinds = (Kind.WRONG_VALUE, Kind.RACE, Kind.PRECISION, Kind.HALT)
        return self.kind in kinds or self.rule == STRAY

    def same_as(self, other: "Finding") -> bool:
        parts = ("kind", "rule", "where", "expected", "observed")
        return all(getattr(self, part) == getattr(other, part) for part in parts)


@dataclass(frozen=True)
class BindingRow:
    shape: str
    access: Literal["read", "write", "read-write"]
    needed: int | None
    bound: int | None


@dataclass(frozen=True)
class DispatchRow:
    """One kernel with one workload. None means that the value is not known."""

    name: str
    calls: int
    bindings: tuple[BindingRow, ...]
    location: str | None = None
    tile_sizes: tuple[int, ...] | None = None
    count_expected: int | None = None
    count_observed: tuple[int, ...] | None = None
    count_note: str | None = None
    """Why a count other than the expected one is still right."""
