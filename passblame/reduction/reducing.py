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
        failure = original.verdict.failure
        self._hang_seconds = _LEAST_PATIENCE if failure and failure.kind == "hang" else None
        """How long a step waits, if the fault is a hang. The last check waits the whole timeout."""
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
        needs_inputs = _depends_on_data(verdict) or (asked.inputs and not _only_compiles(verdict))
        inputs = values(job.inputs) if needs_inputs else ()
        expected = () if _only_compiles(verdict) else values(asked.expected_outputs)
        # The default target is for the compiler, which a pipeline does without.
        flags = job.flags if self._trials.original.flags or not job.pass_pipeline else ()
        case = Case(
            tree, flags, function, inputs or None, expected, symptom=self._trials.original.symptom
        )
        takes_none = case.entry and not case.entry.blocks[0].arguments and job.function
        return replace(case, inputs=()) if takes_none else case

    def _starts(self) -> list[Case]:
        """The request as it was given, in the forms that leave the edits the most freedom first."""
        verdict, given = self._original.verdict, self.start
        free = replace(given, expected=())
        if not given.expected:
            return [free]
        # Without a rule or a signature, nothing would tell this fault from one that an edit makes.
        if not _has_an_identity(verdict):
            return [given]
        starts = [] if _is_of_kind(verdict, Kind.PRECISION) else [free]
        if given.entry and _reference_meets_expected(self._original):
            starts.append(replace(free, expects_reference=True))
        return [*starts, given]

    def _first_case(self) -> Case:
        starts = self._starts()
        can_be_cut = _has_an_identity(self._original.verdict) and not starts[0].expected
        if can_be_cut and starts[0].tree.size > _SMALL:
            with suppress(OutOfTimeError):
                if cut := self._first_kept(self._cuts(starts[0])):
                    return cut[1]
        case = self._first_start(starts)
        if case is None and self._hang_seconds is not None:
            # The whole module may need more than the short wait to get as far as its hang.
            self._hang_seconds = math.inf
            self._settled.clear()
            case = self._first_start(starts)
        if case is None:
            raise NotReducedError(
                "the verdict does not come again when the module is printed without its locations "
                "and analysed on its own"
            )
        return case

    def _first_start(self, starts: Sequence[Case]) -> Case | None:
        """It may run past the budget, since there would otherwise be no result at all."""
        for start in starts:
            step = Shrinking("start", "printing it without its locations", partial(replace, start))
            if kept := self._first_kept(iter([step]), in_time=False):
                return kept[1]
        return None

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
        exact: list[Strategy[Case]] = [
            strategies.symptom,
            strategies.unused,
            strategies.functions,
            strategies.results,
        ]
        if case.expected or not _has_an_identity(self._original.verdict):
            shrink(case, [*exact, self._flags], self._first_kept)
            return
        of_ops = [*exact, strategies.endings, self._beginnings, strategies.ops, self._calls]
        size = math.inf
        while case.tree.size < size:
            size, case = case.tree.size, shrink(case, of_ops, self._first_kept)
        of_data = (strategies.weights, strategies.trips, strategies.sizes, strategies.inputs)
        shrink(case, [self._flags, *of_data], self._first_kept)

    def _flags(self, case: Case) -> Iterator[Shrinking[Case]]:
        return strategies.flags(case, keeps_target=not self._trials.job.pass_pipeline)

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
        asked = trial.request
        if trial.case.expects_reference:
            asked = self._trials.request_for(trial.case) or asked
        self._settled.add(_contents(trial.case, asked))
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
        if request is None or (contents := _contents(case, request)) in self._settled:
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
        """The timeout of a step's tools. An endless loop must not use up the budget."""
        if self._hang_seconds is not None:
            return self._hang_seconds
        if not self._kept:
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


def _is_of_kind(verdict: Verdict, kind: Kind) -> bool:
    return bool(verdict.findings) and verdict.findings[0].kind is kind


def _reference_meets_expected(analysis: Analysis) -> bool:
    """Then the program as written is what the reporter wants, also after an edit."""
    evaluations = analysis.facts.evaluations if analysis.facts else ()
    return any(one.met and one.met.finding is None for one in evaluations)


def _only_compiles(verdict: Verdict) -> bool:
    """The compile fails, and no finding rests on the shapes of the inputs."""
    failure = verdict.failure
    return failure is not None and failure.stage == "compile" and verdict.fault.rule is None


def _depends_on_data(verdict: Verdict) -> bool:
    of_values = any(finding.is_of_values for finding in verdict.findings)
    return of_values or (verdict.failure is not None and verdict.failure.stage == "run")


def _is_unchanged(one: Case, other: Case) -> bool:
    same_call = one.inputs is other.inputs and one.flags == other.flags
    return same_call and one.symptom == other.symptom and one.tree.text == other.tree.text


def _contents(case: Case, request: Request) -> Hashable:
    parts = (request.flags, request.inputs, request.expected_outputs, request.files.values())
    return hash((request.module, request.symptom, case.expects_reference, *map(tuple, parts)))
