"""Turns functions of arrays into handlers, which take care of types, marks and rounding."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from passblame.model.elements import Element
from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, StopError, Value
from passblame.semantics.values.data import Array, Data, holder, join, wrapped
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.rounding import Error

Function = Callable[..., Array]
EXACT = Error(0.0)
"""For a function whose result needs no rounding."""


class Partial(NamedTuple):
    """The result of a function that is not defined everywhere."""

    array: Array
    undefined: Array
    why: str


def integers(dialect: Dialect[Executor], functions: Mapping[str, Function]) -> None:
    """Each is given the op and its operands' arrays. Its result is cut to the op's type."""
    for name, function in functions.items():
        dialect.op(name)(partial(_integer_result, function))


def _integer_result(function: Function, machine: Executor, op: Op, args: list[Value]) -> Value:
    marks = _entered(machine, op, args)
    array = function(op, *[arg.array for arg in args])
    if type(array) is Partial:
        array, marks = array.array, join(marks, machine.mark(op, array.why, array.undefined))
    return Data(wrapped(array, op.type.scalar), args[0].rank, marks)


def floats(
    dialect: Dialect[Executor], functions: Mapping[str, Function], error: Error | None = None
) -> None:
    """Each is given its operands' arrays. `error` is how far off it may be, besides rounding."""
    for name, function in functions.items():
        dialect.op(name)(partial(float_result, function=function, error=error))


def float_result(
    machine: Executor,
    op: Op,
    args: Sequence[Data],
    function: Function,
    error: Error | None = None,
    element: Element | None = None,
) -> Data:
    """`element` is for a step inside an op, whose type may not be the op's."""
    element = element or op.type.scalar
    marks, rounding = _entered(machine, op, args), machine.rounding
    if error is EXACT:
        array = function(*[arg.array for arg in args])
        array = array if array.dtype.kind in "fc" else array.astype(holder(element))
    else:
        operands = [rounding.operand(arg.array) for arg in args]
        array = function(*operands)
        if error:
            array = rounding.approximated(array, element, error, operands)
        else:
            array = rounding.result(array, element)
    if machine.follows == "non-finite":
        marks = _non_finite(machine, op, args, array, marks)
    return Data(array, args[0].rank, marks)


def _entered(machine: Executor, op: Op, args: Sequence[Data]) -> Array:
    first, marks = args[0], args[0].marks
    size = first.array.size
    for other in args[1:]:
        if other.marks is not None:
            marks = join(marks, other.marks)
        if other.array.size > size:
            size = other.array.size
        if first.rank and other.shape != first.shape:
            raise StopError(f"the operands of {op.name} differ in shape")
    if size > 1000:
        machine.spend(size)
    return marks


def _non_finite(
    machine: Executor, op: Op, args: Sequence[Data], array: Array, marks: Array
) -> Array:
    finite, made = np.isfinite(array), np.isnan(array)
    infinite = ~finite & ~made
    for arg in args:
        made, infinite = made & ~np.isnan(arg.array), infinite & np.isfinite(arg.array)
    own = machine.mark(op, "gives an infinity", infinite), machine.mark(op, "gives NaN", made)
    marks = join(marks, *own)
    return None if marks is None else np.where(finite, 0, marks)
