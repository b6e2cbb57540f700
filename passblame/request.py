"""What a reporter asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

DEFAULT_RELEASE = "3.14.0"
DEFAULT_TIMEOUT = 300.0


@dataclass(frozen=True, kw_only=True)
class Request:
    """A module, and how it was compiled and run. Only `module` is needed."""

    module: str | bytes | Path
    """MLIR text, the bytes of a text or bytecode file, or the path of one."""
    iree: str | None = None
    flags: Sequence[str] = ()
    function: str | None = None
    inputs: Sequence[str] = ()
    """In `iree-run-module`'s syntax. `@name` refers to an entry of `files`."""
    expected_outputs: Sequence[str] = ()
    parameters: Sequence[str] = ()
    """`name.irpa` or `scope=name.irpa`, each naming an entry of `files`."""
    files: Mapping[str, bytes | Path] = field(default_factory=dict)
    run: bool = True
    timeout: float = DEFAULT_TIMEOUT
    releases: bool = False
    workarounds: bool = False
    pass_pipeline: str | None = None
    also_targets: Sequence[str] = ()
    control: str | bytes | Path | None = None
