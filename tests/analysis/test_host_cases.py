"""Real faults of the host program, and healthy modules, on the real compiler and runtime."""

import re

import pytest

import passblame
from passblame.verdict import Tally
from tests.analysis.consistency import assert_agrees_with_itself
from tests.analysis.support import CASES, assert_as_labelled, bisect, cases, label

# Any other release has to be installed first.
USUAL = ("3.8.0", "3.11.0", "3.14.0")
FOUND = [
    pytest.param(name, marks=[pytest.mark.slow] * (label(name)["iree"] not in USUAL))
    for name in cases("found")
]
# What the excerpt has to hold, beyond the finding's op.
SHOWN = {
    "contents/elided-clone-shared-concat-prefix": r"\n-.*async.update .*_old\[.*\n\+.*async.update",
    "found/cse-merges-two-transfers": r"\n-.*tensor.export .*_old .*\n\+.*tensor.export",
    "found/callers-input-overwritten": r"// This writes into your input 0:\n.*stream.async.fill",
    "sizes/vm-add-sub-fold-size": r"\n-.*vm.sub.i64",
}


@pytest.mark.parametrize("name", [*cases("sizes", "contents"), *FOUND])
def test_a_fault_gets_its_label(name):
    verdict = assert_as_labelled(name)
    if shown := SHOWN.get(name):
        assert re.search(shown, verdict.evidence.excerpt), verdict.evidence.excerpt


@pytest.mark.parametrize("name", cases("healthy"))
def test_a_healthy_module_is_checked_in_full(name):
    verdict = assert_as_labelled(name)
    assert verdict.coverage.checked > 40
    assert verdict.coverage.unknown == 0, verdict.coverage.reasons
    assert verdict.coverage.by_kind.get("wrong_value", Tally()).unknown == 0


def test_a_fault_is_found_without_a_run_or_expected_outputs():
    verdict = bisect("contents/elided-clone-shared-concat-prefix", run=False, expected_outputs=())
    assert verdict.culprit.name == "iree-stream-elide-async-copies"
    assert (verdict.culprit.run, verdict.reproduced) == (2, None)
    assert "dropped a copy" in verdict.culprit.change


def test_a_release_with_the_fix_raises_no_alarm():
    verdict = bisect("contents/two-loops-share-zeros", iree="3.14.0", expected_outputs=())
    assert verdict.outcome == "no_divergence"


@pytest.mark.slow
def test_the_excerpt_is_from_the_function_that_has_the_fault():
    guilty = (CASES / "found/callers-input-overwritten/input.mlir").read_text()
    innocent = guilty.replace("@main", "@first").replace("into %arg0", "into %t3")
    verdict = bisect(
        "found/callers-input-overwritten",
        module=innocent + guilty,
        function=None,
        inputs=(),
        expected_outputs=(),
    )
    assert_agrees_with_itself(verdict)
    assert (verdict.deciding.function, verdict.deciding.tensor) == ("main", "input 0")
    assert re.search(r"@main.*// This writes into your input 0", verdict.evidence.excerpt, re.S)


@pytest.mark.parametrize("model", ["async-internal", "async-external"])
@pytest.mark.parametrize("release", [pytest.param("3.3.0", marks=pytest.mark.slow), "3.14.0"])
def test_results_that_come_from_a_global_are_waited_for(release, model):
    module = """
    util.global private mutable @state = dense<1.0> : tensor<4xf32>
    func.func @step(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
      %old = util.global.load @state : tensor<4xf32>
      %new = arith.mulf %old, %x : tensor<4xf32>
      util.global.store %new, @state : tensor<4xf32>
      return %old, %new : tensor<4xf32>, tensor<4xf32>
    }"""
    flags = [f"--iree-execution-model={model}"]
    verdict = passblame.bisect(passblame.Request(module=module, iree=release, flags=flags))
    assert (verdict.outcome, verdict.findings, verdict.coverage.unknown) == ("no_divergence", (), 0)
