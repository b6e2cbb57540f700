"""Runs workgroups side by side, as lanes."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from passblame.semantics.values.data import Array
from passblame.semantics.values.machine import DivergenceError, Executor

T = TypeVar("T")
_AT_ONCE, _THREADS_AT_ONCE = 1024, 1 << 14


def side_by_side(machine: Executor, numbers: Array, body: Callable[[Array], T]) -> list[T]:
    """Gives `body` groups of these numbers, each as a new axis of lanes.

    Where the lanes of a group turn out to need tensors of different sizes, as ragged tiles do,
    what they wrote is taken back, and those that agree start again on their own.
    """
    outer, results = machine.lanes, []
    stage = machine.kernel and machine.kernel.stage
    size = min(_AT_ONCE, max(_THREADS_AT_ONCE // (stage.threads if stage else 1), 1))
    pending = [numbers[start : start + size] for start in range(0, len(numbers), size)]
    while pending:
        group = pending.pop(0)
        journal, machine.journal = machine.journal, {}
        races = len(machine.races or ())
        try:
            with machine.within(machine.inside([len(group)])):
                results.append(body(group.reshape(-1, *(1,) * len(outer.shape))))
        except DivergenceError as divergence:
            keys = _by_lane(divergence.keys, len(group), len(outer.shape))
            if (
                len(kinds := np.unique(keys, axis=0, return_inverse=True)[1].ravel())
                and not kinds.any()
            ):
                raise
            for buffer, (data, marks) in machine.journal.items():
                buffer.data, buffer.marks = data, marks
            del (machine.races or [])[races:]
            pending[:0] = [group[kinds == kind] for kind in range(kinds.max() + 1)]
        finally:
            machine.journal = None if journal is None else machine.journal | journal
    return results


def as_workgroups(machine: Executor, numbers: Array, total: int) -> None:
    """Makes the innermost lanes workgroups, each with its own copy of local memory."""
    lanes = machine.lanes
    slots, own = {}, np.arange(numbers.size).reshape(numbers.shape)
    for scope in ("workgroup", "thread"):
        slot, count = lanes.slots.get(scope, (0, 1))
        slots[scope] = own * count + slot, numbers.size * count
    machine.lanes = replace(lanes, workgroup=lanes.workgroup * total + numbers, slots=slots)


def _by_lane(keys: Array, count: int, depth: int) -> Array:
    """A row for each lane of the scope that lies inside `depth` axes."""
    if np.ndim(keys) <= depth or keys.shape[-depth - 1] != count:
        return np.zeros((count, 1))
    return np.moveaxis(keys, -depth - 1, 0).reshape(count, -1)
