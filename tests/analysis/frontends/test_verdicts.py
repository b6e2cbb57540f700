"""Lowerings held against the real frameworks, on the real compiler."""

import pytest

from passblame.sandbox import access
from tests.analysis.frontends.support import need_pytorch, verdict_for
from tests.analysis.support import assert_as_labelled, bisect

SUFFIX = "frontends/suffix-sum-becomes-prefix-sum"
RESIZE = "frontends/nearest-resize-reads-before-start"

# The second of three ops sign-extends its unsigned operands.
PRODUCT = """func.func @main(%x: tensor<2x2xui8>) -> tensor<2x2xi32> {
  %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x2xui8>) -> tensor<2x2xui8>
  %p = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0]
      : (tensor<2x2xui8>, tensor<2x2xui8>) -> tensor<2x2xi32>
  %r = stablehlo.negate %p : tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}"""
CAST = """func.func @main(%x: tensor<3xf32>) -> tensor<3xi8> {
  %r = stablehlo.convert %x : (tensor<3xf32>) -> tensor<3xi8>
  return %r : tensor<3xi8>
}"""


@pytest.fixture
def hide(tmp_path, monkeypatch):
    """The reader finds modules first that behave as if those packages were not there."""
    folder, real = tmp_path / "absent", access.import_path
    folder.mkdir()
    monkeypatch.setattr(access, "import_path", lambda toolchain: (folder, *real(toolchain)))

    def hidden(*names):
        for name in names:
            (folder / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")

    return hidden


@pytest.fixture
def no_frameworks(hide):
    hide("jax", "jaxlib", "onnx", "torch")


def test_the_pass_and_the_reporters_op_are_named(tmp_path):
    verdict = verdict_for(tmp_path, PRODUCT, "2x2xi8=200 3 1 2")
    finding = verdict.findings[0]
    assert (verdict.culprit.name, verdict.culprit.phase) == (
        "iree-stablehlo-to-iree-input",
        "input",
    )
    assert (finding.op, finding.location) == ("stablehlo.dot_general", "input.mlir:3:8")
    assert (finding.expected, finding.observed) == ("-40009", "-3145")
    assert "lhs_contracting_dimensions = [1]" in verdict.explanation[0]
    assert verdict.reproduced


def test_expected_outputs_that_the_framework_does_not_give_are_the_reporters_mistake(tmp_path):
    verdict = verdict_for(tmp_path, CAST, "3xf32=1.5 2.5 3.5", expected_outputs=["3xi8=2 2 4"])
    assert verdict.outcome == "input_at_fault"
    assert verdict.summary.startswith("Even in jaxlib, the program misses the expected outputs")


def test_without_the_framework_the_verdict_says_so_and_how_to_install_it(tmp_path, no_frameworks):
    verdict = verdict_for(tmp_path, PRODUCT, "2x2xi8=200 3 1 2")
    assert verdict.outcome == "no_divergence"
    assert "as IREE lowers it from StableHLO" in verdict.summary
    (note,) = (note for note in verdict.notes if "was not checked" in note)
    assert "jaxlib is not installed" in note
    assert "pip install '.[references]'" in note


@pytest.mark.slow
def test_without_it_the_fault_is_in_input_conversion_or_in_the_expectations(no_frameworks):
    verdict = bisect(SUFFIX)
    assert verdict.outcome == "inconclusive"
    assert verdict.summary.startswith("The fault is in input conversion, or in the expected")
    assert "iree-stablehlo-to-linalg-ext" in verdict.suspects


@pytest.mark.slow
def test_an_overflow_in_the_reporters_op_needs_no_framework(no_frameworks):
    verdict = assert_as_labelled("inputs/softmax-overflows-to-nan")
    assert verdict.findings[0].location.startswith("input.mlir:2:")


@pytest.mark.slow
@pytest.mark.parametrize("expected", [(), ("3xi8=1 44 0",)])
def test_a_cast_out_of_range_accuses_nobody(tmp_path, expected):
    verdict = verdict_for(tmp_path, CAST, "3xf32=1 1e6 -1e6", expected_outputs=expected)
    assert verdict.outcome == ("unexplained" if expected else "no_divergence")
    assert any("type cannot hold" in reason for reason in verdict.coverage.reasons)


@pytest.mark.slow
def test_an_old_release_gets_its_pass_with_no_expected_output():
    verdict = assert_as_labelled(SUFFIX, expected_outputs=())
    assert verdict.findings[0].op == "stablehlo.reduce_window"


@pytest.mark.slow
def test_a_resize_gets_its_pass_and_its_attributes_without_pytorch(hide):
    hide("torch")
    assert 'nearest_mode = "floor"' in assert_as_labelled(RESIZE).explanation[0]


@pytest.mark.slow
def test_without_onnx_the_pass_that_creates_a_stray_read_is_only_a_suspect(no_frameworks):
    verdict = bisect(RESIZE)
    assert (verdict.outcome, verdict.suspects) == ("inconclusive", ("convert-torch-to-linalg",))


@pytest.mark.slow
def test_behind_unknown_snapshots_an_undefined_access_is_blamed_on_its_creator(hide):
    hide("torch")
    verdict = assert_as_labelled("lowerings/onnx-grid-sample-reads-outside")
    assert "tensor.extract at input.mlir:2:11 reads element" in " ".join(verdict.explanation)


@pytest.mark.slow
def test_behind_unknown_snapshots_a_wrong_value_gets_suspects(tmp_path, hide):
    hide("torch")
    type_ = "!torch.vtensor<[2],ui8>"
    text = f"""func.func @main(%x: {type_}) -> {type_}
        attributes {{torch.onnx_meta.opset_version = 17 : si64}} {{
      %r = torch.operator "onnx.Abs"(%x) : ({type_}) -> {type_}
      return %r : {type_}
    }}"""
    verdict = verdict_for(tmp_path, text, "2xi8=200 3")
    assert (verdict.outcome, verdict.findings[0].op) == ("inconclusive", "onnx.Abs")
    assert {"convert-torch-onnx-to-torch", "convert-torch-to-linalg"} <= set(verdict.suspects)
    assert any("pip install torch" in sentence for sentence in verdict.explanation)


@pytest.mark.slow
def test_a_snapshot_that_mixes_dialects_is_executed_by_all_of_them():
    need_pytorch()
    verdict = assert_as_labelled("lowerings/torch-softshrink-grows-negatives")
    assert "input.mlir:3:11 with the operands (tensor, 0.5)" in verdict.explanation[0]


@pytest.mark.slow
def test_with_no_run_the_lowered_program_stands_in(tmp_path):
    verdict = verdict_for(tmp_path, PRODUCT, "2x2xi8=200 3 1 2", run=False)
    assert verdict.culprit.name == "iree-stablehlo-to-iree-input"


@pytest.mark.slow
def test_a_pass_pipeline_is_held_against_the_framework(tmp_path):
    pipeline = "builtin.module(cse,iree-stablehlo-to-iree-input,canonicalize)"
    verdict = verdict_for(tmp_path, PRODUCT, "2x2xi8=200 3 1 2", pass_pipeline=pipeline, flags=())
    assert verdict.culprit.name == "iree-stablehlo-to-iree-input"
