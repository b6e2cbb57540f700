"""A large module's snapshots leave its weights out, and are executed all the same."""

import zipfile

import numpy as np
import pytest

from passblame.analysis import analyse_job
from passblame.analysis.facts import compile_once
from passblame.compiler.snapshots.compilation import fresh_folder, print_source
from tests.compiler.snapshots.support import make_job, with_weights

SIDE = 384


def onnx_product():
    weights = np.random.default_rng(0).integers(-3, 4, (SIDE, SIDE)).astype(np.float32)
    row, square = f"!torch.vtensor<[2,{SIDE}],f32>", f"!torch.vtensor<[{SIDE},{SIDE}],f32>"
    return f"""\
func.func @main(%x: {row}) -> {row} attributes {{torch.onnx_meta.opset_version = 17 : si64}} {{
  %w = torch.operator "onnx.Constant"()
      {{torch.onnx.value = dense_resource<w> : tensor<{SIDE}x{SIDE}xf32>}} : () -> {square}
  %b = torch.operator "onnx.Constant"()
      {{torch.onnx.value = dense_resource<b> : tensor<1xf32>}} : () -> !torch.vtensor<[1],f32>
  %p = torch.operator "onnx.MatMul"(%x, %w) : ({row}, {square}) -> {row}
  %s = torch.operator "onnx.Add"(%p, %b) : ({row}, !torch.vtensor<[1],f32>) -> {row}
  return %s : {row}
}}
{{-#
  dialect_resources: {{
    builtin: {{
      b: "0x040000000000803F",
      w: "0x04000000{weights.tobytes().hex()}"
    }}
  }}
#-}}
"""


def second_compiles(folder):
    return sorted(path.name.partition(".")[0] for path in folder.rglob("*.exact.*"))


def compared(verdict):
    counts = verdict.coverage.by_kind["wrong_value"]
    return verdict.outcome, counts.checked, counts.unknown


@pytest.mark.slow
def test_a_healthy_model_is_compiled_once(tmp_path):
    job = make_job(tmp_path, onnx_product(), run=False)
    dumps = compile_once(job)
    assert compared(analyse_job(job, dumps).verdict) == ("no_divergence", 2 * SIDE, 0)
    assert dumps.compilation.elided
    assert second_compiles(tmp_path) == []
    whole, _ = print_source(job, fresh_folder(job, "whole"))
    assert dumps.source().read_text() == whole.read_text()


@pytest.mark.slow
def test_wrong_weights_in_the_compiled_module_are_not_held_against_a_snapshot(tmp_path):
    job = make_job(tmp_path, with_weights(50_000), run=False)
    dumps = compile_once(job)
    with zipfile.ZipFile(dumps.compilation.module) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
    with zipfile.ZipFile(dumps.compilation.module, "w") as archive:
        for name, size in sizes.items():
            archive.writestr(name, bytes(size))
    assert compared(analyse_job(job, dumps).verdict) == ("no_divergence", 50_000, 0)
    assert second_compiles(tmp_path) == ["executable-sources"]
