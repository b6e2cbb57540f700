"""What a verdict costs, as a ratio to one plain iree-compile of the same module in the same run.

--baseline adds what a maintainer does today: iree-compile --mlir-print-ir-after-all into a file.
On a module with weights the baseline leaves those out, or it would write hundreds of gigabytes.

Each command runs as a user would start it, confined and without the release search or workarounds.
CPU time covers its whole process tree. Memory is the peak of the tree's summed proportional set
size, and disk is the peak size of its temporary folder. Both are sampled, in a run of their own.
Times are medians. A verdict other than the expected one stops the benchmark. Linux only.
"""

import argparse
import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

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


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    memory: int = 0
    disk: int = 0


def _width(step: int) -> int:
    """Widths come round again, so that more kernels are not also larger ones."""
    return 8 + step % 18


def kernels_module(count: int, fault: Path) -> str:
    """A chain of kernels that differ in shapes and constants, with a case's own beside them."""
    text = re.sub(r"(?m)^//.*\n", "", (fault / "input.mlir").read_text())
    head, *body, ending, _ = text.splitlines()
    arguments, result = re.fullmatch(r"func.func @\w+\((.*)\) -> (.*) \{", head).groups()
    # A matmul fuses with its consumer and with no other matmul, so each step is one kernel.
    for step in range(count - 2):
        given, made = (f"tensor<4x{_width(step + more)}xf32>" for more in (0, 1))
        weights = f"tensor<{_width(step)}x{_width(step + 1)}xf32>"
        body += [
            f"  %w{step} = arith.constant dense<{1 / (8 + step):.6f}> : {weights}",
            f"  %z{step} = arith.constant dense<0.0> : {made}",
            f"  %m{step} = linalg.matmul ins(%t{step}, %w{step} : {given}, {weights})"
            f" outs(%z{step} : {made}) -> {made}",
            f"  %t{step + 1} = arith.{('addf', 'mulf', 'maximumf')[step % 3]}"
            f" %m{step}, %m{step} : {made}",
        ]
    last = f"tensor<4x{_width(count - 2)}xf32>"
    return "\n".join(
        [
            f"func.func @main({arguments}, %t0: tensor<4x8xf32>) -> ({result}, {last}) {{",
            *body,
            f"  return {ending.split()[1]}, %t{count - 2} : {result}, {last}",
            "}\n",
        ]
    )


def loop_module(trips: int) -> str:
    """A healthy host loop, which dispatches a kernel and updates a row on each trip."""
    table = f"tensor<{trips}x8xf32>"
    return f"""\
func.func @main(%x: tensor<8xf32>) -> {table} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %trips = arith.constant {trips} : index
  %zeros = arith.constant dense<0.0> : {table}
  %end:2 = scf.for %i = %c0 to %trips step %c1
      iter_args(%state = %x, %rows = %zeros) -> (tensor<8xf32>, {table}) {{
    %next = arith.addf %state, %x : tensor<8xf32>
    %more = tensor.insert_slice %next into %rows[%i, 0] [1, 8] [1, 1] : tensor<8xf32> into {table}
    scf.yield %next, %more : tensor<8xf32>, {table}
  }}
  return %end#1 : {table}
}}
"""


def minilm(folder: Path) -> Subject:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        sys.exit("The minilm row needs the bench extra: pip install -e '.[bench]'")
    model, module = "Xenova/all-MiniLM-L6-v2", folder / "minilm.mlir"
    onnx = hf_hub_download(model, "onnx/model.onnx")
    subprocess.run([BIN / "iree-import-onnx", onnx, "--opset-version=17", "-o", module], check=True)
    inputs = ("1x16xi64=101", "1x16xi64=1", "1x16xi64=0")
    return Subject(model, module, inputs, "no_divergence", baseline_flags=WITHOUT_WEIGHTS)


def minilm_for_hip(folder: Path) -> Subject:
    on_cpu = minilm(folder)
    return replace(on_cpu, name=f"{on_cpu.name}, gfx942", flags=HIP)


def kernels(folder: Path, count: int = 100, fault: Path = WRONG_SIZE) -> Subject:
    module, case = folder / f"kernels-{count}.mlir", json.loads((fault / "case.json").read_text())
    module.write_text(kernels_module(count, fault))
    name = f"{count} kernels, one {'wrong value' if fault == WRONG_VALUE else 'wrong size'}"
    inputs = (*case["inputs"], "4x8xf32=0")
    return Subject(name, module, inputs, "pass_diverged", case["accept"][0]["pass"])


def loop(folder: Path, trips: int) -> Subject:
    module = folder / f"loop-{trips}.mlir"
    module.write_text(loop_module(trips))
    return Subject(f"{trips:,} loop trips", module, ["8xf32=1"], "no_divergence")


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
        memory = disk = 0
        start = time.monotonic()
        with stdout.open("wb") as out, stderr.open("wb") as err:
            process = subprocess.Popen(command, stdout=out, stderr=err, cwd=folder, env=environment)
        while not (ended := os.wait4(process.pid, os.WNOHANG if sampled else 0))[0]:
            memory, disk = max(memory, _memory(process.pid)), max(disk, _disk(folder))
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


def typical(measures: Sequence[Callable[[bool], Cost]], repeats: int) -> list[Cost]:
    """Takes the commands in turn, so that a change in the machine's load hits them all.

    The sampled run comes first, and fills the caches.
    """
    peaks = [measure(True) for measure in measures]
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
    print(f"\n{title:32}{'wall':>17}{'CPU':>17}{'peak memory':>19}{'disk':>20}")
    for name, cost in rows.items():
        print(
            f"  {name:30}"
            f"{cost.wall:8.2f} s {cost.wall / unit.wall:5.1f}x"
            f"{cost.cpu:8.2f} s {cost.cpu / unit.cpu:5.1f}x"
            f"{cost.memory / 1e6:9.0f} MB {cost.memory / unit.memory:5.1f}x"
            f"{cost.disk / 1e6:9.1f} MB {cost.disk / unit.disk:6.1f}x",
            flush=True,
        )


def against_the_compiler(subject: Subject, options: argparse.Namespace) -> None:
    repeats = options.repeats
    plain, ours = typical(
        [
            lambda sampled: compile_cost(subject, sampled=sampled),
            lambda sampled: verdict_cost(subject, sampled=sampled),
        ],
        repeats,
    )
    rows = {"iree-compile": plain, "passblame bisect": ours}
    if not options.baseline:
        show(subject.name, rows)
        return
    flags = ("--mlir-print-ir-after-all", *subject.baseline_flags)
    baseline = compile_cost(subject, *flags, sampled=True)
    # A long baseline is timed by that one run, on which the sampling weighs little.
    if baseline.wall < 10:
        (baseline,) = typical([lambda s: compile_cost(subject, *flags, sampled=s)], repeats)
    show(subject.name, rows | {flags[0]: baseline})


def tenfold(small: Subject, large: Subject, options: argparse.Namespace) -> None:
    repeats = options.repeats
    costs = typical(
        [
            lambda sampled: verdict_cost(small, sampled=sampled),
            lambda sampled: verdict_cost(large, sampled=sampled),
        ],
        repeats,
    )
    show("passblame bisect, tenfold", dict(zip((small.name, large.name), costs, strict=True)))


ROWS: dict[str, Callable[[Path, argparse.Namespace], None]] = {
    "minilm": lambda folder, o: against_the_compiler(minilm(folder), o),
    "minilm-hip": lambda folder, o: against_the_compiler(minilm_for_hip(folder), o),
    "wrong-value": lambda folder, o: against_the_compiler(kernels(folder, 100, WRONG_VALUE), o),
    "kernels": lambda folder, o: against_the_compiler(kernels(folder), o),
    "prng": lambda folder, o: against_the_compiler(prng(folder), o),
    "more-kernels": lambda folder, o: tenfold(kernels(folder, 20), kernels(folder, 200), o),
    "more-trips": lambda folder, o: tenfold(loop(folder, 100), loop(folder, 1000), o),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(ROWS)}")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each command")
    parser.add_argument("--baseline", action="store_true", help="also time the dump of every pass")
    args = parser.parse_args()
    if unknown := [row for row in args.rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(ROWS)}")
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, medians of {args.repeats}")
    with tempfile.TemporaryDirectory() as folder:
        for row in args.rows or ROWS:
            ROWS[row](Path(folder), args)


if __name__ == "__main__":
    main()
