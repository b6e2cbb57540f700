"""The parent's side of one supervised process: starts it, reads it and stops it."""

import contextlib
import os
import selectors
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO

from passblame.errors import KilledError, SetupError
from passblame.sandbox import landlock, seccomp
from passblame.sandbox.endings import Ending, describe_status, limit_behind
from passblame.sandbox.limits import Limit, Limits

POLL_SECONDS = 0.05
_LAUNCHER = Path(__file__).with_name("launcher.py")
_CHUNK = 1 << 16


class Capture:
    """Keeps the head and the tail of a stream."""

    def __init__(self, each_end: int) -> None:
        self._each_end = each_end
        self._head, self._tail = bytearray(), bytearray()
        self._left_out = 0

    def add(self, data: bytes) -> None:
        room = self._each_end - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        if (excess := len(self._tail) - self._each_end) > 0:
            del self._tail[:excess]
            self._left_out += excess

    def add_file(self, file: IO[bytes]) -> None:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        self.add(file.read(self._each_end))
        skipped = max(0, size - 2 * self._each_end)
        self._left_out += skipped
        file.seek(skipped, os.SEEK_CUR)
        self.add(file.read(self._each_end))

    def text(self) -> str:
        gap = f"\n[... {self._left_out} bytes left out ...]\n" if self._left_out else ""
        return (self._head + gap.encode() + self._tail).decode(errors="replace")


class Supervised:
    """Dropping this object closes the line to the supervisor, which ends the process too."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        folder: Path,
        environment: Mapping[str, str],
        limits: Limits,
        rules: Iterable[tuple[Path, landlock.Access]] | None,
        stdin: int = subprocess.DEVNULL,
        stderr: IO[bytes] | None = None,
    ) -> None:
        self.stderr = Capture(256 << 10)
        self.ended = False
        self._name, self._folder, self._limits = Path(argv[0]).name, folder, limits
        self._said, self._unsent = b"", memoryview(b"")
        self._line, theirs = socket.socketpair()
        with theirs, contextlib.ExitStack() as descriptors:
            try:
                ruleset, program = -1, b""
                if rules is not None:
                    ruleset, program = landlock.ruleset(rules), seccomp.program(os.uname().machine)
                    descriptors.callback(os.close, ruleset)
                settings = (theirs.fileno(), ruleset, program.hex())
                settings_and_limits = (*settings, limits.memory, limits.disk, limits.processes)
                self._supervisor = subprocess.Popen(
                    [sys.executable, "-IS", _LAUNCHER, *map(str, settings_and_limits), *argv],
                    cwd=folder,
                    env=environment,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=stderr or subprocess.PIPE,
                    bufsize=0,
                    pass_fds=[fd for fd in (theirs.fileno(), ruleset) if fd >= 0],
                    # A signal to our whole group must leave the supervisor alive to clean up.
                    start_new_session=True,
                )
            except OSError as error:
                self._line.close()
                raise SetupError(f"{self._name} could not be started: {error}") from error
        self._events = selectors.PollSelector()
        for stream in (self._line, self._supervisor.stdout, self._supervisor.stderr):
            if stream:
                self._events.register(stream, selectors.EVENT_READ)

    @property
    def pid(self) -> int | None:
        """The program's, once it has started."""
        pid = self._report.get("pid")
        return int(pid) if pid else None

    def send(self, data: bytes) -> None:
        """Queues standard input, which `pump` writes."""
        assert self._supervisor.stdin
        if not self._unsent:
            os.set_blocking(self._supervisor.stdin.fileno(), False)
            self._events.register(self._supervisor.stdin, selectors.EVENT_WRITE)
        self._unsent = memoryview(bytes(self._unsent) + data)

    def pump(self) -> bytes:
        """Waits a moment at most, moves what is ready, and returns new standard output."""
        output = b""
        ready = self._events.select(0 if self.ended else POLL_SECONDS)
        for key, _ in ready:
            if key.fileobj is self._supervisor.stdin:
                self._write(key.fd)
            elif not (data := os.read(key.fd, _CHUNK)):
                self._events.unregister(key.fileobj)
            elif key.fileobj is self._line:
                self._said += data
            elif key.fileobj is self._supervisor.stdout:
                output = data
            else:
                self.stderr.add(data)
        # Not the pipes' end: those stay open in a program whose supervisor was killed.
        self.ended = self._line not in self._events.get_map() and not self._events.select(0)
        return output

    def stop(self) -> None:
        """Asks the supervisor to end the process. `pump` goes on until it has."""
        with contextlib.suppress(OSError):
            self._line.shutdown(socket.SHUT_WR)

    def abort(self) -> None:
        if "status" not in self._report and (pid := self.pid):
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGABRT)

    def close(self) -> None:
        """Returns once nothing of the process is left."""
        if self._line.fileno() < 0:
            return
        self.stop()
        while data := self._line.recv(_CHUNK):
            self._said += data
        if "status" not in self._report and (pid := self.pid):
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
        self._supervisor.wait()
        self.ended = True
        supervisor = self._supervisor
        for stream in (self._line, supervisor.stdin, supervisor.stdout, supervisor.stderr):
            if stream:
                stream.close()

    def ending(self, *, stopped: bool = False) -> tuple[Ending, int, str]:
        """How a closed process ended, with what status, and in words. We may have `stopped` it."""
        report = self._report
        if "failed" in report:
            raise SetupError(f"{self._name} could not be started: {report['failed']}")
        status = int(report.get("status", -signal.SIGKILL))
        if "status" not in report and self._supervisor.returncode >= 0:
            raise SetupError(f"The supervisor of {self._name} failed: {self.stderr.text()[-500:]}")
        limit = Limit(report["limit"]) if "limit" in report else None
        if status and (limit := limit or limit_behind(status, self.stderr.text(), self._folder)):
            if limit is Limit.SYSTEM and not stopped:
                raise KilledError(f"{self._name} did not finish: {self._limits.describe(limit)}.")
            return Ending.LIMIT, status, self._limits.describe(limit)
        if status < 0:
            return Ending.CRASH, status, describe_status(status)
        return Ending.ERROR if status else Ending.OK, status, ""

    @property
    def _report(self) -> dict[str, str]:
        lines = (line.partition(" ") for line in self._said.decode().splitlines())
        return {key: value for key, _, value in lines}

    def _write(self, descriptor: int) -> None:
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent[:_CHUNK]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if not self._unsent:
            self._events.unregister(descriptor)
