"""IREE releases: which there are, where their tools are, and how they get there."""

from passblame.compiler.toolchain.environment import from_environment
from passblame.compiler.toolchain.index import available_releases, resolve_version
from passblame.compiler.toolchain.install import is_installed, release
from passblame.compiler.toolchain.versions import check_version, known_releases, version_key
from passblame.sandbox.toolchain import Toolchain

__all__ = [
    "Toolchain",
    "available_releases",
    "check_version",
    "from_environment",
    "is_installed",
    "known_releases",
    "release",
    "resolve_version",
    "version_key",
]
