"""Plants a fault in a real snapshot, carries it on, and asks which pass made it.

    python benchmarks/planted_faults.py [--count 240] [--first 0] [SEED...]

Each seed takes a random program that runs right, one phase in turn, and one pass of that phase.
One size, offset, count or operand of that pass's result is changed. The phase's remaining passes
then run on it one by one under iree-opt, and the compiler does the later phases. The analysis is
given those snapshots and that module in place of its own. A change is a fault if the real run then
fails or misses NumPy's outputs. One that the compiler refuses is drawn again.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

from mutations import mutate
from program_generator import generate

from passblame import Outcome, Request, Verdict
from passblame.analysis import Analysis, analyse_job
from passblame.compiler.flags import with_flags
from passblame.compiler.phases import PHASES, TRANSLATION, Phase
from passblame.compiler.snapshots import (
    Compilation,
    Dumps,
    PassList,
    Replay,
    compile_with_phases,
    replay,
)
from passblame.compiler.snapshots.compilation import fresh_folder
from passblame.compiler.snapshots.irtext import EXECUTABLE, ModuleText
from passblame.intake import prepare

# No pass of `preprocessing` changes these programs.
PLANTED_IN = tuple(phase for phase in PHASES if phase is not Phase.PREPROCESSING)
FLAGS = ("--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic")
DRAWS = 12
EXACT = "fault: the exact pass"
NOT_NAMED = "fault: no pass named"
WRONG = "ANOTHER PASS, THE INPUT OR THE RUNTIME IS ACCUSED"
HARMLESS = "the run is still right, and nothing else is accused"
NOT_PLANTED = "nothing could be planted"


@dataclass(frozen=True)
class Result:
    seed: int
    phase: Phase
    grade: str
    detail: str = ""


class Planted(PassList):
    """The healthy list, with other snapshots from some step on."""

    def __init__(self, healthy: PassList) -> None:
        super().__init__(healthy.job, healthy.snapshot(-1), healthy.places, healthy.starts_in_place)
        self.changed: dict[int, Path] = {}

    def snapshot(self, index: int) -> Path:
        return self.changed.get(index) or super().snapshot(index)


def replay_as_planted(passes: PassList, index: int) -> Replay:
    """The pass that has the fault makes it again, as a really faulty one would."""
    replayed = replay(passes, index)
    if isinstance(passes, Planted) and index == min(passes.changed):
        return replace(replayed, after=passes.changed[index], faithful=True)
    return replayed


def carried(healthy: PassList, index: int, text: str) -> Planted | None:
    planted = Planted(healthy)
    planted.changed[index] = fresh_folder(healthy.job, "planted") / "planted.mlir"
    planted.changed[index].write_text(text)
    for later in range(index + 1, len(healthy.steps)):
        try:
            after = replay(planted, later).after
        except IndexError:  # The op that the pass ran on is gone.
            return None
        if after is None:
            return None
        planted.changed[later] = after
    return planted


def finished(healthy: Compilation, phase: Phase, end: Path) -> Compilation | None:
    """The compile, with `end` as the snapshot after the phase."""
    job = healthy.job
    flags = with_flags(job.flags, [f"--compile-from={phase}"])
    watched = list({dump.pass_name: None for dump in healthy.watched})
    rest = compile_with_phases(replace(job, source=end, flags=flags), watch_after=watched)
    if rest.module is None:
        return None
    earlier = {name: healthy.phases[name] for name in PHASES[: PHASES.index(phase)]}
    translated = PHASES.index(phase) >= PHASES.index(Phase.EXECUTABLE_TARGETS)
    return replace(
        healthy,
        phases={**earlier, phase: end, **rest.phases},
        module=rest.module,
        ordinals=rest.ordinals or healthy.ordinals,
        watched=healthy.watched if translated else rest.watched,
        folder=rest.folder,
    )


def with_kernel(healthy: Compilation, name: str, passes: Planted) -> Compilation | None:
    whole = ModuleText(healthy.phases[Phase.EXECUTABLE_TARGETS].read_text())
    alone = ModuleText(passes.snapshot(len(passes.steps) - 1).read_text())
    kernel = next(op for op in alone.top.children if op.name == EXECUTABLE)
    position = [op.symbol for op in whole.top.children].index(name)
    whole.replace((position,), alone.expand(kernel.text))
    end = fresh_folder(healthy.job, "planted") / "end.mlir"
    end.write_text(whole.text)
    watched = [dump for dump in healthy.watched if dump.executable != name]
    for dump in (dump for dump in healthy.watched if dump.executable == name):
        steps = [i for i, step in enumerate(passes.steps) if step.pass_name == dump.pass_name]
        # A pass that changed nothing is no step, and has left the kernel as tiling would find it.
        configured = [i for i, s in enumerate(passes.steps) if s.phase == TRANSLATION[0]]
        module = ModuleText(passes.snapshot((steps or configured or [-1])[-1]).read_text())
        *_, innermost = (op for _, op in module.top.walk() if op.name == dump.op_name)
        watched.append(replace(dump, text=module.expand(innermost.text)))
    return finished(replace(healthy, watched=watched), Phase.EXECUTABLE_TARGETS, end)


def plant(
    healthy: Compilation, phase: Phase, rng: random.Random
) -> tuple[Verdict, str, bool] | None:
    """The verdict, what was planted, and whether the verdict names that very run of the pass."""
    kernel = phase in TRANSLATION
    executables = sorted({dump.executable for dump in healthy.watched if dump.executable})
    if kernel and not executables:
        return None
    name = rng.choice(executables) if kernel else ""
    passes = Dumps(healthy).executable(name) if kernel else Dumps(healthy).phase(phase)
    steps = [index for index, step in enumerate(passes.steps) if step.phase == phase]
    for index in rng.choices(steps, k=DRAWS) if steps else ():
        change = mutate(passes.snapshot(index).read_text(), rng, kernel=kernel)
        planted = change and carried(passes, index, change[0])
        if not change or not planted:
            continue
        end = planted.snapshot(len(passes.steps) - 1)
        faulty = with_kernel(healthy, name, planted) if kernel else finished(healthy, phase, end)
        if faulty is None:
            continue
        dumps = Dumps(faulty)
        (dumps._executables if kernel else dumps._phases)[name or (phase, False)] = planted
        with patch("passblame.analysis.timelines.replay", replay_as_planted):
            verdict = analyse_job(healthy.job, dumps).verdict
        step, named = passes.steps[index], verdict.culprit
        said = named and (named.name, named.phase, named.run)
        exact = bool(named) and said == (step.pass_name, phase, passes.run_of(index))
        return verdict, f"{step.pass_name} ({index}), {change[1]}", exact
    return None


def is_healthy(analysis: Analysis) -> bool:
    return analysis.verdict.outcome is Outcome.NO_DIVERGENCE and not analysis.verdict.findings


def examine(seed: int) -> Result:
    rng, phase = random.Random(seed), PLANTED_IN[seed % len(PLANTED_IN)]
    for _ in range(DRAWS):
        program = generate(rng.randrange(10**6))
        request = Request(
            module=program.text,
            flags=FLAGS,
            function="main",
            inputs=program.inputs,
            expected_outputs=program.outputs,
            timeout=20,
        )
        with tempfile.TemporaryDirectory() as folder:
            analysis = analyse_job(prepare(request, Path(folder)))
            if not analysis.facts or not is_healthy(analysis):
                continue
            if planted := plant(analysis.facts.compilation, phase, rng):
                verdict, what, exact = planted
                return Result(seed, phase, grade(verdict, exact), f"{what} -> {verdict.summary}")
    return Result(seed, phase, NOT_PLANTED)


def grade(verdict: Verdict, exact: bool) -> str:
    accuses = (Outcome.PASS_DIVERGED, Outcome.RUNTIME_DIVERGED, Outcome.INPUT_AT_FAULT)
    if not exact and verdict.outcome in (*accuses, Outcome.PASS_FAILED):
        return WRONG
    if not verdict.reproduced:
        return HARMLESS
    return EXACT if exact else NOT_NAMED


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seeds", nargs="*", type=int, help="these, in place of a range")
    parser.add_argument("--count", type=int, default=240)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    seeds = arguments.seeds or range(arguments.first, arguments.first + arguments.count)
    results = []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for result in pool.map(examine, seeds):
            print(f"{result.seed:4} {result.phase:26} {result.grade}  {result.detail}", flush=True)
            results.append(result)
    print(f"\n{'':26} {'faults':>6} {'exact':>6} {'wrong':>6} {'harmless':>9}")
    for phase in (*PLANTED_IN, "all"):
        grades = Counter(r.grade for r in results if phase in (r.phase, "all"))
        faults = grades[EXACT] + grades[NOT_NAMED] + grades[WRONG]
        print(f"{phase:26} {faults:6} {grades[EXACT]:6} {grades[WRONG]:6} {grades[HARMLESS]:9}")
    return any(result.grade == WRONG for result in results)


if __name__ == "__main__":
    sys.exit(main())
