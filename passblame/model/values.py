"""What the parent may ask the reader about values, and what comes back."""

from dataclasses import dataclass
from pathlib import Path

from passblame.model.comparison import USUAL, Thresholds
from passblame.model.findings import Finding, Kind
from passblame.model.questions import ValuesQuestion
from passblame.model.scenario import Call, Snapshot


@dataclass(frozen=True)
class CompiledModule:
    path: Path
    last_snapshot: Path
    """Says which of the module's constants is which."""


@dataclass(frozen=True)
class Program:
    """A snapshot, with all that it takes to execute it."""

    snapshot: Snapshot
    donors: tuple[Path, ...] = ()
    """Files of MLIR text with the constants that it leaves out."""
    kernels: tuple[Path, ...] = ()
    """Snapshots whose executables stand in for its own."""
    tiled: Path | None = None
    """A file of `Forms`, whose tiled kernels stand in for its own."""
    outline: Path | None = None
    """Where the snapshot may be bytecode: its text, without the large constants."""
    places: Path | None = None
    """A snapshot that says which of the donors' resources is at each place in the source."""
    compiled: CompiledModule | None = None
    """Has the buffers of constants that the snapshot leaves out."""


@dataclass(frozen=True)
class HasConstants(ValuesQuestion[bool]):
    """Whether data can be found for each constant that the program's snapshot leaves out."""

    program: Program


@dataclass(frozen=True)
class Setting:
    parameters: tuple[str, ...] = ()
    packed_booleans: bool = False
    narrowest: tuple[tuple[str, str], ...] = ()
    """The float types that the flags let the compiler replace, each with its replacement."""
    thresholds: Thresholds = USUAL
    """For the expected outputs."""


@dataclass(frozen=True)
class Reference:
    """What gives the right values: one call of a program, or one of its dispatches."""

    program: Program
    call: Call
    setting: Setting
    dispatch: int | None = None
    """Its place among those that were recorded."""
    rewritten: Program | None = None
    """The same computation after the passes that may make it round quite differently."""
    tiled: Program | None = None
    """For a dispatch: the same with tiled kernels, which tells who writes an element."""
    given: tuple[str, ...] | None = None
    """The results of a second real run, which stand in for those of the program."""


Observed = tuple[str, ...] | Path | Program
"""Values as `iree-run-module` spells them, the output of a `Harness`, or a program to execute."""


@dataclass(frozen=True)
class Trouble:
    """An op of the program itself, which makes an element of a result undefined or not finite."""

    op: str
    location: str | None
    why: str
    element: str
    """Such as `result 0, element [1, 2]`."""
    count: int
    from_data: bool
    """Other inputs might avoid it."""
    given: int | None = None
    """The input that holds the very index which is too large."""
    alone: bool = False
    """No other arithmetic comes from its place in the source, so it is what was written there."""
    strays: bool = False
    """It reads or writes outside a tensor."""

    @property
    def clause(self) -> str:
        return f"{self.op}{f' at {self.location}' if self.location else ''} {self.why}"

    @property
    def with_its_reach(self) -> str:
        return f"{self.clause}, and that reaches {self.element}"

    def finding(
        self,
        function: str,
        expected: int | str | None,
        observed: int | str | None,
        derivation: str,
        rule: str,
    ) -> Finding:
        more = f" and {self.count - 1:,} more" if self.count > 1 else ""
        return Finding(
            Kind.WRONG_VALUE,
            self.element,
            expected,
            observed,
            derivation,
            f"{self.with_its_reach}{more}",
            op=self.op,
            location=self.location,
            function=function,
            rule=rule,
        )


@dataclass(frozen=True)
class Executed:
    blocked: str | None = None
    """Why it could not be executed."""
    unsupported: bool = False
    """That is for an op, which a later snapshot may not have."""
    elements: int = 0
    undefined: Trouble | None = None
    non_finite: Trouble | None = None
    repeats_indices: bool = False
    steps: int = 0


@dataclass(frozen=True)
class Execute(ValuesQuestion[Executed]):
    reference: Reference


@dataclass(frozen=True)
class Compared:
    compared: int = 0
    unknown: int = 0
    reasons: tuple[str, ...] = ()
    finding: Finding | None = None
    result: int = 0
    """Which one the finding is about."""
    values: tuple[str, ...] = ()
    slack: tuple[str, ...] = ()
    """With a finding: the reference's results, and files of how far rounding may move them."""


@dataclass(frozen=True)
class CompareValues(ValuesQuestion[Compared]):
    reference: Reference
    observed: Observed
    to: Path | None = None


@dataclass(frozen=True)
class Apart:
    """Two real runs' results, with the first element that differs by more than rounding."""

    compared: int
    differing: int = 0
    reasons: tuple[str, ...] = ()
    """Why others could not be compared."""
    result: int = 0
    element: str = ""
    ours: str = ""
    theirs: str = ""


@dataclass(frozen=True)
class CompareRuns(ValuesQuestion[Apart]):
    """The reference says how far rounding could move each element."""

    reference: Reference
    ours: tuple[str, ...]
    theirs: tuple[str, ...]


@dataclass(frozen=True)
class Seen:
    """What one snapshot gives. Without a finding or a reason, it is good."""

    finding: Finding | None = None
    reason: str | None = None
    executed: tuple[str, ...] = ()
    """The kinds of op that it took."""
    executable: str | None = None
    """That has the race."""
    undistributed: bool = False
    """All of a GPU kernel's threads did the same, since no pass gave them ids."""


@dataclass(frozen=True)
class JudgeValues(ValuesQuestion[Seen]):
    """Whether a program gives the reference's values, or the observed wrong ones."""

    reference: Reference
    observed: Observed
    program: Program


@dataclass(frozen=True)
class FindRace(ValuesQuestion[Seen]):
    reference: Reference
    program: Program


@dataclass(frozen=True)
class Met:
    """How a program fares against the expected outputs. Without a finding, it gives them."""

    finding: Finding | None = None
    by_rounding: bool = False
    """Another rounding could give them."""
    wants_finite: bool = False
    """It misses them only where its own results are not finite."""


@dataclass(frozen=True)
class CompareExpected(ValuesQuestion[Met]):
    """The program rounds each op to its type, and adds term by term."""

    reference: Reference
    expected: tuple[str, ...]
    program: Program


@dataclass(frozen=True)
class Why:
    sentences: tuple[str, ...] = ()
    location: str | None = None
    """Of an op that the pass changed."""


@dataclass(frozen=True)
class Explain(ValuesQuestion[Why]):
    """Why the first wrong element is wrong in `after`, and was right in `before`."""

    reference: Reference
    observed: Observed
    before: Program
    after: Program


@dataclass(frozen=True)
class Harness:
    """A host function that makes recorded dispatches again, each on its right inputs."""

    function: str
    text: str
    input: str
    executables: tuple[str, ...]


@dataclass(frozen=True)
class WriteHarness(ValuesQuestion[Harness]):
    """For all of the reference's dispatches, or for its one."""

    reference: Reference
    to: Path


@dataclass(frozen=True)
class WrongDispatch:
    number: int
    executables: tuple[str, ...]
    """Its own last, after those that encode its operands."""
    finding: Finding
    last: Program | None = None
    step: int | None = None
    """Where its very last snapshot cannot be executed: the last that can, and after which pass."""


@dataclass(frozen=True)
class Dispatches:
    wrong: WrongDispatch | None = None
    """The first that turns right inputs into wrong outputs."""
    compared: int = 0
    reasons: tuple[str, ...] = ()
    """Why others could not be compared."""
    sampled: tuple[str, ...] = ()
    """For the kernels of which only some workgroups were executed: how many."""
    kernels: int = 0
    left_out: int = 0
    """How many of the kernels were not compared."""
    unsupported: tuple[str, ...] = ()
    """The executables of those whose snapshots have an op that cannot be executed."""
    doubts: tuple[str, ...] = ()
    """Why some that gave no wrong value are still not known to be right."""
    suspicious: bool = False
    """The first of those may be a fault, such as a loop with no end."""


@dataclass(frozen=True)
class CompareDispatches(ValuesQuestion[Dispatches]):
    reference: Reference
    observed: Path | Program
    executable: str | None = None
    """If only its dispatches are meant."""


@dataclass(frozen=True)
class MakeInputs(ValuesQuestion[tuple[str, ...]]):
    """Replaces the ones in the call's inputs by varied numbers that keep its results defined."""

    reference: Reference
    to: Path


@dataclass(frozen=True)
class SaveArrays(ValuesQuestion[dict[str, bool]]):
    """Writes the inputs, the reference's results and the real ones as `.npy` files.

    The answer has each file's name, and whether it was small enough.
    """

    reference: Reference
    real: tuple[str, ...]
    to: Path
