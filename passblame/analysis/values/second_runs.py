"""Where the program cannot be executed, a second real run says what its values should be."""

import re
from dataclasses import replace

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.values.evaluation import Evaluation
from passblame.compiler.flags import backends, other_cpu_backend, with_flags
from passblame.compiler.job import Job
from passblame.compiler.phases import starting_phase
from passblame.compiler.runs import build, run_module
from passblame.model.data import Datum, are_equal, parse_values
from passblame.model.elements import Family
from passblame.progress import Progress, Stage
from passblame.verdict import Failure, Outcome

# The other backend is our own idea, and vmvx is slow, so the reporter does not wait long for it.
_UNASKED_SECONDS = 60.0
_CONTROL = "the control"
_NARROW_FLOAT = re.compile(rb"[x<: (](?:b?f16\b|f[468]E\d)")
_FLOAT = re.compile(rb"[x<: (]f(?:32|64)\b")


def second_run(job: Job, evaluation: Evaluation, real: tuple[str, ...]) -> Evaluation:
    """With the control's run as the reference, or else with the other CPU backend's."""
    for name, twin in _twins(job):
        job.report(Progress(Stage.COMPARE, f"running {name} for a reference"))
        results = _results(replace(twin, expected_outputs=()))
        if isinstance(results, str):
            note = f"A second real run, with {name}, gave no reference: {results.rstrip('.')}."
            evaluation = replace(evaluation, notes=(*evaluation.notes, note))
            continue
        reference = replace(evaluation.reference, given=results, rewritten=None)
        evaluation = replace(evaluation, reference=reference, second_run=name)
        # A control that gives the very same bits may have the very same fault.
        if not are_equal(*(parse_values(run, job.tools.folder) for run in (real, results))):
            break
    return evaluation


def rounding_doubt(evaluation: Evaluation, result: Datum) -> str | None:
    """Why even a gross difference in this result may be rounding, where nothing was executed."""
    program = evaluation.reference.program
    text = (program.outline or program.snapshot.path).read_bytes()
    demoted = any(narrow == "f16" for _, narrow in evaluation.reference.setting.narrowest)
    has_floats = _FLOAT.search(text)
    if _NARROW_FLOAT.search(text) or (demoted and has_floats):
        return "it computes in 16 bits or fewer, where rounding alone can move a result that far"
    is_whole = result.element and result.element_type.family not in (Family.FLOAT, Family.COMPLEX)
    if has_floats and is_whole:
        return "rounding in the program's floats can flip an integer result"
    return None


def disagreement(job: Job, evaluation: Evaluation) -> Conclusion | None:
    """For two real runs that differ, and no pass to blame. Only the control is known to work."""
    finding, name = evaluation.compared.finding, evaluation.second_run
    if not (finding and name and evaluation.fails_the_run and evaluation.real):
        return None
    result = parse_values(evaluation.real, job.tools.folder)[evaluation.compared.result]
    doubt = rounding_doubt(evaluation, result) if finding.elements else None
    witness = finding.message.replace("in a second real run", f"with {name}")
    if name == _CONTROL and doubt is None:
        summary = f"The results differ from the control's, and no check explains it: {witness}."
        return Conclusion(Outcome.UNEXPLAINED, summary, findings=(finding,))
    why = "which may be only rounding" if doubt else "and passblame cannot tell which is right"
    return Conclusion(
        Outcome.INCONCLUSIVE,
        f"Two real runs disagree, {why}: {witness}.",
        remedy="Give the expected outputs, so that the right run can be told from the wrong one.",
        findings=(finding,),
        explanation=(f"That may be no fault: {doubt}.",) if doubt else (),
    )


def _twins(job: Job) -> list[tuple[str, Job]]:
    twins = []
    if job.twin:
        tools = replace(job.tools, toolchain=job.twin.tools.toolchain)
        # Another target, release or workaround may be the control itself, which is no second run.
        if (tools, set(job.twin.flags)) != (job.tools, set(job.flags)):
            twins.append((_CONTROL, replace(job, tools=tools, flags=job.twin.flags)))
    other = other_cpu_backend(job.flags)
    if other and not job.is_beside and not starting_phase(job.flags):
        tools = replace(job.tools, timeout=min(job.tools.timeout, _UNASKED_SECONDS))
        twin = replace(job, tools=tools, flags=with_flags(job.flags, other))
        if not any(backends(known.flags) == backends(twin.flags) for _, known in twins):
            twins.append((backends(twin.flags)[0], twin))
    return twins


def _results(job: Job) -> tuple[str, ...] | str:
    """The results of a real run of the job, or why there are none."""
    module = build(job)
    if isinstance(module, Failure):
        return f"it does not compile ({module.message.splitlines()[0][:200]})"
    run = run_module(job, module, job.function, job.inputs, keep=True)
    if run.results is not None:
        return run.results
    return run.failure.message if run.failure else run.skipped or "its results cannot be written"
