"""`torch.aten.__interpolate` as `onnx.Resize` becomes it, with modes that PyTorch does not have.

Its mode spells the node's attributes, as in `nearest_half_pixel,ceil`. So ONNX says what it means.
"""

import re

import numpy as np

from passblame.semantics.ir import Op
from passblame.semantics.machine import UnsupportedError, Value
from passblame.semantics.values.frontends import onnx_
from passblame.semantics.values.frontends.onnx_open import Node
from passblame.semantics.values.frontends.tensors import Tensor, typed
from passblame.semantics.values.machine import Executor

_MODE = re.compile(r"(?:bi|tri)?(nearest|linear|cubic)(?:_(\w+))?(?:,(\w+))?")
_OPSET = 19


def execute(machine: Executor, op: Op, args: list[Value]) -> Value:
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
        Tensor.of(np.array([1, 1, *scales], np.float32)) if scales else None,
        Tensor.of(np.array([*image.shape[:2], *sizes], np.int64)) if sizes else None,
    ]
    return onnx_.execute_node(machine, op, Node("Resize", attributes, _OPSET), operands)
