"""`iree_linalg_ext`'s attention, whole and online."""

import math
from collections.abc import Container, Sequence

import numpy as np

from passblame.model.elements import Element, element_named
from passblame.semantics.ir import Op
from passblame.semantics.ir.affine import AffineMap, parse_maps
from passblame.semantics.machine import Dialect, Value
from passblame.semantics.values.data import Array, Data, choose, holder
from passblame.semantics.values.dialects.arith import DIVISION
from passblame.semantics.values.elementwise import Function, float_result
from passblame.semantics.values.indexing import as_tensor, deliver
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.reductions import COMBINERS, contract, reduce
from passblame.semantics.values.rounding import Error, limits
from passblame.semantics.values.structured import extents_of, in_space, out_of_space

dialect = Dialect[Executor]()

_EXP = Error(2.0**-18)


class _AttentionSpace:
    """The operands in the op's iteration space, in which scores are computed in f32 at least."""

    def __init__(self, machine: Executor, op: Op, args: list[Value], outputs: int) -> None:
        self.machine, self.op, self.targets = machine, op, args[-outputs:]
        operands = [as_tensor(machine, op, arg) for arg in args]
        maps = list(parse_maps(op.text("indexing_maps") or ""))
        if len(maps) < len(args):
            maps.insert(3, AffineMap(maps[0].names, ()))
        self.maps, self.shapes = maps, [operand.shape for operand in operands]
        self.extents = extents_of(op, maps, self.shapes)
        spaced = [
            in_space(machine, op, *pair, self.extents) for pair in zip(operands, maps, strict=True)
        ]
        self.query, self.key, self.value, self.scale, *self.masks = spaced[:-outputs]
        self.states = spaced[-outputs:]
        in_query, in_key, in_value, *_ = (set(map_.results) for map_ in maps)
        in_output = set(maps[-outputs].results)
        self.depth = self._axes((in_query & in_key) - in_value - in_output)
        self.keys = self._axes((in_key & in_value) - in_query - in_output)
        wide = op.operand_types[0].width == 64
        self.element: Element = element_named("f64" if wide else "f32") or op.type.scalar

    def _axes(self, names: Container[object]) -> list[int]:
        loops = self.maps[0].names
        return [axis - len(loops) for axis, name in enumerate(loops) if name in names]

    def compute(
        self,
        function: Function,
        *operands: Data,
        error: Error | None = None,
        element: Element | None = None,
    ) -> Data:
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
        self.machine.room_for(shape)
        spread = [operand.broadcast(shape) for operand in operands]
        return float_result(self.machine, self.op, spread, function, error, element or self.element)

    def constant(self, number: float) -> Data:
        rank = len(self.extents)
        return Data(np.full((1,) * rank, number, holder(self.element)), rank)

    def scores(self) -> Data:
        """IREE scales the query in its own type first, which can round."""
        machine, op = self.machine, self.op
        narrow = op.operand_types[0].scalar
        error = Error(float(limits(narrow).eps) / 2 if narrow.width >= 16 else 0.0)
        query = self.compute(np.multiply, self.query, self.scale, error=error)
        scores = contract(machine, self.element, query, self.key, self.depth, self.constant(0))
        if op.regions and op.regions[0] and len(op.regions[0][0].ops) > 1:
            outer, depth = machine.point, len(machine.lanes.shape)
            axes = np.indices(scores.shape, sparse=True)
            machine.point = [Data(axis, scores.rank).as_lanes(depth) for axis in axes]
            try:
                (scores,) = machine.scalars(op, [scores])
            finally:
                machine.point = outer
        for mask in self.masks:
            if op.operand_types[4].is_float:
                scores = self.compute(np.add, scores, mask)
            else:
                scores = choose(mask.array & 1 != 0, scores, self.constant(-math.inf)).marked(
                    mask.marks
                )
        return scores

    def over_keys(self, kind: str, terms: Data, start: Data | None = None) -> Data:
        return reduce(self.machine, COMBINERS[kind], self.element, terms, self.keys, start)

    def weighted(self, weights: Data, start: Data) -> Data:
        narrow = self.op.operand_types[2].scalar
        error = Error(float(limits(narrow).eps) / 2)
        weights = self.compute(np.positive, weights, error=error)
        return contract(self.machine, self.element, weights, self.value, self.keys, start)

    def results(self, values: Sequence[Data]) -> Value:
        first = len(self.maps) - len(values)
        results = [
            out_of_space(
                self.compute(np.positive, value, element=self.op.operand_types[n].scalar),
                self.maps[n],
                self.shapes[n],
            )
            for n, value in enumerate(values, first)
        ]
        return deliver(self.machine, self.op, self.targets, results)


def _difference(score: Array, largest: Array) -> Array:
    return np.where(largest == -np.inf, score, score - largest)


@dialect.op("iree_linalg_ext.attention")
def attention(machine: Executor, op: Op, args: list[Value]) -> Value:
    space = _AttentionSpace(machine, op, args, 1)
    scores = space.scores()
    largest = space.over_keys("maximumf", scores)
    weights = space.compute(lambda s, m: np.exp(_difference(s, m)), scores, largest, error=_EXP)
    total = space.over_keys("add", weights)
    result = space.compute(
        np.divide, space.weighted(weights, space.constant(0)), total, error=DIVISION
    )
    # Releases differ on whether a row with no key left is 0 or NaN.
    open_ = machine.leave_open(op, "has a row whose keys are all masked", total.array == 0)
    return space.results([result.marked(open_)])


@dialect.op("iree_linalg_ext.online_attention")
def online_attention(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Its running maximum is in units of log2, unless it is configured otherwise."""
    space = _AttentionSpace(machine, op, args, 3)
    natural = "use_exp2 = false" in (op.text("decomposition_config") or "")
    power, unit = (np.exp, 1.0) if natural else (np.exp2, math.log2(math.e))
    output, largest, total = space.states
    scores = space.compute(lambda s: s * unit, space.scores())
    new = space.over_keys("maximumf", scores, largest)
    weights, fading = (
        space.compute(lambda s, m: power(_difference(s, m)), one, new, error=_EXP)
        for one in (scores, largest)
    )
    output, total = (space.compute(np.multiply, one, fading) for one in (output, total))
    return space.results(
        [space.weighted(weights, output), new, space.over_keys("add", weights, total)]
    )
