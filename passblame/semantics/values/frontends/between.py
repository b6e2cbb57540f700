"""Ops of no framework, which stand in snapshots only while a front end is being lowered."""

import math
from copy import copy

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, Exit, StopError, UnsupportedError, Value
from passblame.semantics.values.data import Data, index
from passblame.semantics.values.machine import Executor

dialect = Dialect[Executor]()


@dialect.op("builtin.unrealized_conversion_cast")
def cast(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Between integers with and without a sign."""
    kinds = [
        [(t.kind, t.width, t.is_float) for t in ts] for ts in (op.operand_types, op.result_types)
    ]
    if kinds[0] != kinds[1] or not all(isinstance(value, Data) for value in args):
        raise UnsupportedError(f"passblame cannot execute this {op.name}")
    return tuple(args)


@dialect.op("tm_tensor.scan", "tm_tensor.sort", "tm_tensor.scatter", "tm_tensor.yield")
def as_linalg_ext(machine: Executor, op: Op, args: list[Value]) -> Value:
    """IREE's ops were copied from these, and its conversion only renames them."""
    twin = copy(op)
    twin.name = op.name.replace("tm_tensor", "iree_linalg_ext")
    return machine.handlers[twin.name].function(machine, twin, args)


@dialect.op("ml_program.global_load", "ml_program.global_load_const")
def global_load(machine: Executor, op: Op, args: list[Value]) -> Value:
    name = op.references("global")[0]
    if name not in machine.globals:
        definition = machine.module.symbols[name]
        if "value" not in definition.raw.attributes:
            raise UnsupportedError(f"nothing initialises the global @{name}")
        value = machine.constants.value(definition, "value", op.type)
        machine.globals[name] = Data(
            machine.rounding.given(value.array, op.type.scalar), value.rank
        )
    return machine.globals[name]


@dialect.op("ml_program.global_store")
def global_store(machine: Executor, op: Op, args: list[Value]) -> Value:
    machine.globals[op.references("global")[0]] = args[0]
    return ()


def _extents(sizes: tuple[int, ...] | list[int]) -> Data:
    return Data(np.array(sizes, np.int64), 1)


@dialect.op("shape.shape_of")
def shape_of(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _extents(args[0].shape)


@dialect.op("shape.const_shape")
def const_shape(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _extents(op.integers("shape"))


@dialect.op("shape.broadcast", "shape.cstr_broadcastable")
def broadcast(machine: Executor, op: Op, args: list[Value]) -> Value:
    try:
        return _extents(np.broadcast_shapes(*(machine.defined(one).tolist() for one in args)))
    except ValueError:
        raise StopError(f"the shapes that {op.name} gets do not broadcast") from None


@dialect.op("shape.num_elements")
def num_elements(machine: Executor, op: Op, args: list[Value]) -> Value:
    return index(math.prod(machine.defined(args[0]).tolist()))


@dialect.op("shape.to_extent_tensor", "shape.size_to_index", "shape.index_to_size")
def same(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0]


@dialect.op("shape.const_witness", "shape.assuming_all")
def witness(machine: Executor, op: Op, args: list[Value]) -> Value:
    return None


@dialect.op("shape.assuming")
def assuming(machine: Executor, op: Op, args: list[Value]) -> Value:
    return tuple(machine.run(op.regions[0]).values)


@dialect.op("shape.assuming_yield")
def leave(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Exit(op, args)
