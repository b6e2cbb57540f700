"""The `vm` dialect's own ops. Its branches, globals and lists share other dialects' handlers."""

import math
import operator

from passblame.semantics.ir import Op
from passblame.semantics.ir.numbers import signed, to_float, unsigned
from passblame.semantics.machine import Dialect, Jump, Value
from passblame.semantics.trace.constants import constant
from passblame.semantics.trace.contents import Contents
from passblame.semantics.trace.dialects import arith
from passblame.semantics.trace.dialects.arith import Scalar, compare_floats, register_scalars
from passblame.semantics.trace.dialects.util import constant_buffer
from passblame.semantics.trace.dialects.vm_imports import imports
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.values import Dropped, UnknownValue, View

dialect = Dialect[Tracer]()

_INTEGER = {
    **{name: f"arith.{name}i" for name in ("add", "sub", "mul", "and", "or", "xor")},
    "abs": "math.absi",
}
_FLOAT = {
    **{name: f"arith.{name}f" for name in ("add", "sub", "mul", "div", "rem", "neg")},
    **{name: f"math.{name}" for name in ("ceil", "floor", "sqrt")},
    **{"min": "arith.minnumf", "max": "arith.maxnumf", "abs": "math.absf"},
}
_RELATIONS = {"eq": "eq", "ne": "ne", "lt": "lt", "lte": "le", "gt": "gt", "gte": "ge"}


def _resized(read: str, width: int) -> Scalar:
    return lambda op, value: signed(value, width) if read == "s" else unsigned(value, width)


def _shifted(name: str) -> Scalar:
    return lambda op, value, by: arith.SCALARS[name](op, value, by & (op.type.width - 1))


def _rounded(op: Op, value: int) -> int:
    """The VM rounds half away from zero, where `arith` truncates."""
    whole = arith.SCALARS["arith.fptosi"](op, value)
    number = to_float(value, op.operand_types[0])
    return whole + int(math.copysign(abs(number - whole) >= 0.5, number))


def _compared(relation: str, unordered: bool) -> Scalar:
    return lambda op, *args: compare_floats(op, relation, unordered, *args)


def _scalars(width: int) -> dict[str, Scalar]:
    i, f, same = f"i{width}", f"f{width}", arith.SCALARS
    table = {f"{name}.{i}": same[twin] for name, twin in _INTEGER.items()}
    table |= {f"{name}.{f}": same[twin] for name, twin in _FLOAT.items()}
    table |= {
        f"not.{i}": lambda op, a: ~a,
        f"fma.{i}": lambda op, a, b, c: a * b + c,
        f"cmp.nz.{i}": lambda op, a: a != 0,
        f"cmp.nz.{f}": lambda op, a: to_float(a, op.operand_types[0]) != 0,
        f"cmp.nz.{f}.o": lambda op, a: abs(to_float(a, op.operand_types[0])) > 0,
        f"cmp.eq.{i}": lambda op, a, b: a == b,
        f"cmp.ne.{i}": lambda op, a, b: a != b,
        f"shl.{i}": _shifted("arith.shli"),
        f"bitcast.{i}.{f}": same["arith.bitcast"],
        f"bitcast.{f}.{i}": same["arith.bitcast"],
    }
    for sign, read in (("s", arith.on_signed), ("u", arith.on_unsigned)):
        table[f"shr.{i}.{sign}"] = _shifted(f"arith.shr{sign}i")
        for name in ("div", "rem", "min", "max"):
            table[f"{name}.{i}.{sign}"] = same[f"arith.{name}{sign}i"]
        for name, relation in _RELATIONS.items():
            table[f"cmp.{name}.{i}.{sign}"] = read(getattr(operator, relation))
        for narrow in (8, 16, 32):
            table[f"ext.i{narrow}.{i}.{sign}"] = _resized(sign, narrow)
            table[f"trunc.{i}.i{narrow}"] = _resized("u", narrow)
        for other in (32, 64):
            table[f"cast.{sign}{i}.f{other}"] = same[f"arith.{sign}itofp"]
            table[f"cast.f{other}.{sign}{i}"] = _rounded
    for name, relation in _RELATIONS.items():
        table[f"cmp.{name}.{f}.o"] = _compared(relation, False)
        table[f"cmp.{name}.{f}.u"] = _compared(relation, True)
    table |= {
        "trunc.i16.i8": _resized("u", 8),
        "ext.f32.f64": same["arith.extf"],
        "trunc.f64.f32": same["arith.truncf"],
    }
    return {f"vm.{name}": function for name, function in table.items()}


register_scalars(dialect, _scalars(32) | _scalars(64))
_NUMBERS = ("i32", "i64", "f32", "f64")
dialect.op(*(f"vm.select.{t}" for t in (*_NUMBERS, "ref")), lenient=True)(arith.select)


@dialect.op(*(f"vm.const.{t}{zero}" for t in _NUMBERS for zero in ("", ".zero")))
def const(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return constant(op.module, op.text("value") or "0", op.type)


@dialect.op("vm.cmp.nz.ref")
def is_set(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return int(args[0] is not None)


@dialect.op("vm.discard.refs", lenient=True)
def discard(machine: Tracer, op: Op, args: list[Value]) -> None:
    dropped = zip(op.operands, args, strict=True)
    machine.values.update({name: Dropped() for name, value in dropped if value is not None})


@dialect.op("vm.const.ref.rodata", "vm.rodata.inline")
def rodata(machine: Tracer, op: Op, args: list[Value]) -> Value:
    if op.name == "vm.rodata.inline":
        return constant_buffer(op, op.string("name"))
    name = op.references("rodata")[0]
    return constant_buffer(machine.module.symbols[name], name)


@dialect.op("vm.rodata.table.inline")
def rodata_table(machine: Tracer, op: Op, args: list[Value]) -> Value:
    """The names of parameters, which nothing here reads."""
    return tuple(View.over(Contents(0), "a table of keys", "constant") for _ in op.results)


@dialect.op("vm.import.resolved")
def import_resolved(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return 1


@dialect.op(
    *(f"vm.call{v}{y}" for v in ("", ".variadic") for y in ("", ".yieldable")), lenient=True
)
def call(machine: Tracer, op: Op, args: list[Value]) -> Value:
    name = op.references("callee")[0]
    callee = machine.module.symbols[name]
    if callee.name == "vm.func":
        results = tuple(machine.call(callee, args).values)
    else:
        results = _call_import(machine, op, name, args)
    if not op.name.endswith("yieldable"):
        return results
    return Jump(op.successors[0], list(results))


def _call_import(machine: Tracer, op: Op, name: str, args: list[Value]) -> tuple[Value, ...]:
    handler = imports.get(name) or imports.get(f"{name.partition('.')[0]}.*")
    result = machine.apply(handler, op, args, f"the import @{name}")
    count = len(op.results) if op.text("result_types") is None else _yielded(op)
    if type(result) is not tuple:
        return (result,) * count
    return result if len(result) == count else (UnknownValue(f"the import @{name}"),) * count


def _yielded(op: Op) -> int:
    text = op.text("result_types") or "[]"
    return 0 if text == "[]" else text.count(",") + 1
