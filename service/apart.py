"""Runs a function in a process of its own, under limits on its time and memory.

A thread will not do for work on a stranger's text: it cannot be stopped, its memory cannot be
bounded, and one long call into C holds up every other thread. This is no confinement: the child
runs our own code, with our rights.
"""

import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

from passblame.errors import CancelledError, SetupError

_POLL_SECONDS = 0.05
_START = "import sys; sys.path[:] = sys.argv[2:]; from service.apart import serve; serve()"

log = logging.getLogger(__name__)

T = TypeVar("T")


class LimitError(Exception):
    """The work was stopped. The message completes the sentence "It needs ..."."""


class TimeLimitError(LimitError):
    pass


class MemoryLimitError(LimitError):
    pass


def call(
    work: Callable[..., T],
    *,
    seconds: float,
    memory: int,
    cancel: threading.Event | None = None,
    callbacks: Mapping[str, Callable[[Any], None]] | None = None,
) -> T:
    """Returns what `work` returns, or raises what it raises. It must be something that pickles.

    It gets each of `callbacks` as a keyword argument, and waits while that runs in this thread.
    Raises `LimitError`, `CancelledError`, or `SetupError` if the process dies.
    """
    callbacks = callbacks or {}
    deadline = time.monotonic() + seconds
    with _child() as (line, pid):
        _send(line, (work, list(callbacks)))
        while True:
            if cancel is not None and cancel.is_set():
                raise CancelledError
            if line.poll(_POLL_SECONDS):
                match _receive(line):
                    case ("returned", result):
                        return cast(T, result)
                    case ("raised", error):
                        raise error
                    case ("called", name, argument):
                        callbacks[name](argument)
                        _send(line, None)
            if time.monotonic() > deadline:
                raise TimeLimitError(f"more than {seconds:g} seconds")
            if _resident(pid) > memory:
                raise MemoryLimitError(f"more than {memory >> 20:,} MB of memory")


@contextmanager
def _child() -> Iterator[tuple[Connection, int]]:
    ours, theirs = Pipe()
    with (
        ours,
        # A killed process cleans nothing up.
        tempfile.TemporaryDirectory(prefix="passblame-", ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as output,
    ):
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *sys.path],
                env={**os.environ, "TMPDIR": folder},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        try:
            yield ours, process.pid
        finally:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            output.seek(max(output.seek(0, os.SEEK_END) - 4000, 0))
            if said := output.read().decode(errors="replace").strip():
                log.warning("a process of ours wrote: %r", said)


def _send(line: Connection, message: object) -> None:
    with suppress(ConnectionError):  # `_receive` reports that.
        line.send(message)


def _receive(line: Connection) -> Any:
    try:
        return line.recv()
    except (EOFError, OSError):
        raise SetupError("a process of passblame's died, perhaps for lack of memory") from None


def _resident(pid: int) -> int:
    """Zero where there is no /proc. A kernel's limit would pass on to the tools that it starts."""
    try:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0


def serve() -> None:
    """The child's side."""
    line = Connection(int(sys.argv[1]))
    work, names = line.recv()
    answers: queue.SimpleQueue[None] = queue.SimpleQueue()
    turn = threading.Lock()

    def listen() -> NoReturn:
        try:
            while True:
                answers.put(line.recv())
        finally:  # The parent has gone.
            os.killpg(0, signal.SIGKILL)

    def tell(*message: object) -> None:
        with turn:
            line.send(message)
            answers.get()

    threading.Thread(target=listen, daemon=True).start()
    try:
        tell("returned", work(**{name: partial(tell, "called", name) for name in names}))
    except Exception as error:
        tell("raised", _portable(error))


def _portable(error: Exception) -> Exception:
    """Pickling drops a traceback, and fails on an exception whose arguments are its own."""
    trace = "".join(traceback.format_exception(error))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(repr(error))
    copy.add_note(trace)
    return copy
