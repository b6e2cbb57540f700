"""`stream.tensor.*`: resources that still know their shapes, and are still plain values."""

from collections.abc import Sequence

from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Shape, Type
from passblame.semantics.machine import Dialect, Value
from passblame.semantics.values.data import Data, index
from passblame.semantics.values.dialects.flow import sliced, updated
from passblame.semantics.values.dialects.stream import dispatch_on, fresh
from passblame.semantics.values.indexing import gather
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import Region, bytes_of

dialect = Dialect[Executor]()


def _encoding(machine: Executor, op: Op, name: str, dims: Sequence[Data]) -> tuple[Type, Shape]:
    type_ = op.type_attribute(name)
    return type_, type_.shape(machine.numbers(dims))


def _tensor(machine: Executor, op: Op, name: str, region: Region, dims: Sequence[Data]) -> Data:
    return region.tensor(*_encoding(machine, op, f"{name}_encoding", dims))


def _resource(
    machine: Executor, op: Op, name: str, tensor: Data, size: Data | None = None
) -> Region:
    type_ = op.type_attribute(f"{name}_encoding")
    whole = type_.storage(tensor.shape) if size is None else machine.number(size)
    return fresh(machine, op, whole, bytes_of(tensor, type_))


@dialect.op("stream.tensor.sizeof")
def sizeof(machine: Executor, op: Op, args: list[Value]) -> Value:
    type_, shape = _encoding(machine, op, "encoding", args)
    return index(type_.storage(shape))


@dialect.op("stream.tensor.empty")
def empty(machine: Executor, op: Op, args: list[Value]) -> Value:
    return fresh(machine, op, machine.number(args[-1]))


@dialect.op("stream.tensor.constant")
def constant(machine: Executor, op: Op, args: list[Value]) -> Value:
    type_, shape = _encoding(machine, op, "result_encoding", args)
    if (op.text("value") or "").startswith("#util.uninitialized"):
        return fresh(machine, op, type_.storage(shape))
    return _resource(machine, op, "result", machine.constants.value(op, "value", type_))


@dialect.op("stream.tensor.splat")
def splat(machine: Executor, op: Op, args: list[Value]) -> Value:
    value, *dims, size = args
    _, shape = _encoding(machine, op, "result_encoding", dims)
    machine.room_for(shape)
    return _resource(machine, op, "result", value.broadcast(shape), size)


@dialect.op("stream.tensor.clone", "stream.tensor.encode")
def clone(machine: Executor, op: Op, args: list[Value]) -> Value:
    return fresh(machine, op, machine.number(args[-1]), args[0].read())


@dialect.op("stream.tensor.slice")
def slice_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    (source,), source_dims, _, indices, _, dims, (size,) = op.groups(args)
    _, shape = _encoding(machine, op, "result_encoding", dims)
    whole = _tensor(machine, op, "source", source, source_dims)
    return _resource(
        machine, op, "result", sliced(op, whole, machine.numbers(indices), shape), size
    )


@dialect.op("stream.tensor.update", "stream.tensor.fill", "stream.tensor.store")
def update(machine: Executor, op: Op, args: list[Value]) -> Value:
    (target,), dims, (size,), indices, *rest = op.groups(args)
    if op.name.endswith("update"):
        part = _tensor(machine, op, "update", rest[0][0], rest[1])
    else:
        part = args[-1].broadcast(machine.numbers(rest[0]) if op.name.endswith("fill") else ())
    whole = updated(
        op, _tensor(machine, op, "target", target, dims), machine.numbers(indices), part
    )
    return _resource(machine, op, "target", whole, size)


@dialect.op("stream.tensor.load")
def load(machine: Executor, op: Op, args: list[Value]) -> Value:
    (source,), dims, _, indices = op.groups(args)
    return gather(machine, op, _tensor(machine, op, "source", source, dims), indices)


@dialect.op("stream.tensor.dispatch")
def dispatch_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    return dispatch_on(machine, op, args, (), op.groups(args)[4])
