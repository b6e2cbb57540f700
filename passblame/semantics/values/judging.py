"""Judges a program by both ends: the reference's values, and the wrong ones that were observed.

Anything else is unknown, so that a mistake in our own execution accuses nobody.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from passblame.model.comparison import within_slack
from passblame.model.values import Observed, Program, Seen
from passblame.semantics.machine import StopError
from passblame.semantics.values.computing import Computation, Way
from passblame.semantics.values.data import Array
from passblame.semantics.values.halting import HaltError
from passblame.semantics.values.rounding import unit
from passblame.semantics.values.trials import DISPATCH_STEPS, Miss, Trial
from passblame.semantics.values.witness import race_in
from passblame.semantics.values.yardstick import Pair

# A kernel with more workgroups than this is narrowed to one that writes a wrong element.
_ALL_WORKGROUPS = 64
_NO_WITNESS = "the workgroups that were executed write none of the wrong elements"


def way_for(trial: Trial, observed: Observed) -> Way:
    miss = trial.miss(observed)
    if miss.sampled:
        return trial.only(miss.sampled[0])
    is_of_a_run = trial.group and not isinstance(observed, Program)
    numbers = _witness_workgroup(trial, observed) if is_of_a_run else None
    return Way(races=True) if numbers is None else trial.only(numbers)


def judge(trial: Trial, observed: Observed, program: Program) -> Seen:
    miss, way = trial.miss(observed), way_for(trial, observed)
    # A race that the last snapshot does not have is not what a search without a run is after.
    way = replace(way, races=bool(miss.race) or not isinstance(observed, Program))
    seen = _judge(trial, miss, program, way)
    # Passes may renumber the workgroups, and then the same numbers write other elements.
    if seen.reason == _NO_WITNESS and miss.sampled:
        return _judge(trial, miss, program, replace(way, only=None, budget=DISPATCH_STEPS))
    return seen


def _judge(trial: Trial, miss: Miss, program: Program, way: Way) -> Seen:
    try:
        computation = trial.compute(program, way)
    except HaltError as error:
        return Seen(trial.halt(error)) if miss.halt else Seen(reason=str(error))
    seen = race_in(computation, trial.reference.call.function)
    if seen.finding or miss.race or miss.halt:
        return seen
    partly = way.only is not None
    own = trial.yardstick.pairs(computation.results if partly else trial.unwritten(computation))
    if [pair.number for pair in own] != [pair.number for pair in miss.pairs]:
        return Seen(reason="its results have other shapes or types")
    among = (
        [~kept for kept in computation.untouched] if partly else [True] * len(computation.results)
    )
    # A write outside a buffer is the fault only where no wrong value was seen, which says more.
    stray = trial.stray(computation) if miss.stray else None
    only_strays = miss.stray is not None and miss.first is None
    if only_strays and stray:
        return replace(seen, finding=stray)
    found, witnesses = None, 0
    for pair, real, wrong in zip(own, miss.pairs, miss.wrong, strict=True):
        known = among[pair.number] & (pair.shaped.data.marks is None or pair.shaped.data.marks == 0)
        differs = known & ~trial.yardstick.agrees(pair)
        bad = differs & wrong & (pair.undefined | real.undefined | _as_observed(trial, pair, real))
        if (differs & ~bad & ~pair.undefined).any():
            neither = "it gives neither the right values nor the wrong ones that were seen"
            return replace(seen, finding=stray) if stray else Seen(reason=neither)
        witnesses += int((known & wrong).sum())
        found = found or (trial.finding(pair, bad) if bad.any() else None)
    if only_strays:
        return _without_the_stray(trial, miss, computation, own, seen)
    if found is None and not witnesses:
        return Seen(reason=_NO_WITNESS)
    if found is None and computation.machine.stray:
        return Seen(reason=f"{computation.machine.stray.op.name} writes outside its buffer")
    return replace(seen, finding=found)


def _without_the_stray(
    trial: Trial, miss: Miss, computation: Computation, own: Sequence[Pair], seen: Seen
) -> Seen:
    """Good only if it does the same work, and none of that is undefined."""
    among = dict(enumerate(miss.written)) or None
    if any(wrong.any() for wrong in trial.yardstick.wrong(own, among)):
        return Seen(reason="it writes inside its buffers, but leaves a value undefined")
    pairs = zip(miss.written, computation.untouched, strict=False)
    if any((written & kept).any() for written, kept in pairs):
        return Seen(reason="the workgroups that were executed write other elements")
    return seen


def _as_observed(trial: Trial, pair: Pair, real: Pair) -> Array:
    """A wrong value has roundings of its own, which the right one says little about."""
    if pair.got.dtype.kind == "i":
        return pair.got == real.got
    with np.errstate(all="ignore"):
        apart = np.nan_to_num(np.abs(real.got - pair.wanted), posinf=0) / 100
        own = np.nan_to_num(np.abs(real.got), posinf=0) * 8 * unit(pair.shaped.element)
    return within_slack(real.got, pair.got, trial.yardstick.slack[pair.number] + apart + own)


@lru_cache(2)
def _witness_workgroup(trial: Trial, observed: Observed) -> Array | None:
    """Halves the workgroups of the tiled kernel until one is left that writes a wrong element."""
    tiled, first = trial.reference.tiled, trial.miss(observed).first
    if tiled is None or first is None:
        return None
    number, position = first[0].number, int(np.argmax(first[1]))
    seen: list[tuple[Array, int]] = []

    def writes(numbers: Array) -> bool:
        computation = trial.compute(tiled, replace(trial.only(numbers, seen), races=False))
        result = computation.results[number]
        defined = result and (result.data.marks is None or not result.data.marks.flat[position])
        return bool(defined and not computation.untouched[number].flat[position])

    try:
        if writes(np.arange(0)) or len(seen) != 1 or seen[0][1] <= _ALL_WORKGROUPS:
            return None
        numbers = np.arange(seen[0][1])
        while len(numbers) > 1:
            half = len(numbers) // 2
            numbers = numbers[:half] if writes(numbers[:half]) else numbers[half:]
        return numbers if writes(numbers) else None
    except StopError:
        return None
