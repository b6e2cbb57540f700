"""One reference, and the programs and the real results that are held against it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np

from passblame.model.findings import Finding
from passblame.model.values import Observed, Program, Reference
from passblame.semantics.machine import OutOfStepsError
from passblame.semantics.session import Session
from passblame.semantics.values.computing import Computation, Way, compute, executor
from passblame.semantics.values.data import Array
from passblame.semantics.values.gpu.stages import is_for_a_gpu
from passblame.semantics.values.halting import HaltError
from passblame.semantics.values.harness import read_harness
from passblame.semantics.values.launch import Place
from passblame.semantics.values.machine import STEP_BUDGET, Executor
from passblame.semantics.values.program import Shaped, shaped
from passblame.semantics.values.recording import Recorded, Recorder, again
from passblame.semantics.values.witness import finding_for, of_halt, of_stray, race_in
from passblame.semantics.values.yardstick import Compute, Pair, Yardstick

# With no real run, this many workgroups of a large kernel are executed, unless each is large too.
_SAMPLE, _LEAST_SAMPLE, _SAMPLED_THREADS = 16, 3, 1024
DISPATCH_STEPS = 400_000
# A program's dispatches share these. One that its share is enough for is then executed whole.
_SPARE_STEPS = 50_000


@dataclass(frozen=True)
class Miss:
    """Observed values, and which of them are wrong."""

    pairs: Sequence[Pair]
    wrong: Sequence[Array]
    sampled: tuple[Array, int] | None = None
    """Which workgroups gave them, and of how many, if not all."""
    results: Sequence[Shaped | None] = ()
    race: Finding | None = None
    """In the snapshot that stands in for a run."""
    doubt: str | None = None
    """Why that snapshot is not known to be right, even if no value is wrong."""
    stray: Finding | None = None
    """A write outside a buffer, in that snapshot."""
    strays_as_written: bool = False
    """It has such a write, but the dispatch's own data may be the cause."""
    halt: Finding | None = None
    """Why that snapshot never comes to its end."""
    written: Sequence[Array] = ()
    """The elements of each result that the sampled workgroups changed."""

    @property
    def first(self) -> tuple[Pair, Array] | None:
        return next(((p, w) for p, w in zip(self.pairs, self.wrong, strict=True) if w.any()), None)


def _settled(computation: Computation) -> dict[int, Array]:
    """Where an op may give any of several values, a real run may well give the right one."""
    settled = {}
    for number, result in enumerate(computation.results):
        marks = 0 if result is None or result.data.marks is None else result.data.marks
        some = [m for m, cause in computation.machine.causes.among(marks).items() if cause.allowed]
        settled[number] = ~np.isin(marks, some)
    return settled


@lru_cache(2)
def recording(session: Session, reference: Reference) -> Recorder:
    machine = executor(session, reference.program, reference.setting, Way())
    recorder = machine.kernels.around = Recorder()
    compute(machine, reference, Way())
    return recorder


@lru_cache(4)
def trial(session: Session, reference: Reference) -> "Trial":
    return Trial(session, reference)


class Trial:
    def __init__(self, session: Session, reference: Reference) -> None:
        self.session, self.reference = session, reference
        self._machines: list[Executor] = []
        self._misses: dict[Observed, Miss] = {}

    @cached_property
    def recorded(self) -> Sequence[Recorded]:
        return recording(self.session, replace(self.reference, dispatch=None, tiled=None)).recorded

    @cached_property
    def group(self) -> list[Recorded]:
        """The reference's dispatch, after those that feed it."""
        number = self.reference.dispatch
        return (
            []
            if number is None
            else [self.recorded[n] for n in (*self.recorded[number].feeds, number)]
        )

    @cached_property
    def yardstick(self) -> Yardstick:
        reference = self.reference
        if reference.given is not None:
            idle = executor(self.session, reference.program, reference.setting, Way())
            return Yardstick.of_run(Computation(shaped(reference.given), idle))
        rewritten = partial(self.compute, reference.rewritten) if reference.rewritten else None
        own = partial(self.compute, reference.program, marked=True)
        return Yardstick(own, rewritten, dict(reference.setting.narrowest), self._right(own))

    def _right(self, own: Compute) -> Computation:
        """A function that has used up the budget once gets a tenth of it on other inputs."""
        reference = self.reference
        key = reference.program, reference.call.function, reference.dispatch
        overruns: dict[tuple[str, ...], str] = self.session.remember(("overruns", *key), dict)
        if reference.call.inputs in overruns:
            raise OutOfStepsError(overruns[reference.call.inputs])
        try:
            return own(Way(budget=STEP_BUDGET // 10 if overruns else None))
        except OutOfStepsError as error:
            overruns[reference.call.inputs] = str(error)
            raise

    @property
    def steps(self) -> int:
        """What the latest execution of translated kernels took, whether or not it ended."""
        return sum(machine.steps for machine in self._machines)

    @property
    def overran(self) -> bool:
        """Whether that execution used up its budget, as a large kernel or an endless one does."""
        return any(machine.steps > machine.budget for machine in self._machines)

    def compute(self, program: Program, way: Way, *, marked: bool = False) -> Computation:
        reference = self.reference
        machine = executor(self.session, program, reference.setting, way)
        self._machines[:] = [machine] if program.kernels else self._machines
        if reference.dispatch is None:
            return compute(machine, reference, way)
        return again(machine, self.recorded, reference.dispatch, way, marked=marked)

    def miss(self, observed: Observed) -> Miss:
        if observed not in self._misses:
            if isinstance(observed, Program):
                self._misses[observed] = self._standing_in(observed)
            else:
                self._misses[observed] = self.held(self._read(observed))
        return self._misses[observed]

    def held(
        self, results: Sequence[Shaped | None], among: Mapping[int, Array] | None = None
    ) -> Miss:
        pairs = self.yardstick.pairs(results)
        return Miss(pairs, self.yardstick.wrong(pairs, among), results=results)

    def finding(self, pair: Pair, wrong: Array) -> Finding:
        function = self.reference.call.function
        if self.reference.given is not None:
            found = finding_for(pair, wrong, f"result {pair.number}", function)
            said = f"{found.where} is {found.observed}, and {found.expected} in a second real run"
            return replace(
                found,
                derivation="a second real run gives the expected value, on the same inputs",
                message=f"{said} ({int(wrong.sum()):,} of {wrong.size:,} elements)",
            )
        if not self.group:
            return finding_for(pair, wrong, f"result {pair.number}", function)
        call, alone = self.group[-1].call, len(self.group[-1].outputs) == 1
        name = f"{'the result' if alone else f'result {pair.number}'} of dispatch {call.place[1]}"
        found = finding_for(pair, wrong, name, function)
        return replace(found, dispatch=call.place[1], location=call.op.location)

    def only(self, numbers: Array | None, seen: list[tuple[Array, int]] | None = None) -> Way:
        """Runs those workgroups of the reference's dispatch, or else a sample of them.

        `seen` is told which were run, and of how many.
        """

        def chosen(place: Place, total: int, threads: int) -> Array:
            if place != self.group[-1].call.place:
                return np.arange(total)
            some = _sample(total, threads) if numbers is None else numbers[numbers < total]
            if seen is not None:
                seen.append((some, total))
            return some

        return Way(only=chosen if self.group else None, races=True)

    def _standing_in(self, program: Program) -> Miss:
        seen: list[tuple[Array, int]] = []
        miss = self._executed(program, self.only(None, seen), seen)
        if miss.sampled is None or miss.halt or miss.race or miss.first or miss.stray:
            return miss
        some, total = miss.sampled
        is_cheap = self.steps * total / len(some) <= _SPARE_STEPS / len(self.recorded)
        return self._executed(program, Way()) if program.kernels and is_cheap else miss

    def _executed(self, program: Program, way: Way, seen: Sequence[tuple[Array, int]] = ()) -> Miss:
        budget = DISPATCH_STEPS if program.kernels else None
        # A CPU's kernels were searched for races when they were tiled. A GPU's get threads later.
        races = self.group != [] and self._is_for_a_gpu(program)
        try:
            last = self.compute(program, replace(way, budget=budget, races=races))
        except HaltError as error:
            return Miss((), (), _of_many(seen), halt=self.halt(error))
        race = race_in(last, self.reference.call.function).finding
        if (sampled := _of_many(seen)) is None:
            miss = self.held(self.unwritten(last), None if self.group else _settled(last))
        else:
            written = [~kept for kept in last.untouched]
            miss = self.held(last.results, dict(enumerate(written)))
            idle = "the workgroups that were executed change no element"
            doubt = None if any(one.any() for one in written) else idle
            miss = replace(miss, sampled=sampled, doubt=doubt, written=written)
        blamed = self.stray(last)
        if (stray := last.machine.stray) and not blamed:
            miss = replace(miss, doubt=f"{stray.op.name} {stray.what}", strays_as_written=True)
        return replace(miss, race=race, stray=blamed)

    def stray(self, computation: Computation) -> Finding | None:
        """Only of a dispatch that is made alone, and whose data does not lead it astray."""
        stray, right = computation.machine.stray, self.yardstick.right
        if stray is None or not self.group or right.machine.stray:
            return None
        if any(cause.op and cause.from_data for cause in right.causes):
            return None
        return of_stray(stray, self.reference.call.function)

    def halt(self, error: HaltError) -> Finding:
        if not self.group:
            raise error
        return of_halt(error, self.reference.call.function)

    def _is_for_a_gpu(self, program: Program) -> bool:
        forms = executor(self.session, program, self.reference.setting, Way()).kernels.forms
        form = forms.get(self.group[-1].call.place)
        return form is not None and is_for_a_gpu(form.kernel)

    def unwritten(self, computation: Computation) -> list[Shaped | None]:
        """Its results, in which what a dispatch should have written, and did not, is undefined."""
        results = list(computation.results)
        outputs = self.group[-1].outputs if self.group else []
        for number, (window, kept) in enumerate(zip(outputs, computation.untouched, strict=True)):
            result, right = results[number], self.yardstick.right.results[number]
            if result and right and window.before.marks is not None and window.before.marks.all():
                lost = kept & (result.data.array != right.data.array)
                marks = computation.machine.mark(None, "nothing writes it", lost)
                results[number] = replace(result, data=result.data.marked(marks))
        return results

    def _read(self, observed: tuple[str, ...] | Path) -> Sequence[Shaped | None]:
        if isinstance(observed, Path):
            *_, last = read_harness(self.group, observed)
            return last
        return shaped(observed, self.yardstick.right.results)


def _of_many(seen: Sequence[tuple[Array, int]]) -> tuple[Array, int] | None:
    """The workgroups that were executed, unless those are all."""
    return seen[0] if seen and len(seen[0][0]) < seen[0][1] else None


def _sample(total: int, threads: int) -> Array:
    """The first workgroup, the last, and some between."""
    size = min(max(_SAMPLED_THREADS // threads, _LEAST_SAMPLE), _SAMPLE)
    if total <= size:
        return np.arange(total)
    between = np.random.default_rng(0).choice(total - 2, size - 2, replace=False) + 1
    return np.unique([0, *between, total - 1])
