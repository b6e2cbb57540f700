"""The `affine` dialect's index arithmetic, and its accesses."""

from functools import reduce

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.affine import parse_map
from passblame.semantics.ir.slices import inner_basis, linear
from passblame.semantics.machine import Dialect, Value
from passblame.semantics.values.data import Data, join, trailing
from passblame.semantics.values.indexing import gather, scatter
from passblame.semantics.values.machine import Executor

dialect = Dialect[Executor]()


@dialect.op("affine.apply", "affine.min", "affine.max")
def apply(machine: Executor, op: Op, args: list[Value]) -> Value:
    results = parse_map(op.text("map") or "")([arg.array for arg in args])
    array = reduce(np.maximum if op.name == "affine.max" else np.minimum, results)
    return Data(np.int64(array), 0, join(*(arg.marks for arg in args)))


@dialect.op("affine.delinearize_index")
def delinearize(machine: Executor, op: Op, args: list[Value]) -> Value:
    rest, rank, inner = args[0].array, args[0].rank, []
    for extent in reversed(inner_basis(op, [arg.array for arg in args[1:]], len(op.results))):
        rest, at = np.divmod(rest, trailing(extent, rank))
        inner.append(at)
    return tuple(Data(array, rank, args[0].marks) for array in (rest, *reversed(inner)))


@dialect.op("affine.linearize_index")
def linearize(machine: Executor, op: Op, args: list[Value]) -> Value:
    indices, dynamic = op.groups([arg.array for arg in args])
    array = linear((1, *inner_basis(op, dynamic, len(indices))), indices)
    return Data(np.int64(array), args[0].rank, join(*(arg.marks for arg in args)))


def _mapped(op: Op, operands: list[Data]) -> list[Data]:
    places = parse_map(op.text("map") or "")([operand.array for operand in operands])
    return [Data(np.int64(at), 0, join(*(one.marks for one in operands))) for at in places]


@dialect.op("affine.load")
def load(machine: Executor, op: Op, args: list[Value]) -> Value:
    return gather(machine, op, args[0], _mapped(op, args[1:]))


@dialect.op("affine.store")
def store(machine: Executor, op: Op, args: list[Value]) -> None:
    scatter(machine, op, args[1], _mapped(op, args[2:]), args[0])
