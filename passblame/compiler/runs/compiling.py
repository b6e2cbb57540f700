"""A plain compile, with no dumps."""

import os
import tempfile
from pathlib import Path

from passblame.compiler.job import Job
from passblame.compiler.snapshots.diagnostics import as_failed, compile_failure
from passblame.sandbox import Ending
from passblame.verdict import Failure

COMPILE_ATTEMPTS = 8
"""How often to try for a module, where the compiler crashes only some of the time."""


def build(job: Job, *, past_crashes: bool = False) -> Path | Failure:
    """Compiles the job's module to a new `.vmfb` in the job folder."""
    folder = job.tools.folder
    handle, name = tempfile.mkstemp(prefix="module-", suffix=".vmfb", dir=folder)
    os.close(handle)
    vmfb = Path(name)
    arguments = [os.path.relpath(job.source, folder), *job.flags, "-o", vmfb.name]
    for _ in range(COMPILE_ATTEMPTS if past_crashes else 1):
        finished = as_failed(job.tools.run("iree-compile", arguments))
        if finished.ending is not Ending.CRASH:
            break
    if finished.ending is Ending.OK:
        return vmfb
    vmfb.unlink(missing_ok=True)
    return compile_failure(finished)
