"""The LLVM dialect's arithmetic. Most of its ops are those of `arith` and `math` by other names."""

import re
from collections.abc import Mapping

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values.data import Data, choose, reinterpreted
from passblame.semantics.values.dialects import arith, math_, vector
from passblame.semantics.values.elementwise import EXACT, floats, integers
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.reductions import COMBINERS

dialect = Dialect[Executor]()

_ARITH = {
    **{name: f"{name}i" for name in ("add", "sub", "mul", "and", "or", "xor", "shl", "trunc")},
    **{f"{sign}{name}": f"{name}{sign}i" for name in ("div", "rem") for sign in "su"},
    **{f"intr.{sign}{name}": f"{name}{sign}i" for name in ("min", "max") for sign in "su"},
    **{"lshr": "shrui", "ashr": "shrsi", "sext": "extsi", "zext": "extui"},
    **{"icmp": "cmpi", "fcmp": "cmpf", "fptosi": "fptosi", "fptoui": "fptoui"},
}
_ROUNDED = {"fadd": "addf", "fsub": "subf", "fmul": "mulf", "fptrunc": "truncf", "sitofp": "sitofp"}
_UNROUNDED = {
    **{f"intr.{name}": f"{name}f" for name in ("maximum", "minimum", "maxnum", "minnum")},
    **{"fneg": "negf", "frem": "remf"},
}
_MATH = {
    **{name: name for name in ("ceil", "floor", "trunc", "round", "roundeven", "copysign", "sqrt")},
    **{name: name for name in ("exp", "exp2", "log", "log2", "log10", "sin", "cos", "tanh")},
    **{name: name for name in ("tan", "asin", "acos", "atan", "atan2", "sinh", "cosh")},
    **{name: name for name in ("ctpop", "ctlz", "cttz", "fma")},
    **{"powi": "fpowi", "rint": "roundeven", "nearbyint": "roundeven"},
    **{"fabs": "absf", "abs": "absi", "pow": "powf", "fmuladd": "fma"},
}


def _as(names: Mapping[str, str], functions: Mapping[str, Value]) -> dict[str, Value]:
    return {f"llvm.{name}": functions[twin] for name, twin in names.items()}


integers(dialect, _as(_ARITH, arith.INTEGERS))
floats(dialect, _as(_ROUNDED, arith.ROUNDED))
floats(dialect, _as(_UNROUNDED, arith.UNROUNDED), EXACT)
dialect |= {f"llvm.intr.{name}": math_.dialect[f"math.{twin}"] for name, twin in _MATH.items()}
dialect |= _as(
    {
        "fdiv": "arith.divf",
        "fpext": "arith.extf",
        "uitofp": "arith.uitofp",
        "select": "arith.select",
    },
    arith.dialect,
)


@dialect.op("llvm.freeze")
def freeze(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0]


@dialect.op("llvm.bitcast")
def bitcast(machine: Executor, op: Op, args: list[Value]) -> Value:
    (value,) = args
    if not isinstance(value, Data):
        return value
    row = value.reshaped(value.shape or (1,))
    source, target = op.operand_types[0].scalar, op.type.scalar
    # Lanes exchange whole words, so a narrower value is padded with poison on its way.
    cast = reinterpreted(row, source, target, not op.type.is_float)
    if (
        machine.follows != "inputs"
        and (outside := machine.causes.out_of_range(row.marks)) is not None
    ):
        cast = cast.marked(reinterpreted(Data(row.array, row.rank, outside), source, target).marks)
    return cast.reshaped(op.type.shape())


@dialect.op("llvm.extractelement")
def extract_element(machine: Executor, op: Op, args: list[Value]) -> Value:
    return vector.extracted(machine, op, args[0], args[1:])


@dialect.op("llvm.insertelement")
def insert_element(machine: Executor, op: Op, args: list[Value]) -> Value:
    return vector.with_part(machine, op, args[1], args[0], args[2:])


_KINDS = (
    *("add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin"),
    *("fadd", "fmul", "fmax", "fmin", "fmaximum", "fminimum"),
)


@dialect.op(*(f"llvm.intr.vector.reduce.{kind}" for kind in _KINDS))
def reduction(machine: Executor, op: Op, args: list[Value]) -> Value:
    combiner, start = COMBINERS[op.name.rpartition(".")[2]], args[0] if len(args) > 1 else None
    return vector.reduced(machine, op, combiner, args[-1], [0], start, None)


@dialect.op(*(f"llvm.intr.vp.reduce.{kind}" for kind in _KINDS))
def masked_reduction(machine: Executor, op: Op, args: list[Value]) -> Value:
    start, terms, mask, length = args
    keep = (mask.array != 0) & (np.arange(terms.shape[0]) < length.array[..., None])
    combiner = COMBINERS[op.name.rpartition(".")[2]]
    return vector.reduced(machine, op, combiner, terms, [0], start, keep)


@dialect.op("llvm.inline_asm")
def inline_assembly(machine: Executor, op: Op, args: list[Value]) -> Value:
    """The instructions that MLIR spells out: AMD's barrier, and a blend for AVX2."""
    if "s_barrier" in (op.string("asm_string") or "") and not op.results:
        machine.epoch += 1
        return ()
    blend = re.fullmatch(r"vblendps \$0, \$1, \$2, (0x\w+)", op.string("asm_string") or "")
    if not blend:
        raise UnsupportedError("passblame cannot execute llvm.inline_asm")
    return choose(int(blend[1], 16) >> np.arange(8) & 1, args[1], args[0])
