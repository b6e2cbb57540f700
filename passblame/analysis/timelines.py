"""The timelines of a real compile: its phases, and any list of its passes."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from passblame.compiler.phases import Phase
from passblame.compiler.snapshots import Dumps, PassList, Replay, Step, replay
from passblame.model.judgements import Unknown
from passblame.model.scenario import Snapshot
from passblame.progress import Progress, Stage


@dataclass(frozen=True)
class Passes:
    """Those of a phase, of one executable, or of the reporter's own pipeline."""

    dumped: PassList
    start: Snapshot | None = None
    """Stands for the first snapshot, where an equal one has been judged already."""
    kernels: Path | None = None
    """As in `Snapshot`."""
    stop: int | None = None
    """How many of the steps to take, if not all that succeeded."""
    by_value: bool = False
    """Tied operands are never taken for updates in place."""
    _replays: dict[int, tuple[Replay, int]] = field(default_factory=dict)

    @property
    def steps(self) -> Sequence[Step]:
        return [step for step in self.dumped.steps[: self.stop] if not step.failed]

    def until(self, index: int) -> "Passes":
        """Up to that step, and with it."""
        return replace(self, stop=index + 1)

    def snapshot(self, index: int) -> Snapshot:
        if index >= 0:
            return self._after(index, self.dumped.snapshot(index))
        return self.start or Snapshot(self.dumped.snapshot(-1), self.dumped.starts_in_place)

    def open(self, index: int) -> None:
        return None

    def replay(self, index: int) -> Snapshot | Unknown:
        replayed, _ = self.replayed(index)
        return (
            self._after(index, replayed.after) if replayed.after else Unknown(replayed.note or "")
        )

    def replayed(self, index: int) -> tuple[Replay, int]:
        """The replay, and which run of its pass the step is. Each takes a process."""
        if index not in self._replays:
            name = self.dumped.steps[index].pass_name
            self.dumped.job.report(Progress(Stage.CONFIRM, f"replaying {name} alone"))
            with ThreadPoolExecutor(1) as pool:
                run = pool.submit(self.dumped.run_of, index)
                self._replays[index] = replay(self.dumped, index), run.result()
            self.dumped.job.report(Progress(Stage.CONFIRM, f"looking at what {name} changed"))
        return self._replays[index]

    def _after(self, index: int, path: Path) -> Snapshot:
        step = self.dumped.steps[index]
        return Snapshot(path, step.in_place and not self.by_value, self.kernels, step.phase, index)


@dataclass(frozen=True)
class Phases:
    dumps: Dumps
    ends: Sequence[Snapshot]
    """The first is the start, and each of the others ends a step."""
    rough: bool = False
    """As for `Dumps.phase`."""

    @property
    def steps(self) -> Sequence[Phase]:
        return [Phase(end.phase) for end in self.ends[1:]]

    def snapshot(self, index: int) -> Snapshot:
        return self.ends[index + 1]

    def open(self, index: int) -> Passes:
        phase, report = self.steps[index], self.dumps.compilation.job.report
        report(Progress(Stage.SEARCH, f"bisecting the passes of the {phase} phase"))
        passes = self.dumps.phase(phase, rough=self.rough, to_blame=True)
        return Passes(passes, self.snapshot(index - 1), self.snapshot(index).kernels)

    def replay(self, index: int) -> Unknown:
        return Unknown("a phase is opened, and not replayed")
