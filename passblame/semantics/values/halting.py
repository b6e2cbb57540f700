"""Code that never comes to its proper end: it returns an error status, or loops for ever."""

import re
from collections.abc import Sequence

import numpy as np

from passblame.semantics.ir import Block, Op
from passblame.semantics.machine import Exit, Jump, StopError
from passblame.semantics.values.data import Data

_TESTS = (".cond_br", ".BranchConditional")
_PURE = re.compile(
    r"\.(?:i?(?:add|sub|mul|and|or|xor|shl|trunc)i?|[su](?:div|rem|min|max|lessthan)|icmp|cmpi"
    r"|select|constant)$",
    re.IGNORECASE,
)


class HaltError(StopError):
    def __init__(self, op: Op, what: str) -> None:
        super().__init__(f"{op.name} {what}")
        self.op, self.what, self.kernel = op, what, ""


def heed_status(ending: Exit) -> None:
    """A CPU kernel that returns anything but 0 stops the run."""
    for status in ending.values if ending.op.name == "llvm.return" else ():
        if status.marks is None and (code := max(np.ravel(status.array), key=abs)):
            raise HaltError(ending.op, f"gives the error status {code}, which stops the run")


class Loops:
    """Watches one execution of a region for a loop that comes back to where it has been."""

    def __init__(self, region: Sequence[Block]) -> None:
        self._region = region
        self._counters: dict[tuple[int, int], tuple[int, ...]] = {}
        self._trips: dict[int, tuple[int, int, list[bytes] | None]] = {}
        """By a loop's head: the block that jumps back, how often it has, and an earlier state."""

    def heed(self, start: int, jump: Jump) -> None:
        head = jump.block
        latch, trips, earlier = self._trips.pop(head, (start, 0, None))
        if head > start or latch != start:
            return
        if (head, start) not in self._counters:
            self._counters[head, start] = _counters(self._region[head : start + 1], head)
        counters = [jump.arguments[n] for n in self._counters[head, start]]
        if not counters or not all(isinstance(one, Data) for one in counters):
            return
        if (now := [one.array.tobytes() for one in counters]) == earlier:
            what = (
                f"repeats a loop for ever, whose counter comes back to {counters[0].array.flat[0]}"
            )
            raise HaltError(self._region[start].ops[-1], what)
        # A state that is renewed at each power of two finds a cycle of any length.
        self._trips[head] = start, trips + 1, earlier if trips & (trips - 1) else now


def _counters(loop: Sequence[Block], first: int) -> tuple[int, ...]:
    """The arguments of the loop's head that alone decide its test, and their own next values.

    There are none where memory or an inner loop has a say, or there is another way out or back.
    """
    head, test, latch = loop[0], loop[0].ops[-1], loop[-1].ops[-1]
    body = range(first + 1, first + len(loop))
    stays_inside = all(
        block.ops[-1].successors and set(block.ops[-1].successors) <= set(body)
        for block in loop[1:-1]
    )
    is_plain = test.name.endswith(_TESTS) and latch.name.endswith((".br", ".Branch"))
    if not (stays_inside and is_plain and first not in test.successors):
        return ()
    makers = {name: op for block in loop for op in block.ops for name in op.results}
    inner = {name for block in loop[1:] for name in block.arguments}
    seen, pending = set(), [test.operands[0]]
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        if name in inner or (name in makers and not _PURE.search(makers[name].name)):
            return ()
        if name in makers:
            pending += makers[name].operands
        elif name in head.arguments:
            pending.append(latch.operands[head.arguments.index(name)])
    return tuple(n for n, name in enumerate(head.arguments) if name in seen)
