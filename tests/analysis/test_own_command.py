"""No pass is blamed for what passblame did to the flags, or for what this machine lacks."""

import pytest

import passblame
from tests.analysis.support import CASES

DOUBLE = """func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.addf %a, %a : tensor<4xf32>
  return %0 : tensor<4xf32>
}"""
CPU = ["--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic"]
SYSTEM_LINKER = "--iree-llvmcpu-link-embedded=false"


def verdict_of(*flags, module=DOUBLE):
    return passblame.bisect(passblame.Request(module=module, flags=flags))


def test_the_recipe_for_a_static_library_compiles(tmp_path):
    verdict = verdict_of(
        CPU[0],
        "--iree-llvmcpu-target-triple=riscv32-pc-linux-elf",
        "--iree-llvmcpu-target-cpu=generic-rv32",
        "--iree-llvmcpu-target-cpu-features=+m,+f",
        "--iree-llvmcpu-target-abi=ilp32",
        "--riscv-v-vector-bits-min=512",
        "--riscv-v-fixed-length-vector-lmul-max=8",
        SYSTEM_LINKER,
        "--iree-llvmcpu-link-static",
        f"--iree-llvmcpu-static-library-output-path={tmp_path}/library.o",
    )
    assert verdict.outcome == "no_divergence"
    assert not list(tmp_path.iterdir())
    assert "--riscv-v-vector-bits-min=512" in verdict.flags
    (gone,) = (note for note in verdict.notes if "lmul-max" in note)
    assert "plain iree-compile would reject" in gone


def test_a_missing_linker_is_inconclusive():
    verdict = verdict_of(*CPU, SYSTEM_LINKER, "--iree-llvmcpu-target-triple=x86_64-pc-windows-msvc")
    assert (verdict.outcome, verdict.culprit, verdict.failure) == ("inconclusive", None, None)
    assert "no system linker" in verdict.summary
    assert "No Windows linker tool" in verdict.explanation[0]


@pytest.mark.parametrize(("stop", "outcome"), [("flow", "inconclusive"), ("vm", "pass_failed")])
def test_a_failure_counts_only_if_the_reporters_command_has_it(stop, outcome):
    module = CASES / "origins/host-f16-multiply-invalid/input.mlir"
    verdict = verdict_of(*CPU, f"--compile-to={stop}", module=module)
    assert verdict.outcome == outcome
    assert ("--compile-to" in verdict.summary) == (outcome == "inconclusive")


def test_a_file_of_several_modules_is_not_called_invalid():
    verdict = verdict_of(*CPU, "--split-input-file", module=f"{DOUBLE}\n// -----\n{DOUBLE}")
    assert verdict.outcome == "inconclusive"
    assert verdict.summary.startswith("Your command compiles")


def test_a_dropped_flag_comes_back_if_the_failure_needs_it():
    module = "func.func @main(%a: f64) -> f64 {\n%r = arith.mulf %a, %a : f64\nreturn %r : f64\n}"
    flags = (*CPU, "--iree-input-demote-f64-to-f32=false", "--output-format=vm-c")
    verdict = verdict_of(*flags, module=module)
    assert "failed to legalize operation 'vm.mul.f64'" in verdict.failure.message
    assert verdict.flags == flags
    assert [note for note in verdict.notes if "--output-format" in note] == [
        "The compile fails only with --output-format. Its files are not kept."
    ]
