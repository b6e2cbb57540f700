"""What the marks on undefined elements stand for."""

from typing import NamedTuple

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.values.data import Array

# The largest mark wins where several meet, and that should be the earliest cause.
_FIRST_MARK = 2**30 - 1


class Cause(NamedTuple):
    """What a mark stands for."""

    op: Op | None
    why: str
    """A clause about the op, such as "divides by zero"."""
    from_data: bool = True
    """Other inputs might avoid it."""
    allowed: bool = False
    """The op leaves the value open, and that is nobody's fault."""
    stray: int | None = None
    """The first index that is out of range."""


class Causes:
    """Those that one execution came across, each with its mark."""

    def __init__(self) -> None:
        self._in_order: list[Cause] = []
        self._marks: dict[Cause, int] = {}

    def __contains__(self, cause: Cause) -> bool:
        return cause in self._marks

    def marks(self, cause: Cause, where: Array) -> Array:
        if cause not in self._marks:
            self._marks[cause] = _FIRST_MARK - len(self._in_order)
            self._in_order.append(cause)
        return np.where(where, np.int32(self._marks[cause]), np.int32(0))

    def of(self, mark: int) -> Cause:
        return self._in_order[_FIRST_MARK - int(mark)]

    def among(self, marks: Array) -> dict[int, Cause]:
        """What each of these marks stands for, the earliest cause first."""
        distinct = () if marks is None else np.unique(marks)[::-1]
        return {int(mark): self.of(mark) for mark in distinct if mark}

    def out_of_range(self, marks: Array) -> Array:
        """Of these marks, those that come from an index outside its tensor or its vector."""
        some = [mark for mark, cause in self.among(marks).items() if cause.stray is not None]
        return marks * np.isin(marks, some) if some else None
