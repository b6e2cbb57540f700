"""Records what each dispatch is given and gives, so that it can be made again on its own."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from passblame.model.elements import whole_bytes
from passblame.semantics.ir.types import Shape, Type
from passblame.semantics.values.computing import Computation, Way, counted, executing
from passblame.semantics.values.data import Array, Data
from passblame.semantics.values.launch import Dispatch, Running, dispatch
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import Buffer, Region, allocate, bytes_of
from passblame.semantics.values.program import Shaped

PATTERN = 0x5B
"""What a dispatch finds where nothing was written. It is large in every type, and no NaN."""
_ALIKE, _EACH_KERNEL, _MOST_BYTES = 3, 24, 1 << 30
_LARGEST = 1 << 28
"""Of one dispatch's buffers. With their marks and copies, they take some 20 times as much."""


@dataclass(frozen=True)
class BoundTensor:
    """One tensor of a dispatch, in the buffers of the recorded run."""

    binding: int
    region: Region
    type: Type
    shape: Shape
    writable: bool
    before: Data
    """Its bytes."""

    @property
    def encoded(self) -> bool:
        """Its layout is for the translation to choose, so only its consumers can tell it right."""
        return "encoding" in self.type.encoding and "packed_storage" not in self.type.encoding

    @property
    def contents(self) -> Array:
        marks = self.before.marks
        return (
            self.before.array
            if marks is None
            else np.where(marks, np.uint8(PATTERN), self.before.array)
        )


@dataclass(frozen=True)
class Recorded:
    call: Dispatch
    windows: Sequence[BoundTensor]
    feeds: tuple[int, ...]
    """The earlier dispatches that write its encoded operands, at any remove."""

    @property
    def inputs(self) -> list[BoundTensor]:
        return [window for window in self.windows if not window.encoded]

    @property
    def outputs(self) -> list[BoundTensor]:
        return [window for window in self.inputs if window.writable]


@dataclass
class Recorder:
    recorded: list[Recorded] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why some dispatch of a kernel cannot be made on its own."""
    _calls: Counter[object] = field(default_factory=Counter)
    _encoders: dict[tuple[Buffer, int], int | None] = field(default_factory=dict)
    _bytes: int = 0

    def __call__(self, machine: Executor, call: Dispatch, make: Callable[[], Running]) -> None:
        buffers = {region.buffer for region in call.bindings if not region.buffer.constant}
        if sum(buffer.size for buffer in buffers) > _LARGEST:
            self.skipped[make().name] = "its buffers are too large for it to be made on its own"
            self._encoders = {key: n for key, n in self._encoders.items() if key[0] not in buffers}
            return
        journal: dict[Buffer, tuple[Array, Array]] = {}
        machine.journal = journal
        kernel, machine.journal = make(), None
        windows = self._windows(kernel, journal)
        keys = {(w.region.buffer, w.region.offset): w for w in windows or () if w.encoded}
        feeds = [self._encoders.get(key) for key, w in keys.items() if w.type.access != "writeonly"]
        alike = (call.place, *(constant.array.item() for constant in call.constants))
        number = None
        if windows is None or None in feeds:
            self.skipped[kernel.name] = "what it reads cannot be set up on its own"
        elif self._bytes > _MOST_BYTES:
            self.skipped[kernel.name] = "the dispatches have too much data to keep"
        elif any(w.writable for w in keys.values()) or (
            self._calls[alike] < _ALIKE and self._calls[call.place] < _EACH_KERNEL
        ):
            number = len(self.recorded)
            self._calls.update((alike, call.place))
            self._bytes += sum(window.region.size for window in windows)
            direct = [feed for feed in feeds if feed is not None]
            every = {*direct, *(earlier for n in direct for earlier in self.recorded[n].feeds)}
            self.recorded.append(Recorded(call, windows, tuple(sorted(every))))
        self._encoders |= {key: number for key, window in keys.items() if window.writable}

    @staticmethod
    def _windows(
        kernel: Running, journal: dict[Buffer, tuple[Array, Array]]
    ) -> list[BoundTensor] | None:
        windows = []
        for binding, memory, writable in kernel.windows:
            numbers = (memory.base.address.array, *memory.sizes)
            if any(map(np.ndim, numbers)) or "strided" in memory.type.encoding:
                return None
            start, shape = int(numbers[0]) // 8, tuple(map(int, memory.sizes))
            size = whole_bytes(math.prod(shape) * memory.type.bits)
            if not 0 <= start <= memory.base.region.size - size:
                return None
            region = memory.base.region.part(start, size)
            buffer = region.buffer
            data, marks = journal.get(buffer, (buffer.data, buffer.marks))
            before = Data(data, 1, marks).at([slice(region.offset, region.offset + size)]).tidied()
            before = before if buffer.constant else before.moved(np.copy)
            windows.append(BoundTensor(binding, region, memory.type, shape, writable, before))
        return windows


def again(
    machine: Executor, recorded: Sequence[Recorded], number: int, way: Way, *, marked: bool
) -> Computation:
    """Makes a dispatch, after those that feed it, in buffers that hold nothing else.

    Unless it is `marked`, what was undefined in its tensors holds the pattern, as in a real run.
    """
    buffers: dict[Buffer, Buffer] = {}

    def own(region: Region) -> Region:
        old = region.buffer
        if old not in buffers:
            buffers[old] = _stand_in(machine, old, way)
        return region._replace(buffer=buffers[old])

    group = [recorded[n] for n in (*recorded[number].feeds, number)]
    tagged = inputs_of(recorded, number)[way.tags[0]] if way.tags else None
    for name, window in _named(group[-1]):
        place = window.region.offset, window.type.bits, window.shape
        own(window.region).buffer.tensors.append((name, *place))
    with executing():
        for one in group:
            for window in (w for w in one.inputs if not w.region.buffer.constant):
                kept = window.before.marks if marked and not way.tags else None
                blank = None if kept is None else machine.mark(None, "nothing writes it", kept > 0)
                own(window.region).write(machine, Data(window.contents, 1, blank))
            if way.tags and tagged and any(window is tagged for window in one.inputs):
                _tag(own(whole_of(tagged)[0]), tagged, way.tags[1])
            dispatch(machine, replace(one.call, bindings=[own(b) for b in one.call.bindings]))
    results, untouched = [], []
    for window in group[-1].outputs:
        after = own(window.region).tensor(window.type, window.shape)
        before = Region.over(window.contents, "").tensor(window.type, window.shape)
        results.append(Shaped(after, window.type, f"binding {window.binding}"))
        untouched.append((after.array == before.array) & (after.marks is None or after.marks == 0))
    return Computation(results, machine, untouched)


def _named(one: Recorded) -> Iterator[tuple[str, BoundTensor]]:
    for number, window in enumerate(one.outputs):
        yield "its result" if len(one.outputs) == 1 else f"its result {number}", window
    yield from ((f"its binding {w.binding}", w) for w in one.inputs if not w.writable)


def inputs_of(recorded: Sequence[Recorded], number: int) -> list[BoundTensor]:
    group = (recorded[n] for n in (*recorded[number].feeds, number))
    return [window for one in group for window in one.inputs if window.type.access != "writeonly"]


def whole_of(window: BoundTensor) -> tuple[Region, Shape]:
    """The caller's own tensor, if the window is a part of one, or else the window."""
    buffer = window.region.buffer
    if buffer.shape is not None and math.prod(buffer.shape) * window.type.bits == 8 * buffer.size:
        return Region(buffer, 0, buffer.size), buffer.shape
    return window.region, window.shape


def _stand_in(machine: Executor, old: Buffer, way: Way) -> Buffer:
    if old.constant:
        return Buffer(old.data, None, old.name, constant=True)
    buffer = allocate(machine, None, old.size, old.name).buffer
    if buffer.marks is not None:
        buffer.marks[:] = machine.mark(None, "it comes from memory outside the dispatch's tensors")
    return buffer


def _tag(region: Region, window: BoundTensor, backwards: bool) -> None:
    shape = whole_of(window)[1]
    zeros = np.zeros(shape, window.type.scalar.dtype)
    tags = bytes_of(Data(zeros, len(shape), counted(shape, backwards)), window.type).marks
    region.buffer.marks = np.zeros(len(region.buffer.data), np.int32)
    region.buffer.marks[region.offset : region.offset + region.size] = tags
