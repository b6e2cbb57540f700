"""Finds an op on memory that overwrites what it still has to read. Its points have no order."""

from collections.abc import Sequence

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.affine import AffineMap
from passblame.semantics.machine import Value
from passblame.semantics.values.data import Data
from passblame.semantics.values.indexing import as_tensor
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import MemRef
from passblame.semantics.values.races import Race
from passblame.semantics.values.structured import extents_of, in_space

_IN_ANY_ORDER = "the iterations of a linalg op may run in any order"


def note_overlaps(
    machine: Executor,
    op: Op,
    maps: Sequence[AffineMap],
    args: Sequence[Value],
    read: Sequence[Data],
    outputs: int,
) -> None:
    """Called once the op has written its last `outputs` operands. `read` is what it began with."""
    if machine.races is None or machine.lanes.active is not None:
        return
    first = len(args) - outputs
    for source, target in ((s, t) for s in range(first) for t in range(first, len(args))):
        one, other = args[source], args[target]
        if not (isinstance(one, MemRef) and isinstance(other, MemRef)):
            continue
        buffer = one.base.region.buffer
        if buffer is not other.base.region.buffer or read[source].marks is not None:
            continue
        extents = extents_of(op, maps, [data.shape for data in read])
        old, new = read[source].array, as_tensor(machine, op, one).array
        changed = Data((old != new) & (old == old), read[source].rank)
        parts = [(changed, source), *((_places(machine, args[n]), n) for n in (source, target))]
        lost, here, there = (in_space(machine, op, d, maps[n], extents).array for d, n in parts)
        lost, here = np.broadcast_arrays(lost & (here != there), here)
        if lost.any():
            element = f"element {int(here[lost][0]) // one.type.bits} of {buffer.name}"
            message = (
                f"{op.name} overwrites {element} in one iteration and reads it in another, "
                "with nothing to order the two"
            )
            machine.note(Race(op, message, "overlapping-operands", _IN_ANY_ORDER))


def is_one_view(machine: Executor, one: Value, other: Value) -> bool:
    """Bufferization leaves copies of a view onto itself, which the next passes erase."""
    if not (isinstance(one, MemRef) and isinstance(other, MemRef)):
        return False
    if one.base.region.buffer is not other.base.region.buffer:
        return False
    same = one.shape(machine) == other.shape(machine)
    return same and bool(np.all(_places(machine, one).array == _places(machine, other).array))


def _places(machine: Executor, memory: MemRef) -> Data:
    address = memory.every(machine).address
    return Data(address.array + 8 * memory.base.region.offset, address.rank)
