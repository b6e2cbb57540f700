"""Runs one dispatch: the kernel's prologue, and the path from its loads to its stores."""

import math
from collections.abc import Sequence

from passblame.model.elements import whole_bytes
from passblame.semantics.ir import Block, Op
from passblame.semantics.ir.types import Shape, Type
from passblame.semantics.machine import Exit, Jump, StopError, Value
from passblame.semantics.trace.compute import formula_of
from passblame.semantics.trace.contents import Computed, Contents, Origin
from passblame.semantics.trace.events import Fit, Gap, Launch
from passblame.semantics.trace.machine import KernelRun, Tracer
from passblame.semantics.trace.values import Export, UnknownValue, View, Window
from passblame.semantics.trace.words import Layout, binding_name

_MEMREF_READS = ("memref.load", "vector.load", "vector.transfer_read", "memref.dim")
_MEMREF_WRITES = ("memref.store", "vector.store", "vector.transfer_write", "memref.atomic_rmw")
_ALIASES = ("memref.", "flow.dispatch.tie_shape")


def entry_point(op: Op, attribute: str = "entry_points") -> Export:
    names = op.references(attribute)
    return Export(names[0], names[-1])


def dispatch(
    machine: Tracer,
    op: Op,
    export: Export,
    bindings: Sequence[View],
    constants: Sequence[Value],
    *,
    workload: Sequence[Value] | None = None,
    count: Sequence[Value] | None = None,
    body: Sequence[Block] | None = None,
) -> None:
    """`body` is for a kernel that has not been outlined yet."""
    launch = Launch(
        op,
        export.executable,
        export.name,
        None if workload is None else tuple(workload),
        None if count is None else tuple(count),
        tuple(constants),
        tuple(bindings),
    )
    machine.trace.launches.append(launch)
    kernel = machine.exports.find(export) if machine.exports and not body else None
    if kernel and kernel.function:
        body = kernel.function.regions[0]
    run = KernelRun(launch, Origin(kernel.name if kernel else export.name, op))
    machine.kernel = run
    try:
        if not body:
            raise StopError(f"the kernel {export.name} has no readable form")
        with machine.frame():
            _run_kernel(machine, run, body)
    except StopError as stop:
        machine.trace.gaps.append(Gap(op, str(stop)))
        machine.trace.blind = machine.trace.blind or str(stop)
    finally:
        machine.kernel = None
    for store in run.stores:
        store()


def _run_kernel(machine: Tracer, run: KernelRun, body: Sequence[Block]) -> None:
    entry = body[0]
    arguments = _arguments(machine, run.launch, entry.argument_types)
    machine.values.update(zip(entry.arguments, arguments, strict=True))
    unread = []
    for op in entry.ops:
        try:
            ending = machine.step(op)
        except StopError as stop:
            unread.append(formula_of(op).digest)
            machine.values.update(dict.fromkeys(op.results, UnknownValue(str(stop))))
            continue
        if isinstance(ending, Jump):
            unread += [formula_of(one).digest for block in body[1:] for one in block.ops]
        if isinstance(ending, (Exit, Jump)):
            break
    if unread:
        _as_opaque_function(machine, run, body, hash(tuple(unread)))


def _arguments(machine: Tracer, launch: Launch, types: Sequence[Type]) -> list[Value]:
    is_binding = [t.kind == "dispatch" or t.text == "!stream.binding" for t in types]
    counts = (sum(is_binding), len(types) - sum(is_binding))
    if types and counts != (len(launch.bindings), len(launch.constants)):
        raise StopError(f"the dispatch does not match the arguments of {launch.kernel}")
    bindings, constants = iter(range(counts[0])), iter(launch.constants)
    arguments = []
    for type_, binding in zip(types, is_binding, strict=True):
        if not binding:
            arguments.append(next(constants))
            continue
        window = open_window(machine, next(bindings), 0, type_)
        if type_.kind == "dispatch" and not type_.dynamic_count:
            give_shape(machine, window, type_.shape())
        arguments.append(window)
    return arguments


def running(machine: Tracer) -> KernelRun:
    if machine.kernel is None:
        raise StopError("a kernel's op is outside any kernel")
    return machine.kernel


def open_window(machine: Tracer, binding: int, offset: int, type_: Type) -> Window:
    bindings = running(machine).launch.bindings
    if binding >= len(bindings):
        raise StopError(f"the dispatch has no binding {binding}")
    return Window(binding, bindings[binding], offset, type_)


def give_shape(machine: Tracer, window: Window, shape: Shape) -> None:
    """Notes the room that the kernel needs in a binding, the first time that it says so."""
    if window.shape != shape:
        launch = running(machine).launch
        if window.shape is None:
            launch.windows.append(window)
        window.shape = shape
        what = binding_name(launch.kernel, window.binding)
        stored = window.type.padded(shape)
        fit = Fit(launch.op, what, stored, window.type.bits, window.view.size, window.offset)
        machine.trace.fits.append(fit)


def touch(
    machine: Tracer, window: Window, start: int, count: int, *, write: bool, exact: bool = True
) -> None:
    """`count` elements from `start` on."""
    launch, bits = running(machine).launch, window.type.bits
    first, end = start * bits // 8, whole_bytes((start + count) * bits)
    view = window.view.part(window.offset + first, end - first if count else 0)
    what = binding_name(launch.kernel, window.binding)
    machine.device.touch(launch.op, what, view, write, launch, window, exact)


def contents_of(window: Window) -> Contents:
    return window.view.read(8 * window.offset, math.prod(window.shape or ()) * window.type.bits)


def _as_opaque_function(machine: Tracer, run: KernelRun, body: Sequence[Block], key: int) -> None:
    """For a kernel written with loops or memrefs: all that it writes depends on all it reads."""
    run.stores.clear()
    aliases = {name: value for name, value in machine.values.items() if isinstance(value, Window)}
    reads: dict[Window, None] = {}
    writes: dict[Window, None] = {}
    for op in (op for block in body for top in block.ops for op in (top, *top.walk())):
        if op.name.endswith("binding.subspan") and op.results[0] not in aliases:
            raise StopError(f"where the kernel {run.launch.kernel} looks in a binding")
        for window in (aliases[name] for name in op.operands if name in aliases):
            if op.name in _MEMREF_READS or op.name.endswith(("tensor.load", "load_from_buffer")):
                reads[window] = None
            elif op.name in _MEMREF_WRITES or op.name.endswith(("tensor.store", "store_to_buffer")):
                writes[window] = None
            elif op.name.startswith(_ALIASES) and op.results:
                aliases.update(dict.fromkeys(op.results, window))
            elif not op.name.endswith(("binding.subspan", "assume_alignment")):
                raise StopError(f"{op.name} in the kernel {run.launch.kernel}")
    if any(window.shape is None for window in (*reads, *writes)):
        raise StopError(f"a shape in the kernel {run.launch.kernel}")
    inputs = tuple(contents_of(window) for window in reads)
    for window in reads:
        touch(machine, window, 0, math.prod(window.shape or ()), write=False, exact=False)
    for index, window in enumerate(writes):
        count = math.prod(window.shape or ())
        source = Computed(run.launch.op, hash((key, index)), (), inputs, run.origin, window.type)
        source.layout = Layout(window.shape or (), window.type.element, window.type.bits)
        source.operands = [(read.shape or (), read.type.element) for read in reads]
        run.origin.results[source.digest] = index
        machine.trace.computed.append(source)
        touch(machine, window, 0, count, write=True, exact=False)
        window.view.write(Contents.of(source, count * window.type.bits), 8 * window.offset)
