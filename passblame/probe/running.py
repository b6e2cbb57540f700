"""Builds a probed module, and runs it as the reporter's own was run."""

from dataclasses import dataclass, replace
from pathlib import Path

from passblame.errors import SetupError
from passblame.execution import Run, build, run_module
from passblame.flags import with_flags
from passblame.job import Job
from passblame.probe.questions import Probes, Splice
from passblame.reader.client import Reader, ReaderError
from passblame.snapshots import Compilation
from passblame.snapshots.phases import fresh_folder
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
        exact = compilation.exact("vm", bytecode=True)
        reader.ask(Splice(compilation.phases["vm"], exact, probes, source))
    except (ReaderError, SetupError) as error:
        raise ProbeError(str(error)) from None
    flags = with_flags(compilation.flags, ["--compile-from=vm"])
    module = build(replace(job, source=source, flags=flags))
    source.unlink()
    if isinstance(module, Failure):
        raise ProbeError(f"the probed module does not compile: {module.message}")
    return Probed(module, folder / "log")
