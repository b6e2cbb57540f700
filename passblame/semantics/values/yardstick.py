"""The right values, and how far rounding could move each of them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from passblame.model.comparison import within_slack
from passblame.model.elements import Element, Family
from passblame.semantics.machine import StopError
from passblame.semantics.values.computing import Computation, Way
from passblame.semantics.values.data import Array, wrapped
from passblame.semantics.values.program import Shaped
from passblame.semantics.values.rounding import Flushed, Rounding, Shaken, limits, unit

Compute = Callable[[Way], Computation]

# A difference counts only beyond this many times the farthest that any other rounding went.
_MARGIN = 4
_FEWEST_TRIALS, _MOST_TRIALS, _TRIAL_STEPS = 6, 24, 400_000
# In wide types, what is this small beside a result's typical element needs no trial.
_NEGLIGIBLE, _NEGLIGIBLE_IN_A_FRAMEWORK = 2.0**-17, 2.0**-14
_GROSS = 0.01
_FLUSHED = {"bf16", "f32", "f64"}
# Where a result jumps, a margin on it is no use: among many elements, some lie so near a threshold
# that only the real run crosses it. So the last trials put the margin on the roundings, both ways.
# Any op that a framework executes may hold such a jump.
_JUMPS = re.compile(
    r"cmpf|fpto|bitcast|remf|math\.(floor|ceil|round|trunc)|sort|topk|arg_compare|hlo\.|torch\."
)
_GAIN, _LOUD_PAIRS = 2 * _MARGIN, 4


@dataclass(frozen=True)
class Pair:
    """One result as it should be and as it is, in types that can be compared."""

    number: int
    shaped: Shaped
    wanted: Array
    got: Array
    undefined: Array
    """Where the observed one is."""
    element: Element
    """Of the observed one."""


def paired(rights: Sequence[Shaped | None], others: Sequence[Shaped | None]) -> list[Pair]:
    """The results that can be held against each other."""
    pairs = []
    for number, (right, other) in enumerate(zip(rights, others, strict=False)):
        if right and other and right.shape == other.shape and _alike(right, other):
            narrow = min(right.element, other.element, key=lambda element: element.width)
            both = [one.data.array for one in (right, other)]
            whole = both[0].dtype.kind == "i"
            wanted, got = (np.asarray(wrapped(one, narrow) if whole else one) for one in both)
            pairs.append(Pair(number, right, wanted, got, _undefined(other), other.element))
    return pairs


class Yardstick:
    def __init__(
        self,
        compute: Compute,
        rewritten: Compute | None,
        narrowest: Mapping[str, str],
        right: Computation | None = None,
    ) -> None:
        self.right = right or compute(Way())
        self.slack: list[Array] = [r and self._least(r) for r in self.right.results]
        self._narrowest = narrowest
        steps = max(self.right.machine.steps, 1)
        count = min(max(_TRIAL_STEPS // steps, _FEWEST_TRIALS), _MOST_TRIALS)
        self._trials: list[Callable[[], None]] = []
        if self.right.machine.rounding.used or self.right.machine.rounding.types & set(narrowest):
            self._plan(compute, lambda: self.right, count)
        if rewritten and self.right.machine.rounding.used:
            self._plan(rewritten, cache(lambda: rewritten(Way())), count // 3)
        if self._trials and any(map(_JUMPS.search, self.right.machine.executed)):
            self._trials += [
                partial(self._allow_jumps, compute, Shaken(seed, narrowest, gain))
                for seed in range(_LOUD_PAIRS)
                for gain in (_GAIN, -_GAIN)
            ]
        if self.right.machine.rounding.types & _FLUSHED:
            self._trials.append(lambda: self._widen(self.right, compute(Way(Flushed()))))

    @classmethod
    def of_run(cls, run: Computation) -> "Yardstick":
        """Nothing tells how a real run rounds, so only a gross difference from it counts."""
        yardstick = cls(lambda way: run, None, {})
        for number, result in enumerate(run.results):
            if result and result.data.array.size and result.data.array.dtype.kind != "i":
                size = np.nan_to_num(np.abs(result.data.array), posinf=0)
                share = max(_GROSS, 64 * unit(result.element))
                yardstick.slack[number] = share * (size + np.median(size)) + _GROSS**2
        return yardstick

    def pairs(self, observed: Sequence[Shaped | None]) -> list[Pair]:
        return paired(self.right.results, observed)

    def agrees(self, pair: Pair) -> Array:
        return within_slack(pair.wanted, pair.got, self.slack[pair.number]) & ~pair.undefined

    def wrong(self, pairs: Sequence[Pair], among: Mapping[int, Array] | None = None) -> list[Array]:
        """Other roundings are tried for as long as some element is wrong."""
        while True:
            wrong = [
                ~self.agrees(pair)
                & ~_undefined(pair.shaped)
                & (among[pair.number] if among else True)
                for pair in pairs
            ]
            floating = (w & ~pair.undefined for w, pair in zip(wrong, pairs, strict=True))
            if not self._trials or not any(one.any() for one in floating):
                return wrong
            try:
                self._trials.pop(0)()
            except StopError:
                continue  # Another rounding may take another way through the program.

    def unsteady(self, pair: Pair) -> Array:
        """The elements that rounding could turn into quite another value."""
        return np.isinf(self.slack[pair.number]) & ~_undefined(pair.shaped)

    def _plan(self, compute: Compute, centre: Callable[[], Computation], count: int) -> None:
        def trial(rounding: Rounding) -> Callable[[], None]:
            return lambda: self._widen(centre(), compute(Way(rounding)))

        shaken = [trial(Shaken(seed, self._narrowest)) for seed in range(count)]
        self._trials += [*shaken[:2], trial(Rounding(ordered=True, estimates=True)), *shaken[2:]]

    def _allow_jumps(self, compute: Compute, rounding: Rounding) -> None:
        """What moves only in proportion to the gain has its margin already."""
        before = list(self.slack)
        self._widen(self.right, compute(Way(rounding)))
        for number, (old, new) in enumerate(zip(before, self.slack, strict=True)):
            if old is not None:
                self.slack[number] = np.where(new > 2 * _GAIN * old, new / 2, old)

    def _widen(self, centre: Computation, other: Computation) -> None:
        for number, (one, two) in enumerate(zip(centre.results, other.results, strict=False)):
            right = self.right.results[number]
            if not (one and two and right and one.shape == two.shape == right.shape):
                continue
            a, b = one.data.array, two.data.array
            with np.errstate(all="ignore"):
                differs = ~((a == b) | ((a != a) & (b != b))) | (_undefined(two) & ~_undefined(one))
                apart = np.abs(a.astype(np.complex128) - b) if a.dtype.kind != "i" else np.inf
                moved = np.where(np.isfinite(apart) & ~_undefined(two), _MARGIN * apart, np.inf)
            # What the rewritten program leaves undefined or not finite may be the fault itself.
            usable = centre is self.right or (np.isfinite(moved) & ~_undefined(one))
            self.slack[number] = np.maximum(
                self.slack[number], np.where(differs & usable, moved, 0)
            )

    def _least(self, result: Shaped) -> Array:
        if result.element.family not in (Family.FLOAT, Family.COMPLEX):
            return np.zeros((), np.float32)
        size, info = np.abs(result.data.array), limits(result.element)
        size = np.where(np.isfinite(size), size, 0)
        flushed = max(float(np.finfo(np.float32).smallest_normal), float(info.smallest_subnormal))
        if not self.right.machine.rounding.used:
            return np.float64(np.finfo(np.float32).smallest_normal)
        wide = result.element.width >= 32 and size.size
        typical = float(np.median(size.flat[:: max(size.size // 4096, 1)])) if wide else 0.0
        share = _NEGLIGIBLE_IN_A_FRAMEWORK if self.right.machine.rounding.foreign else _NEGLIGIBLE
        return 2 * unit(result.element) * size + flushed + share * typical


def _alike(one: Shaped, other: Shaped) -> bool:
    return bool(one.data.array.dtype.kind == other.data.array.dtype.kind)


def _undefined(result: Shaped) -> Array:
    marks = result.data.marks
    return np.zeros(result.shape, bool) if marks is None else np.asarray(marks != 0)
