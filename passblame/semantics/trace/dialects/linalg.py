"""The `linalg` dialect: shapes always, and the data of small ops when the host asks for it."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import product

from passblame.model.elements import pack
from passblame.semantics.ir import Op, ValueId
from passblame.semantics.ir.affine import AffineMap, parse_maps
from passblame.semantics.ir.numbers import unsigned, wrap
from passblame.semantics.ir.slices import linear
from passblame.semantics.ir.types import Shape
from passblame.semantics.machine import Dialect, StopError, Value
from passblame.semantics.trace.compute import captured, compute, formula_of, retyped
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.operands import check_operands, iteration_space
from passblame.semantics.trace.values import Tensor, UnknownValue, splat

dialect = Dialect[Tracer]()
# The data of an op with more iterations than this is never worked out.
_MAX_POINTS = 4096


@dialect.op("linalg.fill", lenient=True)
def fill(machine: Tracer, op: Op, args: list[Value]) -> Value:
    value, target = args
    if not isinstance(target, Tensor):
        return machine.skip(
            op, args, target.reason if isinstance(target, UnknownValue) else op.name
        )
    if op.operand_types[0].element != op.type.element:
        return compute(machine, op, args, read=[value])
    return Tensor.of(op.type, target.shape, splat(value, op.type))


@dialect.op("linalg.index")
def index(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return machine.point[op.integer("dim")]


def _moves_data(machine: Tracer, op: Op, maps: Sequence[AffineMap], args: list[Value]) -> Value:
    """A generic that only copies or fills is followed as such, since passes turn it into one."""
    block = op.regions[0][0]
    if len(op.results) != 1 or any(o.name != "arith.constant" for o in block.ops[:-1]):
        return None
    (yielded,), target = block.ops[-1].operands, args[-1]
    if not maps[-1].is_identity:
        return None
    if yielded not in block.arguments:
        return Tensor.of(op.type, target.shape, splat(captured(machine, op)[0], op.type))
    position = block.arguments.index(yielded)
    source = args[position]
    if isinstance(source, Tensor) and maps[position].is_identity:
        return retyped(source, op, target.shape)
    return None


@dialect.op("linalg.generic", lenient=True)
def generic(machine: Tracer, op: Op, args: list[Value]) -> Value:
    shaped = (v for v, t in zip(args, op.operand_types, strict=True) if t.kind != "scalar")
    for value in shaped:
        if not isinstance(value, Tensor):
            return _unknown(machine, op, args, value)
    maps = parse_maps(op.text("indexing_maps") or "[]")
    extents = iteration_space(machine, op, maps, args)
    if (moved := _moves_data(machine, op, maps, args)) is not None:
        return moved
    formula, block = formula_of(op), op.regions[0][0]
    read = [v for v, name in zip(args, block.arguments, strict=True) if name in formula.used]
    outside = {use: machine.values[use] for use in formula.outside if not isinstance(use, Op)}

    @cache
    def results() -> list[bytes] | None:
        if math.prod(extents) > _MAX_POINTS:
            return None
        return _run(machine, op, maps, extents, args, outside)

    def evaluate(index: int) -> bytes | None:
        data = results()
        return data[index] if data else None

    computed = compute(machine, op, args, read=read, evaluate=evaluate)
    return computed or machine.skip(op, [*args, *outside.values()], op.name)


def _unknown(machine: Tracer, op: Op, args: list[Value], culprit: Value) -> Value:
    return machine.skip(op, args, culprit.reason if isinstance(culprit, UnknownValue) else op.name)


def _run(
    outer: Tracer,
    op: Op,
    maps: Sequence[AffineMap],
    extents: Shape,
    args: list[Value],
    outside: dict[ValueId, Value],
) -> list[bytes] | None:
    """Runs the body at every point, on a machine of its own. None if any element is unknown."""
    machine = Tracer(outer.module, outer.handlers)
    machine.values.update(outside)
    used, block = formula_of(op).used, op.regions[0][0]
    shapes = [value.shape if isinstance(value, Tensor) else () for value in args]
    data: list[list[Value]] = []
    for value, shape, name in zip(args, shapes, block.arguments, strict=True):
        if not isinstance(value, Tensor):
            data.append([value])
        elif math.prod(shape) > _MAX_POINTS:
            return None
        elif name not in used:
            data.append([UnknownValue("an element that is never written")] * math.prod(shape))
        elif (elements := value.contents.elements(value.type.bits)) is not None:
            data.append([wrap(element, value.type.width) for element in elements])
        else:
            return None
    first_output = len(args) - len(op.results)
    for machine.point in product(*map(range, extents)):
        places = [
            linear(shape, map_(machine.point)) for shape, map_ in zip(shapes, maps, strict=True)
        ]
        if not all(0 <= place < len(d) for place, d in zip(places, data, strict=True)):
            return None
        try:
            ending = machine.run(op.regions[0], [d[i] for d, i in zip(data, places, strict=True)])
        except StopError:
            return None
        if machine.trace.assumed or not all(isinstance(value, int) for value in ending.values):
            return None
        for position, value in enumerate(ending.values, first_output):
            data[position][places[position]] = value
    outputs = data[first_output:]
    if not all(isinstance(value, int) for output in outputs for value in output):
        return None
    results = zip(outputs, op.result_types, strict=True)
    return [pack((unsigned(value, t.width) for value in d), t.bits) for d, t in results]


def any_structured(machine: Tracer, op: Op, args: list[Value]) -> tuple[Value, ...] | None:
    """Any other op that computes on tensors."""
    check_operands(machine, op, args)
    return compute(machine, op, args)
