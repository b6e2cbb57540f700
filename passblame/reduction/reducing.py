"""The order of the steps, and the best case so far."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from passblame.analysis import Analysis
from passblame.model.data import Datum, parse_values
from passblame.model.findings import Kind
from passblame.progress import Progress, Stage
from passblame.reduction import cuts, data, printing, sameness, strategies
from passblame.reduction.case import Case
from passblame.reduction.expecting import with_right_outputs
from passblame.reduction.real_values import RealValues
from passblame.reduction.trials import OutOfTimeError, Tested, Trials
from passblame.request import Request
from passblame.search.shrinking import Shrinking, Strategy, shrink
from passblame.verdict import Verdict

# A module of this many ops gains nothing from a cut that the other steps would not find.
_SMALL = 12
_MOST_CHECKS = 3
_LEAST_PATIENCE = 5.0


class NotReducedError(Exception):
    """The message is a clause that says why."""


class Reduction:
    def __init__(
        self, trials: Trials, original: Analysis, on_step: Callable[[Tested], None]
    ) -> None:
        self._trials, self._original, self._on_step = trials, original, on_step
        self._deadline = time.monotonic() + trials.original.reduce_seconds
        self._values = RealValues(trials.job)
        self._kept: list[Tested] = []
        self._settled: set[Hashable] = set()
        self.start = self._as_given()
        self.finished = False
        """Whether it ran out of steps, and not out of time."""

    def run(self) -> Tested:
        """The simplest case that shows the fault again when it is analysed once more."""
        with suppress(OutOfTimeError):
            self._shrink(self._first_case())
            self.finished = True
        self._say("checking the result from scratch")
        for trial in reversed(self._kept[-_MOST_CHECKS:]):
            stated = with_right_outputs(trial)
            for request in filter(None, (stated, trial.request)):
                again = self._trials.analyse(trial.case, request, self._trials.job.tools.cancel)
                if again and sameness.keeps(self._original, again.analysis):
                    return again
            self.finished = False
        raise NotReducedError("the fault does not show each time that the module is analysed")

    def _as_given(self) -> Case:
        job, asked, verdict = self._original.job, self._trials.job, self._original.verdict
        if (tree := printing.tree_of(job, job.source)) is None:
            raise NotReducedError("the module does not parse and verify, so it cannot be edited")

        def values(texts: Sequence[str]) -> tuple[Datum, ...]:
            return tuple(map(data.in_memory, parse_values(texts, job.tools.folder)))

        named = (finding.function for finding in verdict.findings[:1])
        function = asked.function or next(named, None) or job.function
        inputs = values(job.inputs) if asked.inputs or _depends_on_data(verdict) else ()
        # The default target is for the compiler, which a pipeline does without.
        flags = job.flags if self._trials.original.flags or not job.pass_pipeline else ()
        case = Case(tree, flags, function, inputs or None, values(asked.expected_outputs))
        takes_none = case.entry and not case.entry.blocks[0].arguments and job.function
        return replace(case, inputs=()) if takes_none else case

    def _first_case(self) -> Case:
        """Without its expected outputs, if the fault shows without them."""
        verdict, free = self._original.verdict, replace(self.start, expected=())
        starts = [self.start] if self.start.expected else []
        # Nothing else would tell such a fault from the one that an edit makes.
        if _has_an_identity(verdict) or not starts:
            starts.insert(0, free)
            if free.tree.size > _SMALL:
                with suppress(OutOfTimeError):
                    if cut := self._first_kept(self._cuts(free)):
                        return cut[1]
        for start in starts:
            step = Shrinking(
                "start", "printing the module without its locations", partial(replace, start)
            )
            # With no result at all there would be nothing to show for the time spent.
            if kept := self._first_kept(iter([step]), in_time=False):
                return kept[1]
        raise NotReducedError("the verdict changes once the module is printed without locations")

    def _cuts(self, case: Case) -> Iterator[Shrinking[Case]]:
        places = cuts.places_in(self._original.verdict)
        steps = list(cuts.around(places, self._values, case))
        if not steps and places and (inlined := self._inlined(case)):
            steps = list(cuts.around(places, self._values, inlined))
        return iter({step.key: step for step in steps}.values())

    def _inlined(self, case: Case) -> Case | None:
        job = self._trials.job
        if not any(op.name.endswith(".call") for op in case.tree.top.walk()):
            return None
        # Only the source has the locations, and they are of use only before the first step.
        tree = printing.tree_of(job, case.tree.text if self._kept else job.source, printing.INLINE)
        if tree is None or any(op.name.endswith(".call") for op in tree.top.walk()):
            return None
        return replace(case, tree=tree)

    def _shrink(self, case: Case) -> None:
        exact: list[Strategy[Case]] = [strategies.unused, strategies.functions, strategies.results]
        if case.expected or not _has_an_identity(self._original.verdict):
            shrink(case, [*exact, strategies.flags], self._first_kept)
            return
        of_ops = [*exact, strategies.endings, self._beginnings, strategies.ops, self._calls]
        size = math.inf
        while case.tree.size < size:
            size, case = case.tree.size, shrink(case, of_ops, self._first_kept)
        of_data = (strategies.weights, strategies.trips, strategies.sizes, strategies.inputs)
        shrink(case, [strategies.flags, *of_data], self._first_kept)

    def _beginnings(self, case: Case) -> Iterator[Shrinking[Case]]:
        return strategies.beginnings(self._values, case)

    def _calls(self, case: Case) -> Iterator[Shrinking[Case]]:
        yield Shrinking("inline", "inlining calls", partial(self._inlined, case))

    def _first_kept(
        self, steps: Iterator[Shrinking[Case]], in_time: bool = True
    ) -> tuple[Shrinking[Case], Case] | None:
        tasks = (partial(self._try, step) for step in steps)
        with closing(self._trials.in_order(tasks, self._deadline if in_time else math.inf)) as done:
            kept = next(filter(None, done), None)
        if kept is None:
            return None
        step, trial = kept
        self._settled.add(_contents(trial.request))
        for earlier in self._kept[-1 - _MOST_CHECKS : -_MOST_CHECKS]:
            earlier.discard()
        self._kept.append(trial)
        self._on_step(trial)
        return step, trial.case

    def _try(
        self, step: Shrinking[Case], stop: threading.Event
    ) -> tuple[Shrinking[Case], Tested] | None:
        case = step.make()
        if case is None or case.tree.size > self._size or stop.is_set():
            return None
        if self._kept and _is_unchanged(self._kept[-1].case, case):
            return None
        request = self._trials.request_for(case)
        if request is None or (contents := _contents(request)) in self._settled:
            return None
        self._say(step.doing)
        screen = partial(sameness.may_keep, self._original.verdict)
        trial = self._trials.analyse(case, request, stop, screen, self._patience)
        if trial and sameness.keeps(self._original, trial.analysis):
            return step, trial
        self._settled.add(contents)
        if trial:
            trial.discard()
        return None

    @property
    def _patience(self) -> float:
        """A step may well make a loop endless, and that must not use up the budget."""
        failure = self._original.verdict.failure
        if not self._kept or (failure and failure.kind == "hang"):
            return math.inf
        return max(_LEAST_PATIENCE, 2 * self._kept[-1].seconds)

    @property
    def _size(self) -> int:
        return (self._kept[-1].case if self._kept else self.start).tree.size

    def _say(self, doing: str) -> None:
        message = f"reducing, at {self._size:,} of {self.start.tree.size:,} ops: {doing}"
        self._trials.job.report(Progress(Stage.REDUCE, message))


def _has_an_identity(verdict: Verdict) -> bool:
    return bool(verdict.fault.rule or verdict.fault.signature)


def _depends_on_data(verdict: Verdict) -> bool:
    of_values = any(finding.kind in (Kind.WRONG_VALUE, Kind.RACE) for finding in verdict.findings)
    return of_values or (verdict.failure is not None and verdict.failure.stage == "run")


def _is_unchanged(one: Case, other: Case) -> bool:
    same_call = one.inputs is other.inputs and one.flags == other.flags
    return same_call and one.tree.text == other.tree.text


def _contents(request: Request) -> Hashable:
    parts = (request.flags, request.inputs, request.expected_outputs, request.files.values())
    return hash((request.module, *map(tuple, parts)))
