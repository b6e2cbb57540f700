"""Standard output for the answer, and standard error for everything else."""

import os
import shutil
import sys
import threading
import time
from enum import IntEnum
from typing import TextIO

from passblame.errors import SetupError
from passblame.progress import Progress
from passblame.request import DEFAULT_RELEASE


class ExitStatus(IntEnum):
    """The statuses that `git bisect run` reads as good, bad and skip, and a refusal."""

    NO_DIVERGENCE = 0
    FAULT = 1
    REFUSED = 2
    INCONCLUSIVE = 125


def version() -> str:
    from importlib import metadata

    return f"passblame {metadata.version('passblame')} (IREE {DEFAULT_RELEASE} by default)"


def emit(text: str) -> None:
    _write(sys.stdout, text)


def complain(message: str) -> None:
    from passblame.render.style import neutral

    _write(sys.stderr, f"passblame: {neutral(message)}\n")


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or _is_terminal(stream)


class ProgressLine:
    """One line that rewrites itself on a terminal, and a line for each step anywhere else."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._rewrites = _is_terminal(sys.stderr)
        self._last: Progress | None = None
        self._lock = threading.Lock()

    def __call__(self, progress: Progress) -> None:
        from passblame.render.style import one_line

        seconds = time.monotonic() - self._start
        line = f"[{seconds:5.1f}s] {progress.stage}: {one_line(progress.message)}"
        with self._lock:
            if self._rewrites:
                _write(sys.stderr, f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}")
            elif progress != self._last:
                _write(sys.stderr, line + "\n")
            self._last = progress

    def close(self) -> None:
        if self._rewrites and self._last:
            _write(sys.stderr, "\r\x1b[K")


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def _write(stream: TextIO | None, text: str) -> None:
    """A reader that has left, as `head` does, changes neither the work nor the exit status."""
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError as error:
        # Python flushes once more at exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            raise SetupError(f"Standard output cannot be written: {error.strerror}.") from error
