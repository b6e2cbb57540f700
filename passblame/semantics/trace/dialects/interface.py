"""How a kernel reaches its bindings, in every dialect that has an op for it."""

from passblame.semantics.ir import Op
from passblame.semantics.ir.slices import Slice
from passblame.semantics.machine import Dialect, StopError, Value
from passblame.semantics.trace.contents import Contents
from passblame.semantics.trace.dispatch import (
    contents_of,
    give_shape,
    open_window,
    running,
    touch,
)
from passblame.semantics.trace.events import Ordinal
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.slicing import check_slice, extracted, with_slice
from passblame.semantics.trace.values import Tensor, Window
from passblame.semantics.trace.words import binding_name

dialect = Dialect[Tracer]()


def _both(name: str) -> tuple[str, str]:
    """These ops moved from `flow` to `iree_tensor_ext` in 3.4."""
    return f"flow.{name}", f"iree_tensor_ext.{name}"


def _subspan(machine: Tracer, op: Op, binding: int, offset: int, dims: list[Value]) -> Window:
    if op.type.kind == "memref" and "strided" in op.type.encoding and op.type.dynamic_count:
        raise StopError(f"the layout of {op.type.text}")
    window = open_window(machine, binding, offset, op.type)
    if op.type.bits:
        give_shape(machine, window, op.type.shape(dims))
    return window


@dialect.op("stream.binding.subspan")
def stream_subspan(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return _subspan(machine, op, args[0].binding, args[1], args[2:])


@dialect.op("hal.interface.binding.subspan")
def hal_subspan(machine: Tracer, op: Op, args: list[Value]) -> Value:
    offset, dims = op.groups(args)
    return _subspan(machine, op, op.integer("binding"), sum(offset), dims)


@dialect.op("hal.interface.constant.load")
def push_constant(machine: Tracer, op: Op, args: list[Value]) -> Value:
    constants, ordinal = running(machine).launch.constants, op.integer("ordinal")
    if ordinal >= len(constants):
        raise StopError(f"the dispatch has no constant {ordinal}")
    return constants[ordinal]


@dialect.op("flow.dispatch.tie_shape")
def tie_shape(machine: Tracer, op: Op, args: list[Value]) -> Value:
    give_shape(machine, args[0], op.type.shape(args[1:]))
    return args[0]


@dialect.op(*_both("dispatch.workload.ordinal"), lenient=True)
def workload_ordinal(machine: Tracer, op: Op, args: list[Value]) -> Value:
    launch, number = running(machine).launch, op.integer("ordinal")
    for passed in (launch.workload or ())[number : number + 1]:
        if type(passed) is type(args[0]) is int:
            machine.trace.ordinals.append(Ordinal(launch, number, passed, args[0]))
    return args[0]


def _box(machine: Tracer, op: Op, window: Window, groups: list[list[Value]], write: bool) -> Slice:
    shape = window.type.shape(groups[-4])
    give_shape(machine, window, shape)
    box = Slice.of(op, shape, groups)
    what = binding_name(running(machine).launch.kernel, window.binding)
    check_slice(machine, op, box, what, window.type.element)
    pieces = box.pieces()
    for start, count in [box.hull()] if pieces is None else pieces:
        touch(machine, window, start, count, write=write, exact=pieces is not None)
    return box


@dialect.op(*_both("dispatch.tensor.load"))
def load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    window = args[0]
    box = _box(machine, op, window, op.groups(args), write=False)
    contents = extracted(machine, op, box, contents_of(window), window.type.bits)
    return Tensor(op.type, box.reduced(op, op.type), contents)


@dialect.op(*_both("dispatch.tensor.store"))
def store(machine: Tracer, op: Op, args: list[Value]) -> None:
    tensor, window = args[:2]
    run, bits = running(machine), window.type.bits
    box = _box(machine, op, window, op.groups(args), write=True)
    part: Contents = tensor.contents.slice(0, box.count * bits)
    if part.whole:
        run.origin.results.setdefault(part.whole.digest, len(run.stores))
    run.stores.append(
        lambda: window.view.write(
            with_slice(machine, op, box, contents_of(window), part, bits, run.origin),
            8 * window.offset,
        )
    )
