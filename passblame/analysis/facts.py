"""Gathers the facts: the compile, the run, and what the checks make of each phase."""

import filecmp
from concurrent.futures import wait
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from passblame.analysis.background import in_the_background
from passblame.analysis.checker import Checker
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import criterion_for
from passblame.analysis.plans import Plan, plans
from passblame.analysis.reproduction import Reproduction, job_for, reproduce
from passblame.analysis.timelines import Phases
from passblame.analysis.values.borrowing import Borrowing, is_all_well
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.gathering import evaluate, execute, with_varied_inputs
from passblame.analysis.values.programs import Programs
from passblame.compiler.flags import is_on
from passblame.compiler.job import Job
from passblame.compiler.phases import ALLOCATION, KernelStage, Phase, starting_phase
from passblame.compiler.runs import Run
from passblame.compiler.snapshots import Compilation, Dumps, compile_with_phases
from passblame.compiler.snapshots.forms import DISTRIBUTION, TILING, write_forms
from passblame.model.checked import Checked
from passblame.model.questions import ListFunctions
from passblame.model.scenario import Call, Scenario
from passblame.progress import Progress, Stage
from passblame.sandbox import Ending
from passblame.sandbox.reader import Reader, ReaderError


@dataclass(frozen=True, kw_only=True)
class Observed:
    """What a verdict reports, whatever it concludes."""

    job: Job
    plan: Plan = Plan(())  # noqa: RUF009
    reproduction: Reproduction = field(default_factory=Reproduction)
    phases: dict[Phase, Checked] = field(default_factory=dict)
    """Of the host program. Empty if there was nothing to evaluate."""
    kernels: Checked = field(default_factory=Checked)
    """Of all kernels, while they are translated."""
    evaluations: tuple[Evaluation, ...] = ()
    """Of the values of each call."""

    @property
    def run(self) -> Run:
        return self.reproduction.run

    @property
    def everything(self) -> list[Checked]:
        """In the order of the compile."""
        late = [c for phase, c in self.phases.items() if phase.kernels > KernelStage.SOURCES]
        return [*list(self.phases.values())[: len(self.phases) - len(late)], self.kernels, *late]


@dataclass(frozen=True, kw_only=True)
class Facts(Observed):
    """With the means to find out more."""

    dumps: Dumps
    checker: Checker
    remarks: list[str] = field(default_factory=list)
    """What the questions that had no answer found out, for a verdict that blames nothing."""
    searched: dict[Call, Conclusion | None] = field(default_factory=dict)
    """What the search of values came to, which two questions ask for."""

    @property
    def compilation(self) -> Compilation:
        return self.dumps.compilation

    @property
    def reader(self) -> Reader:
        return self.checker.reader

    @property
    def timeline(self) -> Phases:
        return Phases(self.dumps, [self.checker.end_of(phase) for phase in self.phases])

    @property
    def programs(self) -> Programs:
        return Programs(self.dumps, self.checker)

    @property
    def missed_by_the_run(self) -> Evaluation | None:
        """Of a run that agrees with the reference, and not with the expected outputs."""
        call, failure = self.reproduction.call, self.run.failure
        if call is None or failure is None or failure.kind != "wrong_output":
            return None
        agreeing = (one for one in self.evaluations if one.compared.compared and not one.is_wrong)
        return next((one for one in agreeing if one.call.function == call.function), None)

    def job_for(self, call: Call) -> Job:
        """Where the reference showed the run wrong, its results are the expected outputs."""
        job = job_for(self.job, self.plan, call)
        for evaluation in self.evaluations:
            if evaluation.call.function == call.function and evaluation.fails_the_run:
                compared = evaluation.compared
                return replace(job, expected_outputs=compared.values, slack=compared.slack)
        return job


def compile_once(job: Job) -> Dumps:
    job.report(Progress(Stage.COMPILE, f"compiling with IREE {job.tools.toolchain.version}"))
    return Dumps(compile_with_phases(job, watch_after=(*TILING, DISTRIBUTION)))


def gather(job: Job, dumps: Dumps, reader: Reader) -> Facts:
    compilation = dumps.compilation
    paths = dict(compilation.phases)
    if start := starting_phase(job.flags):
        paths = {start: job.source} | paths
    plan, checker = settle_plan(job, reader, paths, compilation.ordinals)
    job.report(Progress(Stage.EVALUATE, "reading the kernels"))
    checker = checker.with_forms(write_forms(compilation, paths))
    compiled = compilation.finished.ending is Ending.OK
    programs = Borrowing(dumps, checker)
    if compiled and plan.invented:
        plan = with_varied_inputs(plan, programs)
        checker = checker.on_calls(plan.calls)
    facts = Facts(job=job, plan=plan, dumps=dumps, checker=checker)
    if not plan.calls:
        return facts
    with in_the_background(job, reader) as background:
        ahead = background.start(programs.compile_ahead) if compiled else None
        peak = _peak_bytes(facts)
        running = background.start(partial(reproduce, job, plan, compilation.module, peak))
        checking = background.start(partial(check_phases, facts))
        if not reader.values_apart:
            background.result(checking)
        if ahead and not compilation.elided:
            wait([ahead])  # It lists a phase's passes, which only one thread at a time may do.
        executed = [execute(programs, call) for call in plan.calls if compiled]
        real = background.result(running)
        evaluations, reproduction = evaluate(programs, plan, executed, real)
        if programs.has_borrowed and not all(map(is_all_well, evaluations)):
            executed = [execute(facts.programs, call) for call in plan.calls]
            evaluations, reproduction = evaluate(facts.programs, plan, executed, real)
        facts = background.result(checking)
    return further_into_loops(replace(facts, reproduction=reproduction, evaluations=evaluations))


def _peak_bytes(facts: Facts) -> int:
    checker = facts.checker
    if ALLOCATION not in checker.phases:
        return 0
    facts.job.report(Progress(Stage.EVALUATE, "working out how much memory a run takes"))
    return checker.check(checker.end_of(ALLOCATION)).peak_bytes


def settle_plan(
    job: Job, reader: Reader, paths: dict[Phase, Path], ordinals: dict[str, dict[int, str]]
) -> tuple[Plan, Checker]:
    """Settles on the first plan whose made-up inputs suit the input program."""
    packed = is_on(job.flags, "iree-experimental-packed-i1-storage")
    nothing = Checker(reader, paths, Scenario(()))
    if not paths:
        return Plan(()), nothing
    job.report(Progress(Stage.EVALUATE, "reading the module's functions"))
    try:
        functions = reader.ask(ListFunctions(next(iter(paths.values()))))
    except ReaderError as error:
        return Plan((), notes=(f"The module's functions could not be read: {error}.",)), nothing
    tried = []
    job.report(Progress(Stage.EVALUATE, f"checking the {next(iter(paths))} phase"))
    for plan in plans(job, functions):
        checker = Checker(reader, paths, Scenario(plan.calls, packed, ordinals))
        tried.append((plan, checker))
        first = checker.check(checker.end_of(checker.first_phase))
        if not first.refusals and not first.findings:
            return plan, checker
    return tried[0]


def check_phases(facts: Facts) -> Facts:
    checker, report = facts.checker, facts.job.report
    phases: dict[Phase, Checked] = {}
    for phase, path in checker.phases.items():
        previous = next(reversed(phases), None)
        if previous and phase.translates:
            continue
        report(Progress(Stage.EVALUATE, f"checking the {phase} phase"))
        early = previous and phase.kernels < KernelStage.FIXED
        if previous and early and filecmp.cmp(path, checker.phases[previous], shallow=False):
            checker.take_as_checked(checker.end_of(phase), phases[previous])
        phases[phase] = checker.check(checker.end_of(phase))
    report(Progress(Stage.EVALUATE, "checking tiles and workgroup counts"))
    return replace(facts, phases=phases, kernels=checker.check_kernels())


def further_into_loops(facts: Facts) -> Facts:
    """The budget stays spent unless something is wrong that a loop's first trips do not show."""
    if not facts.checker.is_spent:
        return facts
    criterion = criterion_for(facts.run)
    seen = [weighed for checked in facts.phases.values() for weighed in criterion.counted(checked)]
    if all(weighed.early for weighed in seen) and (seen or not facts.run.failure):
        return facts
    return check_phases(replace(facts, checker=facts.checker.lifted()))
