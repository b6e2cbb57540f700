"""Builds a probed module, and runs it as the reporter's own was run."""

from dataclasses import dataclass, replace
from pathlib import Path

from passblame.compiler.flags import with_flags
from passblame.compiler.job import Job
from passblame.compiler.phases import LAST
from passblame.compiler.runs import Run, build, run_module
from passblame.compiler.snapshots import Compilation
from passblame.compiler.snapshots.compilation import fresh_folder
from passblame.errors import SetupError
from passblame.model.probes import Probes, Splice
from passblame.sandbox.reader import Reader, ReaderError
from passblame.verdict import Failure


class ProbeError(Exception):
    """No probed module could be made."""


@dataclass(frozen=True)
class Probed:
    module: Path
    log: Path
    """What the probes printed in the latest run."""

    def run(self, job: Job) -> Run:
        """Calls the job's function, and judges the result."""
        self.log.write_bytes(b"")
        return run_module(job, self.module, job.function, job.inputs, log=self.log)


def with_probes(compilation: Compilation, reader: Reader, probes: Probes) -> Probed:
    job = compilation.job
    folder = fresh_folder(job, f"probes-{probes}")
    source = folder / "probed.mlirbc"
    try:
        exact = compilation.exact(LAST, bytecode=True)
        reader.ask(Splice(compilation.phases[LAST], exact, probes, source))
    except (ReaderError, SetupError) as error:
        raise ProbeError(str(error)) from None
    flags = with_flags(compilation.flags, [f"--compile-from={LAST}"])
    module = build(replace(job, source=source, flags=flags))
    source.unlink()
    if isinstance(module, Failure):
        raise ProbeError(f"with logging added, the module does not compile: {module.message}")
    return Probed(module, folder / "log")
