"""What an analysis reports while it works."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum


class Stage(StrEnum):
    INSTALL = "install"
    COMPILE = "compile"
    RUN = "run"
    EVALUATE = "evaluate"
    SEARCH = "search"
    CONFIRM = "confirm"
    PROBE = "probe"
    COMPARE = "compare"
    RELEASES = "releases"
    WORKAROUNDS = "workarounds"
    REDUCE = "reduce"


@dataclass(frozen=True)
class Progress:
    stage: Stage
    message: str


Reporter = Callable[[Progress], None]


def silent(progress: Progress) -> None:
    """The reporter for callers that want no progress."""


class SharedReporter:
    """For threads that work side by side. The latest report is always of work that is under way."""

    def __init__(self, report: Reporter) -> None:
        self._report = report
        self._under_way: dict[int, Progress] = {}
        """For each thread, in the order in which they were shown."""
        self._lock = threading.Lock()

    @classmethod
    def of(cls, report: Reporter) -> "SharedReporter":
        return report if isinstance(report, cls) else cls(report)

    def __call__(self, progress: Progress) -> None:
        with self._lock:
            self._under_way.pop(threading.get_ident(), None)
            self._under_way[threading.get_ident()] = progress
            self._report(progress)

    def step_aside(self) -> None:
        """The calling thread has ended its work, or waits for another."""
        with self._lock:
            was_shown = next(reversed(self._under_way), None) == threading.get_ident()
            self._under_way.pop(threading.get_ident(), None)
            if was_shown and self._under_way:
                self._report(next(reversed(self._under_way.values())))
