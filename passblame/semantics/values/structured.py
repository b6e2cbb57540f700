"""Runs the body of a structured op over its iteration space, with the points as lanes."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from operator import itemgetter

import numpy as np

from passblame.semantics.ir import Block, Op, ValueId
from passblame.semantics.ir.affine import AffineMap
from passblame.semantics.machine import StopError, UnsupportedError, Value
from passblame.semantics.values.data import Data, combine
from passblame.semantics.values.indexing import gather, grid, scatter
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.reductions import COMBINERS, Combiner, contract, reduce

# The points are taken this many at a time, which bounds the memory of the values between ops.
_CHUNK = 1 << 22
_SCALAR_DIALECTS = ("arith.", "complex.")


@dataclass(frozen=True)
class Fold:
    """A result that is its old value, combined with a term that depends on no result."""

    op: Op
    combiner: Combiner
    term: ValueId
    product: Op | None
    """The multiplication that gives the term, for a sum of products."""


def extents_of(op: Op, maps: Sequence[AffineMap], shapes: Sequence[Sequence[int]]) -> list[int]:
    extents: dict[str, int] = {}
    for map_, shape in zip(maps, shapes, strict=True):
        for result, size in zip(map_.results, shape, strict=True):
            if isinstance(result, str) and extents.setdefault(result, size) != size:
                raise StopError(f"the operands of {op.name} disagree on a size")
    if missing := [name for name in maps[0].names if name not in extents]:
        raise UnsupportedError(f"no operand of {op.name} gives the size of its loop {missing[0]}")
    return [extents[name] for name in maps[0].names]


def in_space(
    machine: Executor, op: Op, data: Data, map_: AffineMap, extents: Sequence[int]
) -> Data:
    """The operand's element for each point, with the size 1 on the loops that it ignores."""
    if (loops := _loops(map_)) is not None:
        sizes = [extents[loop] if loop in loops else 1 for loop in range(len(extents))]
        return data.transposed(np.argsort(loops).tolist()).reshaped(sizes)
    return gather(machine, op, data, _indices(map_, extents))


def out_of_space(data: Data, map_: AffineMap, shape: Sequence[int]) -> Data:
    """The reverse of `in_space`, for a map that only picks loops."""
    loops = _loops(map_)
    assert loops is not None
    sizes = [shape[loops.index(loop)] if loop in loops else 1 for loop in range(data.rank)]
    kept = data.broadcast(sizes).reshaped([sizes[loop] for loop in sorted(loops)])
    return kept.transposed([sorted(loops).index(loop) for loop in loops])


def run_structured(
    machine: Executor, op: Op, maps: Sequence[AffineMap], operands: Sequence[Data], outputs: int
) -> list[Data]:
    """The last `outputs` operands are the destinations. The body has one argument for each."""
    extents = extents_of(op, maps, [operand.shape for operand in operands])
    targets = operands[len(operands) - outputs :]
    if 0 in extents:
        return list(targets)
    depth, block = len(machine.lanes.shape), op.regions[0][0]
    spaced = [
        in_space(machine, op, operand, map_, extents).as_lanes(depth)
        for operand, map_ in zip(operands, maps, strict=True)
    ]
    inputs, states = spaced[: len(spaced) - outputs], spaced[len(spaced) - outputs :]
    space = _Space(machine, op, block, extents, inputs)
    reduced = [
        tuple(loop for loop, n in enumerate(extents) if n > 1 and state.array.shape[loop] == 1)
        for state in states
    ]
    folds = _folds(block, outputs) if any(reduced) else None
    states = space.run(states, reduced, folds)
    results = []
    for state, target, map_ in zip(states, targets, maps[len(maps) - outputs :], strict=True):
        whole = state.from_lanes(state.array.shape[: len(extents)], depth)
        if _loops(map_) is not None:
            results.append(out_of_space(whole, map_, target.shape))
        else:
            results.append(_written(machine, op, target, _indices(map_, extents), whole))
    return results


@dataclass(frozen=True)
class _Space:
    machine: Executor
    op: Op
    block: Block
    extents: Sequence[int]
    inputs: Sequence[Data]

    def run(
        self, states: list[Data], reduced: Sequence[tuple[int, ...]], folds: Sequence[Fold] | None
    ) -> list[Data]:
        whole = [range(extent) for extent in self.extents]
        serial = sorted({loop for loops in reduced for loop in loops})
        if serial and folds is None:
            return self._in_turn(states, whole, serial)
        return self._in_chunks(states, whole, serial, reduced, folds)

    def _in_chunks(
        self,
        states: list[Data],
        box: list[range],
        serial: Sequence[int],
        reduced: Sequence[tuple[int, ...]],
        folds: Sequence[Fold] | None,
    ) -> list[Data]:
        points = math.prod(map(len, box)) * math.prod(self.machine.lanes.shape)
        free = [loop for loop in range(len(box)) if loop not in serial and len(box[loop]) > 1]
        if points <= _CHUNK or not free or (folds and all(fold.product for fold in folds)):
            return self._at_once(states, box, reduced, folds)
        loop, size = free[0], max(len(box[free[0]]) * _CHUNK // points, 1)
        parts = []
        for start in range(0, len(box[loop]), size):
            part = [*box[:loop], box[loop][start : start + size], *box[loop + 1 :]]
            key = (*(slice(None),) * loop, slice(start, start + size))
            own = [state.moved(itemgetter(key)) for state in states]
            parts.append(self._in_chunks(own, part, serial, reduced, folds))
        return [self._joined(column, loop) for column in zip(*parts, strict=True)]

    def _at_once(
        self,
        states: list[Data],
        box: Sequence[range],
        reduced: Sequence[tuple[int, ...]],
        folds: Sequence[Fold] | None,
    ) -> list[Data]:
        machine = self.machine
        with self._entered(box, states):
            if folds is None:
                results = self._body(())
            else:
                self._body([op for fold in folds for op in (fold.op, fold.product) if op])
                results = [
                    self._folded(*row, box) for row in zip(folds, states, reduced, strict=True)
                ]
        depth = len(machine.lanes.shape)
        return [
            _filled(r, s.array.shape[: len(box)], depth)
            for r, s in zip(results, states, strict=True)
        ]

    def _in_turn(
        self, states: list[Data], whole: Sequence[range], serial: Sequence[int]
    ) -> list[Data]:
        """For a body that is no plain fold: the loops that a result ignores run in order."""
        if len({state.array.shape[: len(whole)] for state in states}) > 1:
            raise UnsupportedError(f"the results of {self.op.name} reduce different loops")
        depth, shape = len(self.machine.lanes.shape), states[0].array.shape[: len(whole)]
        self.machine.spend(1000 * math.prod(len(whole[loop]) for loop in serial))
        for point in product(*(whole[loop] for loop in serial)):
            box = list(whole)
            for loop, at in zip(serial, point, strict=True):
                box[loop] = range(at, at + 1)
            with self._entered(box, states):
                states = self._body(())
            self.machine.loop_again()
        return [_filled(state, shape, depth) for state in states]

    @contextmanager
    def _entered(self, box: Sequence[range], states: Sequence[Data]) -> Iterator[None]:
        machine, outer = self.machine, self.machine.point
        cut = [slice(loop.start, loop.stop) for loop in box]

        def part(array: Value) -> Value:
            return array[
                tuple(c if n > 1 else slice(None) for c, n in zip(cut, array.shape, strict=False))
            ]

        arguments = [*(one.moved(part) for one in self.inputs), *states]
        machine.values.update(zip(self.block.arguments, arguments, strict=False))
        rest = len(box) + len(machine.lanes.shape)
        machine.point = [
            Data(np.arange(loop.start, loop.stop).reshape(-1, *(1,) * (rest - n - 1)))
            for n, loop in enumerate(box)
        ]
        try:
            with machine.within(machine.inside([len(loop) for loop in box])):
                yield
        finally:
            machine.point = outer

    def _body(self, skipped: Sequence[Op]) -> list[Data]:
        machine, (*ops, terminator) = self.machine, self.block.ops
        machine.steps += len(ops)
        for op in ops:
            if op not in skipped:
                machine.step(op)
        return [] if skipped else [machine.values[name] for name in terminator.operands]

    def _folded(
        self, fold: Fold, state: Data, loops: tuple[int, ...], box: Sequence[range]
    ) -> Data:
        machine, element = self.machine, fold.op.type.scalar
        rank = len(machine.lanes.shape)

        def spread(name: ValueId) -> Data:
            value: Data = machine.values[name]
            shape = (1,) * (rank - value.array.ndim) + value.array.shape
            full = tuple(len(box[n]) if n in loops else size for n, size in enumerate(shape))
            return value.moved(lambda a: np.broadcast_to(a, full))

        if fold.product:
            left, right = map(spread, fold.product.operands)
            return contract(machine, element, left, right, loops, state)
        return reduce(machine, fold.combiner, element, spread(fold.term), loops, state)

    def _joined(self, parts: Sequence[Data], loop: int) -> Data:
        depth, rank = len(self.machine.lanes.shape), len(self.extents)
        own = [part.from_lanes(part.array.shape[:rank], depth) for part in parts]
        return combine(own, lambda *arrays: np.concatenate(arrays, loop - rank), rank).as_lanes(
            depth
        )


def _filled(value: Data, shape: Sequence[int], depth: int) -> Data:
    """A scalar of the body, repeated so that it has an element for each of the result's."""
    return value.from_lanes(shape, depth).as_lanes(depth)


def _loops(map_: AffineMap) -> list[int] | None:
    """The loop on each of the operand's axes, if the map only picks distinct loops."""
    plain = all(isinstance(result, str) for result in map_.results)
    if not plain or len(set(map_.results)) < len(map_.results):
        return None
    return [map_.names.index(str(result)) for result in map_.results]


def _indices(map_: AffineMap, extents: Sequence[int]) -> list[Data]:
    ones = np.zeros((1,) * len(extents), np.int64)
    return [Data(ones + at, len(extents)) for at in map_([axis.array for axis in grid(extents)])]


def _written(
    machine: Executor, op: Op, target: Data, indices: Sequence[Data], values: Data
) -> Data:
    places = np.stack(np.broadcast_arrays(*(one.array for one in indices))).reshape(
        len(indices), -1
    )
    if np.unique(places, axis=1).shape[1] < places.shape[1]:
        raise UnsupportedError(f"several points of {op.name} write one element")
    written = scatter(machine, op, target, indices, values)
    assert written
    return written


def _folds(block: Block, outputs: int) -> list[Fold] | None:
    every = [op for top in block.ops for op in (top, *top.walk())]
    uses = Counter(name for op in every for name in op.operands)
    makers = {op.results[0]: op for op in block.ops if len(op.results) == 1}
    folds = []
    for state, result in zip(block.arguments[-outputs:], block.ops[-1].operands, strict=True):
        op = makers.get(result)
        if op is None or not op.name.startswith(_SCALAR_DIALECTS) or state not in op.operands:
            return None
        combiner = COMBINERS.get(op.name.rpartition(".")[2])
        if combiner is None or uses[state] != 1 or uses[result] != 1:
            return None
        term = op.operands[op.operands[0] == state]
        inner = makers.get(term)
        multiplies = inner and inner.name in ("arith.mulf", "arith.muli", "complex.mul")
        is_product = multiplies and combiner.function is np.add and uses[term] == 1
        folds.append(Fold(op, combiner, term, inner if is_product else None))
    return folds
