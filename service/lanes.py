"""Heavy work that a request has to wait for: a few pieces at a time, each in its own process."""

import threading
from collections.abc import Callable
from typing import TypeVar

from passblame.errors import RequestError, SetupError
from service import apart

SECONDS = 60
MEMORY = 1 << 30

T = TypeVar("T")


class Lane:
    def __init__(self, *, at_once: int, waiting: int) -> None:
        self._turns = threading.Semaphore(at_once)
        self._places = threading.Semaphore(at_once + waiting)

    def run(self, work: Callable[[], T], *, size: int = 0) -> T:
        """`size` is the bytes that `work` holds. Raises `SetupError` while the lane is full."""
        if not self._places.acquire(blocking=False):
            raise SetupError("too many large requests are waiting")
        try:
            with self._turns:
                return apart.call(work, seconds=SECONDS, memory=MEMORY + 4 * size)
        finally:
            self._places.release()

    def read(self, work: Callable[[], T], *, light: bool, size: int = 0) -> T:
        """For reading what a caller sent. `light` work is not worth starting a process for."""
        try:
            return work() if light else self.run(work, size=size)
        except apart.LimitError as error:
            raise RequestError(
                f"Reading this needs {error}. Give the module and the data as plain files, and "
                "shorten any logs."
            ) from None


# Whoever waits holds one of the server's 40 threads, so strangers must not be able to take all.
STRANGERS = Lane(at_once=2, waiting=8)
COMPARISONS = Lane(at_once=2, waiting=8)
MAINTAINERS = Lane(at_once=2, waiting=40)


def lane_for(*, maintainer: bool) -> Lane:
    return MAINTAINERS if maintainer else STRANGERS
