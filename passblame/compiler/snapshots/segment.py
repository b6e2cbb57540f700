"""A stretch of the pipeline that can be run again and again, with different dumps."""

import re
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from passblame.compiler.flags import with_flags
from passblame.compiler.job import Job
from passblame.compiler.phases import Phase
from passblame.compiler.snapshots.banners import Entry, between_dumps, read_log
from passblame.compiler.snapshots.compilation import fresh_folder, local, printing
from passblame.compiler.snapshots.diagnostics import as_failed
from passblame.compiler.snapshots.roles import DUMP_PHASE
from passblame.compiler.snapshots.tree import read_tree
from passblame.sandbox import Ending, Finished
from passblame.verdict import Failure

SHORTEST_HANG = 5.0
_SETTLE = 0.2
# A symbol can be too long for a folder's name. The compiler then says so, and goes on.
_UNWRITTEN = re.compile(r"Error (while creating directory|opening output file)")


@dataclass(frozen=True)
class Execution:
    """The `count`-th time that a pass starts on any op, and how it fails then."""

    pass_name: str
    count: int
    failure: Failure


@dataclass(frozen=True)
class Log:
    entries: list[Entry]
    finished: Finished
    output: Path
    stalled: bool
    """It was stopped because it had printed nothing for `patience` seconds."""
    reached: bool
    """The last entry is the dump before the segment's `until`."""


@dataclass(frozen=True)
class Segment:
    job: Job
    phase: Phase
    tool: str
    source: Path
    flags: tuple[str, ...]
    start: Path
    """The module in generic form, as the first pass of the segment finds it."""
    earlier_phases: int = 0
    """How many phases the tool goes through before it gets to `start`."""
    module_scope: bool = False
    may_hang: bool = False
    """The compile ran out of time, so a run that prints nothing for long is stopped early."""
    until: Execution | None = None
    """Where the segment is known to fail."""

    def run(self, *dump_flags: str, before: Sequence[str] | None) -> Log:
        """Runs without threads. Dumps after every pass, and `before` some, or all if None."""
        folder = fresh_folder(self.job, self.phase)
        log, output = folder / "dumps.log", folder / "output.mlir"
        watch = _Watch(self, log)
        finished = self.job.tools.run(
            self.tool,
            self._arguments(dump_flags, before, output),
            stderr_to=log,
            timeout=self.job.tools.timeout + patience(self.job),
            stop_when=watch.should_stop,
        )
        dumps = read_log(log)
        entries, reached = self.own(dumps)
        finished = as_failed(replace(finished, stderr=between_dumps(log, dumps)))
        return Log(entries, finished, output, watch.stalled, reached)

    def run_quickly(self, *dump_flags: str, before: Sequence[str], rough: bool) -> Log:
        """As `run`, through a file for each dump wherever that loses nothing, or if `rough`."""
        if not (self.until or self.may_hang or self.earlier_phases):
            folder = fresh_folder(self.job, self.phase)
            tree, output = folder / "dumps", folder / "output.mlir"
            flags = [*dump_flags, f"--mlir-print-ir-tree-dir={local(self.job, tree)}"]
            arguments = self._arguments(flags, before, output)
            timeout = self.job.tools.timeout + patience(self.job)
            finished = self.job.tools.run(self.tool, arguments, timeout=timeout)
            written = finished.ending is Ending.OK and not _UNWRITTEN.search(finished.stderr)
            if written and (entries := read_tree(tree, self.start, rough=rough)) is not None:
                return Log(entries, finished, output, stalled=False, reached=False)
            shutil.rmtree(folder)
        return self.run(*dump_flags, before=before)

    def _arguments(
        self, dump_flags: Sequence[str], before: Sequence[str] | None, output: Path
    ) -> list[str]:
        flags = ["--mlir-disable-threading", "--mlir-print-ir-after-all", *dump_flags]
        if before is None:
            flags.append("--mlir-print-ir-before-all")
        else:
            names = [*before, *([DUMP_PHASE] if self.earlier_phases else [])]
            names += [self.until.pass_name] if self.until else []
            flags += [f"--mlir-print-ir-before={name}" for name in dict.fromkeys(names)]
        if self.earlier_phases:
            flags.append(f"--dump-compilation-phases-to={local(self.job, output.parent)}")
        own = [flag for flag in self.flags if not flag.startswith("--mlir-disable-threading")]
        source, target = local(self.job, self.source), local(self.job, output)
        return [source, *own, *flags, *printing(self.job), "-o", target]

    def own(self, dumps: Sequence[Entry]) -> tuple[list[Entry], bool]:
        """The dumps that belong to the segment, and whether they reach `until`."""
        entries = []
        phases = starts = 0
        for entry in dumps:
            banner = entry.banner
            if banner.pass_name == DUMP_PHASE and self.earlier_phases:
                phases += banner.before
            elif phases >= self.earlier_phases:
                entries.append(entry)
                if self.until and banner.before and banner.pass_name == self.until.pass_name:
                    starts += 1
                    if starts == self.until.count:
                        return entries, True
        return entries, False


def resumed(job: Job, flags: Sequence[str], phase: Phase, after: Phase, start: Path) -> Segment:
    """One phase alone, on a snapshot of the phase `after` which it comes."""
    assert phase.comes_after(after)
    bounds = [f"--compile-from={after}", f"--compile-to={phase}"]
    return Segment(job, phase, "iree-compile", start, with_flags(flags, bounds), start)


def patience(job: Job) -> float:
    """How long one pass may run before it counts as stuck."""
    return max(job.tools.timeout / 2, SHORTEST_HANG)


class _Watch:
    """Ends a run that is stuck, or that has come to the pass which is known to get stuck."""

    def __init__(self, segment: Segment, log: Path) -> None:
        self._segment = segment
        self._log = log
        self._size = 0
        self._since = time.monotonic()
        self._examined = False
        self.stalled = False

    def should_stop(self) -> bool:
        size = self._log.stat().st_size if self._log.exists() else 0
        if size != self._size:
            self._size, self._since, self._examined = size, time.monotonic(), False
        quiet = time.monotonic() - self._since
        if self._segment.until and quiet > _SETTLE and not self._examined:
            self._examined = True
            if self._segment.own(read_log(self._log))[1]:
                return True
        self.stalled = self._segment.may_hang and quiet > patience(self._segment.job)
        return self.stalled
