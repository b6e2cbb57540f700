"""What ONNX's specification leaves open, and where its reference evaluator departs from it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from passblame.semantics.ir.types import Shape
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


class Node(NamedTuple):
    kind: str
    attributes: Mapping[str, Value]
    opset: int


def flaw_in_the_reference(node: Node, shapes: Sequence[Shape]) -> str | None:
    """Each of these was seen to differ from both the specification and ONNX Runtime."""
    kind, given = node.kind, node.attributes
    if kind in ("Softmax", "LogSoftmax", "Hardmax") and node.opset < 13:
        last = len(shapes[0]) - 1
        return (
            None
            if given.get("axis", 1) in (-1, last) and ("axis" in given or last == 1)
            else "before opset 13"
        )
    return None


def opening(
    node: Node, operands: Sequence[Array], results: Sequence[Array], run: Run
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
