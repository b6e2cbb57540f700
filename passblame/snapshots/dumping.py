"""Lists the passes of one phase, or of one executable."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from weakref import WeakKeyDictionary

from passblame.flags import value_of
from passblame.process import Ending
from passblame.snapshots.diagnostics import compile_failure
from passblame.snapshots.irtext import EXECUTABLE, EXPORT, Module, same_ir
from passblame.snapshots.passes import PassList, Recording, record
from passblame.snapshots.phases import PHASES, Compilation, fresh_folder, is_elided
from passblame.snapshots.routes import routes, source_snapshot
from passblame.snapshots.segment import resumed
from passblame.snapshots.site import Site, Undecided, find_site

EXECUTABLE_PHASES = ("executable-sources", "executable-configurations", "executable-targets")


@dataclass
class _Known:
    """What has been worked out for one compilation."""

    site: Site | Undecided | None = None
    phases: dict[tuple[str, bool], PassList] = field(default_factory=dict)
    executables: dict[str, PassList] = field(default_factory=dict)
    modules: dict[Path, Module] = field(default_factory=dict)


_known: WeakKeyDictionary[Compilation, _Known] = WeakKeyDictionary()


def dump_phase(compilation: Compilation, phase: str, *, rough: bool = False) -> PassList:
    """The passes of a phase that the compile completed, or of the one in which it failed.

    A `rough` list can be much cheaper. It may lack the passes on initializers, whose changes then
    seem the next module pass's. That will do to find where a symbol comes from, but not to blame.
    """
    if phase not in compilation.phases and phase != compilation.failed_phase:
        raise ValueError(f"the compile did not get to the {phase} phase")
    known = _known.setdefault(compilation, _Known()).phases
    if (phase, rough) not in known:
        known[phase, rough] = PassList.of(_record_phase(compilation, phase, rough))
    return known[phase, rough]


def dump_executable(compilation: Compilation, executable: str) -> PassList:
    """The passes that configure and translate one executable, in a module that holds only it."""
    known = _known.setdefault(compilation, _Known()).executables
    if executable not in known:
        known[executable] = PassList.of(*_record_executable(compilation, executable))
    return known[executable]


def executable_of(compilation: Compilation, export_name: str) -> str | None:
    """The name of the executable that has this export, before executables are linked."""
    for phase in EXECUTABLE_PHASES:
        if snapshot := _snapshot(compilation, phase):
            for executable in _module(compilation, snapshot).top.children:
                exports = (op.symbol for _, op in executable.walk() if op.name == EXPORT)
                if executable.name == EXECUTABLE and export_name in exports:
                    return executable.symbol
    return None


def failure_site(compilation: Compilation) -> Site | Undecided:
    known = _known.setdefault(compilation, _Known())
    if known.site is None:
        finished, phase = compilation.finished, compilation.failed_phase
        if phase or finished.ending is Ending.LIMIT:
            candidates = routes(compilation, phase) if phase else ()
            known.site = find_site(finished, candidates, compilation.rerun)
        elif finished.ending is Ending.TIMEOUT:
            known.site = Undecided("the time ran out after the last pass, while writing the module")
        else:
            reason = "the compiler fails after the last pass, while it writes the module"
            known.site = Undecided(reason, compile_failure(finished))
    return known.site


def _record_phase(compilation: Compilation, phase: str, rough: bool) -> Recording:
    in_place = PHASES.index(phase) > PHASES.index("stream")
    if phase == compilation.failed_phase:
        site = failure_site(compilation)
        if isinstance(site, Site):
            return record(site.segment, in_place=in_place)
        may_hang = compilation.finished.ending is Ending.TIMEOUT
        segment = replace(next(routes(compilation, phase)), may_hang=may_hang)
        return record(segment, in_place=in_place)
    expected = compilation.phases[phase].read_text(errors="replace")
    for segment in routes(compilation, phase):
        recording = record(segment, in_place=in_place, rough=rough)
        ending, output = recording.log.finished.ending, recording.log.output
        if ending in (Ending.LIMIT, Ending.TIMEOUT):
            break
        if ending is Ending.OK and same_ir(output.read_text(errors="replace"), expected):
            break
    return recording


def _record_executable(compilation: Compilation, executable: str) -> list[Recording]:
    site = failure_site(compilation) if compilation.failed_phase in EXECUTABLE_PHASES[1:] else None
    may_hang = compilation.finished.ending is Ending.TIMEOUT
    recordings: list[Recording] = []
    for previous, phase in pairwise(EXECUTABLE_PHASES):
        if recordings and previous not in compilation.phases:
            # Another executable stopped the compile, but this one can go on alone.
            start = source = recordings[-1].log.output
        elif snapshot := _snapshot(compilation, previous):
            start = source = _isolate(compilation, snapshot, executable)
            if compilation.elided and previous in compilation.phases and is_elided(start):
                source = _isolate(compilation, compilation.exact(previous), executable)
        else:
            continue
        segment = resumed(compilation.job, compilation.flags, phase, previous, start)
        # Passes on a kernel also change the ops around it, which only module scope shows.
        segment = replace(segment, source=source, module_scope=True, may_hang=may_hang)
        if isinstance(site, Site) and (site.executable, site.segment.phase) == (executable, phase):
            segment = replace(segment, until=site.until_in_executable)
        recordings.append(record(segment, in_place=True))
        if recordings[-1].log.reached or recordings[-1].log.finished.ending is not Ending.OK:
            break
    if not recordings:
        raise ValueError("the compile has no snapshot of executables before their translation")
    return recordings


def _isolate(compilation: Compilation, snapshot: Path, executable: str) -> Path:
    module = _module(compilation, snapshot)
    for op in module.top.children:
        if (op.name, op.symbol) == (EXECUTABLE, executable):
            path = fresh_folder(compilation.job, "executable") / "start.mlir"
            path.write_text(module.isolate(op))
            return path
    raise ValueError(f"the module has no executable @{executable}")


def _snapshot(compilation: Compilation, phase: str) -> Path | None:
    if phase == value_of(compilation.flags, "compile-from"):
        return source_snapshot(compilation)
    return compilation.phases.get(phase)


def _module(compilation: Compilation, snapshot: Path) -> Module:
    modules = _known.setdefault(compilation, _Known()).modules
    if snapshot not in modules:
        modules[snapshot] = Module(snapshot.read_text(errors="replace"))
    return modules[snapshot]
