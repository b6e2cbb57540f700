"""Ids, barriers, shuffles and reductions, in the `gpu` dialect and in those of the vendors."""

import re

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, Exit, UnsupportedError, Value
from passblame.semantics.values.data import Array, Data, boolean, index, wrapped
from passblame.semantics.values.dialects.llvm_memory import Aggregate
from passblame.semantics.values.gpu import threads
from passblame.semantics.values.gpu.threads import from_lane, lane_id, stage, where_valid
from passblame.semantics.values.launch import running
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.reductions import COMBINERS

dialect = Dialect[Executor]()

_GEOMETRY = {
    "thread": ("gpu.thread_id", "tid", "workitem.id"),
    "size": ("gpu.block_dim", "ntid", "workgroup.dim"),
    "workgroup": ("gpu.block_id", "ctaid", "workgroup.id"),
    "count": ("gpu.grid_dim", "nctaid", "grid.dim"),
}
_ASKED = {
    name: what
    for what, (plain, nvidia, amd) in _GEOMETRY.items()
    for axis in "xyz"
    for name in (plain, f"nvvm.read.ptx.sreg.{nvidia}.{axis}", f"rocdl.{amd}.{axis}")
} | {"hal.interface.workgroup.size": "size"}


def geometry(machine: Executor, what: str, axis: int) -> Array:
    if what == "thread":
        return threads.thread_ids(machine)[axis]
    if what == "workgroup":
        return running(machine).ids[axis].array
    return np.int64((stage(machine).size if what == "size" else running(machine).count)[axis])


def _as_result(op: Op, number: Array) -> Data:
    return Data(wrapped(np.asarray(number, np.int64), op.type.scalar))


@dialect.op(*_ASKED)
def place(machine: Executor, op: Op, args: list[Value]) -> Value:
    stated = op.text("dimension") or op.name
    axis = int(stated[0]) if stated[0].isdigit() else "xyz".index(stated.rstrip(">")[-1])
    return _as_result(op, geometry(machine, _ASKED[op.name], axis))


@dialect.op("gpu.lane_id", "nvvm.read.ptx.sreg.laneid")
def lane(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _as_result(op, lane_id(machine))


@dialect.op("gpu.subgroup_id")
def subgroup(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _as_result(op, machine.lanes.thread // stage(machine).subgroup)


@dialect.op("gpu.subgroup_size", "nvvm.read.ptx.sreg.warpsize", "rocdl.wavefrontsize")
def subgroup_size(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _as_result(op, stage(machine).subgroup)


@dialect.op("rocdl.mbcnt.lo", "rocdl.mbcnt.hi")
def lanes_below(machine: Executor, op: Op, args: list[Value]) -> Value:
    if machine.number(args[0]) != -1:
        raise UnsupportedError(f"passblame cannot execute {op.name} with a mask")
    first = 32 * op.name.endswith("hi")
    return _as_result(op, np.clip(lane_id(machine) - first, 0, 32) + args[1].array)


@dialect.op(
    *("gpu.barrier", "nvvm.barrier", "nvvm.barrier0", "amdgpu.lds_barrier", "rocdl.barrier"),
    *("rocdl.s.barrier", "rocdl.s.barrier.wait", "spirv.ControlBarrier"),
)
def barrier(machine: Executor, op: Op, args: list[Value]) -> None:
    machine.epoch += 1


@dialect.op(
    *("llvm.fence", "spirv.MemoryBarrier", "nvvm.bar.warp.sync", "rocdl.s.barrier.signal"),
    *("rocdl.s.waitcnt", "rocdl.waitcnt", "rocdl.s.wait.dscnt", "amdgpu.memory_counter_wait"),
    *("amdgpu.sched_barrier", "rocdl.sched.barrier", "rocdl.sched.group.barrier"),
    *("rocdl.s.setprio", "rocdl.iglp.opt"),
)
def nothing(machine: Executor, op: Op, args: list[Value]) -> None:
    """Only a barrier orders threads, and these guide the scheduler or go along with one."""


@dialect.op("iree_gpu.value_barrier")
def value_barrier(machine: Executor, op: Op, args: list[Value]) -> Value:
    machine.epoch += 1
    pairs = zip(args, op.operand_types, strict=True)
    return tuple(threads.shared(machine, v) if t.kind == "tensor" else v for v, t in pairs)


@dialect.op("iree_gpu.barrier_region")
def barrier_region(machine: Executor, op: Op, args: list[Value]) -> Value:
    results = machine.run(op.regions[0], value_barrier(machine, op, args)).values
    machine.epoch += 1
    pairs = zip(results, op.result_types, strict=True)
    return tuple(threads.shared(machine, v) if t.kind == "tensor" else v for v, t in pairs)


@dialect.op("iree_gpu.yield")
def leave(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Exit(op, args)


def _word(op: Op, name: str) -> str:
    """The case of an enum attribute."""
    return str(re.findall(r"\w+", op.text(name) or "?")[-1])


def _partner(own: Array, mode: str, offset: Array) -> Array:
    return {"up": own - offset, "down": own + offset, "idx": offset + 0 * own}.get(
        mode, own ^ offset
    )


@dialect.op("gpu.shuffle")
def shuffle(machine: Executor, op: Op, args: list[Value]) -> Value:
    value, offset, width = args
    source = _partner(lane_id(machine), _word(op, "mode"), machine.defined(offset))
    valid = (source >= 0) & (source < machine.defined(width))
    return where_valid(valid, from_lane(machine, op, value, source), value), Data(boolean(valid))


@dialect.op("nvvm.shfl.sync")
def nvvm_shuffle(machine: Executor, op: Op, args: list[Value]) -> Value:
    """The last operand packs a clamp, and the mask that splits the warp into segments."""
    _, value, offset, packed = args
    own, mode = lane_id(machine), _word(op, "kind")
    segment = machine.defined(packed) >> 8 & 31
    limit, step = own & segment | packed.array & 31 & ~segment, machine.defined(offset) & 31
    source = own & segment | step & ~segment if mode == "idx" else _partner(own, mode, step)
    valid = source >= limit if mode == "up" else source <= limit
    result = where_valid(valid, from_lane(machine, op, value, source), value)
    return result if op.type.bits else Aggregate({0: result, 1: Data(boolean(valid))})


_SPIRV_SHUFFLES = {"Shuffle": "idx", "Broadcast": "idx", "ShuffleXor": "xor"}
_SPIRV_SHUFFLES |= {"ShuffleUp": "up", "ShuffleDown": "down"}


@dialect.op(*(f"spirv.GroupNonUniform{name}" for name in _SPIRV_SHUFFLES))
def spirv_shuffle(machine: Executor, op: Op, args: list[Value]) -> Value:
    mode = _SPIRV_SHUFFLES[op.name.removeprefix("spirv.GroupNonUniform")]
    source = _partner(lane_id(machine), mode, machine.defined(args[1]))
    return from_lane(machine, op, args[0], source)


@dialect.op("rocdl.readlane", "rocdl.readfirstlane", "gpu.subgroup_broadcast")
def broadcast(machine: Executor, op: Op, args: list[Value]) -> Value:
    if len(args) > 1:
        return from_lane(machine, op, args[0], machine.defined(args[1]))
    if not args[0].lanes:
        return args[0]
    element = op.module.parse_type("i64").scalar
    first = threads.reduced(machine, element, COMBINERS["smin"], index(lane_id(machine)), None)
    return from_lane(machine, op, args[0], first.array)


@dialect.op("rocdl.ds_bpermute")
def permute(machine: Executor, op: Op, args: list[Value]) -> Value:
    source = machine.defined(args[0]) // 4 % stage(machine).subgroup
    return from_lane(machine, op, args[1], source)


_SPIRV_REDUCTIONS = {
    **{f"{kind}{name}": name.lower() for kind in "FI" for name in ("Add", "Mul")},
    **{f"{kind}{name}": f"{kind}{name}".lower() for kind in "FSU" for name in ("Max", "Min")},
    **{f"{k}{name}": name.lower() for k in ("Bitwise", "Logical") for name in ("And", "Or", "Xor")},
}


@dialect.op("gpu.subgroup_reduce")
def reduction(machine: Executor, op: Op, args: list[Value]) -> Value:
    size, stride = (next(iter(op.integers(f"cluster_{n}")), None) for n in ("size", "stride"))
    combiner = COMBINERS[_word(op, "op")]
    return threads.reduced(machine, op.type.scalar, combiner, args[0], size, stride or 1)


@dialect.op(*(f"spirv.GroupNonUniform{name}" for name in _SPIRV_REDUCTIONS))
def spirv_reduction(machine: Executor, op: Op, args: list[Value]) -> Value:
    if not _word(op, "group_operation").endswith("Reduce"):
        raise UnsupportedError(f"passblame cannot execute {op.name} as a scan")
    combiner = COMBINERS[_SPIRV_REDUCTIONS[op.name.removeprefix("spirv.GroupNonUniform")]]
    size = machine.number(args[1]) if args[1:] else None
    return threads.reduced(machine, op.type.scalar, combiner, args[0], size)
