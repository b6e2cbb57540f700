"""Executes an imported ONNX node by `onnx.reference`, in the opset that its function names."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from passblame.model.frontends import ONNX
from passblame.semantics.ir import Op
from passblame.semantics.ir.types import parse_type
from passblame.semantics.machine import UnsupportedError, Value
from passblame.semantics.values.data import Array, Data, boolean, combine
from passblame.semantics.values.frontends import onnx_open
from passblame.semantics.values.frontends.attributes import number, plain
from passblame.semantics.values.frontends.delegating import delegate, load
from passblame.semantics.values.frontends.nesting import leaves, with_leaves
from passblame.semantics.values.frontends.tensors import TypedData, declared, element_in, typed
from passblame.semantics.values.machine import Executor

_PREFIX = "torch.onnx."


def execute(machine: Executor, op: Op, args: list[Value]) -> Value:
    kind = op.title.removeprefix("onnx.")
    if kind == "Constant" and f"{_PREFIX}value" in op.raw.attributes:
        value = _tensor(machine, op, f"{_PREFIX}value")
        return Data(machine.rounding.given(value.data.array, value.element), value.data.rank)
    if op.regions:
        return _control(machine, op, kind, args)
    values = list(map(typed, args, op.operand_types))
    attributes = {
        name.removeprefix(_PREFIX): (
            _tensor(machine, op, name).array if text.startswith("dense") else plain(text)
        )
        for name, text in op.attributes.items()
        if name.startswith(_PREFIX)
    }
    opset = opset_of(op)
    if opset is None:
        raise UnsupportedError(f"nothing says which opset {op.title[:80]} is from")
    return execute_node(machine, op, onnx_open.OnnxNode(kind, attributes, opset), values)


def execute_node(machine: Executor, op: Op, node: onnx_open.OnnxNode, values: list[Value]) -> Value:
    operands, kind, outline = leaves(values, TypedData), node.kind, []
    if flaw := onnx_open.flaw_in_the_reference(node, values, len(op.results)):
        raise UnsupportedError(f"ONNX's reference evaluator is no guide to onnx.{kind} {flaw}")
    wanted = [type_.text != "!torch.none" for type_ in op.result_types]

    def run(arrays: Sequence[Array]) -> list[Array]:
        results = _run(node, with_leaves(values, TypedData, arrays), wanted)
        outline.append(results)
        return leaves(results, np.ndarray)

    tensors = delegate(machine, op, ONNX, operands, run, partial(onnx_open.opening, node))
    return tuple(map(declared, with_leaves(outline[0], np.ndarray, tensors), op.result_types))


def _tensor(machine: Executor, op: Op, name: str) -> TypedData:
    type_ = parse_type(str(op.raw.attributes[name].type))
    return TypedData(machine.constants.value(op, name, type_), element_in(type_))


def opset_of(op: Op) -> int | None:
    """None in a function that was not imported from ONNX."""
    holder = op.raw
    while holder is not None:
        for name in ("torch.onnx_meta.version", "torch.onnx_meta.opset_version"):
            if name in holder.attributes:
                return int(number(str(holder.attributes[name])))
        holder = holder.parent
    return None


def _run(node: onnx_open.OnnxNode, inputs: Sequence[Value], wanted: Sequence[bool]) -> list[Value]:
    helper, reference = load(ONNX, "onnx").helper, load(ONNX, "onnx.reference")
    names = ["" if value is None else f"in{n}" for n, value in enumerate(inputs)]
    outputs = [f"out{n}" * used for n, used in enumerate(wanted)]
    while names and not names[-1]:
        names.pop()
    proto = helper.make_node(node.kind, names, outputs, **_attributes(node.attributes))
    # Some ops write into their operands.
    feeds = {
        name: with_leaves(value, np.ndarray, map(np.array, leaves(value, np.ndarray)))
        for name, value in zip(names, inputs, strict=False)
        if name
    }

    def info(name: str, value: Value) -> Any:
        if not isinstance(value, np.ndarray):
            return helper.make_empty_tensor_value_info(name)
        return helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape
        )

    graph = helper.make_graph(
        [proto],
        "node",
        [info(name, value) for name, value in feeds.items()],
        [info(name, None) for name in outputs if name],
    )
    opset = onnx_open.opset_for(node, len(wanted))
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    results = iter(reference.ReferenceEvaluator(model).run(None, feeds))
    given = (next(results) if used else None for used in wanted)
    return [np.asarray(one) if isinstance(one, np.generic) else one for one in given]


def _attributes(attributes: Mapping[str, Value]) -> dict[str, Value]:
    from_array = load(ONNX, "onnx").numpy_helper.from_array
    return {
        name: from_array(value) if isinstance(value, np.ndarray) else value
        for name, value in attributes.items()
        if not isinstance(value, list) or value
    }


def _control(machine: Executor, op: Op, kind: str, args: list[Value]) -> Value:
    if kind == "If":
        # The importer sorts the branches by their names, so `else` comes first.
        return tuple(machine.run(op.regions[1 if _one(machine, args[0]) else 0]).values)
    if kind != "Loop":
        raise UnsupportedError(f"passblame cannot follow the body of onnx.{kind[:60]}")
    most, going, *carried = args
    ignored, trips = going is None, list[list[Data]]()
    going = Data(boolean(True)) if ignored else going
    while (ignored or _one(machine, going)) and (most is None or len(trips) < _one(machine, most)):
        count = Data(np.asarray(len(trips), np.int64))
        going, *given = machine.run(op.regions[0], [count, going, *carried]).values
        carried, scanned = given[: len(carried)], given[len(carried) :]
        trips.append(scanned)
        machine.loop_again()
    if not trips and len(carried) < len(op.results):
        raise UnsupportedError("a loop with no trips leaves the shapes of its results open")
    rows = zip(*trips, strict=True)
    return (*carried, *(combine(row, lambda *a: np.stack(a), row[0].rank + 1) for row in rows))


def _one(machine: Executor, tensor: Data) -> int:
    return machine.number(tensor.reshaped([]))
