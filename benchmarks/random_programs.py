"""Analyses seeded random programs, with NumPy as the reference for what they return.

    python benchmarks/random_programs.py [--count 1000] [--first 0] [--iree V]... [--save DIR]

The releases take the seeds in turn. Matching expected outputs would silence any alarm, so for a
program that runs right, the findings are weighed again as if none had been given. An alarm
there is put to the real runtime, and stays a false one unless the runtime bears it out.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from corpus import our_fault
from input_witness import CHANGED
from program_generator import generate

from passblame import Outcome, Request
from passblame.analysis import Analysis, analyse_job
from passblame.analysis.criteria import criterion_for
from passblame.analysis.facts import Facts
from passblame.compiler.phases import Phase
from passblame.compiler.runs import Run, build, run_module
from passblame.compiler.runs.invocation import SYNC
from passblame.intake import prepare
from passblame.model.findings import OVERWRITTEN

RELEASES = ("3.8.0", "3.11.0", "3.14.0")
RIGHT = "runs right, no alarm"
ALARM = "runs right, and an alarm is not borne out"
OVERWRITES = "runs right, but overwrites its caller's input, as a check says"
RACES = "runs right by luck, as a check says: it fails in order, with concurrent commands reversed"
CONFIRMED = "runs wrong, a pass is named and confirmed"
MISSED = "runs wrong, called no_divergence"
CRASH = "crash of ours"
CONCURRENT = re.compile(r'("stream.cmd.concurrent".*\n)((?:(?!.*"stream.yield").*\n)+)')


@dataclass(frozen=True)
class Result:
    seed: int
    release: str
    grade: str
    detail: str = ""
    blamed: str | None = None
    checked: int = 0
    unknown: int = 0


def overwrites_inputs(facts: Facts) -> bool:
    witness = Path(__file__).with_name("input_witness.py")
    command = [sys.executable, witness, facts.compilation.module, *facts.job.inputs]
    environment = {"PYTHONPATH": str(facts.job.tools.toolchain.site)}
    return subprocess.run(command, env=environment, capture_output=True).returncode == CHANGED


def depends_on_order(facts: Facts) -> bool:
    """Commands that may run at the same time must give the same results in reverse."""
    text = CONCURRENT.sub(
        lambda found: found[1] + "".join(reversed(found[2].splitlines(keepends=True))),
        facts.compilation.exact(Phase.STREAM).read_text(),
    )
    source = facts.compilation.folder / "reversed.mlir"
    source.write_text(text)
    job = replace(facts.job, source=source, flags=(*facts.job.flags, "--compile-from=stream"))
    module = build(job)
    if not isinstance(module, Path):
        return False
    return run_module(job, module, job.function, job.inputs, device=SYNC).failure is not None


def grade(analysis: Analysis) -> tuple[str, str]:
    verdict, facts = analysis.verdict, analysis.facts
    if ours := our_fault(verdict):
        return CRASH, ours
    if facts is None or (verdict.failure and verdict.failure.stage == "compile"):
        return f"does not compile, {verdict.outcome}", verdict.summary
    if facts.reproduction.run.matched:
        criterion = criterion_for(Run())
        # A finding that does not reach the last snapshot has healed.
        phase = list(facts.phases)[-1]
        if criterion.findings(facts.phases[phase]):
            finding = criterion.findings(facts.phases[phase])[0]
            message = finding.message
            if finding.rule == OVERWRITTEN and overwrites_inputs(facts):
                return OVERWRITES, message
            return RACES if depends_on_order(facts) else ALARM, f"{phase}: {message}"
        return RIGHT, "; ".join(verdict.coverage.reasons)
    if verdict.outcome is Outcome.NO_DIVERGENCE:
        return MISSED, verdict.summary
    if verdict.culprit and verdict.culprit.confirmed:
        return CONFIRMED, verdict.summary
    return (
        f"runs wrong, {verdict.outcome}{', not confirmed' * bool(verdict.culprit)}",
        verdict.summary,
    )


def examine(seed: int, release: str, save: Path | None) -> Result:
    program = generate(seed)
    case = {
        "iree": release,
        "flags": ["--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic"],
        "function": "main",
        "inputs": program.inputs,
        "expected_outputs": program.outputs,
    }
    try:
        with tempfile.TemporaryDirectory() as folder:
            request = Request(module=program.text, timeout=60, **case)
            analysis = analyse_job(prepare(request, Path(folder)))
            graded = grade(analysis)
        verdict, coverage = analysis.verdict, analysis.verdict.coverage
        blamed = verdict.culprit.name if verdict.culprit else None
        result = Result(seed, release, *graded, blamed, coverage.checked, coverage.unknown)
    except Exception as error:
        result = Result(seed, release, CRASH, repr(error))
    if save and (result.grade != RIGHT or result.unknown):
        (save / str(seed)).mkdir(parents=True, exist_ok=True)
        (save / f"{seed}/input.mlir").write_text(program.text)
        (save / f"{seed}/case.json").write_text(json.dumps(case, indent=2))
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seeds", nargs="*", type=int, help="these, in place of a range")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--iree", action="append", help=f"the default is {', '.join(RELEASES)}")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--save", type=Path, help="a folder for the programs that stand out")
    arguments = parser.parse_args()
    releases = arguments.iree or RELEASES
    seeds = arguments.seeds or range(arguments.first, arguments.first + arguments.count)
    results = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for result in pool.map(
            lambda seed: examine(seed, releases[seed % len(releases)], arguments.save), seeds
        ):
            print(f"{result.seed:5} {result.release:7} {result.grade}  {result.detail}", flush=True)
            results.append(result)
    grades = Counter(result.grade for result in results)
    print(f"\nof {len(results)} programs:")
    for name, count in grades.most_common():
        print(f"{count:6}  {name}")
        blamed = Counter(r.blamed for r in results if r.grade == name and r.blamed)
        print("".join(f"{n:12}  {pass_}\n" for pass_, n in blamed.most_common()), end="")
    checked, unknown = sum(r.checked for r in results), sum(r.unknown for r in results)
    print(f"{checked:,} checks made, {unknown:,} unknown")
    return bool(grades[ALARM] or grades[MISSED] or grades[CRASH])


if __name__ == "__main__":
    sys.exit(main())
