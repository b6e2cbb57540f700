"""Finds where a list of snapshots turns bad. A pure function of their judgements."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from passblame.model.judgements import Bad, Good, Judgement, Unknown

# A fault that later steps remove again is not the one that reached the end. A short list is read
# from its end, which cannot be misled by one. A bisection looks a little way ahead instead.
_SHORT = 13
_LOOK_AHEAD = 2

Judge = Callable[[int], Judgement]


@dataclass(frozen=True)
class Boundary:
    """Everything strictly between the two is unknown."""

    last_good: int | None
    """None if no snapshot before `first_bad` is known to be good."""
    first_bad: int

    @property
    def exact(self) -> bool:
        return self.last_good == self.first_bad - 1


def find_boundary(first: int, last: int, judge: Judge) -> Boundary | None:
    """Among snapshots `first` to `last`, both included. None unless they end bad.

    Unknown snapshots at the end are passed over. An unknown one is never taken for good.
    """
    judge = cache(judge)
    known = (i for i in range(last, first - 1, -1) if not isinstance(judge(i), Unknown))
    end = next(known, None)
    if end is None or not isinstance(judge(end), Bad):
        return None
    if last - first < _SHORT:
        for index in known:
            if isinstance(judge(index), Good):
                return Boundary(index, end)
            end = index
        return Boundary(None, end)
    good = first - 1
    while True:
        good, bad = _bisect(good, end, judge)
        ahead = range(bad + 1, min(bad + 1 + _LOOK_AHEAD, end))
        healed = next((i for i in ahead if isinstance(judge(i), Good)), None)
        if healed is None:
            return Boundary(good if good >= first else None, bad)
        good = healed


def _bisect(good: int, bad: int, judge: Judge) -> tuple[int, int]:
    while True:
        middle = (good + bad) / 2
        nearest = sorted(range(good + 1, bad), key=lambda i: abs(i - middle))
        known = next((i for i in nearest if not isinstance(judge(i), Unknown)), None)
        if known is None:
            return good, bad
        good, bad = (known, bad) if isinstance(judge(known), Good) else (good, known)
