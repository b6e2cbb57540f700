"""What a reporter leaves out, gets wrong, or asks for besides."""

import subprocess

import pytest

from passblame import Request, RequestError, bisect
from passblame.compiler import toolchain
from passblame.progress import silent
from passblame.request import DEFAULT_RELEASE
from tests.analysis import support
from tests.semantics.trace.checks.test_operands import MATRIX, SCATTER, program

VMVX = ("--iree-hal-target-backends=vmvx",)
TWO_FUNCTIONS = """
func.func @double(%a: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = arith.addf %a, %a : tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}
func.func @head(%a: tensor<8xi32>) -> tensor<2xi32> {
  %0 = tensor.extract_slice %a[0] [2] [1] : tensor<8xi32> to tensor<2xi32>
  return %0 : tensor<2xi32>
}
"""
SHIFT = "sizes/overlapping-self-copy"
SHIFT_TWIN = """
func.func @other(%a: tensor<8xi32>) -> tensor<8xi32> {
  %0 = tensor.extract_slice %a[0] [2] [1] : tensor<8xi32> to tensor<2xi32>
  %1 = arith.addi %0, %0 : tensor<2xi32>
  %2 = tensor.insert_slice %1 into %a[4] [2] [1] : tensor<2xi32> into tensor<8xi32>
  %3 = arith.addi %2, %a : tensor<8xi32>
  return %3 : tensor<8xi32>
}
"""


def test_defaults_are_chosen_and_stated():
    verdict = bisect(Request(module=TWO_FUNCTIONS))
    assert (verdict.outcome, verdict.functions) == ("no_divergence", ("double", "head"))
    stated = " ".join(verdict.assumptions)
    for default in ("3.14.0", "llvm-cpu", "both were checked", "13 for each dynamic dim"):
        assert default in stated
    (row,) = verdict.dispatches
    assert [binding.needed for binding in row.bindings] == [13 * 3 * 4] * 2


def test_an_unknown_function_lists_the_known_ones():
    with pytest.raises(RequestError, match="@double, @head") as refusal:
        bisect(Request(module=TWO_FUNCTIONS, function="main", flags=VMVX))
    assert refusal.value.field == "function"


def test_inputs_that_do_not_fit_are_the_reporters_fault():
    verdict = bisect(Request(module=TWO_FUNCTIONS, function="head", inputs=["7xi32=1"], flags=VMVX))
    assert verdict.outcome == "input_at_fault"
    assert (verdict.findings[0].expected, verdict.findings[0].observed) == (
        "tensor<8xi32>",
        "7xi32",
    )


def test_a_syntax_error_names_its_line():
    verdict = bisect(
        Request(module=TWO_FUNCTIONS.replace("return %0 : tensor<2", "return %0 ; <2"))
    )
    assert verdict.outcome == "input_at_fault"
    assert ":8:" in verdict.summary


def test_a_run_that_would_not_fit_is_skipped():
    module = TWO_FUNCTIONS.replace("?x3", "1000000x100000")
    verdict = bisect(Request(module=module, function="double"))
    assert verdict.reproduced is None
    assert "would not fit in memory" in " ".join(verdict.notes)


@pytest.mark.parametrize(("phase", "bytecode"), [("flow", False), ("abi", True)])
def test_a_file_from_the_middle_of_the_pipeline(tmp_path, phase, bytecode):
    compiler = toolchain.release(DEFAULT_RELEASE, silent, None).tool("iree-compile")
    flags = support.label(SHIFT)["flags"]
    source, middle = support.CASES / SHIFT / "input.mlir", tmp_path / "middle.mlir"
    stop = [f"--compile-to={phase}", *["--emit-mlir-bytecode"] * bytecode]
    subprocess.run([compiler, source, *flags, *stop, "-o", middle], check=True)
    verdict = support.bisect(SHIFT, module=middle, flags=[*flags, f"--compile-from={phase}"])
    assert (verdict.culprit.name, verdict.culprit.phase) == ("canonicalize", "stream")
    assert verdict.culprit.confirmed


def test_other_targets_and_a_control_stand_beside_the_verdict():
    verdict = support.bisect(SHIFT, also_targets=["cuda"], control=SHIFT_TWIN)
    (cuda,) = verdict.targets
    assert (cuda.target, cuda.outcome, cuda.culprit.name) == (
        "cuda",
        "pass_diverged",
        "canonicalize",
    )
    assert (verdict.control.outcome, verdict.control.phase) == ("no_divergence", "input")
    assert "only the control has linalg.generic" in verdict.control.difference or (
        "only the control has arith.addi" in verdict.control.difference
    )
    assert "In the stream phase" in verdict.control.difference


def test_a_control_that_differs_only_in_size_is_alike():
    request = Request(module=TWO_FUNCTIONS, control=TWO_FUNCTIONS.replace("8x", "9x"), flags=VMVX)
    assert "the same kinds of op" in bisect(request).control.difference


def test_a_module_without_functions_is_at_fault():
    verdict = bisect(Request(module="module {}"))
    assert (verdict.outcome, "no public function" in verdict.summary) == ("input_at_fault", True)


def test_shapes_that_may_not_fit_an_op_accuse_no_pass():
    inputs = ["5x8xf32=1", "9x4xf32=1", "5x1xi32=0 1 2 3 4"]
    scatter = SCATTER.replace("outs(%b", "outs(%own")
    module = program(f"%own = arith.negf %b : {MATRIX}{scatter}\nutil.return %r : {MATRIX}")
    verdict = bisect(Request(module=module, inputs=inputs, run=False))
    assert (verdict.outcome, verdict.culprit) == ("inconclusive", None)
    assert "the inputs may be the cause" in verdict.summary


def test_indices_that_break_a_promise_are_at_fault():
    inputs = ["5x8xf32=1", "9x8xf32=1", "5x1xi32=1"]
    module = program(f"{SCATTER}\nutil.return %r : {MATRIX}")
    verdict = bisect(Request(module=module, inputs=inputs, flags=VMVX, run=False))
    assert verdict.outcome == "input_at_fault"
    assert "promises unique indices" in verdict.summary
