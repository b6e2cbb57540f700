"""How a kernel reaches its bindings, in every dialect that has an op for it."""

import math
import re
from dataclasses import replace

from passblame.semantics.ir import Op, ValueId
from passblame.semantics.ir.types import Shape
from passblame.semantics.machine import Dialect, StopError, Value
from passblame.semantics.values import memory
from passblame.semantics.values.data import Data, differs, index
from passblame.semantics.values.dialects.memref import subview
from passblame.semantics.values.dialects.tensor import extracted, plain_slices, reshaped
from passblame.semantics.values.indexing import as_tensor
from passblame.semantics.values.launch import Binding, open_window, running
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import MemRef, Region, bytes_of

dialect = Dialect[Executor]()

_STRIDED = re.compile(r"strided<\[([^\]]*)\](?:, offset: (\S+?))?>")
_READ_ONLY_FLAG = 1
_SCATTERS = tuple(f"iree_linalg_ext.{name}" for name in ("scatter", "map_scatter", "map_store"))


def _both(name: str) -> tuple[str, str]:
    """These ops moved from `flow` to `iree_tensor_ext` in 3.4."""
    return f"flow.{name}", f"iree_tensor_ext.{name}"


@dialect.op("stream.binding.subspan")
def stream_subspan(machine: Executor, op: Op, args: list[Value]) -> Value:
    writable = op.type.access != "readonly"
    return open_window(machine, args[0].number, args[1], op.type, args[2:], writable)


@dialect.op("hal.interface.binding.subspan")
def hal_subspan(machine: Executor, op: Op, args: list[Value]) -> Value:
    (offset, *_), dims = (op.groups(args)[0] or [index(0)]), op.groups(args)[1]
    read_only = (
        op.type.access == "readonly" or sum(op.integers("descriptor_flags")) & _READ_ONLY_FLAG
    )
    window = open_window(machine, op.integer("binding"), offset, op.type, dims, not read_only)
    layout = _STRIDED.search(op.type.encoding)
    if not layout:
        return window
    strides = zip(layout[1].split(", "), window.strides, strict=False)
    window = replace(window, strides=tuple(own if n == "?" else int(n) for n, own in strides))
    if layout[2] is None:
        return window
    # The type's offset is the op's own, counted in elements.
    elements = Data(offset.array * 8 // op.type.bits, 0, offset.marks)
    return replace(window, base=window.base.plus(elements, -op.type.bits), offset=elements)


@dialect.op("hal.interface.constant.load")
def push_constant(machine: Executor, op: Op, args: list[Value]) -> Value:
    constants, ordinal = running(machine).dispatch.constants, op.integer("ordinal")
    if ordinal >= len(constants):
        raise StopError(f"the dispatch has no constant {ordinal}")
    return constants[ordinal]


_HOLDERS = ("hal.interface", "flow.dispatch", "stream.dispatch")


@dialect.op(*(f"{holder}.workgroup.id" for holder in _HOLDERS))
def workgroup_id(machine: Executor, op: Op, args: list[Value]) -> Value:
    return running(machine).ids[op.integer("dimension")]


@dialect.op(*(f"{holder}.workgroup.count" for holder in _HOLDERS))
def workgroup_count(machine: Executor, op: Op, args: list[Value]) -> Value:
    return index(running(machine).count[op.integer("dimension")])


@dialect.op("iree_codegen.workgroup_count_hint")
def hint(machine: Executor, op: Op, args: list[Value]) -> None:
    """The count was read from it before the kernel started."""


@dialect.op(*_both("dispatch.workload.ordinal"))
def workload_ordinal(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0]


@dialect.op("flow.dispatch.tie_shape")
def tie_shape(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0]


def _window(machine: Executor, op: Op, position: int, args: list[Value]) -> MemRef:
    target, dims, type_ = args[position], op.groups(args)[-4], op.operand_types[position]
    if isinstance(target, Binding):
        return open_window(
            machine, target.number, index(0), type_, dims, type_.access != "readonly"
        )
    return MemRef.dense(target.base, type_, type_.shape(machine.defined(dim) for dim in dims))


def _plain(
    machine: Executor, op: Op, window: MemRef, args: list[Value]
) -> tuple[Region, Shape, list[slice]] | None:
    """Outside any lanes, a slice of a whole tensor is one of NumPy's, which is much quicker."""
    address, region = window.base.address, window.base.region
    if machine.lanes.shape or address.marks is not None:
        return None
    shape, start = window.shape(machine), int(address.array) // 8
    fits = 0 <= start <= region.size - -(-math.prod(shape) * window.type.bits // 8)
    slices = plain_slices(machine, op, args, shape) if fits else None
    return None if slices is None else (region.part(start, region.size - start), shape, slices)


@dialect.op(*_both("dispatch.tensor.load"))
def load(machine: Executor, op: Op, args: list[Value]) -> Value:
    window = _window(machine, op, 0, args)
    if plain := _plain(machine, op, window, args):
        region, shape, _ = plain
        machine.spend(math.prod(shape) // 4)
        return extracted(machine, op, region.tensor(window.type, shape), args)
    part = subview(op, window, op.type, args)
    if not _is_updated_in_place(machine, op.results[0]):
        return as_tensor(machine, op, part)
    with machine.unwatched():
        return as_tensor(machine, op, part)


def _is_updated_in_place(machine: Executor, name: ValueId) -> bool:
    """Each workgroup of a tiled scatter loads and stores its whole destination.

    Bufferization makes that one update in place, and the rest is never touched.
    """
    form = running(machine).form
    ops = form.entry.walk() if form and machine.lanes.shape else ()
    return any(op.name in _SCATTERS and name in (op.operands[-1], *op.results) for op in ops)


@dialect.op(*_both("dispatch.tensor.store"))
def store(machine: Executor, op: Op, args: list[Value]) -> None:
    window, type_ = _window(machine, op, 1, args), op.operand_types[0]
    if window.type.bits >= 8 and (plain := _plain(machine, op, window, args)):
        region, shape, slices = plain
        sizes = tuple(len(range(one.start, one.stop, one.step)) for one in slices)
        whole = reshaped(op, args[0], sizes)
        if sizes != shape:
            whole = region.tensor(window.type, shape).updated(slices, whole)
        region.write(machine, bytes_of(whole, window.type))
        return
    part = subview(op, window, type_, args)
    values, changes = reshaped(op, args[0], part.shape(machine)), None
    if _is_updated_in_place(machine, op.operands[0]):
        with machine.unwatched():
            changes = differs(as_tensor(machine, op, part), values)
    at = part.every(machine)
    memory.store(machine, op, at, values, part.type.scalar, part.type.bits, changes)
