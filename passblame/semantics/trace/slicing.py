"""What a slice does to a tensor's contents. One in very many pieces counts as a computed value."""

from passblame.semantics.ir import Op
from passblame.semantics.ir.slices import Slice
from passblame.semantics.trace.contents import Computed, Contents, Fill, Origin
from passblame.semantics.trace.events import Range
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.values import describe


def check_slice(machine: Tracer, op: Op, box: Slice, what: str, element: str) -> None:
    if 0 in box.sizes:
        return
    tensor = describe(box.shape, element)
    axes = zip(box.shape, box.offsets, box.sizes, box.strides, strict=True)
    for axis, (extent, offset, size, stride) in enumerate(axes):
        reach = (size - 1) * stride
        container = f"dimension {axis} of a {tensor} tensor"
        length = abs(reach) + 1 if size > 0 else size
        machine.trace.ranges.append(
            Range(op, what, offset + min(reach, 0), length, extent, container, "elements")
        )


def extracted(machine: Tracer, op: Op, box: Slice, whole: Contents, bits: int) -> Contents:
    pieces = box.pieces()
    if pieces is not None:
        return Contents.joined(whole.slice(start * bits, n * bits) for start, n in pieces)
    if not whole.runs or (isinstance(whole.whole, Fill) and whole.whole.period <= bits):
        return whole.slice(0, box.count * bits)
    origin = machine.kernel.origin if machine.kernel else None
    return Contents.of(_moved(machine, op, box, (whole,), origin), box.count * bits)


def with_slice(
    machine: Tracer,
    op: Op,
    box: Slice,
    whole: Contents,
    part: Contents,
    bits: int,
    origin: Origin | None,
) -> Contents:
    pieces = box.pieces()
    if pieces is None:
        return Contents.of(_moved(machine, op, box, (part, whole), origin), whole.length)
    for index, (start, length) in enumerate(pieces):
        whole = whole.replaced(start * bits, part.slice(index * length * bits, length * bits))
    return whole


def _moved(
    machine: Tracer, op: Op, box: Slice, inputs: tuple[Contents, ...], origin: Origin | None
) -> Computed:
    formula = hash((len(inputs), box.shape, box.sizes, box.strides))
    source = Computed(op, formula, box.offsets, inputs, origin)
    machine.trace.computed.append(source)
    return source
