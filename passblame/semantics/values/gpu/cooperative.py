"""Matrices that a subgroup holds as a whole. Here each of its lanes has a copy."""

import re

from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values import memory
from passblame.semantics.values.data import Array, Data, index, unsigned
from passblame.semantics.values.gpu.matrices import product
from passblame.semantics.values.gpu.spirv_memory import pointee, size_of
from passblame.semantics.values.gpu.threads import lane_id
from passblame.semantics.values.indexing import grid, shifted
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import Pointer

dialect = Dialect[Executor]()


def _elements(start: Pointer, type_: Type, stride: Array, by_column: bool) -> Pointer:
    """`stride` is in bits."""
    rows, columns = grid(type_.shape())
    far, near = (columns, rows) if by_column else (rows, columns)
    return start.plus(shifted(index(0), far, stride), 1).plus(near, type_.bits)


def _load(machine: Executor, op: Op, at: Pointer) -> Data:
    return memory.load(machine, op, at, op.type.scalar, op.type.bits)


def _store(machine: Executor, op: Op, at: Pointer, matrix: Data, type_: Type) -> None:
    with machine.masked(lane_id(machine) == 0):
        memory.store(machine, op, at, matrix, type_.scalar, type_.bits)


def _in_memref(op: Op, args: list[Value], type_: Type) -> Pointer:
    stride = op.integer("leadDimension") * args[0].type.bits
    return _elements(args[0].pointer(args[1:]), type_, stride, op.text("transpose") is not None)


@dialect.op("gpu.subgroup_mma_load_matrix")
def load(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _load(machine, op, _in_memref(op, args, op.type))


@dialect.op("gpu.subgroup_mma_store_matrix")
def store(machine: Executor, op: Op, args: list[Value]) -> None:
    type_ = op.operand_types[0]
    _store(machine, op, _in_memref(op, args[1:], type_), args[0], type_)


def _behind_pointer(op: Op, start: Pointer, stride: Data, type_: Type) -> Pointer:
    bits = stride.array.astype("int64") * size_of(op, pointee(op.operand_types[0]))
    return _elements(start, type_, bits, "ColumnMajor" in (op.text("matrix_layout") or ""))


@dialect.op("spirv.KHR.CooperativeMatrixLoad")
def spirv_load(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _load(machine, op, _behind_pointer(op, args[0], args[1], op.type))


@dialect.op("spirv.KHR.CooperativeMatrixStore")
def spirv_store(machine: Executor, op: Op, args: list[Value]) -> None:
    type_ = op.operand_types[1]
    _store(machine, op, _behind_pointer(op, args[0], args[2], type_), args[1], type_)


@dialect.op("gpu.subgroup_mma_constant_matrix")
def constant(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0].broadcast(op.type.shape())


@dialect.op("gpu.subgroup_mma_compute", "spirv.KHR.CooperativeMatrixMulAdd")
def multiply(machine: Executor, op: Op, args: list[Value]) -> Value:
    for number, type_ in enumerate(op.operand_types[:2]):
        signed = f"{'AB'[number]}Signed" in (op.text("matrix_operands") or "")
        if not (type_.is_float or signed or type_.element.startswith("si")):
            args[number] = Data(unsigned(args[number].array, type_.scalar), 2, args[number].marks)
    return product(machine, op, op.type.scalar, args)


_ELEMENTWISE = {"negatef": "negf", "maxf": "maximumf", "minf": "minimumf", "divs": "divsi"}


@dialect.op("gpu.subgroup_mma_elementwise")
def elementwise(machine: Executor, op: Op, args: list[Value]) -> Value:
    kind = re.findall(r"\w+", op.text("opType") or "?")[-1]
    handler = machine.handlers.get(f"arith.{_ELEMENTWISE.get(kind, kind)}")
    if handler is None:
        raise UnsupportedError(f"passblame cannot execute {op.name} of the kind {kind}")
    return handler.function(machine, op, args)
