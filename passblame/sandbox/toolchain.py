"""Where one IREE keeps its tools and its bindings."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

TOOL_FOLDERS = {
    "iree-compile": "compiler/_mlir_libs",
    "iree-opt": "compiler/_mlir_libs",
    "iree-run-module": "_runtime_libs",
}
"""Inside the `iree` package. The launchers in `bin/` start Python and hide signals."""


@dataclass(frozen=True)
class Environment:
    """What an IREE of the user's own has that a release does not: it may be spread around."""

    packages: tuple[Path, ...]
    """The folders that make up the `iree` namespace package."""
    tools: tuple[tuple[str, Path], ...]
    libraries: tuple[Path, ...]
    """Its Python's site-packages."""
    readable: tuple[Path, ...]
    """Whatever else its tools and its Python load."""


@dataclass(frozen=True)
class Toolchain:
    version: str
    site: Path
    """The folder that holds the `iree` package."""
    python: Path = Path(sys.executable)
    environment: Environment | None = None
    """None for an official release."""
    hold: object = field(default=None, compare=False, repr=False)
    """Keeps a cached release from being evicted for as long as this object lives."""

    @property
    def packages(self) -> tuple[Path, ...]:
        return self.environment.packages if self.environment else (self.site / "iree",)

    def tool(self, name: str) -> Path:
        if self.environment:
            return dict(self.environment.tools)[name]
        return self.site / "iree" / TOOL_FOLDERS.get(name, "_runtime_libs") / name
