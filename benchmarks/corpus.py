"""Analyses other people's programs on made-up inputs, and counts alarms and unknowns.

    python benchmarks/corpus.py FOLDER... [--iree 3.11.0] [--target rocm] [-- COMPILE FLAGS]

The programs are taken to be right, so every alarm is listed for someone to look into. A module
that the release cannot compile for the target is counted apart. The exit status is 1 after an
alarm or a crash of ours.
"""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from passblame import Outcome, Request, RequestError, Verdict, bisect
from passblame.analysis import OWN_BUG
from passblame.compiler.flags import retarget
from passblame.model.findings import Kind
from passblame.request import DEFAULT_RELEASE

NOT_COMPILED = "not compiled, or no function"


@dataclass(frozen=True)
class Result:
    module: Path
    grade: str
    detail: str
    seconds: float
    verdict: Verdict | None = None


def our_fault(verdict: Verdict) -> str | None:
    """What the verdict says of a bug of passblame's, or of the death of its reader."""
    said = (*verdict.coverage.reasons, *verdict.notes, *verdict.explanation, verdict.summary)
    return next((s for s in said if s == OWN_BUG or "the process that reads IR" in s), None)


def grade(verdict: Verdict) -> tuple[str, str]:
    reasons = verdict.coverage.reasons
    if ours := our_fault(verdict):
        return "crash of ours", ours
    if (verdict.failure and verdict.failure.stage == "compile") or not verdict.functions:
        return NOT_COMPILED, verdict.summary
    if verdict.deciding:
        return "alarm", verdict.summary
    if verdict.outcome is not Outcome.NO_DIVERGENCE:
        return (
            "alarm" if verdict.outcome is Outcome.INPUT_AT_FAULT else "no answer",
            verdict.summary,
        )
    if verdict.findings:
        return "clean, with a flaw", verdict.findings[0].message
    return ("clean, with unknowns", "; ".join(reasons)) if reasons else ("clean", "")


def examine(module: Path, arguments: argparse.Namespace, flags: tuple[str, ...]) -> Result:
    start = time.monotonic()
    run = not arguments.no_run
    request = Request(
        module=module, iree=arguments.iree, flags=flags, run=run, timeout=arguments.timeout
    )
    try:
        verdict = bisect(request)
    except RequestError as error:
        return Result(module, NOT_COMPILED, str(error), 0)
    except Exception as error:
        return Result(module, "crash of ours", repr(error), time.monotonic() - start)
    if arguments.save:
        name = f"{module.parent.name}-{module.stem}.json"
        (arguments.save / name).write_text(verdict.model_dump_json(indent=1))
    return Result(module, *grade(verdict), time.monotonic() - start, verdict)


def summarise(results: list[Result]) -> None:
    grades = Counter(result.grade for result in results)
    print(f"\nof {len(results)} modules: " + "; ".join(f"{n} {g}" for g, n in grades.most_common()))
    checked: Counter[str] = Counter()
    unknown: Counter[str] = Counter()
    for result in results:
        if result.verdict and not result.verdict.failure:
            for kind, tally in result.verdict.coverage.by_kind.items():
                checked[kind] += tally.checked
                unknown[kind] += tally.unknown
    for kind in checked:
        total = checked[kind] + unknown[kind]
        print(f"{kind:18} {checked[kind]:9,} of {total:9,} checked  {checked[kind] / total:.2%}")
    values = [r.verdict.coverage.by_kind.get(Kind.WRONG_VALUE) for r in results if r.verdict]
    whole = sum(1 for tally in values if tally and not tally.unknown)
    some = sum(1 for tally in values if tally and tally.checked)
    compiled = len(results) - grades[NOT_COMPILED]
    print(f"results were compared in {some} of {compiled} modules, and every element in {whole}")


def main() -> int:
    own, flags = sys.argv[1:], []
    if "--" in own:
        own, flags = own[: own.index("--")], own[own.index("--") + 1 :]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path, help="folders of modules, or modules")
    parser.add_argument("--iree", default=DEFAULT_RELEASE)
    parser.add_argument("--target", default="llvm-cpu")
    parser.add_argument("--timeout", type=float, default=300)
    parser.add_argument("--no-run", action="store_true", help="execute the last snapshots instead")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--save", type=Path, help="a folder for the verdicts")
    arguments = parser.parse_args(own)
    modules = [
        module
        for folder in arguments.folders
        for module in (sorted(folder.rglob("*.mlir*")) if folder.is_dir() else [folder])
    ]
    if not modules:
        parser.error("there is no .mlir or .mlirbc file in these folders")
    if arguments.save:
        arguments.save.mkdir(parents=True, exist_ok=True)
    targeted = retarget(flags, arguments.target, arguments.iree)
    results = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for result in pool.map(lambda module: examine(module, arguments, targeted), modules):
            name = f"{result.module.parent.name}/{result.module.name}"
            print(f"{name:58} {result.seconds:5.1f}s  {result.grade}  {result.detail}", flush=True)
            results.append(result)
    summarise(results)
    return any(result.grade in ("alarm", "crash of ours") for result in results)


if __name__ == "__main__":
    sys.exit(main())
