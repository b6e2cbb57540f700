"""The shape of an op's result, from its operands. Every domain takes these rules from here."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from passblame.semantics.ir.nodes import Op
from passblame.semantics.ir.slices import kept_axes, mixed
from passblame.semantics.ir.types import Shape

SUBSPAN = "hal.interface.binding.subspan"
LOADS = ("flow.dispatch.tensor.load", "iree_tensor_ext.dispatch.tensor.load")
EXTRACTS = ("tensor.extract_slice", "memref.subview", *LOADS)
_CREATES = ("tensor.empty", "bufferization.alloc_tensor", "memref.alloc", "memref.alloca")
_INTO_SECOND = ("insert_slice", ".pack", ".unpack", "vector.transfer_write")


def reassociation(op: Op) -> list[list[int]]:
    """For each axis of the narrower side of a reshape, its axes on the wider side."""
    groups = re.findall(r"\[([^\[\]]+)\]", op.text("reassociation") or "")
    return [[int(axis.split()[0]) for axis in group.split(",")] for group in groups]


def destination(op: Op, position: int) -> int:
    """The operand that a result of a structured op replaces: those are its last tensors."""
    tensors = [i for i, type_ in enumerate(op.operand_types) if type_.kind == "tensor"]
    return tensors[position - len(op.results)]


def derive_shape(
    op: Op, position: int, number: Callable[[int], Any], shape: Callable[[int], Shape]
) -> Shape | None:
    """None for an op with no rule. The two functions are asked about operands, by position."""
    name, type_, operands = op.name, op.result_types[position], range(len(op.operands))

    def numbers(attribute: str, dynamic: Sequence[int]) -> Shape:
        return mixed(op.integers(attribute), map(number, dynamic))

    if name == SUBSPAN:
        return type_.shape(map(number, op.groups(operands)[1]))
    if name in _CREATES:
        return type_.shape(map(number, operands))
    if name in EXTRACTS:
        sizes = numbers("static_sizes", op.groups(operands)[-2])
        return tuple(sizes[axis] for axis in kept_axes(op, type_))
    if name.endswith(".expand_shape"):
        return numbers("static_output_shape", operands[1:])
    if name.endswith(".collapse_shape"):
        return tuple(math.prod(shape(0)[axis] for axis in axes) for axes in reassociation(op))
    if name == "tensor.pad":
        _, low, high = op.groups(operands)
        pads = numbers("static_low", low), numbers("static_high", high)
        return tuple(map(sum, zip(shape(0), *pads, strict=True)))
    if name.endswith(_INTO_SECOND):
        return shape(1)
    if name.startswith(("linalg.", "iree_linalg_ext.")):
        return shape(destination(op, position))
    return None


def result_shape(op: Op, args: Sequence[Any]) -> Shape:
    """For an op that has a rule, where the operands are numbers or have a `shape`."""
    shape = derive_shape(op, 0, args.__getitem__, lambda index: tuple(args[index].shape))
    assert shape is not None, f"{op.name} has no rule for its shape"
    return shape
