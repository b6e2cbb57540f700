"""Finds where a list of snapshots turns bad. A pure function of their statuses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from passblame.verdict import Status

# A fault that the next passes remove again is not the one that reached the end.
_LOOK_AHEAD = 2


@dataclass(frozen=True)
class Boundary:
    """Everything strictly between the two is unknown."""

    last_good: int | None
    """None if no snapshot before `first_bad` is known to be good."""
    first_bad: int

    @property
    def exact(self) -> bool:
        return self.last_good == self.first_bad - 1


def find_boundary(first: int, last: int, status: Callable[[int], Status]) -> Boundary | None:
    """Among snapshots `first` to `last`, both included. None unless they end bad.

    Unknown snapshots at the end are passed over. An unknown one is never taken for good.
    """
    status = cache(status)
    end = next((i for i in range(last, first - 1, -1) if status(i) is not Status.UNKNOWN), None)
    if end is None or status(end) is not Status.BAD:
        return None
    good = first - 1
    while True:
        good, bad = _bisect(good, end, status)
        ahead = range(bad + 1, min(bad + 1 + _LOOK_AHEAD, end))
        healed = next((i for i in ahead if status(i) is Status.GOOD), None)
        if healed is None:
            return Boundary(good if good >= first else None, bad)
        good = healed


def _bisect(good: int, bad: int, status: Callable[[int], Status]) -> tuple[int, int]:
    while True:
        middle = (good + bad) / 2
        nearest = sorted(range(good + 1, bad), key=lambda i: abs(i - middle))
        known = next((i for i in nearest if status(i) is not Status.UNKNOWN), None)
        if known is None:
            return good, bad
        good, bad = (known, bad) if status(known) is Status.GOOD else (good, known)
