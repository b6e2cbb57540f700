"""Every snapshot of some healthy programs gives what the real run gives.

For a GPU there is no run. IREE's lowering is then the second opinion on each op that it makes.
"""

from pathlib import Path

import pytest

from passblame import Request
from passblame.analysis.values.proven import PROVEN
from tests.analysis.support import CASES
from tests.analysis.values.sweeping import sweep
from tests.semantics.values import test_elementwise, test_tensors
from tests.semantics.values.support import computation, function

PROGRAMS = Path(__file__).with_name("programs")
CPU = ["--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic"]
TILED = [CPU[0], "--iree-llvmcpu-target-cpu=x86-64-v3", "--iree-opt-data-tiling"]
CUDA = ["--iree-hal-target-backends=cuda", "--iree-cuda-target=sm_80"]
CDNA = ["--iree-hal-target-backends=rocm", "--iree-hip-target=gfx942"]
RDNA = ["--iree-hal-target-backends=rocm", "--iree-hip-target=gfx1100"]
VULKAN = ["--iree-hal-target-backends=vulkan-spirv"]
AMPERE = [*VULKAN, "--iree-vulkan-target=ampere"]
NEWEST = "3.14.0"


def programs(names):
    return [PROGRAMS / f"{name}.mlir" for name in names.split()]


def case(name):
    (folder,) = CASES.glob(f"gpu*/{name}*")
    return folder / "input.mlir"


RACY = case("cuda-shared-memory-reused")
"""With its threads in step, it gives the right values."""
ON_THE_CPU = "attention dynamic-rows floats functions host integers narrow-lookup ordering "
ON_THE_CPU += "ragged-matmul turning windows"
EVERY_SNAPSHOT = [
    *((path, NEWEST, CPU) for path in programs(ON_THE_CPU)),
    (*programs("small-matmul"), NEWEST, [*TILED, "--iree-llvmcpu-enable-ukernels=all"]),
    (*programs("small-matmul"), NEWEST, [*TILED, "--iree-llvmcpu-enable-ukernels=none"]),
    (*programs("host"), "3.8.0", CPU),
    (*programs("ordering"), "3.0.0", CPU),
    *((path, "3.0.0", CPU) for path in programs("ragged-matmul dynamic-rows turning")),
    *((case(name), NEWEST, flags) for name in ("cuda-dyn", "cuda-rag") for flags in (CUDA, CDNA)),
    *((case(name), NEWEST, AMPERE) for name in ("vulkan-coop", "vulkan-sub", "vulkan-right")),
    *((case(name), "3.5.0", CUDA) for name in ("cuda-async", "cuda-dyn")),
    (case("vulkan-coop"), NEWEST, RDNA),
    (case("vulkan-coop"), "3.5.0", CDNA),
    (RACY, "3.5.0", CUDA),
    *((path, NEWEST, VULKAN) for path in programs("bytes scalar-operand wide-integers")),
    *((*programs("deep-window"), release, CDNA) for release in (NEWEST, "3.3.0")),
]
LAST_SNAPSHOT = [
    (case("cuda-dyn"), "3.0.0", CUDA),
    (*programs("lookup"), NEWEST, CUDA),
    (*programs("short-rows"), NEWEST, CPU),
    *(
        (path, NEWEST, flags)
        for path in programs("floats functions integers long-rows")
        for flags in (CUDA, CDNA, AMPERE)
    ),
    *((*programs("byte-matmul"), NEWEST, flags) for flags in (CDNA, RDNA, AMPERE)),
    (*programs("tiny-byte-matmul"), NEWEST, CDNA),
    *((*programs("half-matvec"), NEWEST, flags) for flags in (CUDA, CDNA, RDNA)),
    *((path, NEWEST, VULKAN) for path in programs("integers ordering turning windows")),
]


def executed_in_the_tables():
    """Other tests hold these against IREE's real runs."""
    elementwise = (test_elementwise.mapped(*case) for case in test_elementwise.REALLY_RUN)
    snippets = (*elementwise, *test_tensors.REALLY_RUN.values())
    return set().union(*(computation(function(*s), s[1]).machine.executed for s in snippets))


def executed_in_all(make_folder):
    executed = executed_in_the_tables()
    for compiles in (EVERY_SNAPSHOT, LAST_SNAPSHOT):
        for module, release, flags in compiles:
            request = Request(module=module, iree=release, flags=flags)
            host, every = module.stem == "host", compiles is EVERY_SNAPSHOT
            swept = sweep(request, make_folder(), host=host, every=every)
            assert (swept.wrong, swept.unknown) == ({}, {}), (module, release, flags)
            assert bool(swept.races) == (module == RACY), (module, release, swept.races)
            assert swept.snapshots > 25 * every
            executed |= swept.executed
    return executed


@pytest.mark.slow
def test_the_proven_ops_are_those_that_agree_with_another_way_to_the_result(tmp_path_factory):
    assert executed_in_all(lambda: tmp_path_factory.mktemp("job")) == PROVEN
