"""`scf.forall`. Its iterations are lanes, unless they are a CPU's own and share its memory."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.slices import mixed
from passblame.semantics.machine import Dialect, StopError, UnsupportedError, Value
from passblame.semantics.trace.tiles.body import distributes
from passblame.semantics.values.data import Array, Data, differs, index, trailing
from passblame.semantics.values.dialects.tensor import slice_indices
from passblame.semantics.values.gpu.threads import as_threads, stage
from passblame.semantics.values.indexing import gather, scatter
from passblame.semantics.values.launch import numbers_to_run
from passblame.semantics.values.machine import DivergenceError, Executor
from passblame.semantics.values.races import Race
from passblame.semantics.values.workgroups import as_workgroups, side_by_side

dialect = Dialect[Executor]()

_GPU_MAPPING = re.compile(r"gpu\.(thread|warp|lane_id|lane)<(\w+)>")


@dataclass(frozen=True)
class Insertion:
    """What one `tensor.parallel_insert_slice` puts into a result, for a group of iterations."""

    op: Op
    result: int
    indices: Sequence[Data]
    values: Data
    mask: Array
    numbers: Array


def iterations(
    machine: Executor, op: Op, args: list[Value]
) -> tuple[list[tuple[Array, Array]], list[int]]:
    """The start and step of each index, and how many values it takes."""
    groups = op.groups(args)
    starts, stops, steps = (
        mixed(op.integers(f"static{name}"), map(machine.defined, dynamic))
        for name, dynamic in zip(("LowerBound", "UpperBound", "Step"), groups, strict=False)
    )
    if any(machine.uniform(step) <= 0 for step in steps):
        raise StopError("scf.forall has a step that is not positive")
    axes = zip(starts, stops, steps, strict=True)
    counts = [max(machine.uniform(-((start - stop) // step)), 0) for start, stop, step in axes]
    return list(zip(starts, steps, strict=True)), counts


@dialect.op("scf.forall")
def forall(machine: Executor, op: Op, args: list[Value]) -> Value:
    axes, counts = iterations(machine, op, args)
    results, total = list(op.groups(args)[3]), math.prod(counts)
    if not total:
        return tuple(results)
    workgroups = distributes(op) and machine.kernel is not None

    def body(numbers: Array) -> list[Insertion]:
        if workgroups:
            as_workgroups(machine, numbers, total)
        places = zip(axes, np.unravel_index(numbers, counts), strict=True)
        indices = [index(start + step * at) for (start, step), at in places]
        return run_body(machine, op, [*indices, *results], numbers)

    if levels := _GPU_MAPPING.findall(op.text("mapping") or ""):
        return _over_threads(machine, op, levels, axes, counts, results)
    if not (workgroups or results):
        for number in range(total):
            body(np.int64(number))
            machine.loop_again()
        return ()
    numbers = numbers_to_run(machine, total) if workgroups else np.arange(total)
    made = [one for group in side_by_side(machine, numbers, body) for one in group]
    return tuple(inserted(machine, results, made, "workgroup" if workgroups else "iteration"))


def _over_threads(
    machine: Executor,
    op: Op,
    levels: Sequence[tuple[str, str]],
    axes: Sequence[tuple[Array, Array]],
    counts: Sequence[int],
    results: list[Data],
) -> Value:
    """Over threads, subgroups or lanes. The one program around it waits for all of them."""
    if stage(machine).per_thread:
        raise UnsupportedError("a loop over threads is left in a kernel that has thread ids")
    ranks = [int(name[-1]) if name[-1].isdigit() else "xyz".index(name) for _, name in levels]
    slowest_first = sorted(range(len(ranks)), key=lambda axis: -ranks[axis])
    total, outermost = math.prod(counts), not machine.lanes.thread_axes
    numbers = np.arange(total).reshape(-1, *(1,) * len(machine.lanes.shape))
    places = np.unravel_index(numbers, [counts[axis] for axis in slowest_first])
    indices = [
        index(start + step * places[slowest_first.index(axis)])
        for axis, (start, step) in enumerate(axes)
    ]
    each = stage(machine).subgroup if levels[0][0] == "warp" else 1
    machine.epoch += outermost
    with machine.within(as_threads(machine, total, each)):
        made = run_body(machine, op, [*indices, *results], numbers)
    machine.epoch += outermost
    return tuple(inserted(machine, results, made, "subgroup" if each > 1 else "thread"))


def run_body(
    machine: Executor, op: Op, arguments: Sequence[Value], numbers: Array
) -> list[Insertion]:
    block = op.regions[0][0]
    shared = block.arguments[len(block.arguments) - len(op.results) :]
    machine.values.update(zip(block.arguments, arguments, strict=True))
    machine.steps += len(block.ops)
    for inner in block.ops[:-1]:
        machine.step(inner)

    def made(insert: Op) -> list[Insertion]:
        if insert.name != "tensor.parallel_insert_slice":
            machine.evaluate(insert, [])
        try:
            args = machine.own([machine.values[name] for name in insert.operands])
            indices, sizes = slice_indices(machine, insert, args)
        except DivergenceError as divergence:
            if not machine.lanes.thread_axes:
                raise
            ways = machine.in_turn(divergence.keys, lambda: made(insert))
            return [one for _, some in ways for one in some]
        result, values = shared.index(insert.operands[1]), args[0].reshaped(sizes)
        return [Insertion(insert, result, indices, values, machine.lanes.active, numbers)]

    return [one for insert in block.ops[-1].children for one in made(insert)]


def inserted(
    machine: Executor, results: list[Data], made: Sequence[Insertion], who: str
) -> list[Data]:
    """Each iteration becomes an axis of its slice, so that one scatter writes them all."""
    depth = len(machine.lanes.shape)

    def own(data: Data) -> Data:
        lanes = (1,) * (depth + 1 - len(data.lanes)) + data.lanes
        return data.moved(
            lambda a: np.moveaxis(np.reshape(a, lanes + data.shape), 0, depth), data.rank + 1
        )

    spread, before = [], list(results)
    for one in made:
        shape = (one.numbers.size, *one.values.shape)
        indices, values = [own(at) for at in one.indices], own(one.values).broadcast(shape)
        mask = (
            None
            if one.mask is None
            else own(Data(trailing(one.mask, one.values.rank), one.values.rank)).array
        )
        if indices:
            changes = _changes(machine, one.op, before[one.result], indices, values)
            mask = changes if mask is None else mask if changes is None else mask & changes
        written = scatter(machine, one.op, results[one.result], indices, values, mask)
        assert written
        results[one.result] = written
        spread.append((one, indices, values, mask))
    for one, indices, values, mask in spread if machine.races is not None else ():
        if not indices:
            continue
        kept = gather(machine, one.op, results[one.result], indices)
        lost = (kept.array != values.array) & (values.array == values.array)
        lost = lost if values.marks is None else lost & (values.marks == 0)
        if (lost if mask is None else lost & mask).any():
            _note_overlap(machine, one, indices, lost if mask is None else lost & mask, who)
    return results


def _changes(
    machine: Executor, op: Op, start: Data, indices: Sequence[Data], values: Data
) -> Array:
    """None if every element does. What an iteration only hands back is no write of its own.

    A tiled scatter inserts the whole shared result, of which it has changed a few elements.
    """
    if values.marks is None and start.marks is not None and start.marks.all():
        return None
    return differs(gather(machine, op, start, indices), values)


def _note_overlap(
    machine: Executor, one: Insertion, indices: Sequence[Data], lost: Array, who: str
) -> None:
    first = np.unravel_index(np.argmax(lost), lost.shape)
    place = [int(np.broadcast_to(at.array, lost.shape)[first]) for at in indices]
    number = one.numbers.ravel()[first[-len(indices) - 1]]
    message = (
        f"{who} {number} writes element {place} of a result, and another {who} writes another "
        "value there"
    )
    machine.note(Race(one.op, message))
