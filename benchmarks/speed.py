"""What a verdict costs, as a ratio to one plain iree-compile of the same module in the same run.

The rows long-loop and more-* give the cost of a larger module as a ratio to that of a smaller one.

--baseline adds what a maintainer does today: iree-compile --mlir-print-ir-after-all into a file.
On a module with weights the baseline leaves those out, or it would write hundreds of gigabytes.

Each command runs as a user would start it, confined and without the release search or workarounds.
CPU time covers its whole process tree. Memory is the peak of the tree's summed proportional set
size, and disk is the peak size of its temporary folder. Both are sampled in a run of their own, for
MiniLM or with --memory. Times are medians. A verdict other than the expected one stops the
benchmark. Linux only.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from export_models import from_onnx
from speed_modules import cache_module, elements_module, kernels_module, ops_module, table_module

from passblame.compiler.toolchain import release
from passblame.request import DEFAULT_RELEASE

CASES = Path(__file__).parents[1] / "tests" / "cases"
BIN = Path(sys.executable).parent
CPU = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
)
HIP = ("--iree-hal-target-device=hip", "--iree-rocm-target=gfx942")
WITHOUT_WEIGHTS = (
    "--mlir-elide-elementsattrs-if-larger=16",
    "--mlir-elide-resource-strings-if-larger=64",
)
SAMPLE_SECONDS = 0.05
WRONG_SIZE = CASES / "sizes/merged-fills-wrong-offset"
WRONG_VALUE = CASES / "values/doubled-index-read-as-contiguous"

Row = Callable[[Path, argparse.Namespace], None]


@dataclass(frozen=True)
class Subject:
    name: str
    module: Path
    inputs: Sequence[str]
    outcome: str
    culprit: str | None = None
    iree: str = DEFAULT_RELEASE
    flags: Sequence[str] = CPU
    baseline_flags: Sequence[str] = ()
    sampled: bool = False
    """Its memory and disk are measured even without --memory."""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    memory: int = 0
    disk: int = 0


def minilm(folder: Path, exported: Path | None, flags: Sequence[str] = CPU) -> Subject:
    module = exported or folder / "minilm.mlir"
    if not module.exists():
        try:
            module.write_text(next(from_onnx())[1])
        except ImportError:
            sys.exit("The minilm rows need the bench extra: pip install -e '.[bench]'")
    name = f"MiniLM, healthy, {'gfx942' if flags == HIP else 'on the CPU'}"
    inputs = ("1x16xi64=101", "1x16xi64=1", "1x16xi64=0")
    subject = Subject(name, module.absolute(), inputs, "no_divergence", flags=flags)
    return replace(subject, baseline_flags=WITHOUT_WEIGHTS, sampled=True)


def kernels(folder: Path, count: int = 100, fault: Path = WRONG_SIZE) -> Subject:
    module, case = folder / f"kernels-{count}.mlir", json.loads((fault / "case.json").read_text())
    module.write_text(kernels_module(count, fault))
    name = f"{count} kernels, one {'wrong value' if fault == WRONG_VALUE else 'wrong size'}"
    inputs = (*case["inputs"], "4x8xf32=0")
    return Subject(name, module, inputs, "pass_diverged", case["accept"][0]["pass"])


def healthy(folder: Path, text: Callable[[int], str], count: int, of: str) -> Subject:
    """On inputs that passblame makes up."""
    module = folder / f"{text.__name__}-{count}.mlir"
    module.write_text(text(count))
    return Subject(f"{count:,} {of}", module, (), "no_divergence")


def prng(folder: Path) -> Subject:
    home = CASES / "runtime/prng-one-lane"
    case = json.loads((home / "case.json").read_text())
    subject = Subject(home.name, home / "input.mlir", case["inputs"], "runtime_diverged")
    return replace(subject, iree=case["iree"], flags=case["flags"])


def _tree(pid: int) -> Iterator[int]:
    yield pid
    with contextlib.suppress(OSError):  # It may end at any moment.
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from _tree(int(child))


def _memory(pid: int) -> int:
    total = 0
    for member in _tree(pid):
        with contextlib.suppress(OSError, IndexError):
            rollup = Path(f"/proc/{member}/smaps_rollup").read_text()
            total += int(rollup.split("\nPss:")[1].split()[0]) * 1024
    return total


def _disk(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                total += os.lstat(f"{parent}/{name}").st_size
    return total


def run(command: Sequence[str | Path], *, sampled: bool) -> tuple[Cost, int, str]:
    """Also gives the exit status, and standard output or else the end of standard error."""
    with tempfile.TemporaryDirectory() as folder:
        stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
        environment = {**os.environ, "TMPDIR": folder}
        # With this, and an installer that writes no bytecode, each start would compile pydantic.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        memory = disk = last = 0
        start = time.monotonic()
        with stdout.open("wb") as out, stderr.open("wb") as err:
            process = subprocess.Popen(command, stdout=out, stderr=err, cwd=folder, env=environment)
        while not (ended := os.wait4(process.pid, os.WNOHANG if sampled else 0))[0]:
            # A process that is starting another counts twice, for a moment. A peak has to last.
            before, last = last, _memory(process.pid)
            memory, disk = max(memory, min(before, last)), max(disk, _disk(folder))
            time.sleep(SAMPLE_SECONDS)
        wall, (_, status, usage) = time.monotonic() - start, ended
        process.returncode = os.waitstatus_to_exitcode(status)
        with stderr.open("rb") as err:
            err.seek(max(stderr.stat().st_size - 2000, 0))
            said = stdout.read_text() or err.read().decode(errors="replace")
        cost = Cost(wall, usage.ru_utime + usage.ru_stime, memory, max(disk, _disk(folder)))
    return cost, process.returncode, said


def compile_cost(subject: Subject, *flags: str, sampled: bool) -> Cost:
    # The native tool: the launcher in bin/ would add a Python start-up to the yardstick.
    tool = release(subject.iree).tool("iree-compile")
    command = [tool, subject.module, *subject.flags, *flags, "-o", "module.vmfb"]
    cost, status, said = run(command, sampled=sampled)
    if status:
        sys.exit(f"{subject.name}: iree-compile failed: {said}")
    return cost


def verdict_cost(subject: Subject, *, sampled: bool) -> Cost:
    command = [BIN / "passblame", "bisect", subject.module, "--iree", subject.iree, "--json"]
    command += [*(f"--input={value}" for value in subject.inputs), "--", *subject.flags]
    cost, _, said = run(command, sampled=sampled)
    verdict = json.loads(said) if said.startswith("{") else {"outcome": None, "culprit": None}
    culprit = verdict["culprit"] and verdict["culprit"]["confirmed"] and verdict["culprit"]["pass"]
    if (verdict["outcome"], culprit) != (subject.outcome, subject.culprit):
        sys.exit(f"{subject.name}: not the expected verdict: {verdict.get('summary', said)}")
    return cost


def typical(measures: Sequence[Callable[[bool], Cost]], repeats: int, sampled: bool) -> list[Cost]:
    """Takes the commands in turn, so that a change in the machine's load hits them all."""
    peaks = [measure(True) if sampled else Cost(0, 0) for measure in measures]
    rounds = [[measure(False) for measure in measures] for _ in range(repeats)]
    return [
        replace(
            peak,
            wall=statistics.median(cost.wall for cost in costs),
            cpu=statistics.median(cost.cpu for cost in costs),
        )
        for peak, *costs in zip(peaks, *rounds, strict=True)
    ]


def show(title: str, rows: dict[str, Cost]) -> None:
    """Ratios are to the first row."""
    unit = next(iter(rows.values()))
    peaks = f"{'peak memory':>19}{'disk':>20}" if unit.memory else ""
    print(f"\n{title:32}{'wall':>18}{'CPU':>18}{peaks}")
    for name, cost in rows.items():
        line = (
            f"  {name:30}"
            f"{cost.wall:8.2f} s {cost.wall / unit.wall:6.2f}x"
            f"{cost.cpu:8.2f} s {cost.cpu / unit.cpu:6.2f}x"
        )
        if unit.memory:
            line += (
                f"{cost.memory / 1e6:9.0f} MB {cost.memory / unit.memory:5.2f}x"
                f"{cost.disk / 1e6:9.1f} MB {cost.disk / unit.disk:6.1f}x"
            )
        print(line, flush=True)


def against_the_compiler(subject: Subject, options: argparse.Namespace) -> None:
    measures = {
        "iree-compile": lambda sampled: compile_cost(subject, sampled=sampled),
        "passblame bisect": lambda sampled: verdict_cost(subject, sampled=sampled),
    }
    if options.baseline:
        flags = ("--mlir-print-ir-after-all", *subject.baseline_flags)
        measures[flags[0]] = lambda sampled: compile_cost(subject, *flags, sampled=sampled)
    costs = typical(list(measures.values()), options.repeats, subject.sampled or options.memory)
    show(subject.name, dict(zip(measures, costs, strict=True)))


def scaling(small: Subject, large: Subject, options: argparse.Namespace) -> None:
    measures = [
        lambda sampled: verdict_cost(small, sampled=sampled),
        lambda sampled: verdict_cost(large, sampled=sampled),
    ]
    costs = typical(measures, options.repeats, options.memory)
    show("passblame bisect", dict(zip((small.name, large.name), costs, strict=True)))


def tenfold(text: Callable[[int], str], count: int, of: str) -> Row:
    return lambda folder, options: scaling(
        healthy(folder, text, count, of), healthy(folder, text, 10 * count, of), options
    )


def long_loop(folder: Path, options: argparse.Namespace) -> None:
    short, long = (healthy(folder, cache_module, n, "trips") for n in (100, 100_000))
    scaling(short, replace(long, outcome="inconclusive"), options)


ROWS: dict[str, Row] = {
    "minilm": lambda folder, o: against_the_compiler(minilm(folder, o.minilm), o),
    "minilm-hip": lambda folder, o: against_the_compiler(minilm(folder, o.minilm, HIP), o),
    "wrong-size": lambda folder, o: against_the_compiler(kernels(folder), o),
    "wrong-value": lambda folder, o: against_the_compiler(kernels(folder, 100, WRONG_VALUE), o),
    "prng": lambda folder, o: against_the_compiler(prng(folder), o),
    "long-loop": long_loop,
    "more-kernels": lambda folder, o: scaling(kernels(folder, 20), kernels(folder, 200), o),
    "more-ops": tenfold(ops_module, 100, "ops"),
    "more-elements": tenfold(elements_module, 1_000_000, "elements"),
    "more-trips": tenfold(table_module, 100, "trips"),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(ROWS)}")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each command")
    parser.add_argument("--baseline", action="store_true", help="also time the dump of every pass")
    parser.add_argument("--memory", action="store_true", help="sample memory and disk in every row")
    parser.add_argument(
        "--minilm", type=Path, metavar="FILE", help="where the exported model is, or is to be kept"
    )
    args = parser.parse_args()
    if unknown := [row for row in args.rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(ROWS)}")
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, medians of {args.repeats}")
    with tempfile.TemporaryDirectory() as folder:
        verdict_cost(healthy(Path(folder), ops_module, 1, "op"), sampled=False)  # Fills caches.
        for row in args.rows or ROWS:
            ROWS[row](Path(folder), args)


if __name__ == "__main__":
    main()
