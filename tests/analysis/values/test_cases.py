"""Real miscompiles, legal roundings and reporters' own mistakes, on the real compiler."""

import json

import numpy as np
import pytest

import passblame
from tests.analysis.support import CASES, assert_as_labelled, bisect, cases, label

DOUBLED = "values/doubled-index-read-as-contiguous"
TRANSPOSED = "values/transpose-moved-across-index"
SINKS = "iree-global-opt-propagate-linalg-transpose"


def on_any_release(*groups):
    """Another release has to be installed first."""
    return [
        pytest.param(name, marks=[pytest.mark.slow] * (label(name)["iree"] != "3.14.0"))
        for name in cases(*groups)
    ]


@pytest.mark.parametrize("name", on_any_release("values"))
def test_a_miscompile_gets_its_pass_with_no_expected_output(name):
    assert_as_labelled(name, expected_outputs=())


@pytest.mark.parametrize("name", cases("rounding", "inputs"))
def test_no_pass_is_accused_of_rounding_or_of_the_reporters_mistake(name):
    assert_as_labelled(name)


def test_a_later_fault_in_a_binding_is_mentioned_beside_the_first():
    verdict = bisect("values/wrong-values-before-a-wrong-fill")
    (note,) = (note for note in verdict.notes if "second fault" in note)
    assert "of result 1 hold 5.0" in note


def test_lost_precision_is_called_allowed_and_comes_with_its_flag():
    verdict = bisect("rounding/f64-demotion-misses-expected")
    assert verdict.findings[0].kind == "precision"
    assert "which it is allowed to do" in verdict.summary
    assert "--iree-input-demote-f64-to-f32=false" in verdict.remedy


def test_the_witness_is_in_the_programs_terms_and_the_arrays_are_saved(tmp_path):
    case = label(DOUBLED)
    request = passblame.Request(
        module=CASES / DOUBLED / "input.mlir", flags=case["flags"], inputs=case["inputs"]
    )
    verdict = passblame.bisect(request, out=tmp_path)
    finding = verdict.findings[0]
    right, real = (np.load(tmp_path / f"{name}-0.npy") for name in ("reference", "real"))
    first = np.argwhere(right != real)[0].tolist()
    assert finding.where == f"result 0, element {first}"
    assert (float(finding.expected), float(finding.observed)) == (right[*first], real[*first])
    assert finding.elements.wrong == (right != real).sum()
    assert finding.dispatch.startswith("main_dispatch_0")
    assert finding.location.startswith("input.mlir:")
    assert any("before the pass it read" in sentence for sentence in verdict.explanation)
    assert [phase.status for phase in verdict.pipeline[-3:]] == ["bad", *["not_examined"] * 2]
    assert (tmp_path / "input-0.npy").exists()
    assert json.loads((tmp_path / "verdict.json").read_text())["findings"][0]["elements"]["rows"]


@pytest.mark.parametrize("changes", [{"inputs": ()}, {"run": False}])
def test_a_miscompile_is_found_on_made_up_inputs_and_with_no_run(changes):
    assert_as_labelled(DOUBLED, expected_outputs=(), **changes)


def test_a_host_pass_is_named_though_snapshots_leave_out_a_large_constant():
    name, large = "values/max-pool-start-is-added", "tensor<400x400xf32>"
    weights = np.random.default_rng(0).integers(1, 9, 400 * 400).astype("f").tobytes().hex()
    text = (CASES / name / "input.mlir").read_text()
    text = text.replace(") -> tensor<1x2x2x2xf32> {", f") -> (tensor<1x2x2x2xf32>, {large}) {{", 1)
    text = text.replace(
        "return %r : tensor<1x2x2x2xf32>",
        f'%k = arith.constant dense<"0x{weights}"> : {large}\n'
        f"return %r, %k : tensor<1x2x2x2xf32>, {large}",
    )
    assert_as_labelled(name, module=text, expected_outputs=())


def test_wrong_expected_outputs_are_the_reporters_mistake():
    verdict = bisect(TRANSPOSED, iree="3.14.0", expected_outputs=["4x3xf32=1"])
    assert (verdict.outcome, verdict.culprit) == ("input_at_fault", None)
    assert "Even as it is written" in verdict.summary


def test_a_nan_that_the_program_makes_gets_a_note_even_if_nobody_minds():
    verdict = bisect("inputs/softmax-overflows-to-nan", expected_outputs=())
    assert verdict.culprit is None
    assert any("math.exp at input.mlir" in text for text in (verdict.summary, *verdict.notes))


def test_a_scatter_that_several_workgroups_share_is_no_race():
    module = (CASES.parent / "analysis/values/programs/ordering.mlir").read_text()
    verdict = passblame.bisect(passblame.Request(module=module))
    assert "race" not in {finding.kind for finding in verdict.findings}
    assert verdict.coverage.by_kind["race"].checked == 1


def test_values_name_the_pass_where_data_hides_it_from_the_checks_of_shapes():
    module = (CASES.parent / "analysis/values/programs/host.mlir").read_text()
    fill = "linalg.fill ins(%corner : f32) outs(%r : tensor<4x4xf32>) -> tensor<4x4xf32>"
    store = "tensor.insert %corner into %r[%c0, %c0] : tensor<4x4xf32>"
    verdict = passblame.bisect(passblame.Request(module=module.replace(fill, store)))
    (accepted,) = label("found/one-element-store-fills-its-row")["accept"]
    assert (verdict.culprit.name, verdict.findings[0].kind) == (accepted["pass"], "wrong_value")


@pytest.mark.parametrize(
    ("release", "culprit"), [pytest.param("3.8.0", SINKS, marks=pytest.mark.slow), ("3.14.0", None)]
)
def test_the_reporters_own_passes_are_judged_by_values(release, culprit):
    pipeline = f"builtin.module(func.func(cse,{SINKS},canonicalize))"
    verdict = bisect(TRANSPOSED, iree=release, flags=[], pass_pipeline=pipeline)
    assert (verdict.culprit and verdict.culprit.name) == culprit
    assert verdict.outcome == ("pass_diverged" if culprit else "no_divergence")
    assert verdict.coverage.by_kind["wrong_value"].checked == 12


@pytest.mark.parametrize("rows", [2, pytest.param(40_000, marks=pytest.mark.slow)])
def test_weights_in_a_resource_are_read_in_every_snapshot(rows):
    name = "found/rotated-index-read-as-contiguous"
    weights = np.arange(7 * rows, dtype=np.int32).tobytes().hex()
    start = f"""%all = arith.constant dense_resource<w> : tensor<{rows}x7xi32>
    %w = tensor.extract_slice %all[0, 0] [2, 7] [1, 1] : tensor<{rows}x7xi32> to tensor<2x7xi32>
    %sum = arith.addi %a, %w : tensor<2x7xi32>
    %e ="""
    module = (CASES / name / "input.mlir").read_text()
    module = module.replace("%a[", "%sum[").replace("%e =", start)
    module += f'{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{weights}" }} }} #-}}'
    verdict = passblame.bisect(passblame.Request(module=module))
    assert verdict.culprit.name == label(name)["accept"][0]["pass"]
    assert not any("resource" in reason for reason in verdict.coverage.reasons)


def test_of_two_faults_in_the_same_elements_the_earlier_is_named():
    racy = """%y = tensor.collapse_shape %r [[0, 1, 2], [3]]
        : tensor<1x2x2x2xf32> into tensor<4x2xf32>
      %part = tensor.extract_slice %y[0, 0] [2, 2] [2, 1] : tensor<4x2xf32> to tensor<2x2xf32>
      %s = tensor.insert_slice %part into %y[2, 0] [2, 2] [1, 1]
        : tensor<2x2xf32> into tensor<4x2xf32>
      return %s : tensor<4x2xf32>"""
    name = "values/max-pool-start-is-added"
    module = (CASES / name / "input.mlir").read_text()
    module = module.replace("-> tensor<1x2x2x2xf32> {", "-> tensor<4x2xf32> {")
    module = module.replace("return %r : tensor<1x2x2x2xf32>", racy)
    assert_as_labelled(name, module=module, expected_outputs=())
    zero_floor = [label(name)["inputs"][0], "1x2x2x2xf32=0"]
    assert (
        bisect(name, module=module, inputs=zero_floor, expected_outputs=()).deciding.kind == "race"
    )
