"""LLVM's tuning flags come and go from release to release, and none is worth a refusal."""

import os
from dataclasses import replace

from passblame.compiler.flags import name_of, tunes_llvm
from passblame.compiler.job import Job
from passblame.compiler.snapshots.diagnostics import unknown_flags


def without_unknown_tuning(job: Job) -> Job:
    tuning = [flag for flag in job.flags if tunes_llvm(flag)]
    if not tuning:
        return job
    finished = job.tools.run("iree-compile", [*tuning, "--compile-to=start", os.devnull])
    unknown = dict.fromkeys(unknown_flags(finished))
    release = job.tools.toolchain.version
    notes = (
        f"Dropped {name}: the LLVM in IREE {release} has no such flag, "
        "so plain iree-compile would reject the command."
        for name in unknown
    )
    flags = tuple(flag for flag in job.flags if f"--{name_of(flag)}" not in unknown)
    return replace(job, flags=flags, notes=(*job.notes, *notes))
