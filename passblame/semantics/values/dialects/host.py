"""The `util` dialect, and where tensors enter and leave the program. Fences play no part here."""

from collections.abc import Sequence

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import Dialect, StopError, Value
from passblame.semantics.values.data import Data, boolean, holder, index
from passblame.semantics.values.dialects.arith import on_unsigned
from passblame.semantics.values.elementwise import integers
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import Region
from passblame.semantics.values.program import Shaped

dialect = Dialect[Executor]()


def _initial_value(machine: Executor, definition: Op) -> Value:
    type_, text = definition.type_attribute("type"), definition.text("initial_value")
    if not type_.bits:
        return (
            constant_region(machine, definition, text) if text and "buffer" in type_.text else None
        )
    if text and not text.startswith("#util.uninitialized"):
        value = machine.constants.value(definition, "initial_value", type_)
        return Data(machine.rounding.given(value.array, type_.scalar), value.rank)
    if type_.dynamic_count:
        raise StopError(f"nothing initialises the global @{definition.symbol}")
    # What no one initialises is zero, and only what is declared so is left as it is.
    blank = machine.undefined(definition, type_, type_.shape(), "is not initialised")
    return blank if text or type_.kind == "tensor" else Data(blank.array)


def constant_region(machine: Executor, op: Op, text: str, size: int | None = None) -> Region:
    return Region.over(
        machine.constants.bytes_of(op.module, text, size), "a constant", constant=True
    )


@dialect.op("util.global.load", "util.global.load.indirect")
def global_load(machine: Executor, op: Op, args: list[Value]) -> Value:
    name = args[0] if args else op.references("global")[0]
    if name not in machine.globals:
        machine.globals[name] = _initial_value(machine, machine.module.symbols[name])
    return machine.globals[name]


@dialect.op("util.global.store", "util.global.store.indirect")
def global_store(machine: Executor, op: Op, args: list[Value]) -> None:
    machine.globals[args[1] if args[1:] else op.references("global")[0]] = args[0]


@dialect.op("util.global.address")
def global_address(machine: Executor, op: Op, args: list[Value]) -> Value:
    return op.references("global")[0]


@dialect.op("util.optimization_barrier", "util.cast", "util.assume.int")
def unchanged(machine: Executor, op: Op, args: list[Value]) -> Value:
    return tuple(args)


@dialect.op("util.buffer.constant")
def buffer_constant(machine: Executor, op: Op, args: list[Value]) -> Value:
    """It can hold all of a model's weights, so they are read once for all executions."""
    if op.for_values is None:
        op.for_values = machine.constants.bytes_of(op.module, str(op.raw.attributes["value"]))
    return Region.over(op.for_values, "a constant", constant=True)


@dialect.op("util.buffer.size", "stream.resource.size", "hal.buffer.length")
def size(machine: Executor, op: Op, args: list[Value]) -> Value:
    return index(args[0].size)


@dialect.op("util.sizeof")
def sizeof(machine: Executor, op: Op, args: list[Value]) -> Value:
    return index(max(op.type_attribute("sizedType").bits // 8, 1))


integers(
    dialect,
    {
        "util.align": lambda op, value, to: (value + to - 1) & ~(to - 1),
        "util.range.min": on_unsigned(lambda *values: min(values)),
        "util.range.max": on_unsigned(lambda *values: max(values)),
    },
)


@dialect.op("util.switch")
def switch(machine: Executor, op: Op, args: list[Value]) -> Value:
    number, (default, *values) = machine.number(args[0]), args[1:]
    return values[number] if 0 <= number < len(values) else default


@dialect.op("util.cmp.eq", "util.cmp.ne")
def same_reference(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Data(boolean((args[0] is args[1]) == op.name.endswith("eq")))


@dialect.op(
    *("util.null", "hal.devices.get", "hal.fence.create", "hal.fence.join", "hal.fence.await"),
    *("hal.fence.signal", "hal.device.allocator", "hal.device.resolve", "stream.context.resolve"),
    *("hal.element_type", "hal.encoding_type", "hal.buffer_view.assert", "hal.buffer.assert"),
    *("util.status.check_ok", "flow.tensor.trace", "stream.tensor.trace", "hal.buffer_view.trace"),
    *(f"check.expect_{name}" for name in ("true", "false", "all_true", "eq", "almost_eq")),
    *("check.expect_eq_const", "check.expect_almost_eq_const"),
    *(f"stream.timepoint.{name}" for name in ("immediate", "import", "export", "join")),
    *("stream.timepoint.chain_external", "stream.resource.dealloca"),
    *("stream.resource.retain", "stream.resource.release", "vector.print"),
    *(f"stream.cmd.{name}" for name in ("flush", "invalidate", "discard")),
)
def no_data(machine: Executor, op: Op, args: list[Value]) -> Value:
    """What these check, order or free is the trace's business."""
    return tuple(
        Data(np.zeros((), holder(type_.scalar))) if type_.kind == "scalar" else None
        for type_ in op.result_types
    )


@dialect.op("hal.buffer_view.dim")
def view_dim(machine: Executor, op: Op, args: list[Value]) -> Value:
    if op.integer("index") >= len(args[0].shape):
        raise StopError(f"{args[0].name} has a lower rank than the program expects")
    return index(args[0].shape[op.integer("index")])


@dialect.op("hal.buffer_view.rank")
def view_rank(machine: Executor, op: Op, args: list[Value]) -> Value:
    return index(len(args[0].shape))


@dialect.op("hal.buffer_view.buffer")
def view_buffer(machine: Executor, op: Op, args: list[Value]) -> Value:
    return region_of(args[0])


def region_of(storage: Shaped | Region | None) -> Region:
    if storage is None:
        raise StopError("a buffer is null")
    return storage.region() if isinstance(storage, Shaped) else storage


def retyped(value: Shaped | Region, type_: Type, shape: Sequence[int], offset: int = 0) -> Data:
    """The same bytes, as another tensor."""
    if isinstance(value, Shaped) and not offset and value.shape == tuple(shape):
        same = (value.type.is_float, value.type.width) == (type_.is_float, type_.width)
        if same and (value.type.element == type_.element or not type_.is_float):
            return value.data
    region = region_of(value)
    return region.part(offset, region.size - offset).tensor(type_, tuple(shape))


@dialect.op("hal.tensor.import")
def tensor_import(machine: Executor, op: Op, args: list[Value]) -> Value:
    (source,), dims, _, *rest = op.groups(args)
    offset = sum(machine.number(value) for group in rest for value in group)
    return retyped(source, op.type, op.type.shape(machine.numbers(dims)), offset)


@dialect.op("hal.tensor.export")
def tensor_export(machine: Executor, op: Op, args: list[Value]) -> Value:
    inner, outer = op.operand_types[0], op.type_attribute("source_encoding")
    dims = machine.numbers(args[1:])
    # Its own dims count, even where they are not the tensor's.
    shape = (inner if len(outer.dims) == len(inner.dims) else outer).shape(dims)
    return Shaped(retyped(Shaped(args[0], inner), outer, shape), outer)


@dialect.op("hal.tensor.alias")
def alias(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0]


@dialect.op("hal.tensor.barrier")
def barrier(machine: Executor, op: Op, args: list[Value]) -> Value:
    return tuple(args[:-1])
