"""What a reporter asks for. The command, the API and the database take their fields from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TypeVar

DEFAULT_RELEASE = "3.14.0"
DEFAULT_TIMEOUT = 300.0
DEFAULT_REDUCE_SECONDS = 120.0

T = TypeVar("T")


def _option(default: T, description: str) -> T:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True, kw_only=True)
class Request:
    """A module, and how it was compiled and run. Only `module` is needed."""

    module: str | bytes | Path
    """MLIR text, the bytes of a text or bytecode file, or the path of one."""
    iree: str | None = _option(None, "The IREE release.")
    candidates: Sequence[str] = _option((), "Releases to try in turn, where it is not known which.")
    flags: Sequence[str] = _option((), "For iree-compile.")
    function: str | None = _option(None, "The entry point. The default is all of them.")
    inputs: Sequence[str] = _option((), "As for iree-run-module. `@name` is one of `files`.")
    expected_outputs: Sequence[str] = _option((), "The results that the run should give.")
    expected_f16_threshold: float | None = _option(None, "The absolute tolerance for f16.")
    expected_bf16_threshold: float | None = _option(None, "The absolute tolerance for bf16.")
    expected_f32_threshold: float | None = _option(None, "The absolute tolerance for f32.")
    expected_f64_threshold: float | None = _option(None, "The absolute tolerance for f64.")
    expected_rtol: float | None = _option(None, "The relative tolerance for every float type.")
    equality_mode: str | None = _option(None, "`approximate`, or `exact` to compare bytes.")
    symptom: str | None = _option(None, "What was seen: an error, crash, hang or wrong values.")
    parameters: Sequence[str] = _option((), "`name.irpa` or `scope=name.irpa`, from `files`.")
    files: Mapping[str, bytes | Path] = field(default_factory=dict)
    run: bool = _option(True, "False compiles only.")
    timeout: float = _option(DEFAULT_TIMEOUT, "In seconds, for each compile or run.")
    releases: bool = _option(False, "Also finds the releases that broke and fixed it.")
    workarounds: bool = _option(False, "Also tries the flags that may avoid the failure.")
    reduce: bool = _option(False, "Also shrinks the request to a minimal one with the same fault.")
    reduce_seconds: float = _option(DEFAULT_REDUCE_SECONDS, "The time for that, and for a sweep.")
    sweep: bool = _option(False, "Also reduces, and then varies sizes, types and the target.")
    pass_pipeline: str | None = _option(None, "A pass list to bisect under iree-opt.")
    also_targets: Sequence[str] = _option((), "Further targets to repeat the analysis for.")
    control: str | bytes | Path | None = None
    """A working twin of the module."""
    control_flags: Sequence[str] = _option((), "Flags under which it works, to compare with.")
    control_iree: str | None = _option(None, "A release on which it works, to compare with.")


OPTIONS = {each.name: each for each in fields(Request) if each.metadata}
"""The fields that are no files, and so can travel and be stored as JSON."""
LISTS = tuple(name for name, each in OPTIONS.items() if each.type == Sequence[str])
THRESHOLDS = tuple(name for name, each in OPTIONS.items() if each.type == float | None)
COMPARISON = (*THRESHOLDS, "equality_mode")
"""How expected outputs are compared. Each has the name of `iree-run-module`'s flag."""
ONE_CALL = (
    "passblame makes one call, on a freshly loaded module, and cannot run a sequence of calls. "
    "For a fault that needs an earlier call, add a function that makes those calls in order, and "
    "name that one."
)
