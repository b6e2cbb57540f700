"""What ONNX's specification leaves open, and where its reference evaluator departs from it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from passblame.semantics.machine import Value
from passblame.semantics.values.data import Array
from passblame.semantics.values.frontends import openings
from passblame.semantics.values.frontends.delegating import Open, Run

_ORDERS = frozenset(
    """
    ArgMax ArgMin Celu Clip Elu GlobalMaxPool HardSigmoid HardSwish Hardmax Max MaxPool Min
    ReduceMax ReduceMin Relu Selu Shrink Sign ThresholdedRelu TopK Unique
    """.split()  # noqa: SIM905
)


class OnnxNode(NamedTuple):
    kind: str
    attributes: Mapping[str, Value]
    opset: int


def flaw_in_the_reference(node: OnnxNode, values: Sequence[Value], outputs: int) -> str | None:
    """In each of these, onnx 1.24 was seen to give other results than ONNX Runtime."""
    kind, given = node.kind, node.attributes
    steps = [1, *given.get("strides", ()), *given.get("dilations", ())]
    if kind in ("Softmax", "LogSoftmax", "Hardmax") and node.opset < 13:
        is_last = given.get("axis", 1) in (-1, values[0].data.rank - 1)
        return None if is_last else "before opset 13"
    if kind == "MaxPool" and max(steps) == 1 and (outputs > 1 or given.get("ceil_mode")):
        return "with indices or ceil_mode, and no strides"
    if kind == "MaxPool" and max(steps) > 1 and given.get("auto_pad") == "SAME_LOWER":
        return "with SAME_LOWER and strides"
    overhangs = given.get("count_include_pad") or max(given.get("strides", [1])) > 2
    if kind in ("AveragePool", "LpPool") and given.get("ceil_mode") and overhangs:
        return "with ceil_mode, where it counts the padding or has long strides"
    if kind == "ConvTranspose" and given.get("group", 1) > 1:
        return "with groups"
    ignored = {"clip", "activations"} & set(given) or given.get("input_forget")
    if kind in ("RNN", "GRU", "LSTM") and (ignored or any(values[4:5])):
        return "with clip, activations, input_forget or sequence_lens"
    return None


def opset_for(node: OnnxNode, outputs: int) -> int:
    """Its older BatchNormalization always trains. With one result, opset 15 means the same."""
    return max(node.opset, 15) if node.kind == "BatchNormalization" and outputs == 1 else node.opset


def opening(
    node: OnnxNode, operands: Sequence[Array], results: Sequence[Array], run: Run
) -> Iterator[Open]:
    kind, given = node.kind, node.attributes
    if kind in _ORDERS and any((one != one).any() for one in operands):
        yield Open("has no order for NaN")
    if (
        kind.startswith("Random")
        or kind in ("Bernoulli", "Multinomial")
        or (kind == "Dropout" and len(operands) > 2 and operands[2].any())
    ):
        yield openings.RANDOM
    elif kind in ("Cast", "CastLike"):
        yield from openings.of_a_cast(operands[0], results[0])
    elif kind in ("Div", "Mod"):
        yield openings.of_a_division(*operands)
    elif kind == "BitShift":
        yield openings.of_a_shift(*operands)
    elif kind == "Pow":
        yield from openings.of_a_power(operands[0], operands[1], results[0])
    elif kind == "TopK" and not given.get("sorted", 1):
        yield Open("may give its results in any order")
    elif kind.startswith("Scatter") and given.get("reduction", "none") == "none":
        shape, indices, axis = operands[0].shape, operands[1], given.get("axis", 0)
        if (
            openings.repeats(
                [at % n for at, n in zip(np.moveaxis(indices, -1, 0), shape, strict=False)]
            )
            if kind == "ScatterND"
            else openings.repeats_along(indices, axis, shape[axis])
        ):
            yield openings.REPEATED
