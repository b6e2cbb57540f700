"""IREE releases: where their tools are, and how they get there."""

import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from passblame.progress import Reporter, silent
from passblame.request import DEFAULT_RELEASE


@dataclass(frozen=True)
class Toolchain:
    version: str
    site: Path
    """The folder that holds the `iree` package."""
    python: Path = Path(sys.executable)

    def tool(self, name: str) -> Path:
        folder = "_runtime_libs" if name == "iree-run-module" else "compiler/_mlir_libs"
        return self.site / "iree" / folder / name


def release(version: str, report: Reporter = silent) -> Toolchain:
    """Returns an official release, and installs it on first use."""
    if version == DEFAULT_RELEASE:
        spec = find_spec("iree")
        assert spec and spec.submodule_search_locations
        return Toolchain(version, Path(spec.submodule_search_locations[0]).parent)
    from uv import find_uv_bin

    site = Path.home() / ".cache/passblame/releases" / f"{version}-{sys.implementation.cache_tag}"
    if not site.exists():
        wheels = [f"iree-base-compiler=={version}", f"iree-base-runtime=={version}"]
        options = ["--no-config", "--no-deps", "--python", sys.executable, "--target", str(site)]
        subprocess.run([find_uv_bin(), "pip", "install", "-q", *options, *wheels], check=True)
    return Toolchain(version, site)
