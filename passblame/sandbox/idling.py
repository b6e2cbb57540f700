"""Tells a deadlocked process from a slow one, long before its timeout."""

import time
from pathlib import Path

_LOOK_SECONDS = 0.25
_LOOKS = 8


class IdleWatch:
    """For a program that waits for no child, input or timer.

    A thread that lacks a core is runnable, not asleep, so no load on the machine looks idle.
    """

    def __init__(self) -> None:
        self._next_look = time.monotonic() + _LOOK_SECONDS
        self._ticks: int | None = None
        self._idle_looks = 0

    def is_deadlocked(self, pid: int | None) -> bool:
        if pid is not None and time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_SECONDS
            ticks = _ticks_if_asleep(pid)
            idle = ticks is not None and ticks == self._ticks
            self._ticks, self._idle_looks = ticks, self._idle_looks + 1 if idle else 0
        return self._idle_looks >= _LOOKS


def _ticks_if_asleep(pid: int) -> int | None:
    """The CPU time of the process, if every thread of it is asleep. None without /proc."""
    try:
        files = list(Path(f"/proc/{pid}/task").glob("*/stat"))
        threads = [file.read_bytes().rpartition(b")")[2].split() for file in files]
    except OSError:  # A thread has just ended.
        return None
    if not threads or any(fields[:1] != [b"S"] for fields in threads):
        return None
    return sum(int(fields[11]) + int(fields[12]) for fields in threads)
