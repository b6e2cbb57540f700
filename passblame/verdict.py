"""The verdict: one object that feeds the terminal, the JSON, the page and the comment."""

import re
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, computed_field

from passblame.model.fault import Fault
from passblame.model.findings import DispatchRow, Finding, Kind

LONGEST_SUMMARY = 200


class Outcome(StrEnum):
    PASS_DIVERGED = "pass_diverged"
    PASS_FAILED = "pass_failed"
    RUNTIME_DIVERGED = "runtime_diverged"
    INPUT_AT_FAULT = "input_at_fault"
    UNEXPLAINED = "unexplained"
    NO_DIVERGENCE = "no_divergence"
    INCONCLUSIVE = "inconclusive"


class Status(StrEnum):
    GOOD = "good"
    BAD = "bad"
    UNKNOWN = "unknown"
    NOT_EXAMINED = "not_examined"


class Model(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        validate_by_name=True,
        validate_by_alias=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
    )


class Source(Model):
    """The file that implements a pass."""

    path: str
    """From the root of a checkout of IREE with its submodules."""
    url: str


class PassRun(Model):
    name: str = Field(validation_alias="pass", serialization_alias="pass")
    """The pass's command-line name."""
    phase: str
    run: int
    """Which run of the pass in that phase, from 1."""
    source: Source | None = None


class Culprit(PassRun):
    confirmed: bool
    """Whether the pass, replayed alone, did the same again."""
    scope: str | None = None
    """The op that the pass ran on, such as `util.func @main`."""
    change: str | None = None
    """What the pass did there."""


class Trigger(PassRun):
    introduced: str | None = None
    """What the pass made: what a later pass rejects, or what the runtime mishandles."""


class Failure(Model):
    """What the real compiler or runtime did."""

    stage: Literal["compile", "run"]
    kind: Literal["error", "crash", "hang", "wrong_output"]
    message: str
    signature: str
    """Equal for two occurrences of the same failure, also across releases."""
    failed: int = 1
    attempts: int = 1
    """It failed `failed` times in `attempts` tries."""
    output: str | None = None
    """What the compiler and its tools printed: the diagnostic with its notes, or the top frames."""
    op: str | None = None
    """The op of the reporter's module that the failure goes back to, such as `onnx.Resize`."""
    location: str | None = None
    """Its place there, as `file:line:column`."""

    @property
    def crashed_in(self) -> str | None:
        """The innermost function of a crash's backtrace, where its frames have names."""
        frame = re.search(r"^#0 (.+)", self.output or "", re.MULTILINE)
        return frame[1] if frame and self.kind == "crash" else None


class Reported(Model):
    """What the reporter saw."""

    kind: Literal["error", "crash", "hang", "wrong_output"]
    stage: Literal["compile", "run"] | None = None
    text: str = ""
    seen: bool | None = None
    """Whether we saw that too. Null where nothing was done that would have shown it."""


class Tally(Model):
    checked: int = 0
    unknown: int = 0


class Coverage(Tally):
    by_kind: dict[Kind, Tally] = {}
    reasons: tuple[str, ...] = ()
    """Why the unknown ones could not be checked."""


class PassStatus(Model):
    name: str = Field(validation_alias="pass", serialization_alias="pass")
    status: Status
    mark: Literal["culprit", "trigger", "suspect"] | None = None


class PhaseStatus(Model):
    phase: str
    status: Status
    passes: tuple[PassStatus, ...] = ()
    """The passes that changed the IR, for a phase that was opened."""


class Evidence(Model):
    excerpt: str
    """The few lines that the pass changed, as a unified diff; or the IR that it failed on."""
    command: str | None = None
    """Replays the pass, in the folder that holds the reproducer."""
    note: str | None = None
    """Why the replay could not be done, where it could not."""
    why_no_diff: str | None = None
    """Why there is no diff to show. The excerpt is then plain IR, or empty."""
    line: int | None = None
    """Where the op of the deciding finding is in `after.mlir`, from 1."""


class ReleaseResult(Model):
    release: str
    result: Literal["good", "bad", "different", "unknown"]
    detail: str = ""


class Releases(Model):
    first_bad: str | None = None
    last_good: str | None = None
    fixed_in: str | None = None
    fixed_side: Literal["compiler", "runtime"] | None = None
    tried: tuple[ReleaseResult, ...] = ()
    note: str | None = None
    file_history: str | None = None
    """A link to the commits to the blamed pass's file, from `last_good` to `first_bad`."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def or_earlier(self) -> bool:
        """The release before `first_bad` was not seen to be good, so the fault may be older."""
        tried = [seen.release for seen in self.tried]
        if self.first_bad in tried and self.last_good in tried:
            return tried.index(self.first_bad) != tried.index(self.last_good) + 1
        return self.first_bad is not None and self.last_good is None


class ReleaseChoice(Model):
    """Why this release was analysed, of several that the report may be about."""

    tried: tuple[ReleaseResult, ...]
    reason: str


class Workaround(Model):
    flags: tuple[str, ...]
    """Flags that, set on top of the request's, were seen to avoid the failure."""
    observed: str
    tool: Literal["iree-compile", "iree-run-module"] = "iree-compile"
    """The tool that takes the flags."""


class Agreement(Model):
    """Another real run's results, held against the main run's."""

    result: Literal["agree", "differ", "unknown"]
    """`unknown` unless every element was compared, or one differs by more than rounding."""
    detail: str


class TargetResult(Model):
    target: str
    outcome: Outcome
    summary: str
    culprit: Culprit | None = None
    results: Agreement | None = None


class Control(Model):
    """The module, flags or release that work, and where the two first differ in kind."""

    outcome: Outcome
    summary: str
    phase: str | None = None
    difference: str | None = None
    iree: str = ""
    flags: tuple[str, ...] = ()
    results: Agreement | None = None


class Reduced(Model):
    """A request that stands alone, and has the same fault."""

    module: str
    iree: str
    flags: tuple[str, ...]
    pass_pipeline: str | None = None
    function: str | None = None
    inputs: tuple[str, ...] = ()
    expected_outputs: tuple[str, ...] = ()
    run: bool = True
    timeout: float
    expected_f16_threshold: float | None = None
    expected_bf16_threshold: float | None = None
    expected_f32_threshold: float | None = None
    expected_f64_threshold: float | None = None
    expected_rtol: float | None = None
    equality_mode: str | None = None
    symptom: str | None = None
    """The reporter's, where another fault would head the verdict without it."""
    parameters: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """The names of the data files that it could not do without."""
    ops_before: int
    ops_after: int
    summary: str
    """Of its own verdict."""
    finished: bool = False
    """No step was left to try. Otherwise the time ran out, or it was stopped."""
    checked: bool = False
    """It was analysed once more after the last step."""


class Swept(Model):
    """One change to the reduced request, and whether the fault still shows."""

    change: str
    result: Literal["bad", "good", "different", "unknown"]
    detail: str = ""


class Verdict(Model):
    format: Literal[1] = Field(1, validation_alias="schema", serialization_alias="schema")
    outcome: Outcome
    summary: str
    """The answer in one sentence of at most 200 characters."""
    remedy: str | None = None
    """What to do, where that depends on more than the outcome."""
    reproduced: bool | None = None
    culprit: Culprit | None = None
    trigger: Trigger | None = None
    findings: tuple[Finding, ...] = ()
    """The deciding finding comes first."""
    coverage: Coverage = Coverage()
    releases: Releases | None = None
    workarounds: tuple[Workaround, ...] | None = None
    """Null unless asked for; empty when none worked."""

    iree: str = ""
    flags: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()
    choice: ReleaseChoice | None = None
    failure: Failure | None = None
    reported: Reported | None = None
    side_finding: bool = False
    """The fault is real, but it explains neither what was reported nor any wrong result."""
    explanation: tuple[str, ...] = ()
    """Sentences that lead from the cause to the symptom."""
    ruled_out: tuple[str, ...] = ()
    suspects: tuple[str, ...] = ()
    """The passes that unknown snapshots leave in doubt."""
    assumptions: tuple[str, ...] = ()
    """Defaults chosen for what the request left out, and values assumed for tensor data."""
    notes: tuple[str, ...] = ()
    evidence: Evidence | None = None
    pipeline: tuple[PhaseStatus, ...] = ()
    dispatches: tuple[DispatchRow, ...] = ()
    targets: tuple[TargetResult, ...] = ()
    control: Control | None = None
    reduced: Reduced | None = None
    sweep: tuple[Swept, ...] | None = None
    sweep_summary: str | None = None

    @property
    def deciding(self) -> Finding | None:
        return next((finding for finding in self.findings if not finding.latent), None)

    @property
    def fault(self) -> Fault:
        deciding, blamed = self.deciding, self.trigger or self.culprit
        return Fault(
            rule=(deciding.rule or deciding.kind) if deciding else None,
            signature=self.failure.signature if self.failure else None,
            culprit=blamed.name if blamed else None,
            place=self.failure.crashed_in if self.failure else None,
        )
