"""StableHLO and CHLO. Control flow is followed here, so that each op inside is seen on its own."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from passblame.model.frontends import STABLEHLO
from passblame.semantics.ir import Op, ValueId
from passblame.semantics.machine import Dialect, Exit, StopError, UnsupportedError, Value
from passblame.semantics.values.data import Array, Data
from passblame.semantics.values.frontends import jaxlib_, openings, stablehlo_open
from passblame.semantics.values.frontends.delegating import delegate
from passblame.semantics.values.frontends.printing import (
    Printer,
    callees,
    captured,
    dense,
    tensor_type,
)
from passblame.semantics.values.frontends.tensors import TypedData, declared, element_in, typed
from passblame.semantics.values.machine import Executor

dialect = Dialect[Executor]()

# The interpreter takes about as long over this many elements as XLA takes to compile one op.
_MOST_INTERPRETED = 20_000
_TRIPS_FOLLOWED = 4
# Loading XLA takes several times as long as this many steps, so a small program does without it.
_STEPS_FOLLOWED = 100_000
_INTERPRETED = frozenset(
    f"stablehlo.{name}"
    for name in """
    abs add and atan2 bitcast_convert broadcast_in_dim cbrt ceil clamp compare concatenate constant
    convert convolution cosine count_leading_zeros divide dot_general dynamic_slice
    dynamic_update_slice exponential exponential_minus_one floor gather iota is_finite log
    log_plus_one logistic map maximum minimum multiply negate not or pad popcnt power reduce
    reduce_precision reduce_window remainder reshape return reverse round_nearest_afz
    round_nearest_even rsqrt scatter select select_and_scatter shift_left shift_right_arithmetic
    shift_right_logical sign sine slice sort sqrt subtract tan tanh transpose xor
    """.split()  # noqa: SIM905
)
_DIVISIONS = ("stablehlo.divide", "stablehlo.remainder")
_PRODUCTS = ("stablehlo.dot_general", "stablehlo.convolution")
_INDEXED = [
    f"stablehlo.{n}" for n in ("dynamic_slice", "dynamic_update_slice", "gather", "scatter")
]
_WINDOWS = ("stablehlo.reduce_window", "stablehlo.select_and_scatter")
_PLAIN_TYPES = {"i1", "f16", "f32", "f64"} | {
    f"{u}i{n}" for u in ("", "u") for n in (8, 16, 32, 64)
}
_MOST_SIZES = 32


@dialect.op("stablehlo.constant", "chlo.constant")
def constant(machine: Executor, op: Op, args: list[Value]) -> Value:
    value = machine.constants.value(op, "value", op.type)
    return Data(machine.rounding.given(value.array, op.type.scalar), value.rank)


@dialect.op("stablehlo.return")
def leave(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Exit(op, args)


@dialect.op("stablehlo.optimization_barrier")
def barrier(machine: Executor, op: Op, args: list[Value]) -> Value:
    return tuple(args)


@dialect.op("stablehlo.tuple")
def make_tuple(machine: Executor, op: Op, args: list[Value]) -> Value:
    return list(args)


@dialect.op("stablehlo.get_tuple_element")
def tuple_element(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0][op.integer("index")]


@dialect.op("stablehlo.composite")
def composite(machine: Executor, op: Op, args: list[Value]) -> Value:
    callee = machine.module.symbols[op.references("decomposition")[0]]
    return tuple(machine.call(callee, args).values)


@dialect.op("stablehlo.custom_call")
def custom_call(machine: Executor, op: Op, args: list[Value]) -> Value:
    target = op.string("call_target_name") or ""
    if target == "Sharding":
        return tuple(args)
    if target != "shape_assertion":
        raise UnsupportedError(f"StableHLO does not say what the custom call @{target[:60]} does")
    if not machine.number(args[0]):
        raise StopError("the inputs do not have the shapes that the program asserts")
    return ()


@dialect.op("stablehlo.if")
def if_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    return tuple(machine.run(op.regions[0 if machine.number(args[0]) else 1]).values)


@dialect.op("stablehlo.case")
def case(machine: Executor, op: Op, args: list[Value]) -> Value:
    number = machine.number(args[0])
    return tuple(machine.run(op.regions[number if 0 <= number < len(op.regions) else -1]).values)


@dialect.op("stablehlo.while")
def while_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    """XLA takes over a long loop, unless something in it may leave a value open."""
    trips, offered = 0, False
    while machine.number(machine.run(op.regions[0], args).values[0]):
        if not offered and trips >= _TRIPS_FOLLOWED and machine.steps > _STEPS_FOLLOWED:
            if _can_run_whole(machine, op, args):
                return any_op(machine, op, args)
            offered = True
        args, trips = machine.run(op.regions[1], args).values, trips + 1
        machine.loop_again()
    return tuple(args)


def _can_run_whole(machine: Executor, op: Op, args: Sequence[Value]) -> bool:
    inner = [one for top in (op, *callees(op)) for one in top.walk()]
    values = [*args, *(machine.values[name] for name in captured(op))]
    return (
        all(isinstance(value, Data) and value.marks is None for value in values)
        and all(one.name.startswith(("stablehlo.", "chlo.", "func.")) for one in inner)
        and not any(map(stablehlo_open.may_leave_open, inner))
    )


@dialect.op("stablehlo.*", "chlo.*")
def any_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    outer = captured(op)
    names = [*op.operands, *outer]
    values = [*args, *(machine.values[name] for name in outer)]
    operands = list(map(typed, values, (*op.operand_types, *outer.values())))
    if not op.results or not all(isinstance(one, TypedData) for one in operands):
        raise UnsupportedError(f"passblame cannot execute {op.name} on what is no tensor")
    stablehlo_open.check_promises(op, operands)
    run = partial(_run, machine, op, names, [one.element.name for one in operands])
    opening = partial(stablehlo_open.opening, machine, op)
    results = delegate(machine, op, STABLEHLO, operands, run, opening)
    return tuple(map(declared, results, op.result_types))


def spelled_constant(machine: Executor, op: Op) -> str:
    value = TypedData(machine.constants.value(op, "value", op.type), element_in(op.type))
    return dense(value.array, value.element.name)


def _run(
    machine: Executor,
    op: Op,
    names: Sequence[ValueId],
    elements: Sequence[str],
    arrays: Sequence[Array],
) -> list[Array]:
    if op.name in _DIVISIONS:  # The processor would trap. Those elements are left open.
        arrays = [
            arrays[0],
            np.where(openings.undividable(*arrays), 1, arrays[1]).astype(arrays[1].dtype),
        ]
    inner = list(op.walk())
    types = [type_ for one in (op, *inner) for type_ in one.result_types]
    dynamic = any(type_.kind != "tensor" or type_.dynamic_count for type_ in types)
    sized = dynamic or op.name.startswith(("stablehlo.dynamic_", "stablehlo.real_dynamic"))
    printer, arguments, lines, given = Printer(partial(spelled_constant, machine)), [], [], []
    # An operand may come twice, and each place gets a value of its own.
    places = list(range(-len(op.operands), 0)) + list(names[len(op.operands) :])
    for place, element, array in zip(places, elements, arrays, strict=True):
        type_ = printer.types[place] = tensor_type(array.shape, element)
        name = printer.define(place)
        # XLA wants constants for the sizes of a dynamic shape, and for what a body captures.
        is_sizes = openings.is_whole(array) and array.ndim == 1 and array.size <= _MOST_SIZES
        if (sized and is_sizes) or (place in names[len(op.operands) :] and array.size == 1):
            lines.append(f"{name} = stablehlo.constant {dense(array, element)}")
        else:
            arguments.append(f"{name}: {type_}")
            given.append(array)
    main = printer.function("main", arguments, lines, op, places[: len(op.operands)])
    text = "\n".join([main, *(printer.line(one, private=True) for one in callees(op))])
    plain = {*elements, *(type_.element for type_ in types)} <= _PLAIN_TYPES
    if plain and not dynamic and _suits_the_interpreter(op, inner, elements, arrays):
        return jaxlib_.interpret(text, given)
    return jaxlib_.compile_and_run(text, given, sized)


def _suits_the_interpreter(
    op: Op, inner: Sequence[Op], elements: Sequence[str], arrays: Sequence[Array]
) -> bool:
    if not {one.name for one in (op, *inner)} <= _INTERPRETED:
        return False
    # It reads every index as signed, and compares floats in the partial order whatever the op says.
    if op.name in _INDEXED and any(element.startswith("ui") for element in elements[1:]):
        return False
    if any("TOTALORDER" in (one.text("compare_type") or "") for one in (op, *inner)):
        return False
    if any(one.name in (*_DIVISIONS, *_PRODUCTS) for one in inner):
        return False
    sizes = [array.size for array in arrays] + [type_.static_count for type_ in op.result_types]
    work = max(sizes) * (1 + 4 * len(inner))
    if op.name in _PRODUCTS:
        if {*elements} != {op.type.element} or op.text("algorithm"):
            return False
        work = int(math.sqrt(math.prod(sizes))) * (4 if op.name.endswith("general") else 40)
    elif op.name in _WINDOWS:
        work *= math.prod(op.integers("window_dimensions"))
    elif op.name == "stablehlo.sort":
        work *= 10
    if op.name in ("stablehlo.reduce", "stablehlo.scatter", *_WINDOWS) and (
        elements[0] != op.type.element
    ):
        return False
    return bool(min(sizes) > 0 and work <= _MOST_INTERPRETED)
