"""Puts a wrong element into words, and maps where the others are."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from passblame.model.elements import Family
from passblame.model.findings import STRAY, ElementMap, Finding, Kind
from passblame.model.values import Seen
from passblame.semantics.values.computing import Computation
from passblame.semantics.values.data import Array, unsigned
from passblame.semantics.values.halting import HaltError
from passblame.semantics.values.machine import Stray
from passblame.semantics.values.program import Shaped
from passblame.semantics.values.yardstick import Pair

_ROWS, _COLUMNS = 48, 96
_AS_WRITTEN = "the program as written gives the expected value, on the same inputs"


def place_of(position: int, shape: Sequence[int]) -> str:
    return f"[{', '.join(str(int(at)) for at in np.unravel_index(position, tuple(shape)))}]"


def element_of(name: str, position: int, shape: Sequence[int]) -> str:
    return f"{name}, element {place_of(position, shape)}" if shape else name


def spelled(value: Array, like: Shaped) -> str:
    element = like.element
    if element.family is Family.BOOLEAN:
        return "true" if value else "false"
    if element.family is Family.UNSIGNED:
        return str(unsigned(value, element))
    if value.dtype.kind != "f":
        return str(value).strip("()")
    digits = {64: 15, 32: 7}.get(element.width, 4)
    return "NaN" if value != value else f"{float(value):.{digits}g}".replace("inf", "infinity")


def finding_for(pair: Pair, wrong: Array, name: str, function: str) -> Finding:
    """For the first wrong element. `name` is what to call the tensor."""
    position, count, shape = int(np.argmax(wrong)), int(wrong.sum()), pair.shaped.shape
    where, expected = (
        element_of(name, position, shape),
        spelled(pair.wanted.flat[position], pair.shaped),
    )
    got = (
        "undefined"
        if pair.undefined.flat[position]
        else spelled(pair.got.flat[position], pair.shaped)
    )
    share = f" ({count:,} of {wrong.size:,} elements {'is' if count == 1 else 'are'} wrong)"
    return Finding(
        Kind.WRONG_VALUE,
        where,
        expected,
        got,
        _AS_WRITTEN,
        f"{where} should be {expected}, and is {got}{share * (wrong.size > 1)}",
        function=function,
        rule="wrong-value",
        elements=_map(wrong, name),
    )


def race_in(computation: Computation, function: str) -> Seen:
    machine = computation.machine
    seen = Seen(executed=tuple(sorted(machine.executed)), undistributed=machine.undistributed)
    if not machine.races:
        return seen
    race = machine.races[0]
    executable, kernel = race.place or (None, None)
    where = f"dispatch {kernel}" if kernel else race.op.name
    finding = Finding(
        Kind.RACE,
        where,
        "one result, in any order",
        "a result that depends on the order",
        race.because,
        f"in {where}, {race.message}" if kernel else race.message,
        op=race.op.name,
        location=race.op.location,
        function=function,
        rule=race.rule,
        dispatch=kernel,
    )
    return replace(seen, finding=finding, executable=executable)


def of_stray(stray: Stray, function: str) -> Finding:
    why = "what lies outside may belong to another tensor"
    right = "it writes only inside its buffers"
    return replace(_by_an_op(stray, Kind.BINDING_RANGE, right, why), function=function, rule=STRAY)


def of_halt(halt: HaltError, function: str) -> Finding:
    why = "the same dispatch does so as it was written, on the same inputs"
    finding = _by_an_op(halt, Kind.HALT, "it finishes without an error", why)
    return replace(finding, function=function, rule="kernel-halts")


def _by_an_op(deed: Stray | HaltError, kind: Kind, expected: str, why: str) -> Finding:
    where = f"dispatch {deed.kernel}"
    message = f"in {where}, {deed.op.name} {deed.what}"
    finding = Finding(kind, where, expected, f"it {deed.what}", why, message)
    return replace(finding, op=deed.op.name, location=deed.op.location, dispatch=deed.kernel)


def other_shape(number: int, right: Shaped, other: Shaped, function: str) -> Finding:
    expected, got = (f"[{', '.join(map(str, one.shape))}]" for one in (right, other))
    message = f"result {number} should have the shape {expected}, and has {got}"
    return Finding(
        Kind.WRONG_VALUE,
        f"result {number}",
        expected,
        got,
        _AS_WRITTEN,
        message,
        function=function,
        rule="wrong-shape",
    )


def _map(wrong: Array, name: str) -> ElementMap:
    """The last axis runs across, and all the others down. A long vector is folded."""
    shape = wrong.shape
    across = shape[-1] if len(shape) > 1 else min(wrong.size, 64)
    grid = np.zeros(-(-wrong.size // across) * across, np.int8)
    grid[: wrong.size] = wrong.ravel() + 1
    grid = grid.reshape(-1, across)
    cell = math.ceil(len(grid) / _ROWS), math.ceil(across / _COLUMNS)
    for axis, size in enumerate(cell):
        grid = np.maximum.reduceat(grid, np.arange(0, grid.shape[axis], size), axis)
    rows = tuple("".join(" .x"[state] for state in row).rstrip() for row in grid)
    return ElementMap(name, shape, int(wrong.sum()), rows, cell, across)
