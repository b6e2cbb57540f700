"""Hands one op to a framework, and keeps marks, rounding and the budget true on the way."""

import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from passblame.model.elements import Family
from passblame.model.frontends import Framework
from passblame.semantics.ir import Op
from passblame.semantics.machine import OutOfStepsError, StopError, UnsupportedError
from passblame.semantics.values.data import Array, Data, join
from passblame.semantics.values.frontends.tensors import TypedData
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.rounding import Error, Shaken, unit

Run = Callable[[Sequence[Array]], list[Array]]

# A call into a framework takes as long as this many of our own steps.
_STEPS_FOR_A_CALL = 250
# Some of ONNX's reference ops are loops in Python, which no count of elements foresees.
_SECONDS_FOR_A_CALL = 20
_RELATIVE, _ABSOLUTE = 2.0**-18, 2.0**-20
_FEW_ELEMENTS = 1 << 16


class Open(NamedTuple):
    """Elements of a result for which the op's specification allows more than one value."""

    why: str
    where: Array = True
    result: int | None = None
    """None for all of them."""


Opening = Callable[[Sequence[Array], Sequence[Array], Run], Iterable[Open]]
"""From an op's operands and results, and the means to run it on others."""


def load(framework: Framework, module: str) -> Any:
    try:
        return import_module(module)
    except (ImportError, OSError) as error:
        absent = isinstance(error, ModuleNotFoundError) and error.name == module.split(".")[0]
        state = "is not installed" if absent else f"does not load ({str(error)[:100]})"
        raise UnsupportedError(f"{framework.evaluator} {state}. {framework.advice}") from None


def delegate(
    machine: Executor,
    op: Op,
    framework: Framework,
    operands: Sequence[TypedData],
    run: Run,
    opening: Opening,
) -> list[TypedData]:
    if machine.lanes.shape or machine.follows != "undefined":
        raise UnsupportedError(f"passblame cannot follow single elements through {op.title}")
    machine.spend(1000 * _STEPS_FOR_A_CALL + sum(one.data.array.size for one in operands))
    for type_ in op.result_types:
        machine.room_for([type_.static_count])

    def guarded(arrays: Sequence[Array]) -> list[Array]:
        with _refusals(op, framework):
            return [np.asarray(result) for result in run(arrays)]

    arrays = [one.array for one in operands]
    results = guarded(arrays)
    marks = _carried(machine, operands, results, guarded)
    for why, where, only in opening(arrays, results, guarded):
        for number, result in enumerate(results):
            if only in (None, number):
                fits = np.shape(where) == result.shape or _broadcasts(where, result)
                own = machine.leave_open(op, why, where if fits else np.any(where))
                marks[number] = join(marks[number], own)
    return [
        _rounded(machine, TypedData.of(result), own, operands)
        for result, own in zip(results, marks, strict=True)
    ]


def _broadcasts(where: Array, result: Array) -> bool:
    pairs = zip(np.shape(where)[::-1], result.shape[::-1], strict=False)
    return np.ndim(where) <= result.ndim and all(own in (1, size) for own, size in pairs)


@contextmanager
def _refusals(op: Op, framework: Framework) -> Iterator[None]:
    """A framework may raise anything at an op that it does not know, or at an index too large."""
    place = f"{op.title} at {op.location}" if op.location else op.title

    def give_up(*signalled: object) -> None:
        raise OutOfStepsError(f"{framework.evaluator} takes too long over {place}")

    timed = threading.current_thread() is threading.main_thread()
    if timed:
        signal.signal(signal.SIGPROF, give_up)
        signal.setitimer(signal.ITIMER_PROF, _SECONDS_FOR_A_CALL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (StopError, MemoryError):
        raise
    except Exception as error:
        said = " ".join(str(error).split())[:140].rstrip(".") or type(error).__name__
        raise UnsupportedError(f"{framework.evaluator} does not execute {place} ({said})") from None
    finally:
        if timed:
            signal.setitimer(signal.ITIMER_PROF, 0)


def differ(one: Array, other: Array) -> Array:
    return (one != other) & ((one == one) | (other == other)) if one.shape == other.shape else True


def _carried(
    machine: Executor, operands: Sequence[TypedData], results: Sequence[Array], run: Run
) -> list[Array]:
    """A result is marked where it changes with the marked elements of the operands."""
    marks = [one.data.marks for one in operands if one.data.marks is not None]
    mark = max((own.max(initial=0) for own in marks), default=0)
    if not mark:
        return [None] * len(results)
    reached = [np.zeros(result.shape, bool) for result in results]
    for trial in range(4):
        try:
            others = run([_filled(one, trial) for one in operands])
        except UnsupportedError:
            others = []
        for number, result in enumerate(results):
            same_count = len(others) == len(results)
            reached[number] |= differ(result, others[number]) if same_count else True
    # Four values can miss the one that matters. For what is only left open, too much is harmless.
    for own in marks if machine.causes.of(mark).allowed else ():
        reached = [some | (own != 0) if own.shape == some.shape else some for some in reached]
    return [np.where(some, mark, np.int32(0)) if some.any() else None for some in reached]


def _filled(tensor: TypedData, trial: int) -> Array:
    array = tensor.array
    if tensor.data.marks is None:
        return array
    if tensor.element.family in (Family.FLOAT, Family.COMPLEX):
        fill = (0, np.nan, np.inf, -np.inf)[trial]
    elif array.dtype.kind == "b":
        fill = trial % 2
    else:
        fill = (0, 1, np.iinfo(array.dtype).max, np.iinfo(array.dtype).min)[trial]
    return np.where(tensor.data.marks != 0, np.array(fill).astype(array.dtype), array)


def _rounded(
    machine: Executor, result: TypedData, marks: Array, operands: Sequence[TypedData]
) -> TypedData:
    """Nothing tells how a framework rounds, so what is not plainly exact may be a little off."""
    array, element = result.data.array, result.element
    if element.family in (Family.FLOAT, Family.COMPLEX) and array.size:
        machine.rounding.used = machine.rounding.foreign = True
        if isinstance(machine.rounding, Shaken):
            size = np.nan_to_num(np.abs(array), posinf=0)
            error = Error(_RELATIVE + unit(element), (_ABSOLUTE + unit(element)) * np.median(size))
            moved = machine.rounding.result(array, element, error)
            array = np.where(_is_exact(result, operands), array, moved)
    return TypedData(Data(array, result.data.rank).marked(marks), element)


def _is_exact(result: TypedData, operands: Sequence[TypedData]) -> Array:
    """Numbers with few digits, and those that the op only moved."""
    array = result.data.array
    if result.element.family is Family.COMPLEX:
        return False
    exact = np.frexp(array)[0] * 2.0 ** (-np.log2(unit(result.element)) // 2) % 1 == 0
    for one in operands:
        if one.element == result.element and max(array.size, one.data.array.size) <= _FEW_ELEMENTS:
            exact = exact | np.isin(array, one.array.astype(array.dtype))
    return exact
