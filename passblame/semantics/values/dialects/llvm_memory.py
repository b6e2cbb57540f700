"""The LLVM dialect's pointers, aggregates and constants, and the way into a CPU kernel."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from passblame.model.elements import Element
from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Type, split_list
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values import memory
from passblame.semantics.values.data import Array, Data, choose, index, wrapped
from passblame.semantics.values.indexing import grid
from passblame.semantics.values.launch import Running, running
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import Pointer, Region, allocate, bytes_of

dialect = Dialect[Executor]()

_ARRAY = re.compile(r"(?:!llvm\.)?array<(\d+) x (.*)>")
_PAIR = re.compile(r"(?:!llvm\.)?struct<\((\w+), \1\)>")
"""A complex number."""
_DYNAMIC_INDEX = -(1 << 31)
_SHARED_SPACE = 3


@dataclass(frozen=True)
class Aggregate:
    """A struct or an array, as a value. A member that was never set is poison."""

    members: dict[int, Value] = field(default_factory=dict)

    def merged(self, machine: Executor, mask: Array, other: "Aggregate") -> "Aggregate":
        both = {
            n: machine.merged(mask, own, other.members.get(n)) for n, own in self.members.items()
        }
        return Aggregate(other.members | both)


@dataclass(frozen=True)
class Table:
    """A pointer to values that are not laid out as bytes: the runtime's structs, and pointers."""

    entries: Sequence[Value]


@dialect.op("llvm.func")
def arguments(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Those of a CPU kernel, as in the runtime's `executable_library.h`."""
    kernel = running(machine)
    if kernel.stage:
        return _of_a_gpu_kernel(kernel, op)
    if op.text("function_type") != "!llvm.func<i32 (ptr, ptr, ptr)>":
        raise UnsupportedError("passblame cannot execute a kernel with this signature")
    bindings = kernel.dispatch.bindings
    kernel.written.update(region.buffer for region in bindings if not region.buffer.constant)
    i16, i32 = (op.module.parse_type(name).scalar for name in ("i16", "i32"))

    def triple(numbers: Sequence[Array]) -> list[Data]:
        return [
            Data(wrapped(np.int64(n), e)) for n, e in zip(numbers, (i32, i32, i16), strict=True)
        ]

    state = [
        *triple((1, 1, 1)),
        Data(np.int16(len(kernel.dispatch.constants))),
        *triple(kernel.count),
        Data(np.int8(1)),
        Data(np.int8(len(bindings))),
        Pointer(kernel.push_constants(op)),
        Table([Pointer(region) for region in bindings]),
        Table([index(region.size) for region in bindings]),
    ]
    own = [*triple([one.array for one in kernel.ids]), Data(np.int16(0)), Data(np.int32(0))]
    environment = Pointer(Region.over(np.zeros(256, np.uint8), "the environment"))
    return [environment, *(Table([Aggregate(dict(enumerate(s)))]) for s in (state, own))]


def _of_a_gpu_kernel(kernel: Running, op: Op) -> list[Value]:
    """A pointer for each binding, and then the push constants."""
    types, (bindings, constants) = (
        op.regions[0][0].argument_types,
        (kernel.dispatch.bindings, kernel.dispatch.constants),
    )
    pointers = sum(type_.text.startswith("!llvm.ptr") for type_ in types)
    if pointers != len(bindings) or len(types) > pointers + len(constants):
        raise UnsupportedError("passblame cannot execute a kernel with this signature")
    marks = split_list((op.text("arg_attrs") or "[]")[1:-1]) or [""] * pointers
    for region, attributes in zip(bindings, marks, strict=False):
        if not (region.buffer.constant or "llvm.readonly" in attributes):
            kernel.written.add(region.buffer)
    return [*map(Pointer, bindings), *constants[: len(types) - pointers]]


def size_of(op: Op, text: str) -> int:
    """The bits from one value of the type to the next."""
    if array := _ARRAY.fullmatch(text):
        return int(array[1]) * size_of(op, array[2])
    if pair := _PAIR.fullmatch(text):
        return 2 * size_of(op, pair[1])
    if re.match(r"(!llvm\.)?ptr\b", text):
        return 64
    type_ = op.module.parse_type(text)
    if not type_.bits:
        raise UnsupportedError(f"passblame does not know the size of {text[:60]}")
    return max(8, 1 << (type_.static_count * _bits(type_) - 1).bit_length())


def _bits(type_: Type) -> int:
    """In a vector, narrow elements are packed."""
    return type_.width if type_.kind == "vector" else max(type_.bits, 8)


@dialect.op("llvm.mlir.constant")
def constant(machine: Executor, op: Op, args: list[Value]) -> Value:
    def nested(data: Data) -> Value:
        if data.rank <= 1:
            return data
        return Aggregate({n: nested(data.at([n])) for n in range(data.shape[0])})

    return nested(machine.constants.value(op, "value", op.type))


@dialect.op("llvm.mlir.poison", "llvm.mlir.undef")
def poison(machine: Executor, op: Op, args: list[Value]) -> Value:
    if not op.type.bits:
        return Aggregate()
    return machine.undefined(op, op.type, op.type.shape(), "gives poison")


@dialect.op("llvm.mlir.zero")
def zero(machine: Executor, op: Op, args: list[Value]) -> Value:
    if op.type.bits:
        return Data(poison(machine, op, args).array, len(op.type.dims))
    if not op.type.text.startswith("!llvm.ptr"):
        raise UnsupportedError(f"passblame cannot execute {op.name} for {op.type.text[:60]}")
    return Pointer(Region.over(np.zeros(0, np.uint8), "the null pointer"))


@dialect.op("llvm.mlir.addressof")
def address_of(machine: Executor, op: Op, args: list[Value]) -> Value:
    kernel, name = running(machine), op.references("global_name")[0]
    if name not in kernel.globals:
        definition = kernel.symbol(name)
        text = definition.text("value") or ""
        if text.startswith("dense"):
            type_ = op.module.parse_type(text.rpartition(" : ")[2])
            data = bytes_of(machine.constants.value(definition, "value", type_), type_).array
            region = Region.over(data, f"the constant @{name}", constant=True)
        elif definition.integers("addr_space") == [_SHARED_SPACE]:
            size = size_of(op, definition.text("global_type") or "") // 8
            if not size and kernel.form:
                size = sum(kernel.form.kernel.export.integers("workgroup_local_memory"))
            region = allocate(machine, op, size, f"the shared memory @{name}", "workgroup")
        else:
            raise UnsupportedError(f"passblame cannot read the global @{name}")
        kernel.globals[name] = Pointer(region)
    return kernel.globals[name]


@dialect.op("llvm.extractvalue")
def extract_value(machine: Executor, op: Op, args: list[Value]) -> Value:
    value = args[0]
    for position in op.integers("position"):
        if position not in value.members:
            return poison(machine, op, [])
        value = value.members[position]
    return value


@dialect.op("llvm.insertvalue")
def insert_value(machine: Executor, op: Op, args: list[Value]) -> Value:
    def put(whole: Aggregate, path: Sequence[int]) -> Aggregate:
        member = put(whole.members.get(path[0], Aggregate()), path[1:]) if path[1:] else args[1]
        return Aggregate(whole.members | {path[0]: member})

    return put(args[0], op.integers("position"))


@dialect.op("llvm.alloca")
def alloca(machine: Executor, op: Op, args: list[Value]) -> Value:
    size = machine.number(args[0]) * size_of(op, op.text("elem_type") or "") // 8
    return Pointer(allocate(machine, op, size, f"the buffer from {op.name}", "thread"))


@dialect.op("llvm.getelementptr")
def element_pointer(machine: Executor, op: Op, args: list[Value]) -> Value:
    base, dynamic = args[0], iter(args[1:])
    indices = [
        next(dynamic) if n == _DYNAMIC_INDEX else index(n)
        for n in op.integers("rawConstantIndices")
    ]
    if isinstance(base, Table):
        return Table(base.entries[machine.number(indices[0]) :])
    if not isinstance(op.for_values, list):
        types = [op.text("elem_type") or ""]
        while len(types) < len(indices):
            inner = _ARRAY.fullmatch(types[-1]) or _PAIR.fullmatch(types[-1])
            types.append(inner.groups()[-1] if inner else op.module.parse_type(types[-1]).element)
        op.for_values = [size_of(op, text) for text in types]
    for at, bits in zip(indices, op.for_values, strict=True):
        base = base.plus(at, bits)
    return base


@dialect.op("llvm.addrspacecast")
def cast(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0]


@dialect.op("llvm.inttoptr")
def integer_to_pointer(machine: Executor, op: Op, args: list[Value]) -> Value:
    """A memref's descriptor holds a made-up address, for memory that is never freed."""
    if args[0].lanes or int(args[0].array) % 2**32 != 0xDEADBEEF:
        raise UnsupportedError("passblame cannot follow a pointer that is made from an integer")
    return Pointer(Region.over(np.zeros(0, np.uint8), "an address that is never used"))


@dialect.op("llvm.ptrtoint")
def pointer_to_integer(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Each binding is as well aligned as can be."""
    return Data(wrapped(args[0].address.array // 8, op.type.scalar))


@dialect.op(
    "llvm.intr.assume", "llvm.intr.prefetch", "llvm.intr.lifetime.start", "llvm.intr.lifetime.end"
)
def nothing(machine: Executor, op: Op, args: list[Value]) -> None:
    """These move no data."""


def _elements(at: Value, type_: Type) -> Pointer:
    if not isinstance(at, Pointer) or not type_.bits:
        raise UnsupportedError(f"passblame cannot load or store {type_.text[:60]} there")
    spread = type_.dims and not at.address.rank
    return at.plus(grid(type_.shape())[0], _bits(type_)) if spread else at


def _parts(op: Op, at: Pointer, type_: Type) -> list[tuple[Pointer, Element, int]]:
    """Of a complex number, and of nothing else."""
    pair = _PAIR.fullmatch(type_.text)
    if pair is None:
        return []
    part = op.module.parse_type(pair[1])
    return [(at.plus(index(n), part.bits), part.scalar, part.bits) for n in range(2)]


@dialect.op("llvm.load")
def load(machine: Executor, op: Op, args: list[Value]) -> Value:
    if isinstance(args[0], Table):
        return args[0].entries[0]
    if parts := _parts(op, args[0], op.type):
        return Aggregate({n: memory.load(machine, op, *part) for n, part in enumerate(parts)})
    return memory.load(machine, op, _elements(args[0], op.type), op.type.scalar, _bits(op.type))


@dialect.op("llvm.intr.masked.load", "llvm.intr.masked.gather")
def masked_load(machine: Executor, op: Op, args: list[Value]) -> Value:
    at, mask, *passed = args
    keep = mask.array != 0
    result = memory.load(machine, op, _elements(at, op.type), op.type.scalar, _bits(op.type), keep)
    return choose(keep, result, passed[0] if passed else poison(machine, op, [])).marked(mask.marks)


@dialect.op("llvm.store", "llvm.intr.masked.store", "llvm.intr.masked.scatter")
def store(machine: Executor, op: Op, args: list[Value]) -> None:
    (value, at, *masks), type_ = args, op.operand_types[0]
    if parts := _parts(op, at, type_):
        for number, (place, element, bits) in enumerate(parts):
            memory.store(machine, op, place, value.members[number], element, bits)
        return
    keep = masks[0].array != 0 if masks else None
    memory.store(machine, op, _elements(at, type_), value, type_.scalar, _bits(type_), keep)


@dialect.op("llvm.intr.memcpy", "llvm.intr.memmove")
def copy(machine: Executor, op: Op, args: list[Value]) -> None:
    byte, (steps,) = op.module.parse_type("i8").scalar, grid([machine.number(args[2])])
    data = memory.load(machine, op, args[1].plus(steps, 8), byte, 8)
    memory.store(machine, op, args[0].plus(steps, 8), data, byte, 8)
