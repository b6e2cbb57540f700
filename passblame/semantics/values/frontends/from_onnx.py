"""The torch ops that two of ONNX's nodes become, with settings that PyTorch does not have.

In a function that was imported from ONNX they still mean what those nodes do, so ONNX runs them.
"""

import re

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import UnsupportedError, Value
from passblame.semantics.values.frontends import aten, onnx_
from passblame.semantics.values.frontends.onnx_open import OnnxNode
from passblame.semantics.values.frontends.tensors import TypedData, typed
from passblame.semantics.values.machine import Executor

_MODE = re.compile(r"(?:bi|tri)?(nearest|linear|cubic)(?:_(\w+))?(?:,(\w+))?")
_OPSET = 19


def slice_(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Its step may be negative."""
    tensor, axis, start, end, step = args
    if start is None or end is None:
        return aten.execute(machine, op, args)
    numbers = [TypedData.of(np.array([number], np.int64)) for number in (start, end, axis, step)]
    operands = [typed(tensor, op.operand_types[0]), *numbers]
    return onnx_.execute_node(machine, op, OnnxNode("Slice", {}, _OPSET), operands)


def interpolate(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Its mode spells the attributes of a Resize, as in `nearest_half_pixel,ceil`."""
    image, sizes, scales, mode, aligned, *options = args
    found = _MODE.fullmatch(mode)
    if found is None or any(options) or bool(sizes) == bool(scales):
        raise UnsupportedError(f"passblame cannot execute {op.name} in the mode {mode[:60]}")
    kind, way, rounding = found.groups()
    usual = "align_corners" if aligned else "asymmetric" if kind == "nearest" else "half_pixel"
    attributes = {
        "mode": kind,
        "coordinate_transformation_mode": way or usual,
        "nearest_mode": rounding or "floor",
    }
    operands = [
        typed(image, op.operand_types[0]),
        None,
        TypedData.of(np.array([1, 1, *scales], np.float32)) if scales else None,
        TypedData.of(np.array([*image.shape[:2], *sizes], np.int64)) if sizes else None,
    ]
    return onnx_.execute_node(machine, op, OnnxNode("Resize", attributes, _OPSET), operands)


HANDLERS = {
    "torch.aten.slice.Tensor": slice_,
    "torch.aten.__interpolate.size_list_scale_list": interpolate,
}
