"""The `arith` dialect, on scalars, vectors and tensors alike."""

import operator
from collections.abc import Callable

import numpy as np

from passblame.model.elements import Family
from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, Value
from passblame.semantics.values.data import (
    Array,
    Data,
    boolean,
    choose,
    join,
    reinterpreted,
    trailing,
    unsigned,
    wrapped,
)
from passblame.semantics.values.elementwise import (
    EXACT,
    Function,
    Partial,
    float_result,
    floats,
    integers,
)
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.rounding import Error

dialect = Dialect[Executor]()


def on_signed(function: Function) -> Function:
    return lambda op, *arrays: function(*arrays)


def on_unsigned(function: Function) -> Function:
    return lambda op, *arrays: function(*(unsigned(a, op.operand_types[0].scalar) for a in arrays))


def _promises(op: Op) -> tuple[bool, bool]:
    """That it does not wrap, as a signed and as an unsigned operation."""
    if not isinstance(op.for_values, tuple):
        text = op.text("overflowFlags") or ""
        bits = int(text[0]) if text[:1].isdigit() else ("nsw" in text) + 2 * ("nuw" in text)
        op.for_values = (bits & 1 > 0, bits & 2 > 0) if op.type.width <= 32 else (False, False)
    return op.for_values


def _wrapping(function: Function) -> Function:
    def compute(op: Op, a: Array, b: Array) -> Array:
        result, element = function(a, b), op.type.scalar
        no_signed_wrap, no_unsigned_wrap = _promises(op)
        if not (no_signed_wrap or no_unsigned_wrap):
            return result
        result, broken = wrapped(result, element), np.False_
        if no_signed_wrap:
            broken = function(a.astype(np.int64), b.astype(np.int64)) != result
        if no_unsigned_wrap:
            x, y, z = (unsigned(one, element).astype(np.int64) for one in (a, b, result))
            broken = broken | (function(x, y) != z)
        return Partial(result, broken, "overflows, though it promises not to")

    return compute


def _division(function: Function) -> Function:
    def divide(a: Array, b: Array) -> Partial:
        by_zero = b == 0
        return Partial(function(a, b + by_zero), by_zero, "divides by zero")

    return divide


def _shift(function: Function, read: Callable[[Function], Function]) -> Function:
    def compute(op: Op, value: Array, amount: Array) -> Partial:
        beyond = unsigned(amount, op.type.scalar) >= op.type.width
        return Partial(read(function)(op, value, amount), beyond, "shifts by its width or more")

    return compute


def _to_integer(is_signed: bool) -> Function:
    def compute(op: Op, number: Array) -> Partial:
        whole, width = np.trunc(number).astype(np.float64), op.type.width
        low, high = (-(2.0 ** (width - 1)), 2.0 ** (width - 1)) if is_signed else (0.0, 2.0**width)
        fits = (whole >= low) & (whole < high)
        result = np.where(fits, whole, 0).astype(np.int64 if is_signed else np.uint64)
        return Partial(result, ~fits, f"converts a float that {op.type.element} cannot hold")

    return compute


_RELATIONS = (operator.lt, operator.le, operator.gt, operator.ge)
_INTEGER_PREDICATES = (
    *map(on_signed, (operator.eq, operator.ne, *_RELATIONS)),
    *map(on_unsigned, _RELATIONS),
)
_ORDERED: tuple[Function, ...] = (
    *(operator.eq, operator.gt, operator.ge, operator.lt, operator.le),
    lambda a, b: (a < b) | (a > b),
)


def _cmpf(op: Op, a: Array, b: Array) -> Array:
    # False, six ordered relations and `ord`; six unordered ones and `uno`; true.
    predicate = op.integer("predicate")
    if 1 <= predicate <= 6:
        return boolean(_ORDERED[predicate - 1](a, b))
    unordered = np.isnan(a) | np.isnan(b)
    if 8 <= predicate <= 13:
        return boolean(_ORDERED[predicate - 8](a, b) | unordered)
    return boolean(
        {0: unordered & False, 7: ~unordered, 14: unordered, 15: unordered | True}[predicate]
    )


def _extreme(function: Function, sign: Function) -> Function:
    """These tell -0 from 0."""
    return lambda a, b: np.where((a == 0) & (b == 0), sign(a, b), function(a, b))


INTEGERS: dict[str, Function] = {
    "addi": _wrapping(operator.add),
    "subi": _wrapping(operator.sub),
    "muli": _wrapping(operator.mul),
    "andi": on_signed(operator.and_),
    "ori": on_signed(operator.or_),
    "xori": on_signed(operator.xor),
    "divsi": on_signed(_division(lambda a, b: (a - np.fmod(a, b)) // b)),
    "divui": on_unsigned(_division(operator.floordiv)),
    "remsi": on_signed(_division(np.fmod)),
    "remui": on_unsigned(_division(operator.mod)),
    "floordivsi": on_signed(_division(operator.floordiv)),
    "ceildivsi": on_signed(_division(lambda a, b: a // b + (a % b != 0))),
    "ceildivui": on_unsigned(_division(lambda a, b: a // b + (a % b != 0))),
    "minsi": on_signed(np.minimum),
    "maxsi": on_signed(np.maximum),
    "minui": on_unsigned(np.minimum),
    "maxui": on_unsigned(np.maximum),
    "shli": _shift(np.left_shift, on_unsigned),
    "shrui": _shift(np.right_shift, on_unsigned),
    "shrsi": _shift(np.right_shift, on_signed),
    "cmpi": lambda op, a, b: boolean(_INTEGER_PREDICATES[op.integer("predicate")](op, a, b)),
    "cmpf": _cmpf,
    **dict.fromkeys(("extsi", "trunci", "index_cast"), on_signed(np.positive)),
    **dict.fromkeys(("extui", "index_castui"), on_unsigned(np.positive)),
    "fptosi": _to_integer(True),
    "fptoui": _to_integer(False),
}
ROUNDED: dict[str, Function] = {
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "truncf": np.positive,
    "convertf": np.positive,
    "sitofp": lambda a: a.astype(np.float64),
    "scaling_extf": operator.mul,
    "scaling_truncf": operator.truediv,
}
UNROUNDED: dict[str, Function] = {
    "negf": operator.neg,
    "remf": np.fmod,
    "maximumf": _extreme(np.maximum, operator.add),
    "minimumf": _extreme(np.minimum, lambda a, b: -(-a - b)),
    **dict.fromkeys(("maxnumf", "maximumnumf"), np.fmax),
    **dict.fromkeys(("minnumf", "minimumnumf"), np.fmin),
}
# A division may become a product with the reciprocal, which is not exact where the division is.
DIVISION = Error(2.0**-24)

integers(dialect, {f"arith.{name}": function for name, function in INTEGERS.items()})
floats(dialect, {f"arith.{name}": function for name, function in ROUNDED.items()})
floats(dialect, {f"arith.{name}": function for name, function in UNROUNDED.items()}, EXACT)
floats(dialect, {"arith.divf": operator.truediv}, DIVISION)


@dialect.op("arith.extf")
def extf(machine: Executor, op: Op, args: list[Value]) -> Value:
    wide = op.type.width == 64
    return float_result(machine, op, args, lambda a: a.astype(np.float64) if wide else a, EXACT)


@dialect.op("arith.uitofp")
def uitofp(machine: Executor, op: Op, args: list[Value]) -> Value:
    element = op.operand_types[0].scalar
    return float_result(machine, op, args, lambda a: unsigned(a, element).astype(np.float64))


@dialect.op("arith.bitcast", "tensor.bitcast", "vector.bitcast")
def bitcast(machine: Executor, op: Op, args: list[Value]) -> Value:
    return reinterpreted(args[0], op.operand_types[0].scalar, op.type.scalar)


@dialect.op("arith.constant", "complex.constant", "util.unfoldable_constant")
def constant(machine: Executor, op: Op, args: list[Value]) -> Value:
    value = machine.constants.value(op, "value", op.type)
    if op.type.scalar.family is not Family.FLOAT:
        return value
    return Data(machine.rounding.given(value.array, op.type.scalar), value.rank)


@dialect.op("ub.poison")
def poison(machine: Executor, op: Op, args: list[Value]) -> Value:
    return machine.undefined(op, op.type, op.type.shape(), "gives poison")


@dialect.op("arith.select")
def select(machine: Executor, op: Op, args: list[Value]) -> Value:
    condition, chosen, other = args
    if not isinstance(chosen, Data) or chosen.shape != other.shape:
        truth = machine.defined(condition) != 0
        agreed = machine.agreed(truth)
        return machine.merged(truth, chosen, other) if agreed is None else args[2 - agreed]
    machine.spend(max(condition.array.size, chosen.array.size))
    spread = condition.moved(lambda a: trailing(a, chosen.rank - condition.rank))
    return choose(spread.array != 0, chosen, other).marked(spread.marks)


@dialect.op("arith.addui_extended", "arith.subui_extended")
def with_carry(machine: Executor, op: Op, args: list[Value]) -> Value:
    """The second result is the carry of a sum, or the borrow of a difference."""
    element, marks = op.operand_types[0].scalar, join(args[0].marks, args[1].marks)
    a, b = (unsigned(arg.array, element) for arg in args)
    adds = op.name in ("arith.addui_extended", "spirv.IAddCarry")
    result = wrapped(a + b if adds else a - b, element)
    carry = boolean(unsigned(result, element) < a if adds else a < b)
    return Data(result, args[0].rank, marks), Data(carry, args[0].rank, marks)


@dialect.op("arith.mului_extended", "arith.mulsi_extended")
def multiply_extended(machine: Executor, op: Op, args: list[Value]) -> Value:
    element, marks = op.operand_types[0].scalar, join(args[0].marks, args[1].marks)
    is_unsigned = op.name in ("arith.mului_extended", "spirv.UMulExtended")
    a, b = (unsigned(arg.array, element) if is_unsigned else arg.array for arg in args)
    whole = np.asarray(np.asarray(a).astype(object) * np.asarray(b).astype(object), object)
    halves = (
        np.asarray(h % 2**64, object).astype(np.uint64) for h in (whole, whole >> element.width)
    )
    return tuple(Data(wrapped(half, element), args[0].rank, marks) for half in halves)
