"""The `arith` and `math` dialects on scalars."""

import math
import operator
from collections.abc import Callable

from passblame.semantics.ir import Op
from passblame.semantics.ir.numbers import from_float, signed, to_float, unsigned, wrap
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.trace.compute import compute, retyped
from passblame.semantics.trace.constants import constant
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.operands import check_operands
from passblame.semantics.trace.values import UnknownValue

dialect = Dialect[Tracer]()
Scalar = Callable[..., int]
"""A function of the op and its operands."""


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def on_signed(function: Callable[..., int]) -> Scalar:
    return lambda op, *args: function(*(signed(a, op.operand_types[0].width) for a in args))


def on_unsigned(function: Callable[..., int]) -> Scalar:
    return lambda op, *args: function(*(unsigned(a, op.operand_types[0].width) for a in args))


def _floats(op: Op, args: tuple[int, ...]) -> list[float]:
    return [to_float(value, op.operand_types[0]) for value in args]


def on_floats(function: Callable[..., float]) -> Scalar:
    def evaluate(op: Op, *args: int) -> int:
        values = _floats(op, args)
        if any(map(math.isnan, values)):
            raise UnsupportedError("an operand is not a number")
        try:
            return from_float(function(*values), op.type)
        except ValueError as error:
            raise UnsupportedError(str(error)) from None

    return evaluate


def _shift(function: Callable[[int, int], int], read: Callable[[int, int], int]) -> Scalar:
    def evaluate(op: Op, value: int, amount: int) -> int:
        width = op.type.width
        if not 0 <= amount < width:
            raise UnsupportedError("the shift is out of range")
        return function(read(value, width), amount)

    return evaluate


def _to_integer(op: Op, value: int) -> int:
    number = to_float(value, op.operand_types[0])
    if not abs(number) < 1 << op.type.width:
        raise UnsupportedError("the value is out of range")
    return int(number)


def compare_floats(op: Op, relation: str, unordered: bool, *args: int) -> int:
    a, b = _floats(op, args)
    return unordered if math.isnan(a) or math.isnan(b) else getattr(operator, relation)(a, b)


_INTEGER_PREDICATES = [
    *(on_signed(getattr(operator, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")),
    *(on_unsigned(getattr(operator, name)) for name in ("lt", "le", "gt", "ge")),
]


def _cmpf(op: Op, a: int, b: int) -> int:
    # False, six ordered relations and `ord`; six unordered ones and `uno`; true.
    predicate = op.integer("predicate")
    if predicate in (0, 15):
        return predicate == 15
    if predicate in (7, 14):
        return any(map(math.isnan, _floats(op, (a, b)))) == (predicate == 14)
    relation = ("eq", "gt", "ge", "lt", "le", "ne")[(predicate - 1) % 7]
    return compare_floats(op, relation, predicate > 7, a, b)


SCALARS: dict[str, Scalar] = {
    "arith.addi": lambda op, a, b: a + b,
    "arith.subi": lambda op, a, b: a - b,
    "arith.muli": lambda op, a, b: a * b,
    "arith.andi": lambda op, a, b: a & b,
    "arith.ori": lambda op, a, b: a | b,
    "arith.xori": lambda op, a, b: a ^ b,
    "arith.divsi": on_signed(_quotient),
    "arith.divui": on_unsigned(operator.floordiv),
    "arith.remsi": on_signed(lambda a, b: a - b * _quotient(a, b)),
    "arith.remui": on_unsigned(operator.mod),
    "arith.floordivsi": on_signed(operator.floordiv),
    "arith.ceildivsi": on_signed(lambda a, b: -(-a // b)),
    "arith.ceildivui": on_unsigned(lambda a, b: -(-a // b)),
    "arith.minsi": on_signed(min),
    "arith.maxsi": on_signed(max),
    "arith.minui": on_unsigned(min),
    "arith.maxui": on_unsigned(max),
    "arith.shli": _shift(operator.lshift, unsigned),
    "arith.shrui": _shift(operator.rshift, unsigned),
    "arith.shrsi": _shift(operator.rshift, signed),
    "arith.cmpi": lambda op, a, b: _INTEGER_PREDICATES[op.integer("predicate")](op, a, b),
    "arith.cmpf": _cmpf,
    "arith.extsi": on_signed(int),
    "arith.extui": on_unsigned(int),
    "arith.trunci": on_signed(int),
    "arith.bitcast": on_signed(int),
    "arith.index_cast": on_signed(int),
    "arith.index_castui": on_unsigned(int),
    "arith.sitofp": lambda op, a: from_float(float(signed(a, op.operand_types[0].width)), op.type),
    "arith.uitofp": lambda op, a: from_float(
        float(unsigned(a, op.operand_types[0].width)), op.type
    ),
    "arith.fptosi": _to_integer,
    "arith.fptoui": _to_integer,
    "arith.extf": on_floats(float),
    "arith.truncf": on_floats(float),
    "arith.addf": on_floats(operator.add),
    "arith.subf": on_floats(operator.sub),
    "arith.mulf": on_floats(operator.mul),
    "arith.divf": on_floats(operator.truediv),
    "arith.remf": on_floats(math.fmod),
    "arith.negf": on_floats(operator.neg),
    "arith.maximumf": on_floats(max),
    "arith.minimumf": on_floats(min),
    "arith.maxnumf": on_floats(max),
    "arith.minnumf": on_floats(min),
    "math.absi": on_signed(abs),
    "math.absf": on_floats(abs),
    "math.ceil": on_floats(lambda a: float(math.ceil(a))),
    "math.floor": on_floats(lambda a: float(math.floor(a))),
    "math.roundeven": on_floats(lambda a: float(round(a))),
    "math.sqrt": on_floats(math.sqrt),
    "complex.bitcast": on_signed(int),
    "complex.create": lambda op, re, im: (
        unsigned(re, op.type.width // 2) | im << op.type.width // 2
    ),
    "complex.re": lambda op, a: a,
    "complex.im": lambda op, a: a >> op.type.width,
}


def register_scalars(target: Dialect[Tracer], functions: dict[str, Scalar]) -> None:
    @target.op(*functions)
    def scalar(machine: Tracer, op: Op, args: list[Value]) -> Value:
        if op.type.kind != "scalar":
            return _elementwise(machine, op, args)
        return wrap(int(functions[op.name](op, *args)), op.type.width)


def _elementwise(machine: Tracer, op: Op, args: list[Value]) -> Value:
    # Narrow elements are widened to the byte that stores them, which changes no bit in a buffer.
    if op.name in ("arith.extui", "arith.trunci") and op.type.kind == "tensor":
        narrow, wide = sorted((op.type, op.operand_types[0]), key=lambda type_: type_.width)
        if narrow.bits == wide.width and (op.type is wide or machine.kernel):
            return retyped(args[0], op, args[0].shape)
    check_operands(machine, op, args)
    return compute(machine, op, args) or UnknownValue(f"{op.name} on {op.type.kind}s")


register_scalars(dialect, SCALARS)


@dialect.op("arith.constant", "complex.constant", "util.unfoldable_constant")
def constant_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return constant(op.module, op.text("value") or "", op.type)


@dialect.op("arith.select", lenient=True)
def select(machine: Tracer, op: Op, args: list[Value]) -> Value:
    condition, if_true, if_false = args
    if op.operand_types[0].kind != "scalar":
        return _elementwise(machine, op, args)
    if isinstance(condition, UnknownValue):
        return condition
    return if_true if condition else if_false
