"""The torch dialect's own ops: constants, lists, control flow and casts. They need no PyTorch.

Its numbers, strings and lists are held as Python's.
"""

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.ir.types import parse_type
from passblame.semantics.machine import Dialect, Exit, StopError, UnsupportedError, Value
from passblame.semantics.values.data import Data, boolean, index
from passblame.semantics.values.frontends import aten, from_onnx, onnx_
from passblame.semantics.values.frontends.attributes import number
from passblame.semantics.values.frontends.tensors import declared, typed
from passblame.semantics.values.machine import Executor

dialect = Dialect[Executor]()


@dialect.op(*(f"torch.constant.{kind}" for kind in ("int", "float", "number", "bool")))
def constant_number(machine: Executor, op: Op, args: list[Value]) -> Value:
    return number(op.text("value") or "")


@dialect.op("torch.constant.str", "torch.constant.device")
def constant_string(machine: Executor, op: Op, args: list[Value]) -> Value:
    return op.string("value")


@dialect.op("torch.constant.none", "torch.prim.Uninitialized", "torch.symbolic_int")
def nothing(machine: Executor, op: Op, args: list[Value]) -> Value:
    return None


@dialect.op("torch.bind_symbolic_shape")
def hint(machine: Executor, op: Op, args: list[Value]) -> Value:
    return ()


@dialect.op("torch.vtensor.literal", "torch.tensor.literal")
def literal(machine: Executor, op: Op, args: list[Value]) -> Value:
    type_ = parse_type(str(op.raw.attributes["value"].type))
    value = machine.constants.value(op, "value", type_)
    return Data(machine.rounding.given(value.array, type_.scalar), value.rank)


@dialect.op("torch.prim.ListConstruct", "torch.prim.TupleConstruct")
def make_list(machine: Executor, op: Op, args: list[Value]) -> Value:
    return list(map(typed, args, op.operand_types))


@dialect.op("torch.prim.ListUnpack", "torch.prim.TupleUnpack")
def unpack(machine: Executor, op: Op, args: list[Value]) -> Value:
    if len(args[0]) != len(op.results):
        raise StopError(f"{op.name} expects {len(op.results)} items, and gets {len(args[0])}")
    return tuple(map(declared, args[0], op.result_types))


@dialect.op("torch.aten.__getitem__.t", "torch.prim.TupleIndex")
def item(machine: Executor, op: Op, args: list[Value]) -> Value:
    if not -len(args[0]) <= args[1] < len(args[0]):
        raise StopError(f"{op.name} takes item {args[1]} of {len(args[0])}")
    return declared(args[0][args[1]], op.type)


@dialect.op(
    *("torch.derefine", "torch.prim.unchecked_cast", "torch.tensor_static_info_cast"),
    *("torch_c.to_builtin_tensor", "torch_c.from_builtin_tensor"),
)
def same(machine: Executor, op: Op, args: list[Value]) -> Value:
    return args[0]


@dialect.op("torch.copy.to_tensor", "torch.copy.to_vtensor")
def copy(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Data(args[0].array, args[0].rank, args[0].marks)


@dialect.op("torch.overwrite.tensor.contents")
def overwrite(machine: Executor, op: Op, args: list[Value]) -> Value:
    value, target = args
    target.array, target.marks = value.array, value.marks
    return ()


@dialect.op("torch_c.to_i64")
def to_integer(machine: Executor, op: Op, args: list[Value]) -> Value:
    return index(int(args[0]))


@dialect.op("torch_c.to_f64")
def to_float(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Data(np.float64(args[0]))


@dialect.op("torch_c.to_i1")
def to_boolean(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Data(boolean(bool(args[0])))


@dialect.op("torch_c.from_i64", "torch_c.from_f64", "torch_c.from_i1")
def from_builtin(machine: Executor, op: Op, args: list[Value]) -> Value:
    if args[0].lanes:
        raise UnsupportedError(f"passblame cannot execute {op.name} inside a structured op")
    kind = {"i64": int, "f64": float, "i1": bool}[op.name.rpartition("_")[2]]
    return kind(machine.defined(args[0]))


@dialect.op("torch.runtime.assert")
def assertion(machine: Executor, op: Op, args: list[Value]) -> Value:
    if not args[0]:
        raise StopError(f"the assertion fails: {op.string('message')}")
    return ()


@dialect.op(
    *("torch.prim.If.yield", "torch.prim.Loop.condition", "torch.operator_terminator"),
    *("torch.shape.calculate.yield", "torch.dtype.calculate.yield"),
)
def leave(machine: Executor, op: Op, args: list[Value]) -> Value:
    return Exit(op, args)


@dialect.op("torch.shape.calculate", "torch.dtype.calculate")
def calculate(machine: Executor, op: Op, args: list[Value]) -> Value:
    return tuple(machine.run(op.regions[0]).values)


@dialect.op("torch.prim.If")
def if_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    return tuple(machine.run(op.regions[0 if args[0] else 1]).values)


@dialect.op("torch.prim.Loop")
def loop(machine: Executor, op: Op, args: list[Value]) -> Value:
    most, going, *carried = args
    trip = 0
    while going and trip < most:
        going, *carried = machine.run(op.regions[0], [trip, *carried]).values
        trip += 1
        machine.loop_again()
    return tuple(carried)


@dialect.op(*from_onnx.HANDLERS)
def in_onnx_terms(machine: Executor, op: Op, args: list[Value]) -> Value:
    return (from_onnx.HANDLERS[op.name] if onnx_.opset_of(op) else aten.execute)(machine, op, args)


@dialect.op("torch.*")
def any_op(machine: Executor, op: Op, args: list[Value]) -> Value:
    is_onnx = op.name == "torch.operator" and (op.string("name") or "").startswith("onnx.")
    return (onnx_.execute if is_onnx else aten.execute)(machine, op, args)
