"""Other real runs: the control, further targets, and the reference where nothing is executed."""

import pytest

from passblame import Request, bisect
from passblame.compiler import toolchain
from passblame.errors import SetupError
from passblame.render import terminal
from passblame.render.comment import comment

VMVX = ("--iree-hal-target-backends=vmvx",)
REASSOCIATE = "--iree-llvmcpu-reassociate-fp-reductions"
COUNTING = " ".join(map(str, range(1, 33)))
# passblame has no handler for lists. Should it gain one, any other such op will do.
UNKNOWN_OP = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %list = util.list.create %c1 : !util.list<i32>
  %size = util.list.size %list : !util.list<i32>
  %first = tensor.extract %r[%size] : tensor<16xf32>
  %out = tensor.insert %first into %r[%c0] : tensor<16xf32>
"""


def picking(*, miscompiled, executable):
    """llvm-cpu reads x[i + i] as if it were contiguous, and vmvx does not."""
    return f"""
func.func @main(%x: tensor<32xf32>) -> tensor<16xf32> {{
  %e = tensor.empty() : tensor<16xf32>
  %r = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}}
      outs(%e : tensor<16xf32>) {{
  ^bb0(%o: f32):
    %i = linalg.index 0 : index
    %two = arith.constant 2 : index
    %p = arith.addi %i, {"%i" if miscompiled else "%two"} : index
    %v = tensor.extract %x[%p] : tensor<32xf32>
    linalg.yield %v : f32
  }} -> tensor<16xf32>
  {"" if executable else UNKNOWN_OP}
  return {"%r" if executable else "%out"} : tensor<16xf32>
}}"""


def run(module, **fields):
    return bisect(Request(module=module, inputs=[f"32xf32={COUNTING}"], **fields))


@pytest.mark.slow
def test_another_targets_results_are_compared_where_it_runs():
    verdict = run(picking(miscompiled=True, executable=True), also_targets=["vmvx", "cuda"])
    vmvx, cuda = (target.results for target in verdict.targets)
    assert (vmvx.result, cuda.result) == ("differ", "unknown")
    assert "result 0, element [1] is 3, and 2 in the main run (12 of 16 elements)" in vmvx.detail
    assert vmvx.detail in terminal(verdict)
    assert "Its results were not compared" in comment(verdict)


def test_a_control_is_the_reference_for_an_unknown_op():
    verdict = run(picking(miscompiled=True, executable=False), control_flags=VMVX)
    assert (verdict.outcome, verdict.culprit) == ("unexplained", None)
    assert "element [1] is 2, and 3 with the control" in verdict.summary
    assert "cannot execute util.list.create" in verdict.notes[0]
    assert (verdict.control.flags, verdict.control.results.result) == (VMVX, "differ")
    assert verdict.control.outcome == "no_divergence"
    for text in (terminal(verdict), comment(verdict)):
        assert "Built with" in text
        assert "Its results differ" in text


@pytest.mark.slow
def test_a_control_with_the_same_fault_gives_no_all_clear_and_vmvx_accuses_nobody():
    module = picking(miscompiled=True, executable=False)
    verdict = run(module, control_flags=["--iree-opt-level=O2"])
    assert verdict.control.flags == (*verdict.flags, "--iree-opt-level=O2")
    assert verdict.control.results.result == "agree"
    assert verdict.outcome == "inconclusive"
    assert "passblame cannot tell which is right" in verdict.summary
    assert verdict.summary.endswith("with vmvx (12 of 16 elements).")


def test_vmvx_stands_in_for_a_control_that_does_not_compile():
    verdict = run(picking(miscompiled=False, executable=False), control_flags=["--iree-nope"])
    assert (verdict.outcome, verdict.control) == ("no_divergence", None)
    assert (
        "all 16 of its result elements agree with a second real run, with vmvx" in verdict.summary
    )
    assert "has no flag --iree-nope" in verdict.notes[-1]


def test_a_release_that_cannot_be_had_costs_the_control_and_not_the_verdict(monkeypatch):
    real = toolchain.release

    def release(version, *rest):
        if version == "3.5.0":
            raise SetupError("The index is down.")
        return real(version, *rest)

    monkeypatch.setattr(toolchain, "release", release)
    verdict = run(picking(miscompiled=False, executable=True), flags=VMVX, control_iree="3.5")
    assert (verdict.outcome, verdict.control) == ("no_divergence", None)
    assert verdict.notes == ("The control was left out: The index is down.",)


def summed(result):
    """In order, rows 0 and 1 both come to 1. Added in another order, row 1 is a little more."""
    tail = {
        "sums": "return %s : tensor<2xf32>",
        "order": """%c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.extract %s[%c0] : tensor<2xf32>
  %b = tensor.extract %s[%c1] : tensor<2xf32>
  %less = arith.cmpf olt, %a, %b : f32
  %n = arith.extui %less : i1 to i32
  %t = tensor.from_elements %n : tensor<1xi32>
  return %t : tensor<1xi32>""",
    }[result]
    module = f"""
func.func @main(%x: tensor<2x8xf32>) -> tensor<{"2xf32" if result == "sums" else "1xi32"}> {{
  %z = arith.constant dense<0.0> : tensor<2xf32>
  %s = linalg.reduce {{ arith.addf }} ins(%x : tensor<2x8xf32>) outs(%z : tensor<2xf32>)
      dimensions = [1]
  {tail}
}}"""
    return Request(
        module=module,
        flags=[f"{REASSOCIATE}=true"],
        inputs=["2x8xf32=1 5.96046448e-08 0 0 0 0 0 0 5.96046448e-08 1 0 0 5.96046448e-08 0 0 0"],
        control_flags=[f"{REASSOCIATE}=false"],
    )


def test_rounding_is_no_difference():
    results = bisect(summed("sums")).control.results
    assert (results.result, "up to rounding" in results.detail) == ("agree", True)


@pytest.mark.slow
def test_an_element_that_rounding_flips_neither_agrees_nor_differs():
    results = bisect(summed("order")).control.results
    assert (results.result, "rounding could flip" in results.detail) == ("unknown", True)


@pytest.mark.slow
def test_a_gross_difference_in_narrow_floats_decides_nothing_where_nothing_was_executed():
    module = picking(miscompiled=True, executable=False).replace(
        "linalg.yield %v",
        "%h = arith.truncf %v : f32 to f16\n%w = arith.extf %h : f16 to f32\nlinalg.yield %w",
    )
    verdict = run(module, control_flags=[*VMVX, "--iree-input-promote-f16-to-f32"])
    assert (verdict.outcome, verdict.control.results.result) == ("inconclusive", "unknown")
    assert "may be only rounding" in verdict.summary
    assert "rounding alone" in verdict.explanation[0]


@pytest.mark.slow
def test_another_release_is_the_reference_beyond_the_budget():
    module = """
func.func @main(%a: tensor<1536x1536xi8>) -> tensor<1536xi8> {
  %z = arith.constant dense<0> : tensor<1536xi8>
  %s = linalg.generic {iterator_types = ["parallel", "reduction", "reduction"], indexing_maps = [
      affine_map<(i,j,k) -> (i,k)>, affine_map<(i,j,k) -> (j,k)>, affine_map<(i,j,k) -> (i)>]}
      ins(%a, %a : tensor<1536x1536xi8>, tensor<1536x1536xi8>) outs(%z : tensor<1536xi8>) {
  ^bb0(%u: i8, %w: i8, %o: i8):
    %m = arith.xori %u, %w : i8
    %v = arith.addi %m, %o : i8
    linalg.yield %v : i8
  } -> tensor<1536xi8>
  return %s : tensor<1536xi8>
}"""
    verdict = bisect(Request(module=module, control_iree="3.11", timeout=30))
    assert (verdict.outcome, verdict.control.iree) == ("no_divergence", "3.11.0")
    assert "all 1,536 of its result elements agree with a second real run" in verdict.summary
    assert "budget" in verdict.notes[-1]
    assert verdict.control.results.result == "agree"
