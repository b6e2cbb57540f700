import platform

import pytest

from passblame.compiler.flags import (
    backends,
    for_release,
    other_cpu_backend,
    retarget,
    runs_on_cpu,
    vet,
    with_flags,
)
from passblame.compiler.toolchain import release
from passblame.errors import RequestError
from passblame.sandbox import Ending, Tools

LOCAL = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
DOUBLE = """func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.addf %a, %a : tensor<4xf32>
  return %0 : tensor<4xf32>
}"""


@pytest.mark.parametrize(
    ("flags", "expected", "runs"),
    [
        (LOCAL, ("llvm-cpu",), True),
        (["--iree-hal-target-backends=vmvx,llvm-cpu"], ("vmvx", "llvm-cpu"), True),
        (["--iree-hal-target-device=hip[1]"], ("rocm",), False),
        (
            ["--iree-hal-target-device=gpu=vulkan,local", LOCAL[1]],
            ("vulkan-spirv", "llvm-cpu"),
            False,
        ),
        (['--iree-hal-target-device=#hal.device.alias<"cuda">'], ("cuda",), False),
        ([*LOCAL, "--iree-llvmcpu-target-triple=riscv64-linux-gnu"], ("llvm-cpu",), False),
        ([*LOCAL, f"--iree-llvmcpu-target-triple={platform.machine()}-linux"], ("llvm-cpu",), True),
    ],
)
def test_a_given_target_is_read_and_left_alone(flags, expected, runs):
    vetted = vet(flags, trusted=False)
    assert (vetted.flags, vetted.assumptions) == (tuple(flags), ())
    assert (backends(flags), runs_on_cpu(flags)) == (expected, runs)


@pytest.mark.parametrize("flags", [[], LOCAL[:1], LOCAL[1:]])
def test_a_missing_target_is_a_stated_assumption(flags):
    vetted = vet(flags, trusted=False)
    assert backends(vetted.flags) == ("llvm-cpu",)
    (assumption,) = vetted.assumptions
    assert ("Plain iree-compile would reject" in assumption) == bool(flags)


def test_the_default_target_keeps_a_given_cpu():
    flags = vet(["--iree-llvmcpu-target-cpu=host"], trusted=False).flags
    assert [flag for flag in flags if "target-cpu" in flag] == ["--iree-llvmcpu-target-cpu=host"]


@pytest.mark.parametrize("version", ["3.0.0", "3.14.0"])
@pytest.mark.parametrize("target", ["llvm-cpu", "vmvx", "cuda", "hip", "vulkan:rdna3", "metal"])
def test_every_target_compiles(version, target, tmp_path):
    (tmp_path / "double.mlir").write_text(DOUBLE)
    flags = retarget(LOCAL, target, version)
    assert len(backends(flags)) == 1
    done = Tools(release(version), tmp_path).run("iree-compile", ["double.mlir", *flags, "-o=out"])
    assert (done.ending, done.stderr) == (Ending.OK, "")


def test_retargeting_keeps_the_reporters_architecture_unless_one_is_named():
    flags = ["--iree-hal-target-backends=vmvx", "--iree-hip-target=gfx90a"]
    assert "--iree-rocm-target=gfx90a" in retarget(flags, "rocm", "3.14.0")
    assert retarget(flags, "rocm:gfx1100", "3.5.0") == (
        "--iree-hal-target-backends=rocm",
        "--iree-hip-target=gfx1100",
    )


@pytest.mark.parametrize(
    ("target", "cause"),
    [("tpu", "vulkan-spirv"), ("vmvx:fast", "no architecture"), ("cuda:../x", "architecture")],
)
def test_a_bad_target_is_refused(target, cause):
    with pytest.raises(RequestError, match=cause):
        retarget([], target, "3.14.0")


def test_the_other_cpu_backend_replaces_the_first():
    assert backends(with_flags(LOCAL, other_cpu_backend(LOCAL))) == ("vmvx",)
    assert other_cpu_backend(["--iree-hal-target-backends=cuda"]) == ()


@pytest.mark.parametrize(
    ("version", "word"), [("3.10.0", "hip"), ("3.11.0", "rocm"), ("local", "rocm")]
)
def test_renamed_flags_follow_the_release(version, word):
    flags = ["--iree-hip-target=gfx942", "--iree-rocm-waves-per-eu=2", "--iree-opt-level=O1"]
    assert for_release(flags, version) == (
        f"--iree-{word}-target=gfx942",
        f"--iree-{word}-waves-per-eu=2",
        "--iree-opt-level=O1",
    )
