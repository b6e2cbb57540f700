"""`stream.async.*`: ranges of bytes, before they are given places in allocations."""

from collections.abc import Sequence
from dataclasses import replace

from passblame.semantics.ir import Op
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.trace.constants import stored
from passblame.semantics.trace.contents import Contents, Provenance, Weights
from passblame.semantics.trace.dispatch import dispatch, entry_point
from passblame.semantics.trace.events import Copy
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.values import Fence, UnknownValue, View, splat
from passblame.semantics.trace.words import binding_name

dialect = Dialect[Tracer]()


def tied(machine: Tracer, view: View) -> View:
    """What an op that updates `view` writes to: before copy-on-write, a copy."""
    if machine.in_place:
        return view
    return View(replace(view.buffer, size=view.size, contents=view.read()), 0, view.size)


def pattern(op: Op, args: Sequence[Value], position: int) -> Provenance:
    return splat(args[position], op.operand_types[position])


def known(op: Op, values: Sequence[Value]) -> None:
    for value in values:
        if isinstance(value, UnknownValue):
            raise UnsupportedError(f"it depends on {value.reason}")


@dialect.op("stream.async.alloca")
def alloca(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return machine.device.allocate(op, args[0])


@dialect.op("stream.async.constant")
def constant(machine: Tracer, op: Op, args: list[Value]) -> Value:
    contents = stored(op.module, op.text("value") or "", 8 * args[-1])
    return machine.device.allocate(op, args[-1], contents)


@dialect.op("stream.async.parameter.load")
def parameter_load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return machine.device.allocate(op, args[-1], Contents.of(Weights(), 8 * args[-1])), Fence()


@dialect.op("stream.async.splat")
def splat_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    contents = machine.device.repeated(op, 0, args[-1], pattern(op, args, -2))
    return machine.device.allocate(op, args[-1], contents)


@dialect.op("stream.async.clone", "stream.async.transfer")
def clone(machine: Tracer, op: Op, args: list[Value]) -> Value:
    source, _, size = args
    return machine.device.allocate(op, size, machine.device.read(op, source, 0, size))


@dialect.op("stream.async.barrier", "stream.async.cast")
def barrier(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return args[0]


@dialect.op("stream.async.slice")
def slice_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    source, _, offset, _, size = args
    return machine.device.allocate(op, size, machine.device.read(op, source, offset, size))


@dialect.op("stream.async.fill")
def fill(machine: Tracer, op: Op, args: list[Value]) -> Value:
    target, _, offset, _, length, _ = args
    result = tied(machine, target)
    machine.device.fill(op, result, offset, length, pattern(op, args, -1))
    return result


@dialect.op("stream.async.update")
def update(machine: Tracer, op: Op, args: list[Value]) -> Value:
    target, _, offset, _, source, size = args
    contents = machine.device.read(op, source, 0, size)
    result = tied(machine, target)
    machine.device.write(op, result, offset, size, contents)
    return result


@dialect.op("stream.async.copy")
def copy(machine: Tracer, op: Op, args: list[Value]) -> Value:
    target, _, offset, _, source, _, start, _, length = args
    # Copy-on-write gives both operands the same clone, so an overlap is a fault before it too.
    machine.trace.copies.append(Copy(op, source.part(start, length), target.part(offset, length)))
    contents = machine.device.read(op, source, start, length)
    result = tied(machine, target)
    machine.device.write(op, result, offset, length, contents)
    return result


def load_scalar(machine: Tracer, op: Op, view: View, offset: int) -> Value:
    if op.type.kind != "scalar":
        raise UnsupportedError(f"it loads a {op.type.kind}")
    contents = machine.device.read(op, view, offset, max(op.type.bits // 8, 1))
    return machine.readbacks.read(machine.trace, op, contents, op.type)


def store_scalar(
    machine: Tracer, op: Op, view: View, offset: int, args: Sequence[Value], position: int
) -> None:
    size = max(op.operand_types[position].bits // 8, 1)
    machine.device.write(op, view, offset, size, Contents.of(pattern(op, args, position), 8 * size))


@dialect.op("stream.async.load", "stream.resource.load")
def load(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return load_scalar(machine, op, args[0], args[2])


@dialect.op("stream.async.store", "stream.resource.store")
def store(machine: Tracer, op: Op, args: list[Value]) -> Value:
    result = tied(machine, args[0]) if op.results else args[0]
    store_scalar(machine, op, result, args[2], args, -1)
    return result


def dispatch_on_resources(
    machine: Tracer,
    op: Op,
    workload: Sequence[Value],
    operands: list[Value],
    ranges: Sequence[tuple[Value, Value]] | None,
    result_sizes: Sequence[Value],
) -> tuple[View, ...]:
    """The bindings are the resource operands, then the results that are tied to none of them."""
    types = op.groups(op.operand_types)[1]
    positions = [i for i, type_ in enumerate(types) if type_.kind != "scalar"]
    known(op, [*(operands[i] for i in positions), *result_sizes, *sum(ranges or (), ())])
    ties = op.integers("tied_operands") or [-1] * len(result_sizes)
    for tie in ties:
        if tie >= 0:
            operands[tie] = tied(machine, operands[tie])
    export = entry_point(op)
    bindings = [operands[i] for i in positions]
    for index, (offset, length) in enumerate(ranges or ()):
        what = binding_name(export.name, index)
        bindings[index] = machine.device.part(op, what, bindings[index], offset, length)
    results = []
    for size, tie in zip(result_sizes, ties, strict=True):
        results.append(operands[tie] if tie >= 0 else machine.device.allocate(op, size))
        bindings += results[-1:] if tie < 0 else []
    scalars = [value for i, value in enumerate(operands) if i not in positions]
    dispatch(machine, op, export, bindings, scalars, workload=workload)
    return tuple(results)


@dialect.op("stream.async.dispatch", lenient=True)
def dispatch_op(machine: Tracer, op: Op, args: list[Value]) -> Value:
    workload, operands, _, offsets, _, lengths, result_sizes = op.groups(args)
    ranges = list(zip(offsets, lengths, strict=True))
    return dispatch_on_resources(machine, op, workload, operands, ranges, result_sizes)


@dialect.op("stream.async.execute", lenient=True)
def execute(machine: Tracer, op: Op, args: list[Value]) -> Value:
    resources, _, sizes, waits = op.groups(args)
    with machine.device.submission(waits) as fence:
        return (*machine.run(op.regions[0], resources).values[: len(sizes)], fence)


def run_concurrently(machine: Tracer, op: Op, resources: Sequence[Value]) -> list[Value]:
    block = op.regions[0][0]
    machine.values.update(zip(block.arguments, resources, strict=True))
    machine.steps += len(block.ops)
    for command in machine.device.lanes(block.ops[:-1]):
        machine.step(command)
    return [machine.values[name] for name in block.ops[-1].operands]


@dialect.op("stream.async.concurrent", lenient=True)
def concurrent(machine: Tracer, op: Op, args: list[Value]) -> Value:
    return tuple(run_concurrently(machine, op, op.groups(args)[0])[: len(op.results)])
