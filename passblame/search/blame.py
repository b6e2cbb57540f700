"""The one search: which step of a timeline makes an oracle's judgement turn bad."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from passblame.model.judgements import Bad, Judgement, Unknown
from passblame.model.scenario import Snapshot
from passblame.search.boundary import Boundary, find_boundary


class Timeline(Protocol):
    """Steps in order, with the module after each: the phases, or some passes."""

    @property
    def steps(self) -> Sequence[object]: ...

    def snapshot(self, index: int) -> Snapshot:
        """The module after a step, or at the start for -1."""

    def open(self, index: int) -> "Timeline | None":
        """The finer steps inside a step, if it has any."""

    def replay(self, index: int) -> Snapshot | Unknown:
        """The module after the step has run once more, alone, on the snapshot before it."""


class Oracle(Protocol):
    def judge(self, snapshot: Snapshot) -> Judgement: ...


@dataclass(frozen=True)
class Blamed:
    """The snapshot before the step is good, the one after it bad, and a replay does the same."""

    timeline: Timeline
    index: int
    bad: Bad
    judgements: Mapping[int, Judgement]
    """Of the snapshots of that timeline that the search looked at."""


class Doubt(Enum):
    VANISHED = auto()
    """A step went bad, and none of the finer steps inside it does."""
    FROM_THE_START = auto()
    """The timeline is bad before its first step."""
    HIDDEN = auto()
    """Unknown snapshots come before the first bad one."""
    UNCONFIRMED = auto()
    """A replay of the one suspect does not give the same finding."""
    UNSEEN = auto()
    """The last snapshots are unknown, and what comes of them is known to be bad."""
    UNPROVEN = auto()
    """The oracle may be mistaken about what the one suspect brings in."""
    UNDISTRIBUTED = auto()
    """What changed is the snapshot's meaning, because of something that no step did."""


@dataclass(frozen=True)
class Suspects:
    """Something goes bad, and no one step can be blamed."""

    timeline: Timeline
    indices: range
    bad: Bad
    judgements: Mapping[int, Judgement]
    doubt: Doubt
    reason: str = ""
    """Why the snapshot or the replay in question is unknown, if it is."""


def locate(timeline: Timeline, oracle: Oracle) -> tuple[Boundary | None, dict[int, Judgement]]:
    """Where this timeline turns bad for good, without opening or replaying a step."""
    judgements: dict[int, Judgement] = {}

    def judge(index: int) -> Judgement:
        judgements[index] = oracle.judge(timeline.snapshot(index))
        return judgements[index]

    return find_boundary(-1, len(timeline.steps) - 1, judge), judgements


def blame(timeline: Timeline, oracle: Oracle) -> Blamed | Suspects | None:
    """None unless the timeline ends bad. Opens steps for as long as they have finer ones."""
    boundary, judgements = locate(timeline, oracle)
    if boundary is None:
        return None
    index, bad = boundary.first_bad, judgements[boundary.first_bad]
    assert isinstance(bad, Bad)
    if index < 0:
        return Suspects(timeline, range(0), bad, judgements, Doubt.FROM_THE_START)
    if (finer := timeline.open(index)) is not None:
        return blame(finer, oracle) or Suspects(finer, range(0), bad, {}, Doubt.VANISHED)
    if isinstance(before := judgements[index - 1], Unknown):
        first = 0 if boundary.last_good is None else boundary.last_good + 1
        hidden = range(first, index + 1)
        return Suspects(timeline, hidden, bad, judgements, Doubt.HIDDEN, before.reason)
    replayed = timeline.replay(index)
    again = replayed if isinstance(replayed, Unknown) else oracle.judge(replayed)
    if bad.came_back_in(again):
        return Blamed(timeline, index, bad, judgements)
    reason = again.reason if isinstance(again, Unknown) else ""
    return Suspects(timeline, range(index, index + 1), bad, judgements, Doubt.UNCONFIRMED, reason)
