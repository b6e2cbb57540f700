"""Measures `--reduce`: on labelled cases, and on a fault that is buried among healthy kernels.

python benchmarks/reductions.py cases [FOLDER ...] [--seconds 120] [--out DIR]
python benchmarks/reductions.py buried [--kernels 100]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import passblame
from passblame.request import DEFAULT_REDUCE_SECONDS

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
FLAGS = ("--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic")


def claims(verdict: passblame.Verdict) -> tuple:
    passes = (run and (run.name, run.phase) for run in (verdict.culprit, verdict.trigger))
    return verdict.outcome, *passes


def again(verdict: passblame.Verdict) -> passblame.Verdict:
    fields = {name: getattr(verdict.reduced, name) for name in ("module", *CONTRACT)}
    return passblame.bisect(passblame.Request(**fields))


def cases(args: argparse.Namespace) -> int:
    tally: Counter[str] = Counter()
    for file in (file for folder in args.folders for file in sorted(folder.rglob("case.json"))):
        case, name = json.loads(file.read_text()), f"{file.parents[1].name}/{file.parent.name}"
        if case["accept"][0]["outcome"] == "no_divergence":
            continue
        fields = {key: case[key] for key in CONTRACT if key in case}
        request = passblame.Request(
            module=file.with_name("input.mlir"), reduce=True, reduce_seconds=args.seconds, **fields
        )
        start = time.monotonic()
        verdict = passblame.bisect(request, out=args.out and args.out / file.parent.name)
        seconds, reduced = time.monotonic() - start, verdict.reduced
        if {"outcome": verdict.outcome} in case["accept"] and verdict.outcome == "no_divergence":
            result, detail = "no fault", "as its label allows"
        elif reduced is None:
            result, detail = "not reduced", " ".join(verdict.notes[-1:])
        else:
            is_same = not args.again or claims(again(verdict)) == claims(verdict)
            result = "same" if is_same else "DIFFERENT"
            detail = f"{reduced.ops_before} to {reduced.ops_after} ops"
            detail += "" if reduced.finished else ", out of time"
        runs = filter(None, (verdict.culprit, verdict.trigger))
        lacking = [run.name for run in runs if run.name.startswith("iree-") and not run.source]
        tally.update([result, *["without a file"] * len(lacking)])
        print(f"{result:11} {name:48} {seconds:5.0f}s  {verdict.outcome}, {detail}", flush=True)
    print(", ".join(f"{count} {result}" for result, count in tally.items()))
    return 0 if set(tally) <= {"same", "no fault"} else 1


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
        help="trusts the reduction's own last check, and saves one analysis a case",
    )
    args = parser.parse_args()
    return {"cases": cases, "buried": buried}[args.what](args)


if __name__ == "__main__":
    sys.exit(main())
