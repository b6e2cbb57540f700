"""The `math` dialect. Each function comes with the error that its approximations may have."""

import math

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, Value
from passblame.semantics.values.data import Array, boolean, unsigned
from passblame.semantics.values.dialects.arith import on_signed
from passblame.semantics.values.elementwise import EXACT, Function, Partial, floats, integers
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.rounding import Error

dialect = Dialect[Executor]()

# From here on, `erf` is 1 in every float type.
_ERF_END, _ERF_STEPS = 6.0, 1024
_ERF = np.array([math.erf(n / _ERF_STEPS) for n in range(int(_ERF_END * _ERF_STEPS) + 1)])


def _erf(x: Array) -> Array:
    """NumPy has none. A table gives a nearby value, and a Taylor series the rest."""
    size = np.minimum(np.abs(x).astype(np.float64), _ERF_END)
    near = np.rint(np.nan_to_num(size) * _ERF_STEPS)
    at = near / _ERF_STEPS
    step = size - at
    series = step * (
        1 + step * (-at + step * ((2 * at * at - 1) / 3 + step * at * (3 - 2 * at * at) / 6))
    )
    return np.copysign(
        _ERF[near.astype(np.int64)] + 2 / math.sqrt(math.pi) * np.exp(-at * at) * series, x
    )


def _wide(function: Function) -> Function:
    """In f64, so that the result is rounded once."""
    return lambda *arrays: function(*(array.astype(np.float64) for array in arrays))


def _round(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _bits(op: Op, array: Array) -> Array:
    wide = unsigned(array, op.type.scalar).astype(np.uint64)
    return np.asarray(wide)[..., None] >> np.arange(op.type.width, dtype=np.uint64) & 1


def _zeros_before(bits: Array) -> Array:
    return (np.cumsum(bits, -1) == 0).sum(-1)


def _integer_power(op: Op, base: Array, exponent: Array) -> Partial:
    reciprocal = np.where(np.abs(base) == 1, base ** (exponent & 1), 0)
    power = np.where(exponent < 0, reciprocal, base ** np.maximum(exponent, 0))
    return Partial(power, (base == 0) & (exponent < 0), "divides by zero")


def _normal(op: Op, x: Array) -> Array:
    least = float(np.finfo(op.operand_types[0].scalar.dtype).smallest_normal)
    return boolean(np.isfinite(x) & (np.abs(x) >= least))


def _named(functions: dict[str, Function], wrap: Function = lambda f: f) -> dict[str, Function]:
    return {f"math.{name}": wrap(function) for name, function in functions.items()}


UNROUNDED: dict[str, Function] = {
    "absf": np.abs,
    "ceil": np.ceil,
    "floor": np.floor,
    "trunc": np.trunc,
    "round": _round,
    "roundeven": np.rint,
    "copysign": np.copysign,
    "clampf": np.clip,
}
GROWING: dict[str, Function] = {
    "exp": np.exp,
    "exp2": np.exp2,
    "powf": np.power,
    "fpowi": np.power,
    "cbrt": np.cbrt,
    "cosh": np.cosh,
    "rsqrt": lambda x: 1 / np.sqrt(x),
}
"""These keep their relative error, however small the result."""
LEVELLING: dict[str, Function] = {
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "tanh", "expm1")},
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "tan2")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sinh", "cosh", "tanh")},
    "erf": _erf,
    "erfc": lambda x: 1 - _erf(x),
}
"""These are made from sums of larger terms, so their error does not shrink with the result."""
_SENSITIVITIES: dict[str, Function] = {
    # These work in f32 at least, on an angle less a rounded multiple of pi.
    **dict.fromkeys(("sin", "cos"), lambda u, x: min(u, 2.0**-23) * x),
    "tan": lambda u, x: min(u, 2.0**-23) * (1 + np.abs(x)) / np.cos(x) ** 2,
    # These are spelled out with `exp` or `log` in their own type, where a sum can cancel.
    "powf": lambda u, x, y: u * np.power(x, y) * y * np.log(np.abs(x)),
    "exp2": lambda u, x: u * x * np.exp2(x),
    "sinh": lambda u, x: u * np.cosh(x),
    "asinh": lambda u, x: u * (1 + np.minimum(x, 0) ** 2),
    "acosh": lambda u, x: u * x / np.sqrt(x * x - 1),
    "atanh": lambda u, x: u / (1 - x * x),
}

floats(dialect, _named(UNROUNDED), EXACT)
floats(dialect, _named({"sqrt": np.sqrt, "fma": _wide(lambda a, b, c: a * b + c)}))
for _table, _absolute in ((GROWING, 0.0), (LEVELLING, 2.0**-20)):
    for _name, _function in _table.items():
        _error = Error(2.0**-18, _absolute, _SENSITIVITIES.get(_name))
        floats(dialect, _named({_name: _function}, _wide), _error)
integers(
    dialect,
    {
        "math.absi": on_signed(np.abs),
        "math.ctpop": lambda op, a: _bits(op, a).sum(-1),
        "math.cttz": lambda op, a: _zeros_before(_bits(op, a)),
        "math.ctlz": lambda op, a: _zeros_before(_bits(op, a)[..., ::-1]),
        "math.ipowi": _integer_power,
        "math.isnan": lambda op, x: boolean(np.isnan(x)),
        "math.isinf": lambda op, x: boolean(np.isinf(x)),
        "math.isfinite": lambda op, x: boolean(np.isfinite(x)),
        "math.isnormal": _normal,
    },
)


@dialect.op("math.sincos")
def sincos(machine: Executor, op: Op, args: list[Value]) -> Value:
    return tuple(dialect[f"math.{name}"].function(machine, op, args) for name in ("sin", "cos"))
