"""Buffers, and the ways to point into them. Addresses count bits, since elements can be narrow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from passblame.model.elements import Element, whole_bytes
from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Shape, Type
from passblame.semantics.machine import UnsupportedError
from passblame.semantics.values.data import (
    Array,
    Data,
    as_bytes,
    held,
    index,
    join,
    stored,
    trailing,
)
from passblame.semantics.values.gpu.stages import Threading
from passblame.semantics.values.machine import DivergenceError, Executor
from passblame.semantics.values.races import Watch, agents

_ALIGNMENT = 16


@dataclass(eq=False)
class Buffer:
    data: Array
    marks: Array
    """One for each byte, or None."""
    name: str
    scope: str | None = None
    """`workgroup` or `thread`, if each of those has a copy of its own. They lie end to end."""
    constant: bool = False
    shape: Shape | None = None
    """Of the caller's tensor that it holds."""
    watch: Watch | None = None
    tensors: list[tuple[str, int, int, Shape]] = field(default_factory=list)
    """Those known to lie in it: each one's name, first byte, bits for an element, and shape."""
    size: int = field(init=False)
    """Of one copy."""

    def __post_init__(self) -> None:
        self.size = len(self.data)

    def element_at(self, byte: int, step: int) -> str:
        for name, start, bits, shape in self.tensors:
            if 0 <= (position := (byte - start) * 8 // bits) < math.prod(shape):
                place = [int(at) for at in np.unravel_index(position, shape)]
                return f"element {place} of {name}" if shape else name
        return f"element {byte % max(self.size, 1) // step} of {self.name}"


class Region(NamedTuple):
    """A range of a buffer, in bytes: a resource, or a binding."""

    buffer: Buffer
    offset: int
    size: int

    @staticmethod
    def over(data: Array, name: str, marks: Array = None, constant: bool = False) -> "Region":
        return Region(Buffer(data, marks, name, constant=constant), 0, len(data))

    def part(self, offset: int, size: int) -> "Region":
        if not 0 <= offset <= offset + size <= self.size:
            end = offset + size
            raise UnsupportedError(f"bytes [{offset}, {end}) lie outside {self.buffer.name}")
        return Region(self.buffer, self.offset + offset, size)

    def in_whole_words(self) -> "Region":
        """A device may have no access narrower than four bytes, and its buffers allow for that."""
        buffer, size = self.buffer, -(-self.size // 4) * 4
        if (short := self.offset + size - len(buffer.data)) > 0:
            buffer.data = np.pad(buffer.data, (0, short))
            buffer.marks = None if buffer.marks is None else np.pad(buffer.marks, (0, short))
        return Region(buffer, self.offset, size)

    def read(self) -> Data:
        """Its bytes. They change with the buffer."""
        whole = Data(self.buffer.data, 1, self.buffer.marks)
        return whole.at([slice(self.offset, self.offset + self.size)])

    def write(self, machine: Executor, data: Data) -> None:
        machine.spend(self.size // 4)
        _prepare(machine, self.buffer, data.marks)
        span = slice(self.offset, self.offset + data.shape[0])
        self.buffer.data[span] = data.array
        if self.buffer.marks is not None:
            self.buffer.marks[span] = 0 if data.marks is None else data.marks

    def tensor(self, type_: Type, shape: Shape) -> Data:
        """The tensor that starts here."""
        count = math.prod(shape)
        raw = self.part(0, whole_bytes(count * type_.bits)).read()
        data = raw.array if self.buffer.constant else raw.array.copy()
        array = held(type_.scalar.array(data.data, count, type_.bits), type_.scalar)
        marks = raw.tidied().marks
        if marks is not None and type_.bits < 8:
            marks = np.repeat(marks, 8 // type_.bits)[:count]
        elif marks is not None:
            marks = marks.reshape(count, -1).max(-1)
        return Data(array, 1, marks).reshaped(shape)


def bytes_of(tensor: Data, type_: Type) -> Data:
    """As a buffer holds it."""
    marks = None if tensor.marks is None else np.ravel(tensor.marks)
    if marks is not None and type_.bits < 8:
        marks = np.maximum.reduceat(marks, np.arange(0, len(marks), 8 // type_.bits))
    elif marks is not None:
        marks = np.repeat(marks, type_.bits // 8)
    return Data(as_bytes(tensor.array, type_.scalar, type_.bits), 1, marks)


def allocate(
    machine: Executor, op: Op | None, size: int, name: str, scope: str | None = None
) -> Region:
    machine.room_for([size])
    machine.spend(size // 4)
    whole = -(-size // _ALIGNMENT) * _ALIGNMENT
    mark = machine.mark(op, "gives memory that nothing writes", from_data=False)
    marks = None if mark is None else np.full(whole, mark, np.int32)
    return Region(Buffer(np.zeros(whole, np.uint8), marks, name, scope), 0, size)


@dataclass(frozen=True)
class Pointer:
    region: Region
    """What may be reached from it."""
    address: Data = field(default_factory=lambda: index(0))
    """From the region's start. A vector for a vector of pointers."""
    checked: bool = False
    """Outside the region a read gives zero, and a write is dropped."""
    by_words: bool = False
    """An integer may hold narrower elements, of which some are defined and some are not."""

    def plus(self, offset: Data, bits: int) -> "Pointer":
        """That many elements further on."""
        base, rank = self.address, max(self.address.rank, offset.rank)
        own, more = (
            one.reshaped(one.shape + (1,) * (rank - one.rank)) if one.rank < rank else one
            for one in (base, offset)
        )
        array = own.array + more.array.astype(np.int64) * bits
        address = Data(array, rank, join(own.marks, more.marks))
        return Pointer(self.region, address, self.checked, self.by_words)

    def merged(self, machine: Executor, mask: Array, other: "Pointer") -> "Pointer":
        if self.region != other.region:
            raise DivergenceError(mask)
        return replace(self, address=machine.merged(mask, self.address, other.address))


@dataclass(frozen=True)
class MemRef:
    """A memref, or the part of a binding that a kernel sees as a tensor. Each lane has its own."""

    base: Pointer
    type: Type
    offset: Data
    sizes: tuple[Array, ...]
    strides: tuple[Array, ...]

    @staticmethod
    def dense(base: Pointer, type_: Type, sizes: Sequence[Array]) -> "MemRef":
        strides = tuple(math.prod(sizes[axis + 1 :]) for axis in range(len(sizes)))
        return MemRef(base, type_, index(0), tuple(sizes), strides)

    def shape(self, machine: Executor) -> Shape:
        return tuple(map(machine.uniform, self.sizes))

    def pointer(self, indices: Sequence[Data]) -> Pointer:
        """The indices are scalars, or vectors that broadcast against each other."""
        rank = max((one.rank for one in indices), default=0)
        flat, marks = trailing(self.offset.array, rank), self.offset.marks
        marks = None if marks is None else trailing(marks, rank)
        for one, stride in zip(indices, self.strides, strict=True):
            one = one if one.rank == rank else one.reshaped((1,) * rank)
            flat, marks = flat + one.array * trailing(stride, rank), join(marks, one.marks)
        return self.base.plus(Data(flat, rank, marks), self.type.bits)

    def every(self, machine: Executor) -> Pointer:
        shape = self.shape(machine)
        machine.room_for(shape + machine.lanes.shape)
        return self.pointer([Data(axis, len(shape)) for axis in np.indices(shape, sparse=True)])

    def merged(self, machine: Executor, mask: Array, other: "MemRef") -> "MemRef":
        def pick(ours: Sequence[Array], theirs: Sequence[Array]) -> tuple[Array, ...]:
            return tuple(np.where(mask, *pair) for pair in zip(ours, theirs, strict=True))

        return replace(
            self,
            base=self.base.merged(machine, mask, other.base),
            offset=machine.merged(mask, self.offset, other.offset),
            sizes=pick(self.sizes, other.sizes),
            strides=pick(self.strides, other.strides),
        )


def load(
    machine: Executor, op: Op, at: Pointer, element: Element, bits: int, mask: Array = None
) -> Data:
    """Elements that the mask leaves out are not read, and hold anything."""
    buffer, rank = at.region.buffer, at.address.rank
    places, inside = places_of(machine, at, bits)
    machine.spend(places.size)
    marks = at.address.marks
    if inside is not None:
        if not at.checked:
            marks = join(marks, machine.mark(op, f"reads outside {buffer.name}", ~inside))
        if at.region.size * 8 < bits:
            return Data(held(np.zeros(places.shape, element.dtype), element), rank, marks)
    first, size = places >> 3, whole_bytes(bits)
    if bits < 8:
        raw = (buffer.data[first] >> (places & 7).astype(np.uint8)) & (2**bits - 1)
    else:
        raw = np.ascontiguousarray(buffer.data[_bytes(first, size)])
    array = np.asarray(raw).view(element.dtype).reshape(places.shape)
    if buffer.marks is not None:
        own = buffer.marks[_bytes(first, size)]
        padded = at.by_words and array.dtype.kind == "i" and machine.follows != "inputs"
        own = own.min(-1) if padded else own.max(-1)
        marks = join(marks, own if inside is None else own * inside)
    if at.checked and inside is not None:
        array = np.where(inside, array, np.zeros((), array.dtype))
    if (watch := _watch(machine, buffer)) and bits >= 8:
        who = agents(machine.lanes.workgroup, machine.lanes.thread)
        first, who = _running(machine, rank, mask, inside, first, trailing(who, rank))
        machine.note(watch.read(op, first, who, machine.epoch, size))
    return Data(held(array, element), rank, marks).tidied()


def store(
    machine: Executor,
    op: Op,
    at: Pointer,
    value: Data,
    element: Element,
    bits: int,
    mask: Array = None,
) -> None:
    buffer, rank = at.region.buffer, at.address.rank
    places, inside = places_of(machine, at, bits)
    if inside is not None and not at.checked and machine.stray is None:
        (outside,) = _running(machine, rank, mask, ~inside, at.address.array)
        if outside.size:
            own, count = int(outside[0]) // bits, at.region.size * 8 // bits
            machine.note_stray(op, f"writes element {own:,} of a buffer that has {count:,}")
    marks = join(value.marks, at.address.marks)
    _prepare(machine, buffer, marks)
    who = trailing(agents(machine.lanes.workgroup, machine.lanes.thread), rank)
    codes, marks = stored(np.asarray(value.array), element), 0 if marks is None else marks
    places, codes, marks, who = _running(machine, rank, mask, inside, places, codes, marks, who)
    machine.spend(2 * places.size)
    first, size = places >> 3, whole_bytes(bits)
    touched, raw = _bytes(first, size), np.ascontiguousarray(codes)[:, None].view(np.uint8)
    watch = _watch(machine, buffer) if bits >= 8 else None
    changes = watch and (buffer.data[touched] != raw).any(-1)
    if watch and buffer.marks is not None:
        changes = changes | (buffer.marks[first] != marks)
    if bits < 8:
        shift = (places & 7).astype(np.uint8)
        np.bitwise_and.at(buffer.data, first, ~(np.uint8(2**bits - 1) << shift))
        np.bitwise_or.at(buffer.data, first, raw[:, 0] << shift)
    else:
        buffer.data[touched] = raw
    if buffer.marks is not None:
        buffer.marks[touched] = marks[:, None]
    if watch:
        lost, epoch = (buffer.data[touched] != raw).any(-1), machine.epoch
        machine.note(watch.overwrite(op, first[changes], who[changes], epoch, size))
        machine.note(watch.write(op, first[changes | lost], who[changes | lost], epoch, size))
        at_odds = lost & (marks == 0)
        if at_odds.any():
            one = int(np.argmax(at_odds))
            other = int(who[np.argmax((first == first[one]) & ~lost)])
            if other != who[one]:
                machine.note(watch.collision(op, first[one], size, int(who[one]), other))


def _bytes(first: Array, size: int) -> Array:
    return np.asarray(first)[..., None] + np.arange(size)


def places_of(machine: Executor, at: Pointer, bits: int) -> tuple[Array, Array]:
    """Addresses in the buffer, and which of them lie inside the region. None if all do."""
    address, (buffer, offset, size) = np.asarray(at.address.array), at.region
    inside: Array = (address >= 0) & (address <= 8 * size - bits)
    if inside.all():
        inside = None
    else:
        address = np.where(inside, address, 0)
    if buffer.scope and buffer.scope in machine.lanes.slots:
        slot, count = machine.lanes.slots[buffer.scope]
        if (have := len(buffer.data) // max(buffer.size, 1)) < count:
            machine.room_for([count * buffer.size])
            grow = [buffer.data, buffer.marks]
            buffer.data, buffer.marks = (
                None if a is None else np.resize(a, count * buffer.size) for a in grow
            )
            buffer.watch = buffer.watch if have == count else None
        address = address + trailing(slot, at.address.rank) * 8 * buffer.size
    return np.asarray(address + 8 * offset), inside


def _running(
    machine: Executor, rank: int, mask: Array, inside: Array, *arrays: Array
) -> list[Array]:
    """Flat, and only where the access is really made."""
    keep = None if machine.lanes.active is None else trailing(machine.lanes.active, rank)
    for other in (mask, inside):
        keep = other if keep is None else keep if other is None else keep & other
    if keep is None:
        return [array.ravel() for array in np.broadcast_arrays(*arrays)]
    keep, *spread = np.broadcast_arrays(keep, *arrays)
    return [array[keep] for array in spread]


def _prepare(machine: Executor, buffer: Buffer, marks: Array) -> None:
    if machine.journal is not None and buffer not in machine.journal:
        before = buffer.marks if buffer.marks is None else buffer.marks.copy()
        machine.journal[buffer] = buffer.data.copy(), before
    if buffer.constant or not buffer.data.flags.writeable:
        buffer.data, buffer.constant = buffer.data.copy(), False
    if marks is not None and buffer.marks is None:
        buffer.marks = np.zeros(len(buffer.data), np.int32)


def _watch(machine: Executor, buffer: Buffer) -> Watch | None:
    """Only memory that several lanes share, and that the kernel may write, is watched."""
    kernel, slots = machine.kernel, machine.lanes.slots
    if machine.races is None or machine.races or kernel is None or not slots:
        return None
    if buffer.scope == "thread" or not (buffer.scope or buffer in kernel.written):
        return None
    if buffer.watch is None:
        machine.room_for([16 * len(buffer.data)])
        team = _acting_as_one(kernel.stage, buffer)
        buffer.watch = Watch(len(buffer.data), buffer.element_at, team, buffer.scope is not None)
    return buffer.watch


def _acting_as_one(stage: Threading | None, buffer: Buffer) -> int:
    """How many neighbouring threads cannot race with each other.

    IREE's kernels lean on a subgroup's threads staying in step, in all but shared memory.
    """
    return max(stage.subgroups, default=1) if stage and (stage.in_step or not buffer.scope) else 1
