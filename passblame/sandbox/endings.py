"""How a process ended, and whether one of our limits was the cause."""

import os
import re
import signal
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from passblame.sandbox.limits import Limit


class Ending(StrEnum):
    OK = "ok"
    ERROR = "error"
    CRASH = "crash"
    TIMEOUT = "timeout"
    DEADLOCK = "deadlock"
    """Only where the caller asked to watch for one."""
    LIMIT = "limit"
    """One of our own limits (memory, disk, processes) ended it; `Finished.detail` says which."""


@dataclass(frozen=True)
class Finished:
    argv: tuple[str, ...]
    ending: Ending
    status: int
    """The exit status, or minus the signal."""
    stdout: str
    stderr: str
    """Both are capped: the head and the tail of a long stream are kept."""
    seconds: float
    detail: str = ""
    """For a crash, a timeout or a limit: a clause such as "it took more than 300 s"."""


# The supervisor knows when it enforced a limit. These are the last words of a process that the
# kernel refused first. Each is tied to a line's start, because diagnostics quote the module.
_LAST_WORDS = {
    Limit.MEMORY: re.compile(
        r"^(LLVM ERROR: (out of memory|Allocation failed)"
        r"|terminate called after throwing an instance of 'std::bad_alloc'"
        r"|(\S+\.)?_?(Array)?MemoryError\b"
        r"|\S+ error while loading shared libraries: .*(failed to map|[Cc]annot allocate memory)"
        r"|ImportError: .*failed to map segment"
        r"|(\S+ error: runtime error in consteval: )?"
        r"\S+ RESOURCE_EXHAUSTED; (libc|system) allocator failed)",
        re.MULTILINE,
    ),
    Limit.DISK: re.compile(
        r"^(LLVM ERROR|OSError|(iree-)?lld|ld\.lld|error|cannot open output file)\b.*"
        r"(No space left on device|File too large|Disk quota exceeded)"
        r"|^File size limit exceeded",  # The shell, about the linker.
        re.MULTILINE,
    ),
    Limit.PROCESSES: re.compile(
        r"^(LLVM ERROR: pthread_create failed"
        r"|  what\(\): +Resource temporarily unavailable"
        r"|sh: .*([Cc]annot fork|fork: )"
        r"|(\S+ error: runtime error in consteval: )?"
        r"\S+ \w+; (thread creation failed|failed to create thread))",
        re.MULTILINE,
    ),
}


def limit_behind(status: int, stderr: str, folder: Path) -> Limit | None:
    """The shortage that made a process fail, if one did."""
    if status == 0:
        return None
    if status == -signal.SIGXFSZ or _is_full(folder):
        return Limit.DISK
    if status in (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGXCPU):
        return Limit.SYSTEM  # No compiler sends itself these.
    return next((limit for limit, words in _LAST_WORDS.items() if words.search(stderr)), None)


def _is_full(folder: Path) -> bool:
    """On a full disk, even the last words may be lost."""
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    free_blocks = disk.f_bfree if os.geteuid() == 0 else disk.f_bavail
    return disk.f_blocks > 0 and free_blocks * disk.f_frsize < 1 << 20


def describe_status(status: int) -> str:
    if status >= 0:
        return f"it exited with status {status}"
    try:
        return f"it died of {signal.Signals(-status).name}"
    except ValueError:
        return f"it died of signal {-status}"
