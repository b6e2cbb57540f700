"""AMD's moves between lanes, and its buffers that check their bounds."""

import math
import re
from dataclasses import replace

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values.data import Array, Data, index
from passblame.semantics.values.gpu.threads import from_lane, lane_id, where_valid
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import Pointer

dialect = Dialect[Executor]()

# The codes of the moves, as in AMD's manual. A row has 16 lanes, and a bank has 4 of those.
_MOVES = {"row_shl": 0x100, "row_shr": 0x110, "row_ror": 0x120, "wave_shl": 0x130}
_MOVES |= {"wave_shr": 0x138, "row_mirror": 0x140, "row_half_mirror": 0x141}
_MOVES |= {"row_bcast_15": 0x142, "row_bcast_31": 0x143}
_KINDS = ("quad_perm", "row_shl", "row_shr", "row_ror", "wave_shl", "wave_shr", "wave_ror")
_KINDS_AFTER = ("wave_rol", "row_mirror", "row_half_mirror", "row_bcast_15", "row_bcast_31")


def _source(own: Array, code: int) -> Array:
    """The lane that each one reads, or -1."""
    row, place, by = own & ~15, own & 15, code & 15
    if code < 0x100:
        return own & ~3 | code >> 2 * (own & 3) & 3
    sources = {
        0x100 + by: np.where(place + by < 16, own + by, -1),
        0x110 + by: np.where(place >= by, own - by, -1),
        0x120 + by: row | (place - by) & 15,
        0x130: np.where(own < 63, own + 1, -1),
        0x138: own - 1,
        0x140: own ^ 15,
        0x141: own ^ 7,
        0x142: row - 1,
        0x143: np.where(own >= 32, 31, -1),
    }
    if code not in sources:
        raise UnsupportedError(f"passblame does not know the move between lanes {code:#x}")
    return sources[code]


def _moved(machine: Executor, op: Op, args: list[Value], code: int, names: list[str]) -> Data:
    """A lane with no source gets zero if the op says so. A masked one keeps the old value."""
    (old, value), own = args, lane_id(machine)
    rows, banks = (next(iter(op.integers(name)), 15) for name in names[:2])
    source, zero = _source(own, code), Data(np.zeros_like(old.array), old.rank)
    missing = zero if op.text(names[2]) == "true" else old
    moved = where_valid(source >= 0, from_lane(machine, op, value, source), missing)
    return where_valid(rows >> (own >> 4) & banks >> (own >> 2 & 3) & 1 > 0, moved, old)


@dialect.op("rocdl.update.dpp")
def rocdl_dpp(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _moved(machine, op, args, op.integer("dppCtrl"), ["rowMask", "bankMask", "boundCtrl"])


@dialect.op("amdgpu.dpp")
def amdgpu_dpp(machine: Executor, op: Op, args: list[Value]) -> Value:
    text, amounts = op.text("kind") or "", op.integers("permArgument")
    kind = (*_KINDS, *_KINDS_AFTER)[op.integer("kind")] if text[0].isdigit() else text
    kind = re.findall(r"\w+", kind)[-1]
    if kind != "quad_perm" and kind not in _MOVES:
        raise UnsupportedError(f"passblame cannot execute {op.name} of the kind {kind}")
    code = _MOVES.get(kind, 0) + sum(lane << 2 * n for n, lane in enumerate(amounts))
    return _moved(machine, op, args, code, ["row_mask", "bank_mask", "bound_ctrl"])


def _swizzled(machine: Executor, op: Op, value: Data, keep: int, add: int, flip: int) -> Data:
    own = lane_id(machine)
    return from_lane(machine, op, value, own & ~31 | (own & keep | add) ^ flip)


@dialect.op("amdgpu.swizzle_bitmode")
def swizzle(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _swizzled(machine, op, args[0], *(op.integer(f"{n}_mask") for n in ("and", "or", "xor")))


@dialect.op("rocdl.ds_swizzle")
def rocdl_swizzle(machine: Executor, op: Op, args: list[Value]) -> Value:
    code = machine.number(args[1])
    if code >> 15:
        raise UnsupportedError(f"passblame cannot execute {op.name} with the pattern {code:#x}")
    return _swizzled(machine, op, args[0], *(code >> shift & 31 for shift in (0, 5, 10)))


@dialect.op("rocdl.permlanex16")
def from_the_other_row(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Two words hold, for each lane of a row, the lane of the other row that it reads."""
    own, (low, high) = lane_id(machine), machine.numbers(args[2:])
    picks = np.where(own & 8, high, low) >> 4 * (own & 7) & 15
    return from_lane(machine, op, args[1], own & ~15 ^ 16 | picks)


def _checked(machine: Executor, start: Pointer, size: int) -> Pointer:
    """Beyond `size` bytes, a read gives zero and a write is dropped."""
    first, region = machine.number(start.address) // 8, start.region
    if not 0 <= first <= region.size:
        return start
    inside = region.part(first, min(size, region.size - first))
    return Pointer(inside, checked=size <= inside.size)


@dialect.op("rocdl.make.buffer.rsrc")
def buffer_resource(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _checked(machine, args[0], machine.number(args[2]) % 2**32)


@dialect.op("amdgpu.fat_raw_buffer_cast")
def buffer_cast(machine: Executor, op: Op, args: list[Value]) -> Value:
    (source,), stated, _ = op.groups(args)
    if op.text("resetOffset") is None or op.text("boundsCheck") == "false":
        return source
    axes = zip(source.shape(machine), map(machine.uniform, source.strides), strict=True)
    elements = max((size * stride for size, stride in axes), default=1)
    size = machine.number(stated[0]) if stated else math.ceil(elements * source.type.bits / 8)
    start = source.pointer([index(0)] * len(source.sizes))
    return replace(source, base=_checked(machine, start, size), offset=index(0))
