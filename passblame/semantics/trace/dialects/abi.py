"""Where tensors enter and leave the program, in the `hal` and `stream` dialects."""

from collections.abc import Sequence

from passblame.semantics.ir import Op
from passblame.semantics.ir.types import Shape, Type
from passblame.semantics.machine import Dialect, StopError, Value
from passblame.semantics.trace.events import SOME_RESULT, Fit, Gap, SameShape
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.values import BufferView, Tensor, View, bit_count, describe

dialect = Dialect[Tracer]()


def storage_of(value: BufferView | View | Tensor | None) -> View:
    if isinstance(value, Tensor):
        return View.over(value.contents, "a tensor")
    if value is None:
        raise StopError("a buffer is null")
    return value.view if isinstance(value, BufferView) else value


def expect_view(machine: Tracer, op: Op, given: BufferView, shape: Shape, bits: int) -> None:
    if (given.shape, given.bits) != (shape, bits):
        wanted = f"the shape {list(shape)}" if given.shape != shape else f"{bits}-bit elements"
        found = describe(given.shape, given.element)
        message = f"{given.view.buffer.name} is {found}, and the program expects {wanted}"
        machine.trace.refusals.append(Gap(op, message))
        raise StopError(message)


def _shapes(type_: Type, encoding: Type, dims: Sequence[int]) -> tuple[Shape, Shape]:
    """Inside the program and at its border. They differ where the op also casts."""
    inner = type_.shape(dims)
    if len(encoding.dims) == len(inner) and encoding.dynamic_count != type_.dynamic_count:
        dims = [n for n, dim in zip(inner, encoding.dims, strict=True) if dim is None]
    return inner, encoding.shape(dims)


@dialect.op("hal.tensor.import")
def tensor_import(machine: Tracer, op: Op, args: list[Value]) -> Value:
    (source,), dims, _, *rest = op.groups(args)
    offset = sum(value for group in rest for value in group)
    encoding, view = op.type_attribute("target_encoding"), storage_of(source)
    shape, outer = _shapes(op.type, encoding, dims)
    if isinstance(source, BufferView) and not offset:
        expect_view(machine, op, source, outer, encoding.bits)
    view.buffer.declared_mutable |= op.text("consume") is not None
    what = f"the import of {view.buffer.name}"
    machine.trace.fits.append(Fit(op, what, shape, op.type.bits, view.size, offset))
    return Tensor(op.type, shape, view.read(8 * offset, bit_count(op.type, shape)))


def _exported(machine: Tracer, op: Op, view: View, shape: Shape, encoding: Type) -> Value:
    machine.trace.fits.append(Fit(op, SOME_RESULT, shape, encoding.bits, view.size))
    if op.type.text == "!hal.buffer":
        return view
    return BufferView(view, shape, encoding.bits, encoding.element, op)


@dialect.op("hal.tensor.export")
def tensor_export(machine: Tracer, op: Op, args: list[Value]) -> Value:
    tensor, encoding = args[0], op.type_attribute("source_encoding")
    shape, outer = _shapes(op.operand_types[0], encoding, args[1:])
    if tensor.type.dynamic_count:
        why = "an export gives the tensor's own dims"
        machine.trace.agreements.append(SameShape(op, op.name, tensor.shape, shape, why))
    return _exported(machine, op, View.over(tensor.contents, "a result"), outer, encoding)


@dialect.op("hal.tensor.alias")
def alias(machine: Tracer, op: Op, args: list[Value]) -> Value:
    (tensor,), _, (storage,), _ = op.groups(args)
    view = storage_of(storage)
    view.buffer.declared_mutable = True
    what = f"the result stored in {view.buffer.name}"
    machine.trace.fits.append(Fit(op, what, tensor.shape, tensor.type.bits, view.size))
    view.write(tensor.contents)
    return tensor


@dialect.op("hal.tensor.barrier", lenient=True)
def barrier(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return tuple(args[:-1])


@dialect.op("stream.tensor.import")
def stream_import(machine: Tracer, op: Op, args: list[Value]) -> Value:
    source, *dims, size = args
    encoding, view = op.type_attribute("result_encoding"), storage_of(source)
    view.buffer.declared_mutable |= op.text("consume") is not None
    what = f"the import of {view.buffer.name}"
    machine.trace.fits.append(Fit(op, what, encoding.shape(dims), encoding.bits, size))
    return machine.device.part(op, what, view, 0, size)


@dialect.op("stream.tensor.export")
def stream_export(machine: Tracer, op: Op, args: list[Value]) -> Value:
    source, *dims, size = args
    encoding = op.type_attribute("source_encoding")
    view = machine.device.part(op, SOME_RESULT, source, 0, size)
    return _exported(machine, op, view, encoding.shape(dims), encoding)


@dialect.op("hal.element_type")
def element_type(machine: Tracer, op: Op, args: list[Value]) -> Value:
    """The runtime's code for a type has its bits in the low byte, and nothing else matters here."""
    return op.module.parse_type(f"tensor<{op.text('type')}>").bits


def create_view(machine: Tracer, op: Op, args: Sequence[Value]) -> BufferView:
    buffer, offset, length, element, _, *shape = args
    what, bits = SOME_RESULT, element & 0xFF
    view = machine.device.part(op, what, storage_of(buffer), offset, length)
    machine.trace.fits.append(Fit(op, what, tuple(shape), bits, length))
    return BufferView(view, tuple(shape), bits, f"{bits}-bit elements", op)


def assert_buffer(machine: Tracer, op: Op, view: View, minimum: int) -> None:
    machine.device.part(op, f"the import of {view.buffer.name}", view, 0, minimum)


def dim_of(machine: Tracer, op: Op, view: BufferView, axis: int) -> int:
    if axis >= len(view.shape):
        found = describe(view.shape, view.element)
        message = f"{view.view.buffer.name} is {found}, and the program expects a higher rank"
        machine.trace.refusals.append(Gap(op, message))
        raise StopError(message)
    return view.shape[axis]


@dialect.op("hal.buffer_view.create")
def view_create(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return create_view(machine, op, args)


@dialect.op("hal.buffer_view.assert")
def view_assert(machine: Tracer, op: Op, args: list[Value]) -> None:
    expect_view(machine, op, args[0], tuple(args[3:]), args[1] & 0xFF)


@dialect.op("hal.buffer.assert")
def buffer_assert(machine: Tracer, op: Op, args: list[Value]) -> None:
    assert_buffer(machine, op, args[0], args[2])


@dialect.op("hal.buffer_view.buffer")
def view_buffer(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return args[0].view


@dialect.op("hal.buffer_view.rank")
def view_rank(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return len(args[0].shape)


@dialect.op("hal.buffer_view.dim")
def view_dim(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return dim_of(machine, op, args[0], op.integer("index"))
