"""What a GPU kernel's snapshot means: one program for a workgroup, or one for each of its threads.

Every pipeline starts with one program. Its thread loops, if it has any, are `scf.forall` ops, which
say what they mean. Once a pass has put thread ids in their place, each thread runs the function.
"""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from passblame.semantics.ir import Op
from passblame.semantics.machine import UnsupportedError
from passblame.semantics.trace.exports import Kernel
from passblame.semantics.trace.tiles.counts import configs


class Pipeline(NamedTuple):
    by_subgroup: bool = False
    """With thread ids in it, its arithmetic on tiles is still done once for each subgroup."""
    copies_as_one: bool = False
    """With thread ids in it, a marked copy is still done once for the workgroup."""


_ALL_AT_ONCE = Pipeline()
PIPELINES = {
    "Default": _ALL_AT_ONCE,
    "BaseLowering": _ALL_AT_ONCE,
    "BaseDistribute": _ALL_AT_ONCE,
    "BaseVectorize": _ALL_AT_ONCE,
    "Distribute": _ALL_AT_ONCE,
    "PackUnPack": _ALL_AT_ONCE,
    "PadAndVectorDistribute": _ALL_AT_ONCE,
    "TileAndFuse": _ALL_AT_ONCE,
    "VectorDistribute": _ALL_AT_ONCE,
    "Vectorize": _ALL_AT_ONCE,
    "WinogradVectorize": _ALL_AT_ONCE,
    "MatmulSimt": Pipeline(copies_as_one=True),
    "MatmulPromoteVectorize": Pipeline(copies_as_one=True),
    "SubgroupReduce": Pipeline(copies_as_one=True),
    "TransposeSharedMem": Pipeline(copies_as_one=True),
    "WarpReduction": Pipeline(copies_as_one=True),
    "CooperativeMatrixVectorize": Pipeline(by_subgroup=True, copies_as_one=True),
    "MatmulTensorCore": Pipeline(by_subgroup=True, copies_as_one=True),
    "MatmulTensorCoreMmaSync": Pipeline(by_subgroup=True, copies_as_one=True),
}
"""By their names without `LLVMGPU` or `SPIRV`. Any other pipeline's snapshots are unknown."""

_BACKEND = re.compile(r'#hal\.executable\.target<"(cuda|rocm|\w+-spirv)"')
_PIPELINE = re.compile(r"translation_info<(?:pipeline = )?(?:#[\w.]+<)?(?:LLVMGPU|SPIRV)?([#\w.]+)")
_THREAD_IDS = re.compile(
    r"gpu\.(thread_id|lane_id|subgroup_id)|nvvm\.read\.ptx\.sreg\.(tid|laneid)"
    r"|rocdl\.(workitem|mbcnt)"
)


@dataclass(frozen=True)
class Threading:
    size: tuple[int, ...]
    """Of a workgroup, in threads along x, y and z."""
    subgroups: tuple[int, ...]
    """The sizes that a subgroup may have."""
    per_thread: bool = False
    has_ids: bool = False
    """Without them, all threads do the same."""
    in_step: bool = False
    """A subgroup's threads act as one, even on shared memory."""
    copies_as_one: bool = False

    @property
    def threads(self) -> int:
        return math.prod(self.size)

    @property
    def is_undistributed(self) -> bool:
        return self.per_thread and not self.has_ids and self.threads > 1

    @property
    def subgroup(self) -> int:
        if len(self.subgroups) != 1:
            raise UnsupportedError("the kernel leaves the size of its subgroups to the device")
        return self.subgroups[0]


def is_for_a_gpu(kernel: Kernel) -> bool:
    return _BACKEND.match(kernel.container.text("target") or "") is not None


def stage_of(kernel: Kernel, function: Op) -> Threading | None:
    """None for a kernel that is not for a GPU."""
    target = kernel.container.text("target") or ""
    if not (backend := _BACKEND.match(target)):
        return None
    info, pipeline = function.text("translation_info") or "", _ALL_AT_ONCE
    if named := _PIPELINE.search(info):
        if named[1] not in PIPELINES:
            raise UnsupportedError(f"passblame does not know the stages of the {named[1]} pipeline")
        pipeline = PIPELINES[named[1]]

    def stated(name: str) -> tuple[int, ...]:
        holders = (holder.integers(name) for holder in (kernel.export, *configs(kernel)))
        return _numbers(name, info) or tuple(next(filter(None, holders), ()))

    size, has_ids = stated("workgroup_size"), any(map(_is_thread_id, function.walk()))
    if not size and (has_ids or function.name != "func.func"):
        raise UnsupportedError(f"the IR does not say how many threads {kernel.name} has")
    return Threading(
        size=(*size, 1, 1, 1)[:3],
        subgroups=stated("subgroup_size") or _numbers("subgroup_size_choices", target),
        per_thread=has_ids or bool(size and not info),
        has_ids=has_ids,
        in_step=pipeline.by_subgroup or backend[1] == "rocm",
        copies_as_one=pipeline.copies_as_one,
    )


def _is_thread_id(op: Op) -> bool:
    if op.name == "spirv.mlir.addressof":
        return re.search("Invocation|SubgroupId", op.text("variable") or "") is not None
    return _THREAD_IDS.match(op.name) is not None


def _numbers(name: str, text: str) -> tuple[int, ...]:
    found = re.search(rf"\b{name} = (\[[\d, ]+\]|\d+)", text)
    return tuple(map(int, re.findall(r"\d+", found[1]))) if found else ()
