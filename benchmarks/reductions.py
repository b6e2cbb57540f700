"""Measures `--reduce`: on labelled cases, and on a fault that is buried among healthy kernels.

python benchmarks/reductions.py cases [FOLDER ...] [--seconds 120] [--out DIR]
python benchmarks/reductions.py buried [--kernels 100]

For each case, the reduced request and its issue.md are analysed again, and its test.mlir and
check.sh are run on the release that has the fault. The test has to fail, or say that it does not.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import passblame
from passblame.compiler.toolchain import release
from passblame.reports import read_report
from passblame.request import COMPARISON, DEFAULT_REDUCE_SECONDS

CASES = Path(__file__).parents[1] / "tests" / "cases"
CONTRACT = (
    "iree",
    "flags",
    "pass_pipeline",
    "function",
    "inputs",
    "expected_outputs",
    "run",
    "timeout",
)
BIN = Path(sys.executable).parent
LIT_CONFIG = """\
import lit.formats
config.name, config.suffixes = "passblame", [".mlir"]
config.test_format = lit.formats.ShTest()
config.substitutions.append(("FileCheck", "filecheck"))
"""
FLAGS = ("--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic")


def claims(verdict: passblame.Verdict) -> tuple:
    passes = (run and (run.name, run.phase) for run in (verdict.culprit, verdict.trigger))
    return verdict.outcome, *passes


def again(verdict: passblame.Verdict) -> passblame.Verdict:
    fields = {
        name: getattr(verdict.reduced, name)
        for name in ("module", "symptom", *CONTRACT, *COMPARISON)
    }
    return passblame.bisect(passblame.Request(**fields))


def status_of(command: list, folder: Path, version: str) -> int:
    """Runs it with that release's tools first on the PATH."""
    tools = [release(version).tool(name).parent for name in ("iree-compile", "iree-run-module")]
    path = os.pathsep.join(map(str, [*tools, BIN, os.environ["PATH"]]))
    environment = {**os.environ, "PATH": path}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True).returncode


def grade_files(verdict: passblame.Verdict, folder: Path, analyse: bool) -> list[str]:
    """What issue.md, test.mlir and check.sh do on the release that has the fault."""
    reduced = verdict.reduced
    read = read_report((folder / "issue.md").read_text()).to_request()
    is_same = read.module.strip() == reduced.module.strip() and all(
        getattr(read, name) == getattr(reduced, name) for name in (*CONTRACT, *COMPARISON)
    )
    if is_same and analyse:
        is_same = claims(passblame.bisect(read)) == claims(verdict)
    (folder / "lit.cfg.py").write_text(LIT_CONFIG)
    if status_of([BIN / "lit", "test.mlir"], folder, reduced.iree) == 1:
        test = "test fails"
    else:
        is_marked = "passes in spite of the fault" in (folder / "test.mlir").read_text()
        test = "test is marked" if is_marked else "TEST PASSES"
    status = status_of(["./check.sh"], folder, reduced.iree)
    return [
        "issue reads back" if is_same else "ISSUE DIFFERS",
        test,
        "script fails" if status == 1 else f"SCRIPT GIVES {status}",
    ]


def grade(file: Path, out: Path, args: argparse.Namespace) -> tuple[list[str], str]:
    """The marks of one case, with the bad ones in capitals, and what there is to say besides."""
    case = json.loads(file.read_text())
    fields = {key: case[key] for key in CONTRACT if key in case}
    request = passblame.Request(
        module=file.with_name("input.mlir"), reduce=True, reduce_seconds=args.seconds, **fields
    )
    verdict = passblame.bisect(request, out=out)
    if {"outcome": verdict.outcome} in case["accept"] and verdict.outcome == "no_divergence":
        return ["no fault"], "as its label allows"
    if (reduced := verdict.reduced) is None:
        return ["NOT REDUCED"], " ".join(verdict.notes[-1:])
    is_same = not args.again or claims(again(verdict)) == claims(verdict)
    marks = ["same verdict" if is_same else "ANOTHER VERDICT"]
    marks += ["fewer ops"] * (reduced.ops_after < reduced.ops_before)
    marks += ["out of time"] * (not reduced.finished)
    runs = filter(None, (verdict.culprit, verdict.trigger))
    marks += ["NO SOURCE" for run in runs if run.name.startswith("iree-") and not run.source]
    marks += grade_files(verdict, out, args.again)
    return marks, f"{reduced.ops_before} to {reduced.ops_after} ops"


def cases(args: argparse.Namespace) -> int:
    tally: Counter[str] = Counter()
    for file in (file for folder in args.folders for file in sorted(folder.rglob("case.json"))):
        if json.loads(file.read_text())["accept"][0]["outcome"] == "no_divergence":
            continue
        name, start = f"{file.parents[1].name}/{file.parent.name}", time.monotonic()
        with tempfile.TemporaryDirectory() as scratch:
            marks, detail = grade(file, (args.out or Path(scratch)) / file.parent.name, args)
        tally.update(marks)
        print(
            f"{name:48} {time.monotonic() - start:4.0f}s  {detail}: {', '.join(marks)}", flush=True
        )
    print(", ".join(f"{count} {mark}" for mark, count in tally.items()))
    return 1 if any(mark.isupper() for mark in tally) else 0


def buried_module(kernels: int) -> str:
    """A chain of matmuls, no two of one shape. Halfway, a max pool starts from a computed floor."""
    lines, previous, width = ["%zero = arith.constant 0.0 : f32"], "%x", 4
    for n in range(kernels - 1):
        if n == kernels // 2:
            lines.append(_POOL.format(n=n, previous=previous, width=width))
            previous = "%pooled"
        wider = 4 + (width - 4 + 1 + n // 13) % 13
        left, right, result = (
            f"tensor<{a}x{b}xf32>" for a, b in ((4, width), (width, wider), (4, wider))
        )
        rows = (", ".join(f"{i == j % width:.1f}" for j in range(wider)) for i in range(width))
        lines += [
            f"%w{n} = arith.constant dense<[[{'], ['.join(rows)}]]> : {right}",
            f"%e{n} = tensor.empty() : {result}",
            f"%z{n} = linalg.fill ins(%zero : f32) outs(%e{n} : {result}) -> {result}",
            f"%r{n} = linalg.matmul ins({previous}, %w{n} : {left}, {right}) "
            f"outs(%z{n} : {result}) -> {result}",
        ]
        previous, width = f"%r{n}", wider
    result = f"tensor<4x{width}xf32>"
    body = "\n  ".join([*lines, f"return {previous} : {result}"])
    same = "#same = affine_map<(i, j, k, l) -> (i, j, k, l)>"
    return f"{same}\nfunc.func @main(%x: tensor<4x4xf32>) -> {result} {{\n  {body}\n}}\n"


_POOL = """\
%image = tensor.expand_shape {previous} [[0, 1, 2], [3]] output_shape [1, 2, 2, {width}] \
: tensor<4x{width}xf32> into tensor<1x2x2x{width}xf32>
  %blank = tensor.empty() : tensor<1x2x2x{width}xf32>
  %floor = linalg.generic {{indexing_maps = [#same, #same], \
iterator_types = ["parallel", "parallel", "parallel", "parallel"]}} \
ins(%image : tensor<1x2x2x{width}xf32>) outs(%blank : tensor<1x2x2x{width}xf32>) {{
  ^bb0(%one: f32, %out: f32):
    %twice = arith.addf %one, %one : f32
    linalg.yield %twice : f32
  }} -> tensor<1x2x2x{width}xf32>
  %padded = tensor.concat dim(1) %image, %image : (tensor<1x2x2x{width}xf32>, \
tensor<1x2x2x{width}xf32>) -> tensor<1x4x2x{width}xf32>
  %window = tensor.empty() : tensor<3x1xf32>
  %most = linalg.pooling_nhwc_max {{dilations = dense<1> : tensor<2xi64>, \
strides = dense<1> : tensor<2xi64>}} ins(%padded, %window : tensor<1x4x2x{width}xf32>, \
tensor<3x1xf32>) outs(%floor : tensor<1x2x2x{width}xf32>) -> tensor<1x2x2x{width}xf32>
  %pooled = tensor.collapse_shape %most [[0, 1, 2], [3]] : tensor<1x2x2x{width}xf32> \
into tensor<4x{width}xf32>"""


def clocks() -> tuple[float, float]:
    """Wall time, and the processor time of this process and its children."""
    both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return time.monotonic(), sum(usage.ru_utime + usage.ru_stime for usage in both)


def buried(args: argparse.Namespace) -> int:
    module = buried_module(args.kernels)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input.mlir").write_text(module)
        command = [
            Path(sys.executable).with_name("iree-compile"),
            "input.mlir",
            *FLAGS,
            "-o",
            "out",
        ]
        start = clocks()
        subprocess.run(command, cwd=folder, check=True)
        plain = [now - then for now, then in zip(clocks(), start, strict=True)]
    print(f"A plain compile: {plain[0]:.1f} s, and {plain[1]:.1f} s of processor time.", flush=True)

    def note(what: str) -> None:
        wall, processor = (now - then for now, then in zip(clocks(), start, strict=True))
        ratios = f"{wall / plain[0]:.1f} compiles, or {processor / plain[1]:.1f} by processor time"
        print(f"{wall:6.1f} s ({ratios}): {what}", flush=True)

    def on_verdict(verdict: passblame.Verdict) -> None:
        reduced = verdict.reduced
        note(f"{reduced.ops_after} of {reduced.ops_before} ops" if reduced else verdict.summary)

    request = passblame.Request(
        module=module,
        flags=FLAGS,
        function="main",
        inputs=[f"4x4xf32={' '.join(str(1 + n % 7) for n in range(16))}"],
        reduce=True,
        reduce_seconds=args.seconds,
    )
    start = clocks()
    verdict = passblame.bisect(request, on_verdict=on_verdict, out=args.out)
    note("the end")
    is_same = verdict.reduced is not None and claims(again(verdict)) == claims(verdict)
    print(f"The reduced request has {'the same' if is_same else 'ANOTHER'} verdict.")
    return 0 if is_same else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["cases", "buried"])
    parser.add_argument("folders", nargs="*", type=Path, default=[CASES])
    parser.add_argument("--seconds", type=float, default=DEFAULT_REDUCE_SECONDS)
    parser.add_argument("--kernels", type=int, default=100)
    parser.add_argument("--out", type=Path, help="keeps the evidence there")
    parser.add_argument(
        "--not-again",
        action="store_false",
        dest="again",
        help="saves two analyses a case: trusts the last check, and only reads issue.md",
    )
    args = parser.parse_args()
    return {"cases": cases, "buried": buried}[args.what](args)


if __name__ == "__main__":
    sys.exit(main())
