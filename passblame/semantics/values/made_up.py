"""Makes up inputs: seeded, varied, small enough to add exactly, and right for the program."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from passblame.model.data import Datum, parse_values
from passblame.model.elements import Family
from passblame.model.values import MakeInputs
from passblame.semantics.machine import StopError, UnsupportedError
from passblame.semantics.session import Session
from passblame.semantics.values.data import Array, as_bytes
from passblame.semantics.values.machine import UndefinedError
from passblame.semantics.values.trials import trial

Style = Callable[[np.random.Generator, int, int], Array]
"""Gives that many numbers, for elements of that width."""

_MOST_ELEMENTS = 1 << 26
# Each integer input is tried with wider numbers only where an execution costs next to nothing.
_CHEAP_STEPS, _MOST_WIDENED = 20_000, 8


def _positive(random: np.random.Generator, count: int, width: int) -> Array:
    steps = 2 if width <= 8 else 4 if width <= 16 else 8
    return random.integers(1, (4 if width > 16 else 2) * steps + 1, count) / steps


def _either_sign(style: Style) -> Style:
    return lambda random, count, width: style(random, count, width) * random.choice((-1, 1), count)


def _between(low: int, high: int) -> Style:
    return lambda random, count, width: random.integers(low, high + 1, count)


def _fractions(random: np.random.Generator, count: int, width: int) -> Array:
    return random.integers(1, 8, count) / 8


def _shuffled(random: np.random.Generator, count: int, width: int) -> Array:
    return random.permutation(count)


# Integers are often indices, and most tables have the entries 0 and 1.
_SAFER_AND_SAFER: tuple[tuple[Style, Style], ...] = (
    (_either_sign(_positive), _between(0, 1)),
    (_fractions, _between(1, 1)),
    (_fractions, _shuffled),
    (_fractions, _between(0, 0)),
    (_between(1, 1), _between(1, 1)),
)
_WIDER = (_either_sign(_between(1, 50)), _between(1, 7), _between(0, 3))


def make_inputs(session: Session, question: MakeInputs) -> tuple[str, ...]:
    ones = question.reference.call.inputs
    data = parse_values(ones, Path.cwd())
    written = 0

    def made(number: int, style: Style) -> str:
        nonlocal written
        datum, written = data[number], written + 1
        if not datum.element or datum.storage or not 0 < datum.count <= _MOST_ELEMENTS:
            return ones[number]
        return _write(datum, number, style, question.to / f"input-{number}-{written}.bin")

    def steps_for(inputs: Sequence[str]) -> int | None:
        """None unless the results are defined and finite."""
        reference = replace(
            question.reference, call=replace(question.reference.call, inputs=tuple(inputs))
        )
        try:
            right = trial(session, reference).yardstick.right
        except UnsupportedError:
            raise
        except (StopError, UndefinedError):
            return None
        if any(cause.from_data and not cause.allowed for cause in right.causes):
            return None
        if not all(np.isfinite(result.data.array).all() for result in right.results if result):
            return None
        return right.machine.steps

    whole = [
        n
        for n, d in enumerate(data)
        if d.element and d.element_type.family not in (Family.FLOAT, Family.COMPLEX)
    ]
    tried = []
    for floats, integers in dict.fromkeys((f, i if whole else f) for f, i in _SAFER_AND_SAFER):
        inputs = [made(n, integers if n in whole else floats) for n in range(len(data))]
        tried.append(inputs)
        try:
            steps = steps_for(inputs)
        except UnsupportedError:
            # Nothing can be checked, so the numbers are those that suit most programs.
            return tuple(ones[n] if n in whole else made(n, _fractions) for n in range(len(data)))
        if steps is None:
            continue
        for number in whole[:_MOST_WIDENED] if steps < _CHEAP_STEPS else ():
            for style in _WIDER if data[number].element_type.width > 1 else (_between(0, 1),):
                wider = [*inputs[:number], made(number, style), *inputs[number + 1 :]]
                if (steps_for(wider) or math.inf) <= 10 * steps + 1000:
                    inputs = wider
                    break
        return tuple(inputs)
    return ones


def _write(datum: Datum, number: int, style: Style, path: Path) -> str:
    element, random = datum.element_type, np.random.default_rng(number)
    numbers = style(random, datum.count, element.width)
    if element.family is Family.COMPLEX:
        numbers = numbers + 1j * style(random, datum.count, element.width)
    elif element.family is Family.FLOAT:
        numbers = numbers.astype(np.float32)
    as_bytes(numbers, element, element.bits).tofile(path)
    return f"{datum.type}=@{path.relative_to(Path.cwd())}"
