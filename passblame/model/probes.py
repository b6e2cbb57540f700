"""What the parent asks the reader about probes, and what comes back."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from passblame.model.questions import Question
from passblame.model.scenario import Answer, Scenario, Snapshot


class Probes(StrEnum):
    """Which values are recorded. Each one that is read can change the register allocation."""

    ALL = "all"
    CALLS = "calls"
    """Leaves out the arguments of branches and blocks."""
    NUMBERS = "numbers"
    """Leaves out references."""
    LOADS = "loads"
    """Only the tensor data that the host reads."""
    NO_KERNELS = "no-kernels"
    """Records nothing, and gives every dispatch zero workgroups."""


class ProbeRole(StrEnum):
    """What the values at a probe are."""

    IMPORT = "import"
    """Arguments of a call to the runtime."""
    OPERAND = "operand"
    """Operands of a call inside the module, a branch, a return or a store."""
    PARAMETER = "parameter"
    BLOCK_ARGUMENT = "block_argument"
    RESULT = "result"
    """Results of a call inside the module."""
    GIVEN = "given"
    """Values that the IR does not determine. They are taken from the run, and never compared."""


@dataclass(frozen=True)
class Deviation:
    """One value that the runtime holds, and the IR does not give it."""

    role: ProbeRole
    visit: int
    """How many probes the run had passed."""
    function: str
    op: str
    """The op that uses the value, or that handed it over: a call by its callee."""
    location: str | None
    index: int
    name: str | None
    """As the import's declaration calls the argument."""
    reference: str | None
    """What a reference is to, such as `buffer`. None for a number."""
    expected: int
    observed: int
    """For a reference, 0 is null and 1 is not."""
    callee: str | None = None
    """The module's own function that the value went into or came out of."""
    others: tuple[tuple[str, int], ...] = ()
    """The import's other 64-bit numbers, by name."""
    passed: tuple[int | None, ...] = ()
    """All the numbers that the IR hands over here."""


@dataclass(frozen=True)
class Sightings:
    compared: int
    differences: tuple[Deviation, ...] = ()
    """In the order of the run."""
    lost: str | None = None
    """Why the two could not be followed side by side to the end of the log."""
    parted: bool = False
    """Whether that is because the run took another path."""
    finished: bool = False
    """Whether the log goes on to the function's return."""
    foreign: tuple[int, ...] = ()
    """The numbers asked about that no call in the trace has, and at which no range ends."""
    largest_buffer: int = 0
    last_seen: str | None = None
    """The op at the last probe that the run passed."""


@dataclass(frozen=True)
class Splice(Question[bool]):
    """Writes `exact` with probes."""

    snapshot: Path
    exact: Path
    """The same snapshot with nothing elided."""
    probes: Probes
    to: Path


@dataclass(frozen=True)
class Compare(Question[Sightings]):
    """Evaluates the scenario's one call beside the log of its probed run."""

    snapshot: Snapshot
    scenario: Scenario
    probes: Probes
    log: Path
    numbers: tuple[int, ...] = ()


@dataclass(frozen=True)
class ReadLoads(Question[tuple[Answer, ...]]):
    """Finds the data that the evaluator cannot work out in the log of a run with `LOADS`."""

    snapshot: Snapshot
    scenario: Scenario
    log: Path
