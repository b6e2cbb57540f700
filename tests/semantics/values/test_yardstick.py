"""What rounding may explain, and what it may not."""

from dataclasses import replace

import numpy as np
import pytest

from passblame.semantics.values import reductions
from passblame.semantics.values.data import Data
from passblame.semantics.values.yardstick import Yardstick
from tests.semantics.values.support import computation, function, numbers

MATMUL = """%z = arith.constant dense<0.0> : !r
%r = linalg.matmul ins(%a, %b : !a, !b) outs(%z : !r) -> !r"""


def wrong_among(observed, inputs):
    text = function(MATMUL, inputs, observed)
    yardstick = Yardstick(lambda way: computation(text, inputs, way), None, {})
    (right,) = yardstick.right.results
    pairs = yardstick.pairs([replace(right, data=Data(observed.astype(np.float32), 2))])
    return np.argwhere(yardstick.wrong(pairs)[0]).tolist()


@pytest.mark.parametrize("too_large_to_order", [False, True])
def test_alike_terms_may_drift_far_when_they_are_added_in_turn(monkeypatch, too_large_to_order):
    if too_large_to_order:
        monkeypatch.setattr(reductions, "_MOST_ORDERED_POINTS", 0)
    a, b = np.ones((2, 8192), np.float16), np.full((8192, 2), 0.01, np.float16)
    in_turn = np.full((2, 2), np.cumsum(b[:, 0], dtype=np.float16)[-1])
    assert in_turn[0, 0] < 0.5 * 81.92
    assert wrong_among(in_turn, [a, b]) == []


def test_a_sum_that_is_exact_in_any_order_has_no_room():
    a, b = numbers(3, 40), numbers(40, 4)
    observed = a @ b
    observed[1, 2] += 0.25
    assert wrong_among(observed, [a, b]) == [[1, 2]]


def test_one_dropped_term_is_no_rounding():
    a, b = numbers(3, 40) / 7, numbers(40, 4) / 3
    observed = (a.astype(np.float64) @ b).astype(np.float32)
    assert wrong_among(observed, [a, b]) == []
    term = int(np.argmax(np.abs(a[2] * b[:, 0])))
    observed[2, 0] -= a[2, term] * b[term, 0]
    assert wrong_among(observed, [a, b]) == [[2, 0]]
