"""Gathers the facts: the compile, the run, and an assessment of each phase."""

import filecmp
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from passblame.analysis.examiner import KERNEL_PHASES, KERNELS_CHECKED, Examiner, is_after
from passblame.analysis.reproduction import Reproduction, reproduce
from passblame.analysis.scenario import Plan, plans
from passblame.flags import value_of
from passblame.job import Job
from passblame.kernels.dumps import DISTRIBUTION, TILING, write_forms
from passblame.progress import Progress, Stage
from passblame.reader.client import Reader, ReaderError
from passblame.reader.questions import Assessment, ListFunctions, Scenario
from passblame.snapshots import PHASES, Compilation, compile_with_phases


@dataclass(frozen=True)
class Study:
    job: Job
    compilation: Compilation
    plan: Plan
    examiner: Examiner
    reproduction: Reproduction = field(default_factory=Reproduction)
    phases: dict[str, Assessment] = field(default_factory=dict)
    """Empty if there was nothing to evaluate."""


def compile_for_study(job: Job) -> Compilation:
    job.report(Progress(Stage.COMPILE, f"compiling with IREE {job.tools.toolchain.version}"))
    return compile_with_phases(job, watch_after=(*TILING, DISTRIBUTION))


def gather(job: Job, compilation: Compilation, reader: Reader) -> Study:
    paths = dict(compilation.phases)
    if (start := value_of(job.flags, "compile-from")) in PHASES:
        paths = {start: job.source} | paths
    plan, examiner = prepare(job, reader, paths, compilation.ordinals)
    examiner = replace(examiner, forms=write_forms(compilation, paths))
    study = Study(job, compilation, plan, examiner)
    if not plan.calls:
        return study
    peak = examiner.assess_phase("stream").peak_bytes if "stream" in paths else 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(reproduce, job, plan, compilation.module, peak)
        study = replace(study, phases=survey(job, examiner), reproduction=running.result())
    return study


def prepare(
    job: Job, reader: Reader, paths: dict[str, Path], ordinals: dict[str, dict[int, str]]
) -> tuple[Plan, Examiner]:
    """Settles on the first plan whose made-up inputs suit the input program."""
    packed = value_of(job.flags, "iree-experimental-packed-i1-storage") not in (None, "false", "0")
    nothing = Examiner(reader, paths, Scenario(()))
    if not paths:
        return Plan(()), nothing
    try:
        functions = reader.ask(ListFunctions(next(iter(paths.values()))))
    except ReaderError as error:
        return Plan((), notes=(f"The module's functions could not be read: {error}.",)), nothing
    tried = []
    for plan in plans(job, functions):
        examiner = Examiner(reader, paths, Scenario(plan.calls, packed, ordinals))
        tried.append((plan, examiner))
        first = examiner.assess_phase(examiner.first_phase)
        if not first.refusals and not first.findings:
            return plan, examiner
    return tried[0]


def survey(job: Job, examiner: Examiner) -> dict[str, Assessment]:
    phases: dict[str, Assessment] = {}
    previous = None
    for phase, path in examiner.phases.items():
        if phase in KERNEL_PHASES and phase != examiner.first_phase:
            continue
        job.report(Progress(Stage.EVALUATE, f"checking the {phase} phase"))
        early = previous and not is_after(phase, "dispatch-creation")
        if previous and early and filecmp.cmp(path, examiner.phases[previous], shallow=False):
            phases[phase] = phases[previous]
        else:
            phases[phase] = examiner.assess_phase(phase)
        previous = phase
        if phase == "executable-sources":
            job.report(Progress(Stage.EVALUATE, "checking tiles and workgroup counts"))
            if kernels := examiner.assess_kernels():
                phases[KERNELS_CHECKED] = kernels
    return phases
