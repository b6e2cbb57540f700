"""A Python child that answers each line with one line."""

import threading
import time
from typing import NoReturn, Self

from passblame.errors import CancelledError
from passblame.sandbox.endings import Ending, describe_status
from passblame.sandbox.supervised import Supervised

MAX_ANSWER_BYTES = 256 << 20


class ChildError(Exception):
    """A Python child died, timed out, hit a limit or answered with something unusable."""

    def __init__(self, message: str, ending: Ending = Ending.ERROR, stderr: str = "") -> None:
        super().__init__(message)
        self.ending = ending
        self.stderr = stderr


class Child:
    """A Python child with the release first on its path. After a `ChildError` it is closed."""

    def __init__(self, process: Supervised, timeout: float, cancel: threading.Event) -> None:
        self._process, self._timeout, self._cancel = process, timeout, cancel
        self._unread = bytearray()
        self._closed = False
        self._turn = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def stderr(self) -> str:
        """What it has written to standard error up to its last answer, capped."""
        return self._process.stderr.text()

    def ask(self, line: str, timeout: float | None = None) -> str:
        """Sends one line, and returns the answer with its line end."""
        if "\n" in line:
            raise ValueError("a question must be one line")
        with self._turn:
            if self._closed:
                raise ChildError("it has already ended")
            try:
                self._process.send(line.encode(errors="replace") + b"\n")
                return self._answer(self._timeout if timeout is None else timeout)
            except BaseException:
                self.close()  # Or the next question would get this one's answer.
                raise

    def close(self) -> None:
        self._closed = True
        self._process.stop()  # Ends a wait in another thread, which holds the turn.
        with self._turn:
            self._process.close()

    def _answer(self, timeout: float) -> str:
        deadline, searched = time.monotonic() + timeout, 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            if self._cancel.is_set():
                raise CancelledError
            if self._process.ended:
                self._explain_death()
            if searched > MAX_ANSWER_BYTES:
                problem = f"its answer is longer than {MAX_ANSWER_BYTES >> 20} MiB"
                raise ChildError(problem, Ending.LIMIT, self.stderr)
            if time.monotonic() > deadline:
                raise ChildError(f"it took more than {timeout:g} s", Ending.TIMEOUT, self.stderr)
            self._unread += self._process.pump()
        answer = self._unread[: end + 1].decode(errors="replace")
        del self._unread[: end + 1]
        return answer

    def _explain_death(self) -> NoReturn:
        if self._closed:
            raise ChildError("it was closed")
        self._process.close()
        ending, status, detail = self._process.ending()
        message = detail or describe_status(status)
        last_words = self.stderr.strip().splitlines()[-1:]
        if last_words and ending is not Ending.LIMIT:
            message += f": {last_words[0].strip()[:500]}"
        raise ChildError(message, Ending.ERROR if ending is Ending.OK else ending, self.stderr)
