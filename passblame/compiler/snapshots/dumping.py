"""Lists the passes of one phase, or of one executable, and finds the one that failed."""

from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import pairwise
from pathlib import Path
from threading import Lock

from passblame.compiler.phases import (
    ALLOCATION,
    EXECUTABLE_PHASES,
    TRANSLATION,
    Phase,
    starting_phase,
)
from passblame.compiler.snapshots.compilation import Compilation, fresh_folder, is_elided
from passblame.compiler.snapshots.diagnostics import compile_failure
from passblame.compiler.snapshots.failing import FailingPass, failing_step
from passblame.compiler.snapshots.irtext import EXECUTABLE, ModuleText, same_ir
from passblame.compiler.snapshots.passes import PassList, Recording, record, record_and_count
from passblame.compiler.snapshots.routes import routes
from passblame.compiler.snapshots.segment import resumed
from passblame.compiler.snapshots.site import FailureSite, Undecided, find_site
from passblame.compiler.snapshots.source import source_snapshot
from passblame.sandbox import Ending


class Dumps:
    """The finer snapshots of one compile. Each list is made once, when it is first asked for."""

    def __init__(self, compilation: Compilation) -> None:
        self.compilation = compilation
        self._phases: dict[tuple[Phase, bool], PassList] = {}
        self._executables: dict[str, PassList] = {}
        self._printing = Lock()
        self._module = cache(lambda path: ModuleText(path.read_text(errors="replace")))

    def source(self) -> Path:
        with self._printing:
            return source_snapshot(self.compilation)

    def phase(self, phase: Phase, *, rough: bool = False, to_blame: bool = False) -> PassList:
        """The passes of a phase that the compile completed, or of the one in which it failed.

        A `rough` list can be much cheaper. It may lack the passes on initializers, whose changes
        then seem the next module pass's. That will do to find where a symbol comes from.
        `to_blame` says that one of the passes is likely to be asked for its run.
        """
        if phase not in self.compilation.phases and phase != self.compilation.failed_phase:
            raise ValueError(f"the compile did not get to the {phase} phase")
        if (phase, rough) not in self._phases:
            self._phases[phase, rough] = PassList.of(self._record_phase(phase, rough, to_blame))
        return self._phases[phase, rough]

    def executable(self, name: str) -> PassList:
        """The passes that configure and translate an executable, in a module that holds only it."""
        if name not in self._executables:
            self._executables[name] = PassList.of(*self._record_executable(name))
        return self._executables[name]

    def failing_pass(self) -> FailingPass | Undecided:
        """The innermost pass of the module's own pipeline in which the compile failed."""
        if self.compilation.finished.ending is Ending.OK:
            raise ValueError("the compile did not fail")
        site = self._site
        if isinstance(site, Undecided):
            return site
        phase = site.segment.phase
        if site.executable and phase.translates:
            failing = failing_step(self.executable(site.executable), site)
            if isinstance(failing, FailingPass):
                return failing
        return failing_step(self.phase(phase), site)

    @cached_property
    def _site(self) -> FailureSite | Undecided:
        compilation = self.compilation
        finished, phase = compilation.finished, compilation.failed_phase
        if phase or finished.ending is Ending.LIMIT:
            candidates = routes(compilation, phase) if phase else ()
            # Naming the frames of a crash takes seconds, and these runs are only counted.
            rerun = partial(compilation.rerun, "--disable-symbolication")
            return find_site(finished, candidates, rerun)
        if finished.ending is Ending.TIMEOUT:
            return Undecided("the time ran out after the last pass, while writing the module")
        reason = "the compiler fails after the last pass, while it writes the module"
        return Undecided(reason, compile_failure(finished))

    def _record_phase(self, phase: Phase, rough: bool, to_blame: bool) -> Recording:
        compilation, in_place = self.compilation, phase.comes_after(ALLOCATION)
        if phase == compilation.failed_phase:
            if isinstance(self._site, FailureSite):
                return record(self._site.segment, in_place=in_place)
            may_hang = compilation.finished.ending is Ending.TIMEOUT
            segment = replace(next(routes(compilation, phase)), may_hang=may_hang)
            return record(segment, in_place=in_place)
        expected = compilation.phases[phase].read_text(errors="replace")
        for number, segment in enumerate(routes(compilation, phase)):
            # A large module's first route often goes astray, and its others take much memory.
            counted = to_blame and number == 0 and not compilation.elided
            recording = (record_and_count if counted else record)(
                segment, in_place=in_place, rough=rough
            )
            ending, output = recording.log.finished.ending, recording.log.output
            if ending in (Ending.LIMIT, Ending.TIMEOUT):
                break
            if ending is Ending.OK and same_ir(output.read_text(errors="replace"), expected):
                break
        return recording

    def _record_executable(self, name: str) -> list[Recording]:
        compilation = self.compilation
        site = self._site if compilation.failed_phase in TRANSLATION else None
        may_hang = compilation.finished.ending is Ending.TIMEOUT
        recordings: list[Recording] = []
        for previous, phase in pairwise(EXECUTABLE_PHASES):
            if recordings and previous not in compilation.phases:
                # Another executable stopped the compile, but this one can go on alone.
                start = source = recordings[-1].log.output
            elif snapshot := self._snapshot(previous):
                start = source = self._isolate(snapshot, name)
                if compilation.elided and previous in compilation.phases and is_elided(start):
                    source = self._isolate(compilation.exact(previous), name)
            else:
                continue
            segment = resumed(compilation.job, compilation.flags, phase, previous, start)
            # Passes on a kernel also change the ops around it, which only module scope shows.
            segment = replace(segment, source=source, module_scope=True, may_hang=may_hang)
            if isinstance(site, FailureSite) and (site.executable, site.segment.phase) == (
                name,
                phase,
            ):
                segment = replace(segment, until=site.until_in_executable)
            recordings.append(record(segment, in_place=True))
            if recordings[-1].log.reached or recordings[-1].log.finished.ending is not Ending.OK:
                break
        if not recordings:
            raise ValueError("the compile gave no IR of the executables before their translation")
        return recordings

    def _isolate(self, snapshot: Path, name: str) -> Path:
        module = self._module(snapshot)
        for op in module.top.children:
            if (op.name, op.symbol) == (EXECUTABLE, name):
                path = fresh_folder(self.compilation.job, "executable") / "start.mlir"
                path.write_text(module.isolate(op))
                return path
        raise ValueError(f"the module has no executable @{name}")

    def _snapshot(self, phase: Phase) -> Path | None:
        if phase == starting_phase(self.compilation.flags):
            return self.source()
        return self.compilation.phases.get(phase)
