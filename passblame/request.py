"""What a reporter asks for. The command, the API and the database take their fields from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TypeVar

DEFAULT_RELEASE = "3.14.0"
DEFAULT_TIMEOUT = 300.0

T = TypeVar("T")


def _option(default: T, description: str) -> T:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True, kw_only=True)
class Request:
    """A module, and how it was compiled and run. Only `module` is needed."""

    module: str | bytes | Path
    """MLIR text, the bytes of a text or bytecode file, or the path of one."""
    iree: str | None = _option(None, "The IREE release.")
    flags: Sequence[str] = _option((), "For iree-compile.")
    function: str | None = _option(None, "The entry point. The default is all of them.")
    inputs: Sequence[str] = _option((), "As for iree-run-module. `@name` is one of `files`.")
    expected_outputs: Sequence[str] = _option((), "The results that the run should give.")
    parameters: Sequence[str] = _option((), "`name.irpa` or `scope=name.irpa`, from `files`.")
    files: Mapping[str, bytes | Path] = field(default_factory=dict)
    run: bool = _option(True, "False compiles only.")
    timeout: float = _option(DEFAULT_TIMEOUT, "In seconds, for each compile or run.")
    releases: bool = _option(False, "Also finds the releases that broke and fixed it.")
    workarounds: bool = _option(False, "Also tries the flags that may avoid the failure.")
    pass_pipeline: str | None = _option(None, "A pass list to bisect under iree-opt.")
    also_targets: Sequence[str] = _option((), "Further targets to repeat the analysis for.")
    control: str | bytes | Path | None = None
    """A working twin of the module."""


OPTIONS = {each.name: each for each in fields(Request) if each.metadata}
"""The fields that are no files, and so can travel and be stored as JSON."""
LISTS = tuple(name for name, each in OPTIONS.items() if each.type == Sequence[str])
