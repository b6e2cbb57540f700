"""What a run of the host program did. The checks read nothing else."""

from collections import Counter
from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from passblame.model.checked import Weight
from passblame.model.scenario import Answer
from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Shape
from passblame.semantics.machine import Value
from passblame.semantics.trace.contents import Computed, Contents
from passblame.semantics.trace.values import Storage, View, Window

EARLY_TRIPS = 100
"""More than the loops that passes add, such as the search for a device, ever take."""
SOME_RESULT = "the buffer of a result"
"""Which result it is shows only when the function returns."""


class Fit(NamedTuple):
    """A tensor was placed in `available` bytes."""

    op: Op
    what: str
    shape: Shape
    bits: int
    available: int
    offset: int = 0


class SameShape(NamedTuple):
    """Two shapes, or two element counts, that the op needs to be equal."""

    op: Op
    what: str
    expected: Shape
    observed: Shape
    derivation: str
    weight: Weight = Weight.FIRM


class Range(NamedTuple):
    """`length` units at `offset` were taken from a container of `limit` units."""

    op: Op
    what: str
    offset: int
    length: int
    limit: int
    container: str
    unit: str = "bytes"


class Copy(NamedTuple):
    op: Op
    source: View
    target: View


class Repeat(NamedTuple):
    """A pattern of `width` bytes was repeated over `length` bytes, at `offset` in a buffer."""

    op: Op
    offset: int
    length: int
    width: int


class Timing(NamedTuple):
    """When a command runs. Lanes of one wave may run at the same time."""

    submission: int | None
    """None on the host."""
    after: int
    """Bit n says that submission n is known to have finished."""
    wave: int | None = None
    lane: int = 0


class Touch(NamedTuple):
    """Bytes `start` to `end` of a buffer were read or written."""

    op: Op
    what: str
    buffer: Storage
    start: int
    end: int
    write: bool
    moment: Timing
    launch: "Launch | None" = None
    window: Window | None = None
    exact: bool = True
    """False where the range only encloses the bytes that were touched."""

    @property
    def actor(self) -> str:
        return f"dispatch {self.launch.kernel}" if self.launch else self.op.title


class Free(NamedTuple):
    op: Op
    buffer: Storage
    moment: Timing


class Dangling(NamedTuple):
    """An op was given a reference that is null, or that the program had already dropped."""

    op: Op
    what: str


@dataclass(eq=False)
class Launch:
    op: Op
    executable: str
    kernel: str
    workload: tuple[Value, ...] | None
    """None once the host passes a workgroup count."""
    count: tuple[Value, ...] | None
    constants: tuple[Value, ...]
    bindings: tuple[View, ...]
    windows: list[Window] = field(default_factory=list)


class Ordinal(NamedTuple):
    """A number of the workload, as the host passed it and as the kernel's constants give it."""

    launch: Launch
    number: int
    passed: int
    seen: int


@dataclass(frozen=True)
class Output:
    """A tensor that leaves the program: a result, or an argument of an external call."""

    op: Op
    what: str
    shape: Shape
    bits: int
    contents: Contents
    element: str = ""
    view: View | None = None
    export: Op | None = None
    """As in `BufferView`."""
    returned: Timing | None = None
    """For a result, when the caller may read it."""

    @property
    def buffer(self) -> Storage | None:
        return self.view.buffer if self.view else None


class Gap(NamedTuple):
    """An op whose checks could not be made."""

    op: Op
    reason: str


@dataclass
class Trace:
    function: str
    fits: list[Fit] = field(default_factory=list)
    agreements: list[SameShape] = field(default_factory=list)
    unruled: list[Op] = field(default_factory=list)
    """Ops whose operands' dynamic shapes may not fit each other, for all that is known here."""
    ranges: list[Range] = field(default_factory=list)
    copies: list[Copy] = field(default_factory=list)
    repeats: list[Repeat] = field(default_factory=list)
    memory: list[Touch | Free] = field(default_factory=list)
    dangling: list[Dangling] = field(default_factory=list)
    launches: list[Launch] = field(default_factory=list)
    ordinals: list[Ordinal] = field(default_factory=list)
    promises: list[tuple[Launch, int, str]] = field(default_factory=list)
    """What a kernel was told about its constants, and a dispatch did not keep."""
    computed: list[Computed] = field(default_factory=list)
    outputs: dict[str, Output | Gap] = field(default_factory=dict)
    visits: Counter[str] = field(default_factory=Counter)
    """How often each place has handed a tensor to a `check` op."""
    inputs: dict[int, Storage] = field(default_factory=dict)
    final_inputs: dict[int, Contents] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)
    refusals: list[Gap] = field(default_factory=list)
    """The program's own assertions and assumptions that did not hold."""
    answers: list[Answer] = field(default_factory=list)
    """The values given to the host for tensor data that could not be worked out."""
    assumed: list[Op] = field(default_factory=list)
    """The ops whose answer was an assumption, not a value from the real run."""
    blind: str | None = None
    """Why contents can no longer be followed: something that writes memory was skipped."""
    stopped: str | None = None
    """Why the function did not run to its end."""
    out_of_steps: bool = False
    peak_bytes: int = 0
    trips: int = 0
    """How often a loop went round again."""
    opening: "Trace | None" = None
    """The trace as it was after `EARLY_TRIPS`, if it got that far."""

    def cut_short(self) -> "Trace":
        parts = {name: copy(part) for name, part in vars(self).items()}
        return replace(Trace(**parts), stopped="only the first trips of its loops count")
