"""Analyses seeded random kernels with no expected output, and grades each verdict by NumPy.

    python benchmarks/random_kernels.py [--count 1000] [--first 0] [--iree V]... [--save DIR]

The releases take the seeds in turn, and each seed draws its own flags. The module is compiled and
run once more, apart from the analysis, and that run is held against NumPy. The exit status is 1
after an alarm on a right run, a wrong run that went unnoticed, or a crash of ours.
"""

import argparse
import json
import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus import our_fault
from kernel_generator import Kernel, generate
from kernel_runs import gives_numpys_result
from random_programs import OVERWRITES, overwrites_inputs

from passblame import Outcome, Request
from passblame.analysis import Analysis, analyse_job
from passblame.compiler.job import Job
from passblame.compiler.runs import build
from passblame.intake import prepare
from passblame.model.findings import OVERWRITTEN, Kind

RELEASES = ("3.3.0", "3.10.0", "3.14.0")
RIGHT = "runs right, no alarm, every element compared"
PARTLY = "runs right, no alarm, not every element compared"
ALARM = "RUNS RIGHT, AND THERE IS AN ALARM"
CONFIRMED = "runs wrong, a pass is named and confirmed"
MISSED = "RUNS WRONG, UNNOTICED"
CRASH = "CRASH OF OURS"


@dataclass(frozen=True)
class Result:
    seed: int
    release: str
    grade: str
    detail: str = ""
    blamed: str | None = None


def flags_for(seed: int) -> list[str]:
    rng = random.Random(f"flags {seed}")
    cpu = rng.choice(("generic", "x86-64-v3"))
    tiling = rng.choice(("false", "true"))
    return [
        "--iree-hal-target-backends=llvm-cpu",
        f"--iree-llvmcpu-target-cpu={cpu}",
        f"--iree-opt-data-tiling={tiling}",
        *["--iree-dispatch-creation-enable-aggressive-fusion"] * (rng.random() < 0.3),
    ]


def runs_right(job: Job, kernel: Kernel) -> bool | None:
    """None if it does not compile."""
    module = build(job)
    return gives_numpys_result(job, module, kernel) if isinstance(module, Path) else None


def fails_at_times(job: Job) -> bool:
    return any(not isinstance(build(job), Path) for _ in range(20))


def grade(analysis: Analysis, right: bool) -> tuple[str, str]:
    verdict, facts = analysis.verdict, analysis.facts
    reasons = verdict.coverage.reasons
    if ours := our_fault(verdict):
        return CRASH, ours
    clear = verdict.outcome is Outcome.NO_DIVERGENCE
    if right and not clear and (verdict.findings or verdict.failure):
        true = facts and verdict.fault.rule == OVERWRITTEN and overwrites_inputs(facts)
        return OVERWRITES if true else ALARM, verdict.summary
    if right:
        tally = verdict.coverage.by_kind.get(Kind.WRONG_VALUE)
        flaws = (f"a flaw: {finding.message}" for finding in verdict.findings)
        whole = clear and tally is not None and not tally.unknown
        return RIGHT if whole else PARTLY, "; ".join((*flaws, *reasons))
    if verdict.culprit and verdict.culprit.confirmed:
        return CONFIRMED, verdict.summary
    return MISSED if clear else f"runs wrong, {verdict.outcome}", verdict.summary


def examine(seed: int, release: str, arguments: argparse.Namespace) -> Result:
    kernel = generate(seed)
    case: dict[str, Any] = {
        "iree": release,
        "flags": flags_for(seed),
        "function": "main",
        "inputs": kernel.inputs,
    }
    try:
        with tempfile.TemporaryDirectory() as own, tempfile.TemporaryDirectory() as folder:
            job = prepare(Request(module=kernel.text, timeout=60, **case), Path(own))
            right = runs_right(job, kernel)
            if right is None:
                return Result(seed, release, "does not compile")
            request = Request(module=kernel.text, run=not arguments.no_run, **case)
            analysis = analyse_job(prepare(request, Path(folder)))
            failure = analysis.verdict.failure
            if failure and failure.stage == "compile" and fails_at_times(job):
                return Result(seed, release, "compiles only at times", analysis.verdict.summary)
            graded, culprit = grade(analysis, right), analysis.verdict.culprit
        result = Result(seed, release, *graded, culprit.name if culprit else None)
    except Exception as error:
        result = Result(seed, release, CRASH, repr(error))
    if arguments.save and (result.grade != RIGHT or result.detail):
        saved = arguments.save / str(seed)
        saved.mkdir(parents=True, exist_ok=True)
        (saved / "input.mlir").write_text(kernel.text)
        (saved / "case.json").write_text(json.dumps(case, indent=2))
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seeds", nargs="*", type=int, help="these, in place of a range")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--iree", action="append", help=f"the default is {', '.join(RELEASES)}")
    parser.add_argument("--no-run", action="store_true", help="give the analysis no real run")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--save", type=Path, help="a folder for the kernels that stand out")
    arguments = parser.parse_args()
    releases = arguments.iree or RELEASES
    seeds = arguments.seeds or range(arguments.first, arguments.first + arguments.count)
    results = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for result in pool.map(
            lambda seed: examine(seed, releases[seed % len(releases)], arguments), seeds
        ):
            print(f"{result.seed:5} {result.release:7} {result.grade}  {result.detail}", flush=True)
            results.append(result)
    grades = Counter(result.grade for result in results)
    print(f"\nof {len(results)} kernels:")
    for name, count in grades.most_common():
        print(f"{count:6}  {name}")
        blamed = Counter(r.blamed for r in results if r.grade == name and r.blamed)
        print("".join(f"{n:12}  {pass_}\n" for pass_, n in blamed.most_common()), end="")
    return bool(grades[ALARM] or grades[MISSED] or grades[CRASH])


if __name__ == "__main__":
    sys.exit(main())
