"""Makes snapshots executable, and chooses the one that says what the right values are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Protocol

from passblame.analysis.checker import Checker
from passblame.analysis.timelines import Passes, Phases
from passblame.compiler.flags import backends, is_on, runs_on_cpu
from passblame.compiler.job import Job
from passblame.compiler.phases import CONVERSION, KERNEL_SOURCES, KernelStage, Phase
from passblame.compiler.snapshots import Dumps
from passblame.compiler.snapshots.compilation import is_elided
from passblame.model.scenario import Call, Snapshot
from passblame.model.values import Program, Reference, Setting
from passblame.sandbox.reader import Reader

_FRONT_END = re.compile(
    rb'["!](?:stablehlo|chlo|vhlo|tosa|torch|torch_c|tm_tensor|ml_program|iree_input|shape)\.\w'
)
_NAMELESS = b"dense_resource<__elided__>"
_NAMED = re.compile(rb"dense_resource<(?!__elided__>)")
_BYTECODE = b"ML\xefR"
# Each with its flag, and whether that is on by default.
_DEMOTIONS = (
    ("f64", "f32", "iree-input-demote-f64-to-f32", True),
    ("f32", "f16", "iree-input-demote-f32-to-f16", False),
)


def has_front_end(snapshot: Path) -> bool:
    return _FRONT_END.search(snapshot.read_bytes()) is not None


def setting_of(job: Job, packed_booleans: bool) -> Setting:
    narrowest = {
        wide: narrow for wide, narrow, flag, on in _DEMOTIONS if is_on(job.flags, flag, on)
    }
    chained = ((wide, narrowest.get(narrow, narrow)) for wide, narrow in narrowest.items())
    return Setting(job.parameters, packed_booleans, tuple(chained), job.thresholds)


class Referenced(Protocol):
    """A compile, or a pass pipeline."""

    @property
    def job(self) -> Job: ...

    @property
    def reader(self) -> Reader: ...

    def references(self, call: Call) -> Iterator[Reference]: ...


@dataclass(frozen=True)
class Programs:
    dumps: Dumps
    checker: Checker

    @property
    def job(self) -> Job:
        return self.dumps.compilation.job

    @property
    def reader(self) -> Reader:
        return self.checker.reader

    def of(self, snapshot: Snapshot) -> Program:
        """With the files that have the constants which the snapshot leaves out."""
        compilation, phase = self.dumps.compilation, Phase(snapshot.phase)
        snapshot = replace(snapshot, kernels=None)
        if not compilation.elided or not is_elided(snapshot.path):
            return Program(snapshot)
        with self.job.source.open("rb") as source:
            readable = source.read(4) != _BYTECODE and _NAMELESS not in snapshot.path.read_bytes()
        # Passes make new resources from preprocessing on, and the source does not have those.
        if readable and phase is CONVERSION:
            return Program(snapshot, (self.job.source,))
        return self.restored(snapshot)

    def restored(self, snapshot: Snapshot) -> Program:
        """With the constants that a second compile gives."""
        compilation, phase = self.dumps.compilation, Phase(snapshot.phase)
        if compilation.phases.get(phase) == snapshot.path:
            # Bytecode is far quicker to write and to read, but only text gives a resource's data.
            bytecode = not _NAMED.search(snapshot.path.read_bytes())
            exact = compilation.exact(phase, bytecode=bytecode)
            return Program(replace(snapshot, path=exact), outline=snapshot.path)
        around = [name for name in compilation.phases if not name.comes_after(phase)][-2:]
        return Program(snapshot, tuple(map(compilation.exact, around)))

    def compile_ahead(self) -> None:
        """Makes the snapshots that will be executed, while other work goes on.

        If that fails, it fails again where they are needed.
        """
        self.of(next(self._starts()))
        runs = self.job.run and (runs_on_cpu(self.job.flags) or not backends(self.job.flags))
        if not runs and KERNEL_SOURCES in self.checker.phases:
            self.of(self.checker.end_of(KERNEL_SOURCES))

    def references(self, call: Call) -> Iterator[Reference]:
        """Earliest first."""
        setting = setting_of(self.job, self.checker.scenario.packed_booleans)
        # For a large module, the rewritten program takes a second compile.
        rewritten = None if self.dumps.compilation.elided else self.sources
        for snapshot in self._starts():
            yield Reference(self.of(snapshot), call, setting, rewritten=rewritten)

    def is_the_reporters(self, reference: Reference) -> bool:
        """Whether the reporter wrote its ops, and no front end did."""
        first, snapshot = self.checker.first_phase, reference.program.snapshot
        if self.dumps.compilation.phases.get(first) is None or snapshot.path == self.dumps.source():
            return True
        return self.dumps.compilation.elided and not has_front_end(self.dumps.source())

    @property
    def clamps_indices(self) -> bool:
        """StableHLO gives every index a meaning, so none is the reporter's mistake."""
        return re.search(rb'"(?:stablehlo|vhlo)\.', self.dumps.source().read_bytes()) is not None

    @property
    def sources(self) -> Program | None:
        """The host program with its kernels as they were written."""
        known = KERNEL_SOURCES in self.checker.phases
        return self.of(self.checker.end_of(KERNEL_SOURCES)) if known else None

    def until(self, stage: KernelStage, reference: Reference) -> Phases:
        """From the reference on, for as long as the kernels have come no further."""
        start = reference.program.snapshot
        ends = [self.checker.end_of(p) for p in self.checker.phases if p.kernels <= stage]
        compilation = self.dumps.compilation
        is_inside = (
            not compilation.elided and compilation.phases.get(CONVERSION, start.path) != start.path
        )
        return Phases(self.dumps, [start, *(ends if is_inside else ends[1:])])

    def _starts(self) -> Iterator[Snapshot]:
        compilation = self.dumps.compilation
        # Narrower integers change what the program means, and the reporter asked for that.
        narrowed = is_on(self.job.flags, "iree-input-demote-i64-to-i32", False)
        if CONVERSION in compilation.phases and not (compilation.elided or narrowed):
            if not has_front_end(self.dumps.source()):
                yield Snapshot(self.dumps.source(), phase=CONVERSION)
            else:
                passes = Passes(self.dumps.phase(CONVERSION))
                inside = map(passes.snapshot, range(len(passes.steps)))
                yield from islice((s for s in inside if not has_front_end(s.path)), 1)
        yield self.checker.end_of(self.checker.first_phase)
