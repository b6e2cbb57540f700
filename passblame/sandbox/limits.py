"""What one process, with all that it starts, may use."""

import os
import resource
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

from passblame.sandbox.settings import GIB, count_setting, format_size, size_setting

DEFAULT_MEMORY = 8 * GIB
DEFAULT_DISK = 16 * GIB
DEFAULT_PROCESSES = 512

_CONTAINER_MEMORY = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class Limit(StrEnum):
    MEMORY = "memory"
    DISK = "disk"
    PROCESSES = "processes"
    SYSTEM = "system"


@dataclass(frozen=True)
class Limits:
    memory: int = DEFAULT_MEMORY
    """Resident bytes. Address space would count thread stacks and mapped files too."""
    disk: int = DEFAULT_DISK
    """Bytes in the whole job folder."""
    processes: int = DEFAULT_PROCESSES
    """Threads count too."""

    @classmethod
    def from_settings(cls) -> "Limits":
        return cls(
            memory_limit(),
            size_setting("PASSBLAME_DISK_LIMIT", DEFAULT_DISK),
            count_setting("PASSBLAME_PROCESS_LIMIT", DEFAULT_PROCESSES),
        )

    def describe(self, limit: Limit) -> str:
        match limit:
            case Limit.MEMORY:
                size = format_size(self.memory)
                return f"it ran out of memory (PASSBLAME_MEMORY_LIMIT allows up to {size})"
            case Limit.DISK:
                size = format_size(self.disk)
                return f"it ran out of disk space (PASSBLAME_DISK_LIMIT allows up to {size})"
            case Limit.PROCESSES:
                return (
                    "it could not start all its threads or processes "
                    f"(PASSBLAME_PROCESS_LIMIT allows up to {self.processes})"
                )
            case Limit.SYSTEM:
                return "it was killed from outside, as when the machine runs out of memory"


def memory_limit() -> int:
    """The bytes that a compile or a run may use."""
    chosen = size_setting("PASSBLAME_MEMORY_LIMIT", min(DEFAULT_MEMORY, _machine_memory() * 3 // 4))
    inherited = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min([chosen, *(size for size in inherited if size != resource.RLIM_INFINITY)])


@cache
def _machine_memory() -> int:
    sizes = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for file in _CONTAINER_MEMORY:
        try:
            sizes.append(int(Path(file).read_text()))
        except (OSError, ValueError):  # No such controller, or it says "max".
            continue
    return min(sizes)
