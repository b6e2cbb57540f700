"""A phase's passes, with the long stretches that the bisection skipped set apart."""

from collections.abc import Sequence
from itertools import groupby

from passblame.verdict import PassStatus, Status

_LONGEST_UNFOLDED = 4


def stretches(passes: Sequence[PassStatus]) -> list[tuple[list[PassStatus], bool]]:
    """The passes in order, each stretch with whether to fold it."""
    groups = groupby(passes, key=lambda step: step.status is Status.NOT_EXAMINED and not step.mark)
    found = ((list(group), skipped) for skipped, group in groups)
    return [(steps, skipped and len(steps) > _LONGEST_UNFOLDED) for steps, skipped in found]
