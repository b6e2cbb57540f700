"""Searches everything that ran before a failure for the pass that a construct first follows."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from pathlib import Path

from passblame.analysis.timelines import Passes, Phases
from passblame.compiler.phases import KERNEL_SOURCES, Phase
from passblame.compiler.snapshots import Dumps, PassList, Step
from passblame.model.constructs import FindKernel, Holder, ListOps, OpSeen
from passblame.model.judgements import Bad, Good, Judgement, Unknown
from passblame.model.scenario import Snapshot
from passblame.progress import Progress, Stage
from passblame.sandbox.reader import Reader, ReaderError
from passblame.search.blame import Timeline, locate

Finder = Callable[[Path], Holder | None]
"""Says where a snapshot has the construct, if it does."""


@dataclass(frozen=True)
class Moment:
    """Just after a step, or the start of its list for -1."""

    passes: PassList
    index: int

    @property
    def step(self) -> Step:
        return self.passes.steps[self.index]

    @property
    def snapshot(self) -> Path:
        return self.passes.snapshot(self.index)

    @property
    def previous(self) -> "Moment":
        return Moment(self.passes, self.index - 1)


class Unmade(Enum):
    """Why no pass is a construct's maker."""

    IN_THE_INPUT = auto()
    UNKNOWN = auto()
    """The snapshot before its first appearance could not be read."""


@dataclass(frozen=True)
class _Presence:
    """The oracle for which a snapshot is bad once it has the construct."""

    find: Finder

    def judge(self, snapshot: Snapshot) -> Judgement:
        try:
            return Bad() if self.find(snapshot.path) else Good()
        except ReaderError as error:
            return Unknown(str(error))


@dataclass(frozen=True)
class Past:
    reader: Reader
    given: Moment
    """The IR that the failing pass got."""
    dumps: Dumps | None = None
    """None for a reporter's pipeline, before which nothing ran."""

    @property
    def source(self) -> Path:
        return self.dumps.source() if self.dumps else self.given.passes.snapshot(-1)

    def written_at(self, *locations: str | None, name: str = "") -> OpSeen | None:
        """The reporter's op at the first of these places that has one."""
        for location in filter(None, locations):
            if found := self.reader.ask(ListOps(self.source, (), location)):
                # An exporter may give several ops one place.
                return max(found, key=lambda op: op.key.name == name)
        return None

    def behind_kernel(self, symbol: str | None) -> OpSeen | None:
        """The reporter's op that a kernel was formed around. Some backends strip its location."""
        sources = self.dumps.compilation.phases.get(KERNEL_SOURCES) if self.dumps else None
        kernel = self.reader.ask(FindKernel(sources, symbol)) if sources and symbol else None
        return self.written_at(kernel.location) if kernel else None

    def maker(self, find: Finder, until: Moment | None = None) -> Moment | Unmade:
        """The step since which the construct has been there, up to `until`.

        It needs no replay: both snapshots are the compiler's own, and nothing is evaluated.
        """
        return self._maker(_Presence(cache(find)), until or self.given)

    def _maker(self, oracle: _Presence, until: Moment) -> Moment | Unmade:
        passes = until.passes
        index = _turn(Passes(passes).until(until.index), oracle)
        if index is None or not passes.steps:
            return Unmade.UNKNOWN
        if index >= 0:
            return Moment(passes, index)
        if self.dumps is None:
            return Unmade.IN_THE_INPUT
        done, first = self.dumps.compilation.phases, passes.steps[0].phase
        ends = [Snapshot(done[phase], phase=phase) for phase in done if first.comes_after(phase)]
        phases = Phases(self.dumps, [Snapshot(self.source), *ends])
        index = _turn(phases, oracle)
        if index is None or index < 0:
            return Unmade.UNKNOWN if index is None else Unmade.IN_THE_INPUT
        holder = oracle.find(phases.snapshot(index).path)
        return self._maker(oracle, _end_of(self.dumps, phases.steps[index], holder))


def _turn(timeline: Timeline, oracle: _Presence) -> int | None:
    """The step that brings the construct in, if the snapshot before it is known to lack it."""
    boundary, judgements = locate(timeline, oracle)
    if boundary is None or not isinstance(judgements[len(timeline.steps) - 1], Bad):
        return None
    return boundary.first_bad if boundary.exact or boundary.first_bad < 0 else None


def _end_of(dumps: Dumps, phase: Phase, holder: Holder | None) -> Moment:
    dumps.compilation.job.report(
        Progress(Stage.SEARCH, f"bisecting the passes of the {phase} phase")
    )
    alone = phase.translates and KERNEL_SOURCES in dumps.compilation.phases
    executable = holder.executable if holder and alone else None
    passes = dumps.executable(executable) if executable else dumps.phase(phase)
    steps = [step for step in passes.steps if not step.failed and not step.phase.comes_after(phase)]
    return Moment(passes, len(steps) - 1)
