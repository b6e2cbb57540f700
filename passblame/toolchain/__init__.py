"""IREE releases: which there are, where their tools are, and how they get there."""

from passblame.toolchain.environment import from_environment
from passblame.toolchain.index import available_releases, resolve_version
from passblame.toolchain.install import is_installed, release
from passblame.toolchain.layout import Toolchain
from passblame.toolchain.versions import check_version, known_releases, version_key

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
