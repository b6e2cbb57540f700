"""The values that a program handles. Scalars are plain ints, and a null reference is None."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from passblame.model.elements import whole_bytes
from passblame.semantics.ir import Op
from passblame.semantics.ir.numbers import unsigned
from passblame.semantics.ir.types import Shape, Type
from passblame.semantics.machine import Value
from passblame.semantics.trace.contents import Contents, Fill, Opaque, Provenance


@dataclass(frozen=True)
class UnknownValue:
    """A value that could not be worked out."""

    reason: str
    reads: tuple[Contents, ...] = field(default=(), compare=False)
    """For a scalar in a kernel: the tensor data that it is computed from."""


@dataclass(frozen=True)
class Dropped:
    """A reference that the VM has let go of, and must not use again."""


@dataclass(frozen=True)
class Handle:
    """A device, an allocator or the like, where only identity matters."""

    name: str


@dataclass(frozen=True, eq=False)
class Tensor:
    type: Type
    shape: Shape
    contents: Contents

    @staticmethod
    def of(type_: Type, shape: Shape, source: Provenance | None) -> "Tensor":
        length = bit_count(type_, shape)
        return Tensor(type_, shape, Contents.of(source, length) if source else Contents(length))


def data_behind(values: Sequence[Value]) -> tuple[Contents, ...]:
    """The contents of the tensors, and then what the unknown scalars were read from."""
    reads = {
        c.digest: c for value in values if isinstance(value, UnknownValue) for c in value.reads
    }
    return (*(value.contents for value in values if isinstance(value, Tensor)), *reads.values())


def bit_count(type_: Type, shape: Sequence[int]) -> int:
    return math.prod(shape) * type_.bits


def splat(value: Value, type_: Type) -> Provenance:
    """One scalar, repeated as a tensor of `type_` stores it."""
    if isinstance(value, int):
        return Fill(unsigned(value, type_.width), type_.bits)
    return Opaque(value.reason if isinstance(value, UnknownValue) else f"a {type_.element} scalar")


def describe(shape: Sequence[int], element: str) -> str:
    return "x".join([*map(str, shape), element])


@dataclass(eq=False)
class Storage:
    size: int
    contents: Contents
    name: str
    op: Op | None = None
    owner: str | None = None
    """`caller` or `constant`, for memory that the program did not allocate."""
    declared_mutable: bool = False
    symbol: str = ""
    """Of a constant that has one."""


@dataclass(frozen=True, eq=False)
class View:
    """A range of a buffer, in bytes: a resource, a HAL buffer, a binding or a host buffer."""

    buffer: Storage
    offset: int
    size: int

    @staticmethod
    def over(contents: Contents, name: str, owner: str | None = None) -> "View":
        size = whole_bytes(contents.length)
        return View(Storage(size, contents, name, owner=owner), 0, size)

    def part(self, offset: int, size: int) -> "View":
        return View(self.buffer, self.offset + offset, size)

    def read(self, start: int = 0, bits: int | None = None) -> Contents:
        length = 8 * self.size if bits is None else bits
        return self.buffer.contents.slice(8 * self.offset + start, length)

    def write(self, contents: Contents, start: int = 0) -> None:
        self.buffer.contents = self.buffer.contents.replaced(8 * self.offset + start, contents)

    def text(self) -> str | None:
        value = self.read().value()
        if value is None:
            return None
        return value.to_bytes(self.size, "little").decode(errors="replace")


@dataclass(eq=False)
class BufferView:
    view: View
    shape: Shape
    bits: int
    element: str
    export: Op | None = None
    """The op that made it, unless the caller did."""


@dataclass(eq=False)
class Fence:
    """A timepoint or a fence. Bit n of `done` says that submission n has finished by then."""

    done: int = 0


@dataclass(frozen=True)
class Executable:
    name: str


@dataclass(frozen=True)
class Export:
    executable: str
    name: str


@dataclass(eq=False)
class CommandBuffer:
    waves: list[list[Callable[[Sequence[View | None]], None]]] = field(default_factory=lambda: [[]])
    """The commands between barriers. Each is given the binding table when it runs."""


@dataclass(eq=False)
class Window:
    """The part of a binding that a kernel sees as one tensor or memref."""

    binding: int
    view: View
    offset: int
    type: Type
    shape: Shape | None = None
