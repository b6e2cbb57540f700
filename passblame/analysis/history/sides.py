"""Tells which side a fix is on, by running one release's module on the other's runtime."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from passblame.analysis.history.judging import Judge, judged, on_release
from passblame.compiler.job import Job
from passblame.compiler.runs import Run, build, run_module
from passblame.errors import SetupError
from passblame.model.fault import Fault
from passblame.progress import Progress, Stage
from passblame.verdict import Failure

Side = Literal["compiler", "runtime"]

_CANNOT_TELL = "Which side was fixed cannot be told"


def fixed_side(job: Job, bad: str, fixed: str, judge: Judge) -> tuple[Side | None, str]:
    """The side that changed between the releases `bad` and `fixed`, and the evidence."""
    job.report(
        Progress(Stage.RELEASES, f"Crossing the compilers and runtimes of {bad} and {fixed}")
    )
    try:
        old, new = on_release(job, bad), on_release(job, fixed)
    except SetupError as error:
        return None, f"{_CANNOT_TELL}: {error}"
    old_module = build(old, past_crashes=True)
    failure = _run(old, old_module).failure if job.run and isinstance(old_module, Path) else None
    if isinstance(old_module, Failure) or failure is None:
        # A failure that is only rare must not pass for one that needs no run.
        if judged(replace(old, run=False), judge).result == "bad":
            return "compiler", f"On {bad} the fault shows without a run, so the compiler has it."
        return None, f"{_CANNOT_TELL}: the fault did not show again on {bad}."

    reported = Fault(signature=failure.signature)
    new_module = build(new, past_crashes=True)
    new_runtime_helps = _works(new, old_module, reported)
    new_compiler_helps = (
        None if isinstance(new_module, Failure) else _works(old, new_module, reported)
    )
    seen = [
        f"a module from {compiler} {'works' if works else 'fails'} on the {runtime} runtime"
        for compiler, runtime, works in (
            (bad, fixed, new_runtime_helps),
            (fixed, bad, new_compiler_helps),
        )
        if works is not None
    ]
    evidence = ", and ".join(seen) or f"{bad} and {fixed} do not run each other's modules"
    if side := side_from(new_runtime_helps, new_compiler_helps):
        return side, f"{evidence[0].upper()}{evidence[1:]}."
    return None, f"{_CANNOT_TELL}: {evidence}."


def side_from(new_runtime_helps: bool | None, new_compiler_helps: bool | None) -> Side | None:
    """Tells the fixed side from runs that pair one release's compiler with the other's runtime.

    An argument is None where that pair could not be run. If both pairs work, or neither, the side
    is not known.
    """
    if new_runtime_helps == new_compiler_helps:
        return None
    return "runtime" if new_runtime_helps or new_compiler_helps is False else "compiler"


def _works(job: Job, module: Path, reported: Fault) -> bool | None:
    """None for a version mismatch, and for any failure other than the reported one."""
    run = _run(job, module)
    if run.failure:
        return False if Fault(signature=run.failure.signature).matches(reported) else None
    return None if run.skipped else True


def _run(job: Job, module: Path) -> Run:
    return run_module(job, module, job.function, job.inputs)
