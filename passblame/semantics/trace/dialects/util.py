"""The `util` dialect: globals, integer helpers, lists and host buffers."""

import re
from collections.abc import Iterator
from functools import lru_cache

from passblame.semantics.ir import Op
from passblame.semantics.ir.numbers import unsigned, wrap
from passblame.semantics.ir.types import split_list
from passblame.semantics.machine import Dialect, StopError, UnsupportedError, Value
from passblame.semantics.trace.constants import constant, stored
from passblame.semantics.trace.contents import Contents, Fill
from passblame.semantics.trace.events import Gap
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.values import Handle, Tensor, UnknownValue, View

dialect = Dialect[Tracer]()


def _initial_value(definition: Op) -> Value:
    type_, text = definition.type_attribute("type"), definition.text("initial_value")
    if "hal.device" in type_.text and text:
        return Handle(f"device {definition.symbol}")
    if text and type_.kind == "tensor" and type_.dynamic_count:
        type_ = definition.module.parse_type(text.rpartition(" : ")[2])
    if text and type_.text == "!util.buffer":
        return View.over(stored(definition.module, text), "a constant", "constant")
    if text and not (type_.kind == "scalar" and text.startswith("#util.uninitialized")):
        return constant(definition.module, text, type_)
    if type_.kind == "tensor" and not type_.dynamic_count:
        return Tensor.of(type_, type_.shape(), None)
    if type_.kind == "tensor" or "stream.resource" in type_.text:
        return UnknownValue(f"the global @{definition.symbol}, which nothing initialises")
    return 0 if type_.kind == "scalar" else None


def load_global(machine: Tracer, name: str) -> Value:
    if name not in machine.globals:
        machine.globals[name] = _initial_value(machine.module.symbols[name])
    return machine.globals[name]


def _typed(*names: str) -> list[str]:
    return [f"vm.{name}.{t}" for name in names for t in ("i32", "i64", "f32", "f64", "ref")]


@dialect.op("util.global.load", *_typed("global.load"))
def global_load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return load_global(machine, op.references("global")[0])


@dialect.op("util.global.store", *_typed("global.store"), lenient=True)
def global_store(machine: Tracer, op: Op, args: list[Value]) -> None:
    machine.globals[op.references("global")[0]] = args[0]


@dialect.op("util.global.address", "vm.global.address")
def global_address(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return Handle(op.references("global")[0])


@dialect.op("util.global.load.indirect", *_typed("global.load.indirect"))
def load_indirect(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return load_global(machine, args[0].name)


@dialect.op("util.global.store.indirect", *_typed("global.store.indirect"), lenient=True)
def store_indirect(machine: Tracer, op: Op, args: list[Value]) -> None:
    value, address = args
    if not isinstance(address, Handle):
        raise StopError(f"{op.name} stores to an unknown global")
    machine.globals[address.name] = value


@dialect.op("util.null", "vm.const.ref.zero")
def null(machine: Tracer, op: Op, args: list[Value]) -> None:
    return None


@dialect.op(
    *("util.optimization_barrier", "util.cast", "vm.optimization_barrier", "vm.assign.ref"),
    *("vm.cast.any.ref", "vm.cast.ref.any"),
    lenient=True,
)
def unchanged(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return tuple(args)


@dialect.op("util.cmp.eq", "util.cmp.ne", "vm.cmp.eq.ref", "vm.cmp.ne.ref")
def same_reference(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return int((args[0] == args[1]) == (".eq" in op.name))


def _bounds(assumption: str) -> dict[str, int]:
    return {name: int(number) for name, number in re.findall(r"(\w+) = (\d+)", assumption)}


def _promised(assumption: str) -> str:
    """The assumption in words, such as `a multiple of 4 from 0 to 64`."""
    bounds = _bounds(assumption)
    low, high, step = bounds.get("umin", 0), bounds.get("umax"), bounds.get("udiv", 1)
    if low == high:
        return str(low)
    kind = f"a multiple of {step}" if step > 1 else "a number"
    return (
        f"{kind} from {low} to {high}" if high is not None else kind + f" from {low} up" * (low > 0)
    )


def _holds(assumption: str, value: int) -> bool:
    bounds = _bounds(assumption)
    in_range = bounds.get("umin", 0) <= value <= bounds.get("umax", value)
    return in_range and value % (bounds.get("udiv") or 1) == 0


@lru_cache(4096)
def _columns(assumptions: str) -> list[list[str]]:
    return [split_list(column[1:-1]) for column in split_list(assumptions[1:-1])]


def _broken_promises(op: Op, args: list[Value]) -> Iterator[tuple[int, str]]:
    """Of a `util.assume.int`. An operand has a row of bounds for each caller, and one must hold."""
    columns = _columns(op.text("assumptions") or "[]")
    for value, type_, rows in zip(args, op.operand_types, columns, strict=True):
        if isinstance(value, int) and rows:
            number = unsigned(value, type_.width)
            if not any(_holds(row, number) for row in rows):
                yield value, " or ".join(dict.fromkeys(map(_promised, rows)))


@dialect.op("util.assume.int", lenient=True)
def assume(machine: Tracer, op: Op, args: list[Value]) -> Value:
    for value, promise in _broken_promises(op, args):
        if machine.kernel:
            machine.trace.promises.append((machine.kernel.launch, value, promise))
        else:
            reason = f"the program assumes that a value is {promise}, and it is {value}"
            machine.trace.refusals.append(Gap(op, reason))
    return tuple(args)


@dialect.op("util.align")
def align(machine: Tracer, op: Op, args: list[Value]) -> Value:
    value, alignment = args
    return wrap((value + alignment - 1) & ~(alignment - 1), op.type.width)


@dialect.op("util.sizeof")
def sizeof(machine: Tracer, op: Op, args: list[Value]) -> Value:
    type_ = op.type_attribute("sizedType")
    if not type_.width:
        raise UnsupportedError(type_.text)
    # Whole bytes, rounded up to a power of two.
    return 1 << ((type_.width - 1) // 8).bit_length()


@dialect.op("util.range.min", "util.range.max")
def range_bound(machine: Tracer, op: Op, args: list[Value]) -> Value:
    pick = min if op.name.endswith("min") else max
    return pick(args, key=lambda value: unsigned(value, op.type.width))


@dialect.op("util.range.extents")
def range_extents(machine: Tracer, op: Op, args: list[Value]) -> Value:
    offsets, lengths = args[: len(args) // 2], args[len(args) // 2 :]
    return min(offsets), max(map(sum, zip(offsets, lengths, strict=True))) - 1


@dialect.op("util.switch", *_typed("switch"))
def switch(machine: Tracer, op: Op, args: list[Value]) -> Value:
    index, default, *values = args
    return values[index] if 0 <= index < len(values) else default


@dialect.op("util.status.check_ok", "vm.cond_fail")
def check_status(machine: Tracer, op: Op, args: list[Value]) -> None:
    if args[0]:
        raise StopError(f"the program aborts at {op.name}: {(op.string('message') or '')[:100]}")


@dialect.op("util.list.create", "vm.list.alloc", "util.list.construct", lenient=True)
def list_create(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return list(args) if op.name.endswith("construct") else []


@dialect.op("util.list.size", "vm.list.size")
def list_size(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return len(args[0])


@dialect.op("util.list.resize", "vm.list.resize")
def list_resize(machine: Tracer, op: Op, args: list[Value]) -> None:
    items, size = args
    if not 0 <= size <= 1 << 20:
        raise StopError(f"a list of {size} items")
    items[:] = (items + [UnknownValue("an unset list item")] * size)[:size]


@dialect.op("util.list.get", *_typed("list.get"))
def list_get(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return args[0][args[1]]


@dialect.op("util.list.set", *_typed("list.set"), lenient=True)
def list_set(machine: Tracer, op: Op, args: list[Value]) -> None:
    if isinstance(args[0], list):
        args[0][machine.decide(op, args[1])] = args[2]


def constant_buffer(op: Op, name: str | None) -> View:
    if not isinstance(op.memo, Contents):
        op.memo = stored(op.module, op.text("value") or "")
    view = View.over(op.memo, f"the constant @{name}" if name else "a constant", "constant")
    view.buffer.symbol = name or ""
    return view


@dialect.op("util.buffer.constant")
def buffer_constant(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return constant_buffer(op, op.string("name"))


@dialect.op("util.buffer.alloc", "vm.buffer.alloc")
def buffer_alloc(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return View.over(Contents.of(Fill(0, 8), 8 * args[0]), "a host buffer")


@dialect.op("util.buffer.size", "vm.buffer.length", "hal.buffer.length", "stream.resource.size")
def size(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return args[0].size


@dialect.op("util.buffer.subspan")
def buffer_subspan(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return machine.device.part(op, op.name, args[0], args[2], args[3])


@dialect.op("util.buffer.store")
def buffer_store(machine: Tracer, op: Op, args: list[Value]) -> None:
    value, target, _, offset, length = args
    target.write(Contents.of(Fill(value, 8 * length), 8 * length), 8 * offset)


@dialect.op("vm.buffer.store.i64")
def buffer_store_i64(machine: Tracer, op: Op, args: list[Value]) -> None:
    target, element, value = args
    target.write(Contents.of(Fill(value, 64), 64), 64 * element)
