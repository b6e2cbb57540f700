"""Records the tensors that leave the program."""

import math
from collections.abc import Sequence

from passblame.semantics.ir import Op
from passblame.semantics.machine import Value
from passblame.semantics.trace.events import Gap, Output, Timing
from passblame.semantics.trace.machine import Tracer
from passblame.semantics.trace.values import BufferView, Tensor, UnknownValue


def record(
    machine: Tracer, op: Op, what: str, value: Value, returned: Timing | None = None
) -> None:
    outputs = machine.trace.outputs
    if isinstance(value, Tensor):
        type_ = value.type
        outputs[what] = Output(op, what, value.shape, type_.bits, value.contents, type_.element)
    elif isinstance(value, BufferView):
        contents = value.view.read(0, math.prod(value.shape) * value.bits)
        place = value.view, value.export, returned
        outputs[what] = Output(op, what, value.shape, value.bits, contents, value.element, *place)
    elif isinstance(value, UnknownValue):
        outputs[what] = Gap(op, value.reason)


def record_call(machine: Tracer, op: Op, arguments: Sequence[Value]) -> None:
    """Of a `check` op, the tensor under test. What it is compared with changes form on the way."""
    for value in arguments:
        if isinstance(value, Tensor | BufferView | UnknownValue):
            # Passes reorder these ops, so a place in the source names one, not its turn.
            name = f"the value checked at {op.location or 'an unknown place'}"
            visits = machine.trace.visits
            visits[name] += 1
            record(machine, op, name + f" (visit {visits[name]})" * (visits[name] > 1), value)
            return
