"""Runs the compiled module as the reporter would."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from passblame.analysis.plans import Plan
from passblame.compiler.job import Job
from passblame.compiler.runs import Run, run_module
from passblame.model.scenario import Call
from passblame.progress import Progress, Stage
from passblame.sandbox import memory_limit

# A loop may never end on inputs that we made up.
_INVENTED_SECONDS = 30.0


@dataclass(frozen=True)
class Reproduction:
    call: Call | None = None
    """The call that failed, or else the first that ran. None if nothing ran."""
    run: Run = Run()  # noqa: RUF009
    notes: tuple[str, ...] = ()
    results: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Of each function that returned."""

    @property
    def reproduced(self) -> bool | None:
        return None if self.call is None else self.run.failure is not None


def job_for(job: Job, plan: Plan, call: Call) -> Job:
    """The job, narrowed to one call."""
    job = replace(job, function=call.function, inputs=call.inputs)
    if call.function not in plan.invented:
        return job
    tools = replace(job.tools, timeout=min(job.tools.timeout, _INVENTED_SECONDS))
    return replace(job, tools=tools, expected_outputs=())


def reproduce(job: Job, plan: Plan, module: Path | None, peak_bytes: int) -> Reproduction:
    if module is None:
        return Reproduction()
    if not job.run:
        return Reproduction(notes=("The module was not run, as the request asked.",))
    if peak_bytes > memory_limit():
        why = f"its buffers take {peak_bytes:,} bytes, and a run may use {memory_limit():,}"
        return Reproduction(notes=(f"The run was skipped: it would not fit in memory; {why}.",))
    first, notes, results = Reproduction(), [], {}
    for call in plan.calls:
        job.report(Progress(Stage.RUN, f"running @{call.function}"))
        run = run_module(job_for(job, plan, call), module, call.function, call.inputs, keep=True)
        if run.results is not None:
            results[call.function] = run.results
        endless = run.failure and run.failure.kind == "hang" and not run.on_sync
        refused = run.bad_inputs or endless
        if run.failure and refused and call.function in plan.invented:
            why = f"@{call.function} does not take the default inputs ({run.failure.message})"
            run = Run(skipped=f"The run was skipped: {why}.")
        if run.skipped:
            notes.append(run.skipped)
            first = first if first.call else Reproduction(run=run)
        elif run.failure:
            return Reproduction(call, run, results=results)
        elif first.call is None:
            first = Reproduction(call, run)
    if job.expected_outputs and first.call and first.call.function in plan.invented:
        notes.append("The expected outputs were not compared, since no inputs were given.")
    return replace(first, notes=tuple(dict.fromkeys(notes)), results=results)
