"""One release's tools in one job folder."""

import contextlib
import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from passblame.errors import CancelledError, SetupError
from passblame.request import DEFAULT_TIMEOUT
from passblame.sandbox import access
from passblame.sandbox.bytecode import precompile
from passblame.sandbox.child import Child
from passblame.sandbox.endings import Ending, Finished
from passblame.sandbox.idling import IdleWatch
from passblame.sandbox.limits import Limits
from passblame.sandbox.supervised import POLL_SECONDS, Capture, Supervised
from passblame.sandbox.toolchain import Toolchain

STDOUT_EACH_END = 2 << 20
_BOOT = Path(__file__).with_name("boot.py")


@dataclass(frozen=True)
class Tools:
    """One release's tools, running in one job folder. Safe to use from several threads."""

    toolchain: Toolchain
    folder: Path
    timeout: float = DEFAULT_TIMEOUT
    confined: bool = True
    cancel: threading.Event = field(default_factory=threading.Event)
    limits: Limits = field(default_factory=Limits.from_settings)

    def run(
        self,
        tool: str,
        args: Sequence[str | Path],
        *,
        stderr_to: Path | None = None,
        timeout: float | None = None,
        stop_when: Callable[[], bool] | None = None,
        may_deadlock: bool = False,
        abort_after: float | None = None,
    ) -> Finished:
        """Runs `iree-compile`, `iree-opt` or `iree-run-module`, with the job folder as its cwd.

        `stderr_to` receives all of standard error. `stop_when` is polled, and ends the process
        as a timeout would. With `may_deadlock`, it is ended once all its threads have slept for
        two seconds. After `abort_after` seconds it gets SIGABRT, on which the compiler prints
        where it is. Raises `CancelledError` once `cancel` is set.
        """
        argv = (str(self.toolchain.tool(tool)), *map(str, args))
        stdout, start = Capture(STDOUT_EACH_END), time.monotonic()
        idle = IdleWatch() if may_deadlock else None
        with stderr_to.open("w+b") if stderr_to else contextlib.nullcontext() as log:
            with contextlib.closing(self._start(argv, stderr=log)) as process:
                limit = timeout or self.timeout
                stopped = self._follow(process, stdout, limit, stop_when, idle, abort_after)
            if log:
                process.stderr.add_file(log)
        ending, status, detail = process.ending(stopped=bool(stopped))
        if stopped and status == -signal.SIGKILL:
            ending, detail = stopped
        seconds = time.monotonic() - start
        return Finished(argv, ending, status, stdout.text(), process.stderr.text(), seconds, detail)

    def python(self, module: str) -> Child:
        """Starts `python -m module` from this package. Each answer is bounded by the timeout."""
        precompile(self.toolchain)
        folders = (self.toolchain.packages, access.import_path(self.toolchain))
        argv = [str(self.toolchain.python), "-ISB", "-Xutf8", str(_BOOT), module]
        argv += ["\n".join(map(str, paths)) for paths in folders]
        return Child(self._start(argv, python=True), self.timeout, self.cancel)

    def _start(
        self, argv: Sequence[str], *, python: bool = False, stderr: IO[bytes] | None = None
    ) -> Supervised:
        if self.cancel.is_set():
            raise CancelledError
        if self.confined and (problem := access.missing_support()):
            raise SetupError(
                f"IREE cannot be confined on this machine: {problem}. A module can read files "
                "and run code, so pass --trust only if you trust this one."
            )
        folder = self.folder.absolute()
        ours = {
            # Relative, because IREE gives temporary files' names to the shell without quotes.
            "TMPDIR": ".",
            # numpy's BLAS would start a thread for every core, and nothing here uses it.
            "OPENBLAS_NUM_THREADS": "1",
        }
        linker = str(self.toolchain.tool("iree-compile").with_name("iree-lld"))
        if shlex.quote(linker) != linker and os.path.exists(linker):
            ours["IREE_LLVM_EMBEDDED_LINKER_PATH"] = shlex.quote(linker)  # Likewise unquoted.
        base = {"PATH": "/usr/bin:/bin", "HOME": str(folder)} if self.confined else os.environ
        return Supervised(
            argv,
            folder=folder,
            environment={**base, **ours},
            limits=self.limits,
            rules=access.rules(self.toolchain, folder, python=python) if self.confined else None,
            stdin=subprocess.PIPE if python else subprocess.DEVNULL,
            stderr=stderr,
        )

    def _follow(
        self,
        process: Supervised,
        stdout: Capture,
        timeout: float,
        stop_when: Callable[[], bool] | None,
        idle: IdleWatch | None,
        abort_after: float | None,
    ) -> tuple[Ending, str] | None:
        """Reads the process to its end. Returns why it was stopped, if it was."""
        start = asked = time.monotonic()
        stopped = None
        while not process.ended:
            stdout.add(process.pump())
            if self.cancel.is_set():
                raise CancelledError
            now = time.monotonic()
            if stopped or process.ended or now - asked < POLL_SECONDS:
                continue
            asked = now
            if abort_after is not None and now - start > abort_after:
                process.abort()
                abort_after = None
            if now - start > timeout:
                stopped = Ending.TIMEOUT, f"it took more than {timeout:g} s"
            elif stop_when and stop_when():
                stopped = Ending.TIMEOUT, f"it was stopped after {now - start:.1f} s"
            elif idle and idle.is_deadlocked(process.pid):
                stopped = Ending.DEADLOCK, "all its threads were waiting, so it could never end"
            if stopped:
                process.stop()
        return stopped
