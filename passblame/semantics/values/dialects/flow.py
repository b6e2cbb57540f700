"""The `flow` dialect. Tensors are still values, so a dispatch gets copies of them."""

import math
from collections.abc import Sequence

from passblame.model.elements import whole_bytes
from passblame.semantics.ir import Op
from passblame.semantics.ir.slices import linear
from passblame.semantics.machine import Dialect, StopError, Value
from passblame.semantics.trace.dispatch import entry_point
from passblame.semantics.values.data import Data
from passblame.semantics.values.dialects.arith import constant
from passblame.semantics.values.dialects.host import retyped
from passblame.semantics.values.dialects.tensor import reshaped
from passblame.semantics.values.indexing import gather, scatter
from passblame.semantics.values.launch import Dispatch, dispatch
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import Region, allocate
from passblame.semantics.values.program import Shaped

dialect = Dialect[Executor]()
dialect.op("flow.tensor.constant", "flow.tensor.dynamic_constant")(constant)


@dialect.op("flow.tensor.reshape")
def reshape(machine: Executor, op: Op, args: list[Value]) -> Value:
    return reshaped(op, args[0], op.type.shape(machine.numbers(op.groups(args)[-1])))


@dialect.op("flow.tensor.bitcast", "iree_tensor_ext.bitcast")
def bitcast(machine: Executor, op: Op, args: list[Value]) -> Value:
    shape = op.type.shape(machine.numbers(op.groups(args)[-1]))
    return retyped(Shaped(args[0], op.operand_types[0]), op.type, shape)


@dialect.op("flow.tensor.load")
def load(machine: Executor, op: Op, args: list[Value]) -> Value:
    return gather(machine, op, args[0], op.groups(args)[-1])


@dialect.op("flow.tensor.store")
def store(machine: Executor, op: Op, args: list[Value]) -> Value:
    return scatter(machine, op, args[1], op.groups(args)[-1], args[0])


def span(op: Op, whole: Sequence[int], indices: Sequence[int], part: Sequence[int]) -> slice:
    """These slices are contiguous: they are lowered to one range of bytes."""
    start, count = linear(whole, indices), math.prod(part)
    if count and not 0 <= start <= math.prod(whole) - count:
        raise StopError(f"{op.name} takes elements outside its tensor")
    return slice(start, start + count)


def sliced(op: Op, source: Data, indices: Sequence[int], shape: Sequence[int]) -> Data:
    flat = source.reshaped([math.prod(source.shape)])
    return flat.at([span(op, source.shape, indices, shape)]).reshaped(shape).tidied()


def updated(op: Op, target: Data, indices: Sequence[int], part: Data) -> Data:
    flat, rest = (one.reshaped([math.prod(one.shape)]) for one in (target, part))
    return flat.updated([span(op, target.shape, indices, part.shape)], rest).reshaped(target.shape)


@dialect.op("flow.tensor.slice")
def slice_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    (source,), _, indices, _, dims = op.groups(args)
    return sliced(op, source, machine.numbers(indices), op.type.shape(machine.numbers(dims)))


@dialect.op("flow.tensor.update")
def update(machine: Executor, op: Op, args: list[Value]) -> Value:
    (target,), _, indices, (part,), _ = op.groups(args)
    machine.spend(target.array.size // 4)
    return updated(op, target, machine.numbers(indices), part)


@dialect.op("flow.dispatch.region")
def region(machine: Executor, op: Op, args: list[Value]) -> Value:
    return tuple(machine.run(op.regions[0]).values)


@dialect.op("flow.dispatch", "flow.dispatch.workgroups")
def dispatch_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    workload, operands, _, dims = op.groups(args)
    regions = {
        position: Shaped(operand, type_, f"operand {position} of the dispatch").region()
        for position, (operand, type_) in enumerate(
            zip(operands, op.groups(op.operand_types)[1], strict=True)
        )
        if type_.kind == "tensor"
    }
    sizes = iter(machine.numbers(dims))
    shapes = [type_.shape(sizes) for type_ in op.result_types]
    bindings, results = list(regions.values()), list[Region]()
    for type_, shape, tie in zip(
        op.result_types, shapes, op.integers("tied_operands") or [-1] * len(shapes), strict=True
    ):
        size = whole_bytes(math.prod(shape) * type_.bits)
        results.append(
            regions[tie] if tie >= 0 else allocate(machine, op, size, "a result of the dispatch")
        )
        bindings += results[-1:] if tie < 0 else []
    scalars = [value for position, value in enumerate(operands) if position not in regions]
    if op.regions:
        call = Dispatch(op, ("", f"at {op.location}"), bindings, scalars, ())
        dispatch(machine, call, op.regions[0], _count(machine, op, workload))
    else:
        export = entry_point(op)
        dispatch(
            machine,
            Dispatch(
                op, (export.executable, export.name), bindings, scalars, machine.numbers(workload)
            ),
        )
    return tuple(r.tensor(t, s) for r, t, s in zip(results, op.result_types, shapes, strict=True))


def _count(machine: Executor, op: Op, workload: Sequence[Data]) -> list[int]:
    """A kernel that asks for no workgroup id does all its work at once."""
    if not any(inner.name.endswith(".workgroup.id") for inner in op.walk()):
        return [1, 1, 1]
    count = machine.run(op.regions[1], workload).values if op.regions[1] else workload
    return [*machine.numbers(count), 1, 1, 1][:3]
