"""Runs dispatches on the real runtime, apart from the program that they belong to."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from passblame.compiler.flags import with_flags
from passblame.compiler.job import Job
from passblame.compiler.phases import TRANSLATION
from passblame.compiler.runs import build, run_module
from passblame.compiler.runs.invocation import SYNC
from passblame.compiler.snapshots import Compilation
from passblame.compiler.snapshots.compilation import is_elided
from passblame.compiler.snapshots.irtext import EXECUTABLE, ModuleText
from passblame.compiler.snapshots.replaying import REPRODUCER
from passblame.model.data import file_named
from passblame.model.values import Harness
from passblame.verdict import Failure


class HarnessError(Exception):
    """The dispatches could not be run on their own."""


@dataclass(frozen=True)
class Harnessed:
    job: Job
    harness: Harness
    module: Path

    def run(self) -> Path:
        """The bytes of all outputs. One workgroup runs at a time, so no race can show."""
        function, inputs = self.harness.function, [self.harness.input]
        run = run_module(self.job, self.module, function, inputs, device=SYNC, keep=True)
        if run.results and (name := file_named(run.results[0])):
            return self.job.tools.folder / name
        raise HarnessError(
            run.failure.message if run.failure else run.skipped or "it has no result"
        )

    @property
    def files(self) -> dict[str, Path]:
        data = self.job.tools.folder / (file_named(self.harness.input) or "")
        return {REPRODUCER: self.job.source, "dispatch-inputs.bin": data}

    @property
    def command(self) -> str:
        """For a shell, in a folder that holds the `files`."""
        given = f"--input={self.harness.input.partition('@')[0]}@dispatch-inputs.bin"
        compiler = ["iree-compile", REPRODUCER, *self.job.flags, "-o", "dispatch.vmfb"]
        runtime = ["iree-run-module", "--module=dispatch.vmfb", f"--device={SYNC}", given]
        return (
            f"{shlex.join(compiler)} && {shlex.join([*runtime, '--output=@dispatch-outputs.bin'])}"
        )


def harnessed(compilation: Compilation, harness: Harness, folder: Path) -> Harnessed:
    """Compiles its executables, as they were translated, with the harness as their host."""
    phase, source = TRANSLATION[-1], folder / "harness.mlir"

    def write(snapshot: Path) -> None:
        module = ModuleText(snapshot.read_text(errors="replace"))
        kept = (
            op
            for op in module.top.children
            if op.name == EXECUTABLE and op.symbol in harness.executables
        )
        source.write_text(module.isolate(*kept, host=harness.text))

    write(compilation.phases[phase])
    if compilation.elided and is_elided(source):
        write(compilation.exact(phase))
    flags = with_flags(compilation.flags, [f"--compile-from={phase}"])
    job = replace(compilation.job, source=source, flags=flags, expected_outputs=(), parameters=())
    module = build(job)
    if isinstance(module, Failure):
        raise HarnessError(f"they do not compile: {module.message.splitlines()[0][:200]}")
    return Harnessed(job, harness, module)
