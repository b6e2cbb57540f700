"""Real faults in kernels, and in passes that fail."""

import subprocess

import pytest

from passblame.compiler import toolchain
from tests.analysis.support import CASES, assert_as_labelled, bisect, cases, label

TOO_FEW = "workgroups/fixed-count-region-too-few"
DISTRIBUTES = "iree-codegen-reconcile-translation-info"


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * ("vulkan" in name))
        for name in cases("workgroups")
    ],
)
def test_a_fault_in_a_kernel_gets_its_label(name):
    assert_as_labelled(name)


@pytest.mark.slow
@pytest.mark.parametrize("name", cases("crashes"))
def test_a_pass_that_fails_is_named(name):
    hangs = "timeout" in label(name)
    verdict = assert_as_labelled(name, **({"timeout": 8} if hangs else {}))
    assert verdict.failure.stage == "compile"
    assert verdict.evidence.command.startswith("iree-opt")
    op = {"gather": "tensor.extract", "i4": "vector.maskedstore", "remat": "vector<70x96xf32>"}
    assert op[name.removeprefix("crashes/").partition("-")[0]] in verdict.evidence.excerpt


def test_the_table_has_the_tiles_and_both_counts():
    (row,) = bisect(TOO_FEW, iree="3.14.0", run=False).dispatches
    assert row.count_observed == (1, 1, 1)
    assert row.count_expected == -(-200 // row.tile_sizes[0]) * -(-300 // row.tile_sizes[1]) > 1


@pytest.mark.parametrize("target", ["vmvx", "cuda", "rocm", "vulkan-spirv"])
def test_a_healthy_module_has_every_count_checked(target):
    flags = [f"--iree-hal-target-backends={target}"]
    flags += {"rocm": ["--iree-rocm-target=gfx942"]}.get(target, [])
    verdict = bisect("healthy/concat-pad-stride", flags=flags, run=False)
    assert (verdict.outcome, verdict.findings, verdict.coverage.unknown) == ("no_divergence", (), 0)
    assert all(row.count_expected and row.count_observed for row in verdict.dispatches)


def test_the_reporters_own_passes_get_the_kernel_checks(tmp_path):
    compiler, middle = toolchain.release("3.14.0").tool("iree-compile"), tmp_path / "middle.mlir"
    source, stop = CASES / TOO_FEW / "input.mlir", "--compile-to=executable-configurations"
    subprocess.run([compiler, source, *label(TOO_FEW)["flags"], stop, "-o", middle], check=True)
    tiles = "iree-codegen-tile-and-distribute-to-workgroups-using-forall-op"
    passes = f"func.func({tiles},iree-codegen-iree-comprehensive-bufferize,cse),{DISTRIBUTES}"
    pipeline = f"builtin.module(hal.executable(hal.executable.variant(builtin.module({passes}))))"
    verdict = bisect(TOO_FEW, module=middle, iree="3.14.0", flags=[], pass_pipeline=pipeline)
    assert (verdict.outcome, verdict.culprit.name) == ("pass_diverged", DISTRIBUTES)
    assert verdict.culprit.confirmed


@pytest.mark.slow
@pytest.mark.parametrize("name", cases("unsteady"))
def test_a_pass_that_crashes_only_at_times_is_named(name):
    verdict = next(one for one in (bisect(name) for _ in range(30)) if one.culprit)
    (accepted,) = label(name)["accept"]
    assert (verdict.outcome, verdict.culprit.name) == (accepted["outcome"], accepted["pass"])
    assert verdict.failure.kind == "crash"
