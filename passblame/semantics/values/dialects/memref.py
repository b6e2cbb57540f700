"""The `memref` dialect, and the ops that pass between memory and tensors."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from passblame.model.elements import whole_bytes
from passblame.semantics.ir import Op
from passblame.semantics.ir.affine import AffineMap, parse_map
from passblame.semantics.ir.shapes import derive_shape, reassociation
from passblame.semantics.ir.slices import kept_axes
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values import memory
from passblame.semantics.values.data import Array, Data, index, join
from passblame.semantics.values.dialects.tensor import reshaped, slice_parts
from passblame.semantics.values.gpu.threads import acting
from passblame.semantics.values.indexing import as_tensor, deliver, gather, scatter
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import MemRef, Pointer, Region, allocate, bytes_of
from passblame.semantics.values.overlaps import is_one_view, note_overlaps

dialect = Dialect[Executor]()


def _allocated(machine: Executor, op: Op, type_: Type, shape: tuple[int, ...]) -> MemRef:
    """Inside a kernel, each workgroup has its own, and each thread unless they are to share it."""
    scope = "workgroup" if "workgroup" in type_.encoding.lower() else "thread"
    size = whole_bytes(math.prod(shape) * type_.bits)
    name = f"the {'shared memory' if scope == 'workgroup' else 'buffer'} from {op.name}"
    region = allocate(machine, op, size, name, scope if machine.kernel else None)
    return MemRef.dense(Pointer(region), type_, shape)


def subview(op: Op, source: MemRef, type_: Type, args: list[Value]) -> MemRef:
    offsets, sizes, strides = slice_parts(op, args)
    moved = sum(at.array * stride for at, stride in zip(offsets, source.strides, strict=True))
    marks = join(source.offset.marks, *(at.marks for at in offsets))
    kept = kept_axes(op, type_)
    return replace(
        source,
        offset=Data(source.offset.array + moved, 0, marks),
        sizes=tuple(sizes[axis].array for axis in kept),
        strides=tuple(source.strides[axis] * strides[axis].array for axis in kept),
    )


@dialect.op("memref.alloc", "memref.alloca")
def alloc(machine: Executor, op: Op, args: list[Value]) -> Value:
    if "strided" in op.type.encoding or "affine_map" in op.type.encoding:
        raise UnsupportedError(f"passblame cannot allocate a {op.type.text}")
    return _allocated(machine, op, op.type, op.type.shape(machine.numbers(args)))


@dialect.op("memref.dealloc", "memref.prefetch")
def nothing(machine: Executor, op: Op, args: list[Value]) -> None:
    """These move no data."""


@dialect.op("memref.cast", "memref.memory_space_cast", "memref.assume_alignment")
def cast(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0]


@dialect.op("memref.get_global")
def get_global(machine: Executor, op: Op, args: list[Value]) -> Value:
    kernel, name = machine.kernel or machine, op.references("name")[0]
    if name not in kernel.globals:
        definition = machine.kernel.symbol(name) if machine.kernel else op.module.symbols[name]
        if (definition.text("initial_value") or "unit") == "unit":
            kernel.globals[name] = _allocated(machine, op, op.type, op.type.shape())
        else:
            data = bytes_of(machine.constants.value(definition, "initial_value", op.type), op.type)
            region = Region.over(data.array, f"the constant @{name}", constant=True)
            kernel.globals[name] = MemRef.dense(Pointer(region), op.type, op.type.shape())
    return kernel.globals[name]


@dialect.op("memref.load")
def load(machine: Executor, op: Op, args: list[Value]) -> Value:
    if op.type.dims:
        at = _vector_at(args[0], args[1:], op.type)
        return memory.load(machine, op, at, op.type.scalar, op.type.bits)
    return gather(machine, op, args[0], args[1:])


@dialect.op("memref.store")
def store(machine: Executor, op: Op, args: list[Value]) -> None:
    if (type_ := op.operand_types[0]).dims:
        at = _vector_at(args[1], args[2:], type_)
        memory.store(machine, op, at, args[0], type_.scalar, type_.bits)
    else:
        scatter(machine, op, args[1], args[2:], args[0])


def _vector_at(source: MemRef, indices: Sequence[Data], vector: Type) -> Pointer:
    """In memory whose elements are vectors."""
    steps = Data(np.arange(vector.static_count).reshape(vector.shape()), len(vector.dims))
    return source.pointer(indices).plus(steps, vector.bits)


@dialect.op("memref.copy", "iree_codegen.store_to_buffer")
def copy(machine: Executor, op: Op, args: list[Value]) -> None:
    if is_one_view(machine, *args):
        return
    with acting(machine, op):
        source = as_tensor(machine, op, args[0])
        deliver(machine, op, args[1:], [reshaped(op, source, args[1].shape(machine))])
    if op.name == "memref.copy":
        loops = tuple(f"d{n}" for n in range(source.rank))
        note_overlaps(machine, op, [AffineMap(loops, loops)] * 2, args, [source] * 2, 1)


@dialect.op("iree_codegen.load_from_buffer", "bufferization.to_tensor")
def to_tensor(machine: Executor, op: Op, args: list[Value]) -> Value:
    return as_tensor(machine, op, args[0])


@dialect.op("bufferization.to_buffer", "bufferization.to_memref")
def to_buffer(machine: Executor, op: Op, args: list[Value]) -> Value:
    buffer = _allocated(machine, op, op.type, args[0].shape)
    deliver(machine, op, [buffer], args)
    return buffer


@dialect.op("memref.subview")
def subview_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    return subview(op, args[0], op.type, args)


@dialect.op("memref.reinterpret_cast")
def reinterpret_cast(machine: Executor, op: Op, args: list[Value]) -> Value:
    (offset,), *rest = slice_parts(op, args)
    sizes, strides = (tuple(part.array for part in parts) for parts in rest)
    return MemRef(args[0].base, op.type, offset, sizes, strides)


@dialect.op("memref.view")
def view(machine: Executor, op: Op, args: list[Value]) -> Value:
    base = args[0].pointer([index(0)]).plus(args[1], 8)
    return MemRef.dense(base, op.type, op.type.shape(machine.numbers(args[2:])))


@dialect.op("memref.extract_strided_metadata", "iree_codegen.extract_strided_metadata")
def metadata(machine: Executor, op: Op, args: list[Value]) -> Value:
    (source,) = args
    numbers = map(index, (*source.sizes, *source.strides))
    return (MemRef.dense(source.base, op.type, ()), source.offset, *numbers)


@dialect.op("memref.collapse_shape", "memref.expand_shape")
def reassociate(machine: Executor, op: Op, args: list[Value]) -> Value:
    source, groups = args[0], reassociation(op)
    sizes = derive_shape(op, 0, lambda n: args[n].array, lambda n: source.sizes) or ()
    strides: list[Array] = [1] * len(sizes)
    for narrow, wide in enumerate(groups):
        if op.name.endswith("collapse_shape"):
            # An axis of size 1 may have any stride.
            moving = [axis for axis in wide if op.operand_types[0].dims[axis] != 1] or wide
            strides[narrow] = source.strides[moving[-1]]
        else:
            for axis in wide:
                strides[axis] = source.strides[narrow] * math.prod(sizes[axis + 1 : wide[-1] + 1])
    return replace(source, sizes=tuple(sizes), strides=tuple(strides))


@dialect.op("memref.transpose")
def transpose(machine: Executor, op: Op, args: list[Value]) -> Value:
    source = args[0]
    permuted = parse_map(op.text("permutation") or "")
    sizes, strides = (tuple(permuted(own)) for own in (source.sizes, source.strides))
    return replace(source, sizes=sizes, strides=strides)
