"""Bisects the reporter's own list of passes, which `iree-opt` runs."""

from dataclasses import replace
from functools import cache

from passblame.analysis.accusing import conclusion_of, pass_statuses
from passblame.analysis.checker import Checker
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import criterion_for
from passblame.analysis.facts import Observed, settle_plan
from passblame.analysis.failures import caught_by, failed_pass, undecided
from passblame.analysis.inputs import invalid_module
from passblame.analysis.kernels import Translation
from passblame.analysis.oracles import ChecksOracle
from passblame.analysis.plans import Plan
from passblame.analysis.stacks import blame_for_the_stack
from passblame.analysis.timelines import Passes
from passblame.analysis.values import reporting
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.gathering import with_varied_inputs
from passblame.analysis.values.piped import Piped
from passblame.compiler.job import Job
from passblame.compiler.phases import Phase
from passblame.compiler.runs import Run
from passblame.compiler.snapshots import PipelineRun, Undecided, run_pipeline
from passblame.model.checked import Checked
from passblame.model.judgements import Unknown
from passblame.model.questions import Check
from passblame.model.scenario import Snapshot
from passblame.progress import Progress, Stage
from passblame.sandbox.reader import Reader
from passblame.search.blame import Blamed, Doubt, Suspects, blame
from passblame.verdict import Outcome


def analyse_pipeline(job: Job, reader: Reader) -> tuple[Observed, Conclusion]:
    job.report(Progress(Stage.COMPILE, "running the pass pipeline under iree-opt"))
    run = run_pipeline(job)
    if run.input_error:
        return Observed(job=job), invalid_module(run.input_error)
    start = run.passes.snapshot(-1)
    translated = b'"hal.executable"(' in start.read_bytes()
    timeline = Passes(run.passes, kernels=start if translated else None)
    plan, checker = settle_plan(job, reader, {Phase.PIPELINE: start}, {})
    piped = Piped(job, reader, timeline, checker.scenario.packed_booleans)
    evaluations: tuple[Evaluation, ...] = ()
    if not run.failing:
        plan = with_varied_inputs(plan, piped)
        checker = replace(checker, scenario=replace(checker.scenario, calls=plan.calls))
        evaluations = tuple(piped.evaluate(call, plan) for call in plan.calls)
    oracle = _oracle(checker, timeline)
    conclusion = _conclude(reader, run, plan, timeline, oracle)
    if evaluations and not conclusion.findings:
        conclusion = _with_values(conclusion, piped, evaluations)
    note = "A pass pipeline gives no module to run, so only the IR was checked."
    last = oracle.check(timeline.snapshot(len(timeline.steps) - 1))
    observed = Observed(job=job, plan=plan, phases={Phase.PIPELINE: last}, evaluations=evaluations)
    return observed, replace(conclusion, notes=(*conclusion.notes, note))


def _with_values(
    of_shapes: Conclusion, piped: Piped, evaluations: tuple[Evaluation, ...]
) -> Conclusion:
    if found := next(filter(None, map(piped.conclude, evaluations)), None):
        return found
    sentence = piped.sentence(evaluations)
    of_shapes = replace(of_shapes, explanation=(*of_shapes.explanation, sentence))
    met = any(one.met and not one.met.finding and one.compared.compared for one in evaluations)
    if piped.job.expected_outputs and not met:
        summary = "No pass of the pipeline fails, but nothing bears out the expected outputs."
        return replace(of_shapes, outcome=Outcome.INCONCLUSIVE, summary=summary)
    if of_shapes.outcome is not Outcome.NO_DIVERGENCE:
        return of_shapes
    clear = "No pass of the pipeline fails, and no check finds a fault"
    return replace(of_shapes, summary=reporting.all_clear(clear, sentence, evaluations))


def _oracle(checker: Checker, timeline: Passes) -> ChecksOracle:
    start = timeline.snapshot(-1)
    baseline = start if b'.executable"(' in start.path.read_bytes() else None
    kernels = Translation(checker, start, timeline.dumped)

    @cache
    def check(snapshot: Snapshot) -> Checked:
        references = () if snapshot == start else (start, baseline)
        host = checker.reader.check(Check(snapshot, checker.scenario, *references))
        return host.with_kernels(kernels.check(snapshot)) if timeline.kernels else host

    criterion = criterion_for(Run())
    seen = criterion.counted(check(timeline.snapshot(len(timeline.steps) - 1)))
    return ChecksOracle(check, criterion, next(iter(seen), None))


def _conclude(
    reader: Reader, run: PipelineRun, plan: Plan, timeline: Passes, oracle: ChecksOracle
) -> Conclusion:
    failing = run.failing
    if isinstance(failing, Undecided):
        return undecided(failing)
    found = blame(timeline, oracle) if plan.calls and (not failing or failing.op) else None
    if failing and isinstance(found, Blamed):
        return caught_by(conclusion_of(reader, found), failing)
    if failing:
        return failed_pass(reader, failing)
    if isinstance(found, Suspects) and found.doubt is Doubt.FROM_THE_START:
        outcome = Outcome.INCONCLUSIVE if plan.invented else Outcome.INPUT_AT_FAULT
        summary = f"The IR is wrong before the first pass: {found.bad.findings[0].message}."
        return Conclusion(outcome, summary, findings=found.bad.findings)
    if found:
        return conclusion_of(reader, found)
    if too_large := blame_for_the_stack(reader, timeline):
        return too_large
    ends = {
        index: oracle.judge(timeline.snapshot(index)) for index in (len(timeline.steps) - 1, -1)
    }
    statuses = pass_statuses(run.passes, ends, {})
    why = next((end.reason for end in ends.values() if isinstance(end, Unknown)), None)
    if plan.calls and not why:
        summary = "No pass of the pipeline fails, and its result agrees with the module's shapes."
        return Conclusion(Outcome.NO_DIVERGENCE, summary, passes=statuses)
    why = why or "the module has no function to evaluate"
    summary = f"No pass of the pipeline fails, but its result could not be checked: {why}."
    return Conclusion(Outcome.INCONCLUSIVE, summary, passes=statuses)
