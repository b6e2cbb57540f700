"""Executes the reference, and holds the real run, or what stands in for it, against that."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from passblame.analysis.criteria import aborted
from passblame.analysis.frontends.checking import against_the_framework
from passblame.analysis.plans import Plan
from passblame.analysis.reproduction import Reproduction, job_for
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.programs import Programs, Referenced
from passblame.analysis.values.second_runs import second_run
from passblame.analysis.values.standing_in import last_dispatches
from passblame.compiler.phases import KernelStage
from passblame.compiler.runs import Run
from passblame.compiler.runs.running import wrong_values
from passblame.compiler.snapshots.compilation import fresh_folder
from passblame.model.data import IGNORED
from passblame.model.scenario import Call
from passblame.model.values import (
    Compared,
    CompareExpected,
    CompareValues,
    Execute,
    Executed,
    FindRace,
    MakeInputs,
    Observed,
    Seen,
)
from passblame.progress import Progress, Stage
from passblame.sandbox.reader import Reader, ReaderError

# Tiled kernels cost more than whole ones, so a model's are left to the checks of their tiles.
_RACE_STEPS = 100_000


def with_varied_inputs(plan: Plan, programs: Referenced) -> Plan:
    """All ones would hide every fault in indexing."""

    def varied(call: Call) -> Call:
        programs.job.report(Progress(Stage.EVALUATE, f"making up inputs for @{call.function}"))
        question = MakeInputs(next(programs.references(call)), fresh_folder(programs.job, "inputs"))
        with suppress(ReaderError):
            return replace(call, inputs=programs.reader.ask(question))
        return call

    calls = (varied(call) if call.function in plan.invented else call for call in plan.calls)
    return replace(plan, calls=tuple(calls))


def execute(programs: Referenced, call: Call) -> Evaluation:
    programs.job.report(Progress(Stage.EVALUATE, f"executing @{call.function} as it was written"))
    for reference in programs.references(call):
        try:
            executed = programs.reader.ask(Execute(reference))
        except ReaderError as error:
            return Evaluation(reference, Executed(str(error)))
        if not executed.unsupported:
            break
    return Evaluation(reference, executed)


def evaluate(
    programs: Programs, plan: Plan, executed: Sequence[Evaluation], reproduction: Reproduction
) -> tuple[tuple[Evaluation, ...], Reproduction]:
    """A run that differs from the reference has failed, though nobody gave expected outputs."""
    evaluations = []
    for evaluation in executed:
        call = evaluation.call
        is_own = reproduction.call is not None and reproduction.call.function == call.function
        run = reproduction.run if is_own else Run()
        job = job_for(programs.job, plan, call)
        expected = job.expected_outputs
        if (real := reproduction.results.get(call.function)) is not None:
            if evaluation.executed.blocked and not run.matched:
                evaluation = second_run(job, evaluation, real)
            evaluation = _against_the_run(programs, evaluation, real, expected * run.matched)
        elif not evaluation.executed.blocked and not aborted(reproduction.run):
            evaluation = _without_a_run(programs, evaluation)
        if not evaluation.executed.blocked:
            evaluation = replace(evaluation, race=_race(programs, evaluation))
            if expected and not run.matched:
                evaluation = against_the_expected(programs.reader, evaluation, expected)
        evaluation = against_the_framework(programs, evaluation, expected, run.matched)
        compared = evaluation.compared
        if evaluation.real is not None and compared.finding and not reproduction.run.failure:
            failure = wrong_values(compared.result, compared.finding.message)
            run = replace(run, failure=failure, matched=False, results=real)
            reproduction = replace(reproduction, call=call, run=run)
            evaluation = replace(evaluation, fails_the_run=True)
        evaluations.append(evaluation)
    return tuple(evaluations), reproduction


def _compare(programs: Programs, evaluation: Evaluation, observed: Observed) -> Evaluation:
    reference = evaluation.reference
    try:
        to = fresh_folder(programs.job, "reference")
        compared = programs.reader.ask(CompareValues(reference, observed, to))
        if compared.finding and reference.rewritten is None and reference.given is None:
            reference = replace(reference, rewritten=programs.sources)
            compared = programs.reader.ask(CompareValues(reference, observed, to))
    except ReaderError as error:
        compared = Compared(unknown=evaluation.executed.elements, reasons=(str(error),))
    return replace(evaluation, reference=reference, observed=observed, compared=compared)


def _against_the_run(
    programs: Programs, evaluation: Evaluation, real: tuple[str, ...], matched: Sequence[str]
) -> Evaluation:
    if evaluation.executed.blocked and evaluation.reference.given is None:
        return replace(evaluation, observed=real)
    function = evaluation.call.function
    programs.job.report(Progress(Stage.EVALUATE, f"comparing the results of @{function}"))
    first = _compare(programs, evaluation, real)
    if not (first.compared.finding and matched):
        return first
    # The reporter's word outweighs ours: it is two against one.
    rest = tuple(r if e == IGNORED else IGNORED for r, e in zip(real, matched, strict=True))
    again = _compare(programs, first, rest)
    if again.compared.finding:
        return again
    note = (
        "The run gives the expected outputs within their tolerance, and yet it differs from "
        f"passblame's execution of the program: {first.compared.finding.message}."
    )
    compared = replace(
        again.compared, reasons=("the expected outputs and the program as written disagree",)
    )
    return replace(again, observed=real, compared=compared, notes=(*again.notes, note))


def _without_a_run(programs: Programs, evaluation: Evaluation) -> Evaluation:
    programs.job.report(Progress(Stage.EVALUATE, "executing the compiler's last IR"))
    reference = evaluation.reference
    ends = programs.until(KernelStage.SOURCES, reference).ends
    if len(ends) == 1:
        reason = "there is no run, and no later IR to execute instead"
        return replace(evaluation, compared=Compared(0, evaluation.executed.elements, (reason,)))
    evaluation = _compare(programs, evaluation, programs.of(ends[-1]))
    if evaluation.compared.finding or not evaluation.compared.compared:
        return evaluation
    return replace(evaluation, dispatches=last_dispatches(programs, reference))


def _race(programs: Programs, evaluation: Evaluation) -> Seen | None:
    executed, forms = evaluation.executed, programs.checker.forms
    if not (forms and forms.stat().st_size):
        return None
    cheap = executed.steps <= _RACE_STEPS and not programs.dumps.compilation.elided
    if not (cheap or executed.repeats_indices or evaluation.is_wrong) or not programs.sources:
        return None
    programs.job.report(Progress(Stage.EVALUATE, "looking for races"))
    sources, reference = programs.sources, evaluation.reference
    try:
        if (
            executed.repeats_indices
            and (seen := programs.reader.ask(FindRace(reference, sources))).finding
        ):
            return seen
        return programs.reader.ask(FindRace(reference, replace(sources, tiled=forms)))
    except ReaderError as error:
        return Seen(reason=str(error))


def against_the_expected(
    reader: Reader, evaluation: Evaluation, expected: tuple[str, ...]
) -> Evaluation:
    reference = evaluation.reference
    try:
        met = reader.ask(CompareExpected(reference, expected, reference.program))
    except ReaderError as error:
        note = f"The expected outputs were not held against the program as written: {error}."
        return replace(evaluation, notes=(*evaluation.notes, note))
    return replace(evaluation, met=met)
