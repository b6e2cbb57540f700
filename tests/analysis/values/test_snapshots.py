"""Every snapshot of some healthy programs gives what the real run gives."""

from pathlib import Path

import pytest

from passblame import Request
from passblame.analysis.values.proven import PROVEN
from tests.analysis.values.sweeping import sweep

PROGRAMS = Path(__file__).with_name("programs")
GENERIC = ["--iree-llvmcpu-target-cpu=generic"]
TILED = ["--iree-llvmcpu-target-cpu=x86-64-v3", "--iree-opt-data-tiling"]
COMPILES = [
    *((path.stem, "3.14.0", GENERIC) for path in sorted(PROGRAMS.iterdir())),
    ("small-matmul", "3.14.0", [*TILED, "--iree-llvmcpu-enable-ukernels=all"]),
    ("small-matmul", "3.14.0", [*TILED, "--iree-llvmcpu-enable-ukernels=none"]),
    ("host", "3.8.0", GENERIC),
    *((name, "3.0.0", GENERIC) for name in ("ragged-matmul", "dynamic-rows", "turning")),
]


@pytest.mark.slow
def test_the_proven_ops_are_those_that_agree_with_a_real_run(tmp_path_factory):
    executed = set()
    for name, release, flags in COMPILES:
        flags = ["--iree-hal-target-backends=llvm-cpu", *flags]
        request = Request(module=PROGRAMS / f"{name}.mlir", iree=release, flags=flags)
        swept = sweep(request, tmp_path_factory.mktemp(name), host=name == "host")
        assert (swept.wrong, swept.unknown) == ({}, {}), (name, release, flags)
        assert swept.snapshots > 25
        executed |= swept.executed
    assert executed == PROVEN
