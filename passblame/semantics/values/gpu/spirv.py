"""SPIR-V's arithmetic. Most of its ops are those of `arith` and `math` by other names."""

import operator

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values.data import (
    Array,
    Data,
    boolean,
    combine,
    index,
    reinterpreted,
    unsigned,
    wrapped,
)
from passblame.semantics.values.dialects import arith, llvm, math_, vector
from passblame.semantics.values.dialects.arith import on_signed, on_unsigned
from passblame.semantics.values.dialects.llvm_memory import Aggregate
from passblame.semantics.values.elementwise import EXACT, Function, floats, integers
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.reductions import contract

dialect = Dialect[Executor]()

_ARITH = {
    **{f"I{name}": f"{name.lower()}i" for name in ("Add", "Sub", "Mul")},
    **{f"F{name}": f"{name.lower()}f" for name in ("Add", "Sub", "Mul", "Div", "Rem")},
    **{f"{k}{n}": f"{n.lower()}i" for k in ("Bitwise", "Logical") for n in ("And", "Or")},
    **{f"GL.{s}{n}": f"{n.lower()}{s.lower()}i" for s in "SU" for n in ("Max", "Min")},
    **{f"GL.{k}{n}": f"{n.lower()}numf" for k in "FN" for n in ("Max", "Min")},
    **{"SDiv": "divsi", "UDiv": "divui", "SRem": "remsi", "UMod": "remui", "BitwiseXor": "xori"},
    **{"ShiftLeftLogical": "shli", "ShiftRightLogical": "shrui", "ShiftRightArithmetic": "shrsi"},
    **{"SConvert": "extsi", "UConvert": "extui", "FConvert": "truncf", "FNegate": "negf"},
    **{"ConvertFToS": "fptosi", "ConvertFToU": "fptoui", "ConvertSToF": "sitofp"},
    **{"ConvertUToF": "uitofp", "Select": "select", "Constant": "constant"},
}
_SAME = "Exp Exp2 Log Log2 Sqrt Floor Ceil Trunc RoundEven Fma Sin Cos Tan Sinh Cosh Tanh"
_MATH = {
    **{f"GL.{name}": name.lower() for name in f"{_SAME} Asin Acos Atan Asinh Acosh Atanh".split()},
    **{"GL.FAbs": "absf", "GL.SAbs": "absi", "GL.InverseSqrt": "rsqrt", "GL.FClamp": "clampf"},
    **{"IsNan": "isnan", "IsInf": "isinf", "IsFinite": "isfinite", "BitCount": "ctpop"},
}
dialect |= {f"spirv.{name}": arith.dialect[f"arith.{twin}"] for name, twin in _ARITH.items()}
dialect |= {f"spirv.{name}": math_.dialect[f"math.{twin}"] for name, twin in _MATH.items()}
dialect |= {
    "spirv.Undef": arith.dialect["ub.poison"],
    "spirv.Bitcast": llvm.dialect["llvm.bitcast"],
    "spirv.VectorExtractDynamic": llvm.dialect["llvm.extractelement"],
    "spirv.VectorInsertDynamic": llvm.dialect["llvm.insertelement"],
}

_ORDERS = {"LessThan": operator.lt, "LessThanEqual": operator.le}
_ORDERS |= {"GreaterThan": operator.gt, "GreaterThanEqual": operator.ge}
_EQUALITIES = {"Equal": operator.eq, "NotEqual": operator.ne}


def _holds(relation: Function) -> Function:
    return lambda a, b: boolean(relation(a, b))


def _of_floats(relation: Function, if_unordered: bool) -> Function:
    return on_signed(
        lambda a, b: boolean(np.where(np.isnan(a) | np.isnan(b), if_unordered, relation(a, b)))
    )


def _highest_bit(op: Op, number: Array) -> Array:
    return np.frexp(unsigned(number, op.type.scalar).astype(np.float64))[1] - 1


_INTEGERS: dict[str, Function] = {
    **{f"S{name}": on_signed(_holds(one)) for name, one in _ORDERS.items()},
    **{f"U{name}": on_unsigned(_holds(one)) for name, one in _ORDERS.items()},
    **{f"{k}{n}": on_signed(_holds(r)) for k in ("I", "Logical") for n, r in _EQUALITIES.items()},
    **{
        f"F{kind}{name}": _of_floats(relation, kind == "Unord")
        for kind in ("Ord", "Unord")
        for name, relation in (_ORDERS | _EQUALITIES).items()
    },
    **dict.fromkeys(("Not", "LogicalNot"), on_signed(operator.invert)),
    "SNegate": on_signed(operator.neg),
    "GL.FindUMsb": _highest_bit,
}
integers(dialect, {f"spirv.{name}": function for name, function in _INTEGERS.items()})
floats(dialect, {"spirv.GL.FSign": np.sign}, EXACT)


@dialect.op("spirv.GL.Pow")
def power(machine: Executor, op: Op, args: list[Value]) -> Value:
    result: Data = math_.dialect["math.powf"].function(machine, op, args)
    return result.marked(machine.mark(op, "has a negative base", args[0].array < 0))


@dialect.op("spirv.IAddCarry", "spirv.ISubBorrow")
def with_carry(machine: Executor, op: Op, args: list[Value]) -> Value:
    result, carry = arith.with_carry(machine, op, args)
    one = -carry.array.astype(result.array.dtype)
    return Aggregate({0: result, 1: Data(one, carry.rank, carry.marks)})


@dialect.op("spirv.UMulExtended", "spirv.SMulExtended")
def multiply_extended(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Aggregate(dict(enumerate(arith.multiply_extended(machine, op, args))))


@dialect.op("spirv.CompositeConstruct")
def construct(machine: Executor, op: Op, args: list[Value]) -> Value:
    if not op.type.bits:
        raise UnsupportedError(f"passblame cannot execute {op.name} for {op.type.text[:60]}")
    if len(op.type.dims) > 1:
        return args[0].broadcast(op.type.shape())
    rows = [arg.reshaped(arg.shape or (1,)) for arg in args]
    return combine(rows, lambda *arrays: np.concatenate(arrays, -1), 1)


def _position(op: Op, composite: int) -> list[Data]:
    if len(op.operand_types[composite].dims) != 1:
        raise UnsupportedError(f"passblame can execute {op.name} only on a vector")
    return [index(op.integer("indices"))]


@dialect.op("spirv.CompositeExtract")
def extract(machine: Executor, op: Op, args: list[Value]) -> Value:
    if isinstance(args[0], Aggregate):
        return args[0].members[op.integer("indices")]
    return vector.extracted(machine, op, args[0], _position(op, 0))


@dialect.op("spirv.CompositeInsert")
def insert(machine: Executor, op: Op, args: list[Value]) -> Value:
    return vector.with_part(machine, op, args[0], args[1], _position(op, 1))


@dialect.op("spirv.VectorShuffle")
def shuffle(machine: Executor, op: Op, args: list[Value]) -> Value:
    return vector.shuffled(machine, op, args, op.integers("components"))


@dialect.op("spirv.VectorTimesScalar", "spirv.MatrixTimesScalar")
def scale(machine: Executor, op: Op, args: list[Value]) -> Value:
    factors = [args[0], args[1].broadcast(args[0].shape)]
    return arith.dialect["arith.mulf"].function(machine, op, factors)


@dialect.op("spirv.Dot", *(f"spirv.{s}Dot{e}" for s in ("S", "U", "SU") for e in ("", "AccSat")))
def dot(machine: Executor, op: Op, args: list[Value]) -> Value:
    """An integer factor that is no vector packs four bytes."""
    signs = op.name.removeprefix("spirv.").partition("Dot")[0]
    factors, byte = [], op.module.parse_type("i8").scalar
    for arg, type_, sign in zip(args[:2], op.operand_types, signs * 2 or "SS", strict=False):
        own = arg if arg.rank else reinterpreted(arg.reshaped([1]), type_.scalar, byte)
        element = type_.scalar if arg.rank else byte
        factors.append(Data(unsigned(own.array, element), 1, own.marks) if sign == "U" else own)
    zero = Data(np.zeros(1, factors[0].array.dtype), 1)
    total = contract(machine, op.type.scalar, factors[0], factors[1], [-1], zero).reshaped(())
    if len(args) == 2:
        return total
    most = 2 ** (op.type.width - 1)
    exact = np.clip(total.array.astype(np.int64) + args[2].array, -most, most - 1)
    return Data(wrapped(exact, op.type.scalar), 0, total.marks).marked(args[2].marks)
