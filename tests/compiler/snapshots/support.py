"""Jobs and modules for the tests of snapshots."""

import json
import random
from pathlib import Path

from passblame.compiler.job import Job
from passblame.compiler.toolchain import release
from passblame.sandbox import Tools

CASES = Path(__file__).parents[2] / "cases"
OLDEST, MIDDLE, NEWEST = "3.0.0", "3.11.0", "3.14.0"
CPU = ("--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic")

TWO_KERNELS = """
func.func @main(%x: tensor<8xf32>, %y: tensor<6xi32>) -> (tensor<8xf32>, tensor<6xi32>) {
  %a = arith.addf %x, %x : tensor<8xf32>
  %b = arith.muli %y, %y : tensor<6xi32>
  return %a, %b : tensor<8xf32>, tensor<6xi32>
}
"""

# Two initializers that only their contents tell apart, and a function that needs a copy.
SIBLINGS = """
util.global private mutable @a : tensor<4xf32>
util.global private mutable @b : tensor<4xf32>
util.initializer {
  %c = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %k = util.optimization_barrier %c : tensor<4xf32>
  util.global.store %k, @a : tensor<4xf32>
  util.return
} loc(unknown)
util.initializer {
  %c = arith.constant dense<[1.0, 2.0, 3.0, 5.0]> : tensor<4xf32>
  %k = util.optimization_barrier %c : tensor<4xf32>
  util.global.store %k, @b : tensor<4xf32>
  util.return
} loc(unknown)
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = util.global.load @a : tensor<4xf32>
  %b = util.global.load @b : tensor<4xf32>
  %s = arith.addf %a, %x : tensor<4xf32>
  %t = arith.mulf %s, %b : tensor<4xf32>
  return %t : tensor<4xf32>
}
func.func @other(%x: tensor<4xf32>, %y: tensor<2xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %t = tensor.insert_slice %y into %x[1] [2] [1] : tensor<2xf32> into tensor<4xf32>
  return %t, %x : tensor<4xf32>, tensor<4xf32>
}
"""


def with_weights(elements):
    """Three constants, of which two are multiplied at compile time."""
    tensor = f"tensor<{elements}xi32>"
    data = random.Random(1)
    blobs = ", ".join(f'{name}: "0x04000000{data.randbytes(4 * elements).hex()}"' for name in "abc")
    return f"""
func.func @main(%x: {tensor}) -> {tensor} {{
  %a = arith.constant dense_resource<a> : {tensor}
  %b = arith.constant dense_resource<b> : {tensor}
  %c = arith.constant dense_resource<c> : {tensor}
  %m = arith.muli %a, %b : {tensor}
  %s = arith.addi %m, %x : {tensor}
  %u = arith.xori %s, %c : {tensor}
  return %u : {tensor}
}}
{{-# dialect_resources: {{ builtin: {{ {blobs} }} }} #-}}
"""


def make_job(folder, module, iree=NEWEST, flags=CPU, timeout=120, tools=Tools, **fields):
    source = folder / "input.mlir"
    source.write_text(module)
    return Job(tools(release(iree), folder, timeout), source, tuple(flags), **fields)


def case_job(folder, name, **overrides):
    case = json.loads((CASES / name / "case.json").read_text())
    settings = {"iree": case["iree"], "flags": case["flags"], **overrides}
    return make_job(folder, (CASES / name / "input.mlir").read_text(), **settings)


def index_of(passes, name):
    return [step.pass_name for step in passes.steps].index(name)
