"""Executes the front ends' ops, each by its own framework.

What an op computes is never written here. These files hand it over, follow control flow, and say
what its specification leaves open. None of them is loaded until a snapshot has such an op.
"""

from importlib import import_module

from passblame.semantics.ir import Op
from passblame.semantics.machine import Handler, UnsupportedError, Value
from passblame.semantics.values.machine import Executor

_FILES = {
    "stablehlo": "stablehlo",
    "chlo": "stablehlo",
    "torch": "torch_",
    "torch_c": "torch_",
    "tm_tensor": "between",
    "shape": "between",
    "builtin": "between",
    "ml_program": "between",
}


def execute(machine: Executor, op: Op, args: list[Value]) -> Value:
    dialect = op.name.partition(".")[0]
    own = import_module(f"{__name__}.{_FILES[dialect]}").dialect
    handler = own.get(op.name) or own.get(f"{dialect}.*")
    if handler is None:
        raise UnsupportedError(f"passblame cannot execute {op.name}")
    return handler.function(machine, op, args)


HANDLERS = {f"{dialect}.*": Handler(execute, False) for dialect in _FILES}
