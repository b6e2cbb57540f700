"""Plants a fault in a real snapshot, carries it on, and asks which pass made it.

    python benchmarks/planted_faults.py [--faults 200] [--first 0] [SEED...]

Each seed takes a random program that runs right, and changes the result of one of its passes. Of
every five seeds, two change a size, an offset, a count or an operand of the host program. One
changes a kernel for the CPU, and two a kernel for CUDA, HIP or Vulkan: an index, a mask, a
constant, an operand or a barrier. The remaining passes then run on it one by one under iree-opt,
and the compiler does the later phases. The analysis is given those snapshots and that module in
place of its own, and no expected output.

Whether a change is a fault is decided by a real run against NumPy, on the CPU or on Mesa's
lavapipe. A change that does no harm there is drawn again. So is a change of tensors after which the
runtime refuses an overlapping copy, since that is a second fault, and IREE's own. Nothing here can
run CUDA or HIP, and no run shows a missing barrier for certain. There a change counts as a fault
unless passblame gives an all-clear, and the rest are counted apart: each is harmless, or a miss.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from pathlib import Path

import kernel_generator
import kernel_mutations
import mutations
import program_generator
from corpus import our_fault
from kernel_runs import LAVAPIPE, gives_numpys_result
from planting import Change, changes

from passblame import Outcome, Request, Verdict
from passblame.analysis import analyse_job
from passblame.compiler.flags import retarget
from passblame.compiler.phases import PHASES, TRANSLATION, Phase
from passblame.compiler.runs import run_module
from passblame.compiler.snapshots import Compilation
from passblame.intake import prepare
from passblame.request import DEFAULT_RELEASE

HOST, CPU, VULKAN = "host", "llvm-cpu", "vulkan-spirv"
PLACES = (HOST, CPU, "cuda", HOST, VULKAN, HOST, CPU, "rocm", HOST, VULKAN)
# No pass of `preprocessing` changes these programs.
HOST_PHASES = tuple(p for p in PHASES if p is not Phase.PREPROCESSING and p not in TRANSLATION)
CPU_FLAGS = ("--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic")
PROGRAMS, CHANGES = 8, 3

EXACT = "exact"
NOT_NAMED = "not named"
MISSED = "MISSED"
WRONG = "WRONG"
CRASH = "CRASH"
UNDECIDED = "undecided"
NOT_PLANTED = "not planted"
FAULTS = (EXACT, NOT_NAMED, MISSED, WRONG, CRASH)


@dataclass(frozen=True)
class Result:
    seed: int
    place: str
    kind: str
    grade: str
    detail: str = ""


def healthy_compile(request: Request, folder: str) -> Compilation | None:
    analysis = analyse_job(prepare(request, Path(folder)))
    is_clean = analysis.verdict.outcome is Outcome.NO_DIVERGENCE and not analysis.verdict.findings
    return analysis.facts.compilation if analysis.facts and is_clean else None


def in_the_host(rng: random.Random, folder: str) -> Iterator[tuple[Change, bool | None]]:
    """Each change with whether the program then still runs right, if that can be known."""
    program = program_generator.generate(rng.randrange(10**6))
    request = Request(
        module=program.text, flags=CPU_FLAGS, function="main", inputs=program.inputs, timeout=20
    )
    if (healthy := healthy_compile(request, folder)) is None:
        return
    job = replace(healthy.job, expected_outputs=tuple(program.outputs))
    if not run_module(job, healthy.module, "main", program.inputs).matched:
        return
    mutation = partial(mutations.mutate, rng=rng, changes_in=mutations.in_the_host)
    for change in changes(healthy, (rng.choice(HOST_PHASES),), mutation, rng):
        run = run_module(job, change.dumps.compilation.module, "main", program.inputs)
        # Tensors cannot overlap. A change of theirs that ends so has woken a fault of IREE's own.
        overlaps = run.failure is not None and "ranges overlap" in run.failure.message
        if not overlaps or not Phase.STREAM.comes_after(change.blame[1]):
            yield change, run.matched


def in_a_kernel(
    target: str, kind: str, rng: random.Random, folder: str
) -> Iterator[tuple[Change, bool | None]]:
    draw = kernel_generator.product if kind == "barrier" else kernel_generator.generate
    kernel = draw(rng.randrange(10**6))
    # Vulkan's default target, which lavapipe can run, gets no barriers.
    device = f"{target}:ampere" if (target, kind) == (VULKAN, "barrier") else target
    flags = CPU_FLAGS if target == CPU else retarget((), device, DEFAULT_RELEASE)
    request = Request(
        module=kernel.text, flags=flags, function="main", inputs=kernel.inputs, timeout=60
    )
    if (healthy := healthy_compile(request, folder)) is None:
        return
    runs = target in (CPU, VULKAN) and kind != "barrier"
    if runs and not gives_numpys_result(healthy.job, healthy.module, kernel):
        return
    mutation = partial(mutations.mutate, rng=rng, changes_in=kernel_mutations.KINDS[kind])
    for change in changes(healthy, tuple(TRANSLATION), mutation, rng):
        module = change.dumps.compilation.module
        yield change, gives_numpys_result(healthy.job, module, kernel) if runs else None


def examine(seed: int) -> Result:
    rng, place = random.Random(seed), PLACES[seed % len(PLACES)]
    kinds = [kind for kind in kernel_mutations.KINDS if kind != "barrier" or place != CPU]
    kind = "any" if place == HOST else rng.choice(kinds)
    for _ in range(PROGRAMS):
        with tempfile.TemporaryDirectory() as folder:
            drawn = (
                in_the_host(rng, folder) if place == HOST else in_a_kernel(place, kind, rng, folder)
            )
            for change, right in islice(drawn, CHANGES):
                if not right:
                    verdict = change.verdict()
                    detail = f"{change.blame[0]}, {change.what} -> {verdict.summary}"
                    return Result(seed, place, kind, grade(verdict, change, right), detail)
    return Result(seed, place, kind, NOT_PLANTED)


def grade(verdict: Verdict, change: Change, right: bool | None) -> str:
    named = verdict.culprit
    if our_fault(verdict):
        return CRASH
    if named and (named.name, named.phase, named.run) == change.blame:
        return EXACT
    if named or verdict.outcome in (Outcome.RUNTIME_DIVERGED, Outcome.INPUT_AT_FAULT):
        return WRONG
    if verdict.outcome is not Outcome.NO_DIVERGENCE:
        return NOT_NAMED
    return UNDECIDED if right is None else MISSED


def results_of(arguments: argparse.Namespace) -> Iterator[Result]:
    """Takes the seeds in order until there are enough faults, so no result chooses which count."""
    seeds, faults = iter(arguments.seeds or count(arguments.first)), 0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        while batch := list(islice(seeds, arguments.faults - faults)):
            for result in pool.map(examine, batch):
                faults += result.grade in FAULTS
                yield result


def summarise(results: list[Result]) -> None:
    columns = (*FAULTS, UNDECIDED, NOT_PLANTED)
    print(f"\n{'':14}{'faults':>12}" + "".join(f"{name:>12}" for name in columns))
    for row in (*dict.fromkeys(PLACES), *kernel_mutations.KINDS, "all"):
        grades = Counter(r.grade for r in results if row in (r.place, r.kind, "all"))
        faults = sum(grades[name] for name in FAULTS)
        print(f"{row:14}{faults:12}" + "".join(f"{grades[name]:12}" for name in columns))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("seeds", nargs="*", type=int, help="these, in place of a range")
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    if LAVAPIPE is None:
        parser.error("Mesa's lavapipe is not installed (on Debian: mesa-vulkan-drivers)")
    results = []
    for result in results_of(arguments):
        print(f"{result.seed:5} {result.place:13} {result.grade:12} {result.detail}", flush=True)
        results.append(result)
    summarise(results)
    return any(result.grade in (MISSED, WRONG, CRASH) for result in results)


if __name__ == "__main__":
    sys.exit(main())
