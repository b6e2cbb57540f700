"""Runs a snapshot's initializers and entry points on given inputs."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from passblame.model.data import Datum
from passblame.model.scenario import Answer
from passblame.semantics import bugs
from passblame.semantics.ir import Module, Op
from passblame.semantics.ir.numbers import from_float, wrap
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import OutOfStepsError, StopError, Value
from passblame.semantics.trace.contents import Constant, Contents, Fill, Input, Provenance
from passblame.semantics.trace.dialects import HANDLERS
from passblame.semantics.trace.dialects.linalg import any_structured
from passblame.semantics.trace.events import Gap, Trace
from passblame.semantics.trace.exports import Exports
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.outputs import record
from passblame.semantics.trace.readbacks import Readbacks
from passblame.semantics.trace.signatures import entry_points, signature
from passblame.semantics.trace.values import BufferView, Fence, Tensor, View, describe
from passblame.semantics.trace.words import Layout


@dataclass(frozen=True)
class EntryCall:
    function: str
    arguments: Sequence[Datum]
    answers: Sequence[Answer] = ()
    loads: Sequence[int] = ()
    """See `Readbacks` for these two."""


def evaluate(
    module: Module,
    invocations: Sequence[EntryCall],
    *,
    exports: Exports | None = None,
    in_place: bool = True,
    observer: Callable[[Op, list[Value]], None] | None = None,
    most_trips: int | None = None,
) -> list[Trace]:
    """One trace for each invocation. They share the globals, as calls to a loaded module do."""
    exports = exports or Exports(module)
    functions = entry_points(module)
    traces: list[Trace] = []
    machine = None
    for invocation in invocations:
        trace = Trace(invocation.function)
        fresh = machine is None or bool(traces[-1].stopped or traces[-1].blind)
        if machine is None or fresh:
            machine = Tracer(module, HANDLERS, any_structured, exports, in_place, observer)
        machine.begin(trace, Readbacks(invocation.answers, invocation.loads), most_trips)
        try:
            for initializer in initializers(module) if fresh else ():
                machine.call(initializer, [])
            if invocation.function not in functions:
                raise StopError(f"the IR has no function @{invocation.function}")
            _invoke(machine, functions[invocation.function], invocation.arguments)
        except StopError as stop:
            trace.stopped, trace.out_of_steps = str(stop), isinstance(stop, OutOfStepsError)
        except Exception as error:  # What ran before it still counts.
            trace.stopped = bugs.noted(error)
        traces.append(trace)
    return traces


def initializers(module: Module) -> Iterator[Op]:
    for op in module.body:
        if op.name in ("util.initializer", "vm.initializer") or op.symbol == "__init":
            yield op


def _invoke(machine: Tracer, function: Op, supplied: Sequence[Datum]) -> None:
    types = signature(function)[0]
    # The caller of an asynchronous function supplies the two fences itself.
    while len(types) > len(supplied) and "hal.fence" in types[-1].text:
        types.pop()
    if len(types) != len(supplied):
        wanted = f"{len(types)} input{'s' * (len(types) != 1)}"
        message = f"@{machine.trace.function} takes {wanted}, not {len(supplied)}"
        raise _refusal(machine, function, message)
    arguments = [
        _argument(machine, function, index, type_, value)
        for index, (type_, value) in enumerate(zip(types, supplied, strict=True))
    ]
    fences = [Fence() for _ in signature(function)[0][len(types) :]]
    ending = machine.call(function, arguments + fences)
    machine.device.wait(one for one in (*fences, *ending.values) if isinstance(one, Fence))
    # What a fence from elsewhere stands for is not known.
    returned = None if any("hal.fence" in type_.text for type_ in types) else machine.device.now
    for index, value in enumerate(ending.values):
        record(machine, ending.op, f"result {index}", value, returned)
    machine.trace.final_inputs = {i: b.contents for i, b in machine.trace.inputs.items()}


def _refusal(machine: Tracer, function: Op, message: str) -> StopError:
    machine.trace.refusals.append(Gap(function, message))
    return StopError(message)


def element_of(module: Module, value: Datum) -> Type:
    return module.parse_type(f"tensor<{value.element}>")


def misfit(module: Module, value: Datum, type_: Type) -> bool:
    """Whether a tensor or a scalar of `type_` cannot be `value`. Signedness does not count."""
    if type_.kind not in ("tensor", "scalar"):
        return False
    if value.shape is None:
        return type_.kind == "tensor"
    if type_.kind == "scalar":
        return True
    element = element_of(module, value)
    differs = (element.bits, element.is_float) != (type_.bits, type_.is_float)
    if element.bits and type_.bits and differs:
        return True
    if len(value.shape) != len(type_.dims):
        return True
    return any(dim not in (None, n) for dim, n in zip(type_.dims, value.shape, strict=True))


def spelled(value: Datum) -> str:
    if value.shape is None:
        return "null" if value.scalar is None else f"the scalar {value.scalar}"
    return describe(value.shape, value.element or "")


def data_of(value: Datum, element: Type) -> Provenance | None:
    if value.splat is not None:
        return Fill(int.from_bytes(value.splat, "little"), element.bits)
    return Constant("input", "", lambda: value.data) if value.data is not None else None


def _argument(machine: Tracer, function: Op, index: int, type_: Type, value: Datum) -> Value:
    if misfit(machine.module, value, type_) or (value.scalar is not None and type_.kind == "other"):
        message = f"input {index} is {spelled(value)}, and the program expects {type_.text}"
        raise _refusal(machine, function, message)
    if value.shape is None:
        if value.scalar is None:
            return None
        if type_.is_float:
            return from_float(value.scalar, type_)
        return wrap(int(value.scalar), type_.width)
    element = element_of(machine.module, value)
    bits = element.bits or 8 * value.size // max(value.count, 1)
    length = math.prod(value.shape) * bits
    layout = Layout(value.shape, element.element, bits)
    contents = Contents.of(Input(index, element, layout, data_of(value, element)), length)
    view = View.over(contents, f"input {index}", "caller")
    machine.trace.inputs[index] = view.buffer
    if type_.kind == "tensor":
        return Tensor(type_, value.shape, contents)
    if "buffer_view" in type_.text:
        return BufferView(view, value.shape, bits, value.element or "")
    return view
