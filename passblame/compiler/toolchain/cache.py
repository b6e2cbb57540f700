"""The folder of installed releases, shared by every process of this user.

Each release has two lock files in `.locks`. Its users share the one, which eviction needs alone.
Its installer holds the other. The kernel frees both when their holder dies.
"""

import contextlib
import fcntl
import os
import re
import shutil
import sys
import tempfile
import weakref
from dataclasses import dataclass
from pathlib import Path

from passblame.sandbox.settings import GIB, size_setting

DEFAULT_CACHE_LIMIT = 10 * GIB

_RELEASE = r"\d+\.\d+\.\d+-[a-z]+-\d+"


def cache_dir() -> Path:
    if chosen := os.environ.get("PASSBLAME_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "passblame"


def cache_limit() -> int:
    return size_setting("PASSBLAME_CACHE_LIMIT", DEFAULT_CACHE_LIMIT)


class Lock:
    """A `flock`, held until it is closed or collected. `filelock` has no shared mode for this."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o666)
        self.close = weakref.finalize(self, os.close, self._descriptor)

    def share(self) -> None:
        fcntl.flock(self._descriptor, fcntl.LOCK_SH)

    def try_alone(self) -> bool:
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


@dataclass(frozen=True)
class Slot:
    """The place of one release for one Python. Its folder is complete or absent."""

    folder: Path

    @classmethod
    def of(cls, version: str) -> "Slot":
        return cls(cache_dir() / "releases" / f"{version}-{sys.implementation.cache_tag}")

    def hold(self) -> Lock:
        """Marks the release as in use, and as the most recently used."""
        lock = self.use_lock()
        lock.share()
        with contextlib.suppress(PermissionError):
            os.utime(self._lock_file("use"))
        return lock

    def use_lock(self) -> Lock:
        return Lock(self._lock_file("use"))

    def install_lock(self) -> Lock:
        return Lock(self._lock_file("install"))

    def last_used(self) -> float:
        try:
            return self._lock_file("use").stat().st_mtime
        except FileNotFoundError:
            return 0.0

    def scratch(self) -> Path:
        """A new folder on the same disk, for a release on its way in or out."""
        return Path(tempfile.mkdtemp(prefix=f".{self.folder.name}.", dir=self.folder.parent))

    def _lock_file(self, purpose: str) -> Path:
        return self.folder.parent / ".locks" / f"{self.folder.name}.{purpose}"


def evict(releases: Path, limit: int) -> list[str]:
    """Removes the least recently used releases until the rest fit, and returns their names.

    A release in use stays, even if the cache is then over its limit.
    """
    slots = [Slot(path) for path in releases.iterdir() if re.fullmatch(_RELEASE, path.name)]
    sizes = {slot: folder_size(slot.folder) for slot in slots}
    removed = []
    for slot in sorted(slots, key=Slot.last_used):
        if sum(sizes.values()) <= limit:
            break
        with contextlib.closing(slot.use_lock()) as lock:
            if not lock.try_alone():
                continue
            with contextlib.suppress(FileNotFoundError):
                slot.folder.rename(slot.scratch())
                removed.append(slot.folder.name.partition("-")[0])
            del sizes[slot]
    sweep(releases)
    return removed


def sweep(releases: Path) -> None:
    """Deletes evicted releases, and what killed installers left."""
    for path in releases.iterdir():
        if owner := re.fullmatch(rf"\.({_RELEASE})\.\w+", path.name):
            with contextlib.closing(Slot(releases / owner[1]).install_lock()) as lock:
                if lock.try_alone():
                    shutil.rmtree(path, ignore_errors=True)


def folder_size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
