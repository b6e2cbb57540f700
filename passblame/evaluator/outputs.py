"""Records the tensors that leave the program."""

import math
from collections.abc import Sequence

from passblame.evaluator.machine import Machine
from passblame.evaluator.trace import Gap, Output
from passblame.evaluator.values import BufferView, Tensor, Unknown, Value
from passblame.ir import Op


def record(machine: Machine, op: Op, what: str, value: Value) -> None:
    outputs = machine.trace.outputs
    if isinstance(value, Tensor):
        outputs[what] = Output(op, what, value.shape, value.type.bits, value.contents)
    elif isinstance(value, BufferView):
        contents = value.view.read(0, math.prod(value.shape) * value.bits)
        outputs[what] = Output(op, what, value.shape, value.bits, contents, value.view.buffer)
    elif isinstance(value, Unknown):
        outputs[what] = Gap(op, value.reason)


def record_call(machine: Machine, op: Op, arguments: Sequence[Value]) -> None:
    """Of a `check` op, the tensor under test. What it is compared with changes form on the way."""
    for value in arguments:
        if isinstance(value, Tensor | BufferView | Unknown):
            # Passes reorder these ops, so a place in the source names one, not its turn.
            name = f"the value checked at {op.location or 'an unknown place'}"
            visits = machine.trace.visits
            visits[name] += 1
            record(machine, op, name + f" (visit {visits[name]})" * (visits[name] > 1), value)
            return
