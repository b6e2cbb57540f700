"""Where the program cannot be executed, a second real run says what its values should be."""

from dataclasses import replace

from passblame.analysis.values.evaluation import Evaluation
from passblame.compiler.flags import backends, other_cpu_backend, with_flags
from passblame.compiler.job import Job
from passblame.compiler.phases import starting_phase
from passblame.compiler.runs import build, run_module
from passblame.progress import Progress, Stage
from passblame.verdict import Failure

# The other backend is our own idea, and vmvx is slow, so the reporter does not wait long for it.
_UNASKED_SECONDS = 60.0


def second_run(job: Job, evaluation: Evaluation) -> Evaluation:
    if job.twin:
        name, twin = "the control", replace(job, tools=job.twin.tools, flags=job.twin.flags)
    elif (other := other_cpu_backend(job.flags)) and not starting_phase(job.flags):
        tools = replace(job.tools, timeout=min(job.tools.timeout, _UNASKED_SECONDS))
        twin = replace(job, tools=tools, flags=with_flags(job.flags, other))
        (name,) = backends(twin.flags)
    else:
        return evaluation
    job.report(Progress(Stage.COMPARE, f"running {name} for a reference"))
    results = _results(replace(twin, expected_outputs=()))
    if isinstance(results, str):
        note = f"A second real run, with {name}, gave no reference either: {results.rstrip('.')}."
        return replace(evaluation, notes=(*evaluation.notes, note))
    reference = replace(evaluation.reference, given=results, rewritten=None)
    return replace(evaluation, reference=reference, second_run=name)


def _results(job: Job) -> tuple[str, ...] | str:
    """Or why there are none."""
    module = build(job)
    if isinstance(module, Failure):
        return f"it does not compile ({module.message.splitlines()[0][:200]})"
    run = run_module(job, module, job.function, job.inputs, keep=True)
    if run.results is not None:
        return run.results
    return run.failure.message if run.failure else run.skipped or "its results cannot be written"
