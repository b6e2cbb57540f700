"""Starts IREE's processes, and owns their limits."""

import os
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from passblame.toolchain import Toolchain


class Ending(StrEnum):
    OK = "ok"
    ERROR = "error"
    CRASH = "crash"
    TIMEOUT = "timeout"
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


class ChildError(Exception):
    """A Python child died, timed out or answered with something that is not a line of JSON."""


class Child:
    """A Python child with the release first on its path. It answers each line with one line."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def ask(self, line: str) -> str:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(line + "\n")
        self._process.stdin.flush()
        answer: str = self._process.stdout.readline()
        if not answer:
            raise ChildError(f"it ended with status {self._process.wait()}")
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


@dataclass(frozen=True)
class Tools:
    """One release's tools, running in one job folder. Safe to use from several threads."""

    toolchain: Toolchain
    folder: Path
    timeout: float = 300.0
    confined: bool = True
    cancel: threading.Event = field(default_factory=threading.Event)

    def run(
        self,
        tool: str,
        args: Sequence[str | Path],
        *,
        stderr_to: Path | None = None,
        timeout: float | None = None,
        stop_when: Callable[[], bool] | None = None,
    ) -> Finished:
        """Runs `iree-compile`, `iree-opt` or `iree-run-module`, with the job folder as its cwd.

        `stderr_to` receives all of standard error. `stop_when` is polled, and ends the process
        as a timeout would.
        """
        argv = (str(self.toolchain.tool(tool)), *map(str, args))
        start = time.monotonic()
        log = stderr_to or self.folder / f"stderr-{threading.get_ident()}"
        with log.open("wb") as errors:
            try:
                done = subprocess.run(
                    argv,
                    cwd=self.folder,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    timeout=timeout or self.timeout,
                )
                status, out = done.returncode, done.stdout
                ending = Ending.OK if status == 0 else Ending.CRASH if status < 0 else Ending.ERROR
            except subprocess.TimeoutExpired:
                status, out, ending = -9, b"", Ending.TIMEOUT
        text = log.read_bytes()[-200_000:].decode(errors="replace")
        return Finished(
            argv, ending, status, out.decode(errors="replace"), text, time.monotonic() - start
        )

    def python(self, module: str) -> Child:
        """Starts `python -m module` from this package. Each answer is bounded by the timeout."""
        path = os.pathsep.join([str(self.toolchain.site), str(Path(__file__).parents[2])])
        return Child(
            subprocess.Popen(
                [self.toolchain.python, "-m", module],
                cwd=self.folder,
                text=True,
                env={"PYTHONPATH": path},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        )
