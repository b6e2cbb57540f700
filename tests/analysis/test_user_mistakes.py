"""Mistakes that people make in their own modules and requests, on the real compiler."""

import pytest

import passblame
from passblame.render import terminal
from tests.analysis.consistency import assert_agrees_with_itself
from tests.analysis.support import assert_as_labelled, assert_reads_well

SHIFTED_READ = """func.func @main(%a: tensor<8xi32>) -> tensor<8xi32> {
  %offset = arith.constant OFFSET : index
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
    outs(%a : tensor<8xi32>) {
  ^bb0(%unused: i32):
    %i = linalg.index 0 : index
    %j = arith.addi %i, %offset : index
    %x = tensor.extract %a[%j] : tensor<8xi32>
    linalg.yield %x : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}"""
SUM = """func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %r = arith.addf %a, %b : tensor<?xf32>
  return %r : tensor<?xf32>
}"""


def verdict_of(module, **fields):
    verdict = passblame.bisect(passblame.Request(module=module, **fields))
    assert_reads_well(verdict)
    assert_agrees_with_itself(verdict)
    return verdict


@pytest.mark.parametrize(("offset", "first_outside"), [(1, 8), (900000000, 900000000)])
def test_a_read_outside_on_all_made_up_inputs_is_not_cleared(offset, first_outside):
    verdict = verdict_of(SHIFTED_READ.replace("OFFSET", str(offset)))
    assert (verdict.outcome, verdict.culprit) == ("inconclusive", None)
    assert f"input.mlir:8:10 reads element [{first_outside}]" in verdict.summary


def test_the_same_read_on_given_inputs_is_the_reporters_mistake():
    verdict = verdict_of(SHIFTED_READ.replace("OFFSET", "1"), inputs=["8xi32=1"])
    assert verdict.outcome == "input_at_fault"


def test_an_undefined_result_is_a_flaw_even_where_the_run_gives_what_was_expected():
    module = """func.func @main(%a: tensor<4xi32>, %by: tensor<4xi32>) -> tensor<4xi32> {
      %r = arith.shli %a, %by : tensor<4xi32>
      return %r : tensor<4xi32>
    }"""
    verdict = verdict_of(module, inputs=["4xi32=0", "4xi32=40"], expected_outputs=["4xi32=0"])
    assert (verdict.outcome, verdict.deciding) == ("no_divergence", None)
    assert "perhaps by chance: arith.shli at input.mlir:2:12" in verdict.summary
    assert [finding.rule for finding in verdict.findings] == ["undefined-as-written"]


@pytest.mark.parametrize("is_wrong", [True, False])
def test_wrong_expected_outputs_are_mentioned_beside_a_guilty_pass(is_wrong):
    changes = {"expected_outputs": ["2x8xi32=-5"]} if is_wrong else {}
    verdict = assert_as_labelled("found/rotated-index-read-as-contiguous", **changes)
    said = "even the program as written misses the expected outputs"
    assert any(said in note and "should be -5" in note for note in verdict.notes) == is_wrong


def test_a_miss_by_rounding_is_called_that_and_is_not_for_iree_to_mend():
    module = """func.func @main(%a: tensor<4096xf16>) -> tensor<f16> {
      %z = arith.constant dense<0.0> : tensor<f16>
      %r = linalg.reduce { arith.addf } ins(%a : tensor<4096xf16>) outs(%z : tensor<f16>)
        dimensions = [0]
      return %r : tensor<f16>
    }"""
    verdict = verdict_of(module, inputs=["4096xf16=1"], expected_outputs=["f16=4096"])
    assert (verdict.outcome, verdict.culprit) == ("unexplained", None)
    assert "only by rounding" in verdict.summary
    assert "as far as rounding" not in terminal(verdict)
    assert "report this" not in terminal(verdict).lower()


def test_an_input_of_another_type_leaves_no_phase_good():
    verdict = verdict_of(SUM, inputs=["4xi32=1", "4xf32=1"])
    assert (verdict.outcome, verdict.pipeline[0].status) == ("input_at_fault", "bad")


def test_an_expected_output_of_another_rank_is_named_as_the_mistake():
    verdict = verdict_of(SUM, inputs=["4xf32=1"] * 2, expected_outputs=["2x2xf32=2"])
    assert verdict.outcome == "input_at_fault"
    assert "the expected result 0 of @main is 2x2xf32" in verdict.summary


def test_a_cast_expects_the_size_that_it_names():
    module = """func.func @main(%a: tensor<?xf32>) -> tensor<4xf32> {
      %c = tensor.cast %a : tensor<?xf32> to tensor<4xf32>
      return %c : tensor<4xf32>
    }"""
    finding = verdict_of(module, inputs=["3xf32=1"]).deciding
    assert (finding.expected, finding.observed) == ("4", "3")
