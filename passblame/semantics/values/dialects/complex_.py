"""The `complex` dialect."""

import operator

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, Value
from passblame.semantics.values.data import Array, boolean, reinterpreted
from passblame.semantics.values.elementwise import EXACT, Function, floats, integers
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.rounding import Error

dialect = Dialect[Executor]()


def _create(real: Array, imaginary: Array) -> Array:
    """Not `real + 1j * imaginary`, which makes NaN of an infinite part."""
    parts = np.stack(np.broadcast_arrays(real, imaginary), -1)
    return parts.view(np.promote_types(parts.dtype, np.complex64))[..., 0]


_UNROUNDED: dict[str, Function] = {
    "create": _create,
    "re": np.real,
    "im": np.imag,
    "neg": operator.neg,
    "conj": np.conj,
}
_ROUNDED: dict[str, Function] = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_APPROXIMATED: dict[str, Function] = {
    **{name: getattr(np, name) for name in ("abs", "angle", "exp", "expm1", "log", "log1p")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "tanh", "sqrt", "sign")},
    **dict.fromkeys(("pow", "powi"), np.power),
    "div": operator.truediv,
    "rsqrt": lambda z: 1 / np.sqrt(z),
}

for _table, _error in (
    (_UNROUNDED, EXACT),
    (_ROUNDED, None),
    (_APPROXIMATED, Error(2.0**-17, 2.0**-20)),
):
    floats(dialect, {f"complex.{name}": function for name, function in _table.items()}, _error)
integers(
    dialect,
    {
        "complex.eq": lambda op, a, b: boolean(a == b),
        "complex.neq": lambda op, a, b: boolean(a != b),
    },
)


@dialect.op("complex.bitcast")
def bitcast(machine: Executor, op: Op, args: list[Value]) -> Value:
    return reinterpreted(args[0], op.operand_types[0].scalar, op.type.scalar)
