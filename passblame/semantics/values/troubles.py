"""What makes a result of the reference itself undefined or not finite, and whose doing that is."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from passblame.model.values import Trouble
from passblame.semantics.ir import Op
from passblame.semantics.machine import StopError
from passblame.semantics.values.computing import Computation, Way
from passblame.semantics.values.marks import Cause
from passblame.semantics.values.program import shaped
from passblame.semantics.values.trials import Trial
from passblame.semantics.values.witness import element_of

_ARITHMETIC = ("arith.", "math.", "complex.")
_EXACT = ("arith.constant", "arith.extf", "arith.truncf")
_CONTRACTION = {"arith.mulf", "arith.addf"}


def named(cause: Cause, element: str = "", count: int = 0) -> Trouble:
    name, location = (cause.op.title, cause.op.location) if cause.op else ("the program", None)
    return Trouble(
        name, location, cause.why, element, count, cause.from_data, strays=cause.stray is not None
    )


def undefined(trial: Trial) -> Trouble | None:
    if found := _first(trial.yardstick.right, among_all=True):
        return replace(named(*found), given=_giver(trial, found[0]))
    return None


def of_the_way(trial: Trial, cause: Cause) -> Trouble:
    return replace(named(cause, "a branch or a size"), given=_giver(trial, cause))


def non_finite(trial: Trial) -> Trouble | None:
    if all(np.isfinite(one.data.array).all() for one in trial.yardstick.right.results if one):
        return None
    with suppress(StopError):
        followed = trial.compute(trial.reference.program, Way(follows="non-finite"))
        if found := _first(followed, among_all=False):
            op = found[0].op
            return replace(named(*found), alone=op is not None and _is_alone(op))
    return None


def _first(computation: Computation, *, among_all: bool) -> tuple[Cause, str, int] | None:
    """The earliest cause, the first element that it reaches, and how many it does."""
    for number, result in enumerate(computation.results):
        if result is None or result.data.marks is None:
            continue
        marks = result.data.marks * (among_all or ~np.isfinite(result.data.array))
        for mark, cause in computation.machine.causes.among(marks).items():
            if not cause.allowed:
                first = element_of(f"result {number}", int(np.argmax(marks == mark)), result.shape)
                return cause, first, int((marks == mark).sum())
    return None


def _giver(trial: Trial, cause: Cause) -> int | None:
    """An index that a lowering worked out can equal an input's element by chance.

    So the input is tried with a zero in the place of that element. A negative index is nobody's
    for sure, since front ends count it from the end.
    """
    if cause.stray is None or cause.stray < 0:
        return None
    for number, given in enumerate(shaped(trial.reference.call.inputs)):
        if given and given.data.array.dtype.kind == "i" and (given.data.array == cause.stray).any():
            with suppress(StopError):
                again = trial.compute(trial.reference.program, Way(without=(number, cause.stray)))
                if cause not in again.machine.causes:
                    return number
    return None


def _is_alone(op: Op) -> bool:
    kinds = {
        other.name
        for other in op.module.top.walk()
        if other.name.startswith(_ARITHMETIC) and other.name not in _EXACT
        if other.location == op.location
    }
    return op.location is not None and (kinds == {op.name} or kinds == _CONTRACTION)
