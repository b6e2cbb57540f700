"""Finds accesses whose order nothing fixes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.values.data import Array

Naming = Callable[[int, int], str]
"""What to call the element at a byte of a buffer, given the size of the access."""
_THREADS = 1 << 20
"""More than any workgroup has."""


@dataclass(frozen=True)
class Race:
    op: Op
    message: str
    """What happens, as a clause."""
    rule: str = "unordered-accesses"
    because: str = "workgroups, and threads between two barriers, may run in any order"
    place: tuple[str, str] | None = None
    """The executable and the export."""


def agents(workgroup: Array, thread: Array) -> Array:
    """One positive number for each thread of each workgroup."""
    return np.asarray(workgroup, np.int64) * _THREADS + thread + 1


def _both(one: int, other: int) -> tuple[str, str]:
    (group, thread), (rival, its) = (divmod(agent - 1, _THREADS) for agent in (one, other))
    if group != rival:
        return f"workgroup {group}", f"workgroup {rival}"
    return f"thread {thread} of workgroup {group}", f"thread {its}"


class Accesses:
    """Who last touched each element of a buffer in one way. Two are kept, to tell one from many.

    Threads count as one in runs of `team`. In `local` memory no two workgroups meet.
    """

    def __init__(self, size: int, team: int, local: bool) -> None:
        self.team, self.local = team, local
        self.who = np.zeros((2, size), np.int64)
        self.epoch = np.zeros((2, size), np.int32)
        self.op = np.zeros((2, size), np.int32)
        self.together = np.zeros(size, bool)
        """Several touched it in one op."""

    def note(self, places: Array, who: Array, epoch: int, op: int) -> None:
        before = self.who[0, places]
        older = places[self._differ(before, who) & (before != 0)]
        for table in (self.who, self.epoch, self.op):
            table[1, older] = table[0, older]
        self.who[0, places], self.epoch[0, places], self.op[0, places] = who, epoch, op
        lost = self._differ(self.who[0, places], who)
        twice = places[lost]
        self.who[1, twice], self.epoch[1, twice], self.op[1, twice] = who[lost], epoch, op
        self.together[places], self.together[twice] = False, True

    def rival(
        self, places: Array, who: Array, epoch: int, alone: bool = False
    ) -> tuple[int, int, int] | None:
        """The position of an access that nothing orders with a noted one, its agent and its op.

        With `alone`, what several threads did together is taken for each one's own doing.
        """
        for row in range(2):
            other = self.who[row, places]
            apart = (other - 1) // _THREADS != (who - 1) // _THREADS
            unordered = (self.epoch[row, places] == epoch) & ~(alone & self.together[places])
            clash = np.where(apart, not self.local, unordered & self._differ(other, who))
            if (clash := clash & (other != 0)).any():
                at = int(np.argmax(clash))
                return at, int(other[at]), int(self.op[row, places[at]])
        return None

    def _differ(self, one: Array, other: Array) -> Array:
        return (one - 1) // self.team != (other - 1) // self.team


class Watch:
    """Over one buffer, for one dispatch. A write that changes nothing does no harm."""

    def __init__(self, size: int, name: Naming, team: int = 1, local: bool = False) -> None:
        self._name = name
        self._reads, self._writes = (Accesses(size, team, local) for _ in range(2))
        self._ops: dict[Op, int] = {}

    def read(self, op: Op, places: Array, who: Array, epoch: int, step: int) -> Race | None:
        rival = self._writes.rival(places, who, epoch, alone=True)
        self._reads.note(places, who, epoch, self._ops.setdefault(op, len(self._ops)))
        return rival and self._race(op, "reads", "writes", places, step, who, *rival)

    def write(self, op: Op, places: Array, who: Array, epoch: int, step: int) -> Race | None:
        """For the writes that change an element, as it was before the op or as it is after it."""
        self._writes.note(places, who, epoch, self._ops.setdefault(op, len(self._ops)))
        if rival := self._reads.rival(places, who, epoch):
            return self._race(op, "writes", "reads", places, step, who, *rival)
        return None

    def overwrite(self, op: Op, places: Array, who: Array, epoch: int, step: int) -> Race | None:
        """For the writes that replace another's value."""
        rival = self._writes.rival(places, who, epoch, alone=True)
        return rival and self._race(op, "writes", "writes", places, step, who, *rival)

    def collision(self, op: Op, place: int, step: int, one: int, other: int) -> Race:
        """For two lanes of one op that write different values to one element."""
        number = self._ops.setdefault(op, len(self._ops))
        return self._race(op, "writes", "writes", [place], step, [one], 0, other, number)

    def _race(
        self, op: Op, does: str, did: str, places: Array, step: int, who: Array, *rival: int
    ) -> Race:
        at, other, its = rival
        one, two = _both(int(who[at]), other)
        return Race(
            op,
            f"{one} {does} {self._name(int(places[at]), step)} ({op.name}), and {two} {did} "
            f"it ({list(self._ops)[its].name}), with nothing to order the two",
        )
