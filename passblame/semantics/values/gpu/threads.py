"""A workgroup's threads as an axis of lanes, and what they exchange with each other."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import numpy as np

from passblame.model.elements import Element
from passblame.semantics.ir import Op
from passblame.semantics.machine import UnsupportedError
from passblame.semantics.values.data import Array, Data, choose, trailing
from passblame.semantics.values.gpu.stages import Threading
from passblame.semantics.values.machine import Executor, Lanes
from passblame.semantics.values.reductions import Combiner, reduce


def stage(machine: Executor) -> Threading:
    found = machine.kernel and machine.kernel.stage
    if not found:
        raise UnsupportedError("an op for GPUs is outside any GPU kernel")
    return found


def as_threads(machine: Executor, count: int, each: int = 1) -> Lanes:
    """The lanes of that many threads, or of that many groups of `each`."""
    lanes = machine.lanes
    machine.room_for([count, *lanes.shape])
    numbers = np.arange(count).reshape(-1, *(1,) * len(lanes.shape))
    slot, slots = lanes.slots.get("thread", (0, 1))
    return replace(
        machine.inside([count]),
        thread=lanes.thread + numbers * each,
        thread_axes=(*lanes.thread_axes, len(lanes.shape) + 1),
        slots={**lanes.slots, "thread": (numbers * slots + slot, count * slots)},
    )


def acting(machine: Executor, op: Op) -> AbstractContextManager[None]:
    """A copy that is still to be spread over the threads is the whole workgroup's doing."""
    own = machine.kernel and machine.kernel.stage
    marker = op.text("__internal_linalg_transform__") if own and own.copies_as_one else None
    is_one = marker == '"copy_to_workgroup_memory"'
    return machine.within(replace(machine.lanes, thread=0)) if is_one else nullcontext()


def thread_ids(machine: Executor) -> list[Array]:
    x, y, _ = stage(machine).size
    number = np.asarray(machine.lanes.thread, np.int64)
    # An axis of size 1 gives the same id to all, which saves an array.
    return [
        number // step % size if size > 1 else np.int64(0)
        for step, size in zip((1, x, x * y), stage(machine).size, strict=True)
    ]


def lane_id(machine: Executor) -> Array:
    return np.asarray(machine.lanes.thread, np.int64) % stage(machine).subgroup


def _axis(machine: Executor) -> tuple[int, int]:
    """How deep the axis of a subgroup's lanes lies, and how many threads are on it."""
    if not machine.lanes.thread_axes:
        raise UnsupportedError("threads exchange values in a kernel that has no threads yet")
    depth = machine.lanes.thread_axes[-1]
    return depth, machine.lanes.shape[-depth]


def _spread(machine: Executor, data: Data) -> Data:
    """With an entry for each thread."""
    depth, count = _axis(machine)
    lanes = np.broadcast_shapes(data.lanes, (count, *(1,) * (depth - 1)))
    return data.moved(lambda a: np.broadcast_to(a, lanes + data.shape))


def from_lane(machine: Executor, op: Op, data: Data, lane: Array) -> Data:
    """For each thread, what the given lane of its own subgroup holds."""
    (depth, count), size = _axis(machine), stage(machine).subgroup
    own = np.arange(count).reshape(-1, *(1,) * (depth - 1))
    source, data = own - own % size + lane, _spread(machine, data)
    absent = (lane < 0) | (lane >= size) | (source >= count)
    picks = trailing(np.where(absent, own, source), data.rank)
    machine.spend(data.array.size)

    def take(array: Array) -> Array:
        array, indices = np.broadcast_arrays(array, picks)
        return np.take_along_axis(array, indices, -depth - data.rank)

    why = "reads from a thread that is not there"
    return data.moved(take).marked(machine.mark(op, why, trailing(absent, data.rank), False))


def grouped(machine: Executor, data: Data, size: int) -> Data:
    """Each `size` threads become one lane, whose value has a new first axis for them."""
    (depth, count), data = _axis(machine), _spread(machine, data)
    if count % size:
        raise UnsupportedError(f"{count} threads do not make whole subgroups of {size}")
    at = len(data.lanes) - depth

    def group(array: Array) -> Array:
        split = array.reshape(*array.shape[:at], count // size, size, *array.shape[at + 1 :])
        return np.moveaxis(split, at + 1, len(data.lanes))

    return data.moved(group, data.rank + 1)


def ungrouped(machine: Executor, data: Data) -> Data:
    """The reverse of `grouped`."""
    depth, count = _axis(machine)
    at = len(data.lanes) - depth

    def ungroup(array: Array) -> Array:
        together = np.moveaxis(array, len(data.lanes), at + 1)
        return together.reshape(*array.shape[:at], count, *together.shape[at + 2 :])

    return data.moved(ungroup, data.rank - 1)


def reduced(
    machine: Executor,
    element: Element,
    combiner: Combiner,
    data: Data,
    size: int | None,
    stride: int = 1,
) -> Data:
    """Over the running threads of each cluster: `size` of them, `stride` apart, or a subgroup."""
    span = min((size or stage(machine).subgroup) * stride, _axis(machine)[1])
    shape, split = data.shape, (span // stride, stride)
    terms = grouped(machine, data, span).reshaped((*split, *shape))
    mask = None
    if machine.lanes.active is not None:
        running = grouped(machine, Data(np.asarray(machine.lanes.active)), span)
        mask = running.reshaped((*split, *(1,) * len(shape))).array
        terms = terms.moved(lambda a: np.broadcast_arrays(a, mask)[0])
    total = reduce(machine, combiner, element, terms, [-terms.rank], None, mask)
    return ungrouped(machine, total.broadcast(terms.shape).reshaped((span, *shape)))


def shared(machine: Executor, data: Data) -> Data:
    """A tensor of which each thread has written a part, as all see it after a barrier.

    One on which threads disagree is each thread's own, and stays as it is.
    """
    axes = [-depth - data.rank for depth in machine.lanes.thread_axes if depth <= len(data.lanes)]
    if data.marks is None or not axes:
        return data
    machine.spend(data.array.size)
    whole = _least_marked(data, axes)
    clash = (data.marks == 0) & (data.array != whole.array) & (data.array == data.array)
    return data if clash.any() else whole.tidied()


def _least_marked(data: Data, axes: Sequence[int]) -> Data:
    for axis in axes:
        best = np.argmin(data.marks, axis, keepdims=True)
        array, marks = (np.take_along_axis(one, best, axis) for one in (data.array, data.marks))
        data = Data(array, data.rank, marks)
    return data


def where_valid(valid: Array, chosen: Data, other: Data) -> Data:
    return choose(trailing(valid, chosen.rank), chosen, other)
