"""The microkernels that IREE links in, which have no body in the IR."""

from collections.abc import Sequence

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values.data import (
    Array,
    Data,
    holder,
    index,
    reinterpreted,
    unsigned,
    wrapped,
)
from passblame.semantics.values.dialects.packing import packed, unpacked
from passblame.semantics.values.indexing import as_tensor, deliver, shape_of
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import MemRef
from passblame.semantics.values.reductions import contract

dialect = Dialect[Executor]()

_MMT4D = "iree_uk_mmt4d"
_MMT4D_TYPES = {
    1: ("f32", "f32", "f32"),
    2: ("i8", "i8", "i32"),
    3: ("f16", "f16", "f32"),
    4: ("f16", "f16", "f16"),
    5: ("bf16", "bf16", "f32"),
    6: ("bf16", "bf16", "bf16"),
    7: ("i16", "i16", "i32"),
    8: ("i16", "ui4", "i32"),
    9: ("i16", "i8", "i32"),
    10: ("i8", "i4", "i32"),
}
"""By the low byte of the flags, as in the runtime's `exported_bits.h`."""
_ACCUMULATE = 0x100
_PACK, _UNPACK = "iree_uk_pack", "iree_uk_unpack"
_PACK_TYPES = {1: "f32", 2: "i8", 3: "i32", 4: "f16", 5: "bf16"}
_TRANSPOSE_INNER, _TRANSPOSE_OUTER = 0x100, 0x200


def _types(flags: int) -> tuple[str, str, str]:
    if flags & 0xFF not in _MMT4D_TYPES:
        raise UnsupportedError(f"passblame cannot execute {_MMT4D} with the flags {flags:#x}")
    return _MMT4D_TYPES[flags & 0xFF]


def _mmt4d(machine: Executor, op: Op, operands: Sequence[Value], flags: int) -> Value:
    left, right = (as_tensor(machine, op, operand) for operand in operands[:2])
    _, second, result = (op.module.parse_type(name).scalar for name in _types(flags))
    if second.name.startswith("u"):
        right = Data(unsigned(right.array, second), right.rank, right.marks)
    (rows, _, tile_rows, _), (columns, _, tile_columns, _) = left.shape, right.shape
    shape = rows, columns, tile_rows, tile_columns
    start = Data(np.zeros(shape, holder(result)), 4)
    start = as_tensor(machine, op, operands[2]) if flags & _ACCUMULATE else start
    total = contract(
        machine,
        result,
        _spread(left, 1),
        _spread(right, 0),
        [-2, -1],
        start.reshaped((*shape, 1, 1)),
    )
    return deliver(machine, op, operands[2:], [total.reshaped(shape)])


def _spread(factor: Data, missing: int) -> Data:
    """With the axes M, N, M0, N0, K and K0, of which it lacks the two of M (0) or of N (1)."""
    outer, depth, inner, tile_depth = factor.shape
    kept = (outer, 1, inner, 1) if missing else (1, outer, 1, inner)
    return factor.transposed([0, 2, 1, 3]).reshaped((*kept, depth, tile_depth))


def _repack(
    machine: Executor, op: Op, name: str, operands: Sequence[Value], rest: Sequence[Data]
) -> Value:
    """`rest` is what follows the sizes: the padding's bits, for a pack, and the flags."""
    flags = machine.number(rest[name == _PACK])
    outer = (2, 0) if flags & _TRANSPOSE_OUTER else (0, 2)
    order = (*outer, *((3, 1) if flags & _TRANSPOSE_INNER else (1, 3)))
    source, shape = as_tensor(machine, op, operands[0]), shape_of(machine, operands[1])
    if name == _UNPACK:
        return deliver(machine, op, operands[1:], [unpacked(machine, op, source, shape, order)])
    element = op.module.parse_type(_packed_type(flags)).scalar
    bits = op.module.parse_type(f"i{element.width}").scalar
    padding = reinterpreted(Data(wrapped(rest[0].array, bits)), bits, element)
    return deliver(
        machine, op, operands[1:], [packed(machine, op, source, shape, order, [padding])]
    )


def _packed_type(flags: int) -> str:
    if flags & 0xFF not in _PACK_TYPES:
        raise UnsupportedError(f"passblame cannot pack or unpack with the flags {flags:#x}")
    return _PACK_TYPES[flags & 0xFF]


@dialect.op("iree_codegen.ukernel.generic")
def ukernel(machine: Executor, op: Op, args: list[Value]) -> Value:
    name = op.string("u_kernel_fn_name") or ""
    if name == _MMT4D:
        results = _mmt4d(machine, op, args[:3], machine.number(args[-1]))
    elif name in (_PACK, _UNPACK):
        results = _repack(machine, op, name, args[:2], args[8:])
    else:
        raise UnsupportedError(f"passblame cannot execute the microkernel '{name}'")
    return (*results, *[Data(np.int32(0))] * (len(op.results) - len(results)))


def call_ukernel(machine: Executor, op: Op, name: str, args: list[Value]) -> Value:
    if name == _MMT4D:
        rows, columns, depth, m0, n0, k0, flags = machine.numbers(args[9:16])
        shapes = (rows, depth, m0, k0), (columns, depth, n0, k0), (rows, columns, m0, n0)
        operands = [
            _buffer(op, args[3 * n : 3 * n + 3], element, shapes[n])
            for n, element in enumerate(_types(flags))
        ]
        _mmt4d(machine, op, operands, flags)
    elif name in (_PACK, _UNPACK):
        sizes, rank = [machine.defined(arg) for arg in args[8:14]], 2 if name == _PACK else 4
        element = _packed_type(machine.number(args[14 + (name == _PACK)]))
        source = _buffer(op, args[:4], element, sizes[:rank])
        target = _buffer(op, args[4:8], element, sizes[rank:])
        _repack(machine, op, name, [source, target], args[14:])
    else:
        raise UnsupportedError(f"passblame cannot execute the external function @{name}")
    return (Data(np.int32(0)),) * len(op.results)


def _buffer(op: Op, parts: Sequence[Value], element: str, shape: Sequence[Array]) -> MemRef:
    """As a call passes it: a base, an offset and the first strides."""
    base, offset, *given = parts
    pointer = base.pointer([]) if isinstance(base, MemRef) else base
    dense = MemRef.dense(pointer, op.module.parse_type(f"memref<{element}>"), shape)
    strides = (*(stride.array for stride in given), *dense.strides[len(given) :])
    return MemRef(pointer, dense.type, index(offset.array), tuple(shape), strides)
