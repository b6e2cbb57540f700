"""What rounding may explain, and what it may not."""

from dataclasses import replace

import numpy as np
import pytest

from passblame.semantics.values import reductions
from passblame.semantics.values.data import Data
from passblame.semantics.values.yardstick import Yardstick
from tests.semantics.values.support import computation, function, numbers, really_run

MATMUL = """%z = arith.constant dense<0.0> : !r
%r = linalg.matmul ins(%a, %b : !a, !b) outs(%z : !r) -> !r"""


def wrong_among(observed, inputs, body=MATMUL, narrowest=()):
    text = function(body, inputs, observed)
    yardstick = Yardstick(lambda way: computation(text, inputs, way), None, dict(narrowest))
    (right,) = yardstick.right.results
    data = Data(observed.astype(right.data.array.dtype), observed.ndim)
    pairs = yardstick.pairs([replace(right, data=data)])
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


def test_no_element_of_many_lies_too_near_a_threshold():
    a, b = np.random.default_rng(0).normal(0, 900, (2, 50_000)).astype(np.float32)
    body = """%x = arith.extf %a : !a to tensor<50000xf64>
    %y = arith.extf %b : !b to tensor<50000xf64>
    %p = arith.mulf %x, %y : tensor<50000xf64>
    %r = arith.fptosi %p : tensor<50000xf64> to !r"""
    demoted, exact = (a * b).astype(np.int32), a.astype(np.float64) * b
    assert (demoted != exact.astype(np.int32)).sum() > 100
    clear = int(np.argmax((np.abs(exact) < 1000) & (np.abs(exact % 1 - 0.5) < 0.1)))
    demoted[clear] += 1
    assert wrong_among(demoted, [a, b], body, {"f64": "f32"}) == [[clear]]


def test_subnormal_inputs_may_be_taken_for_zero():
    a, b = np.float32([1e-40, 1e-30]), np.float32([1e30, 1e30])
    assert wrong_among(np.float32([0, 0]), [a, b], "%r = arith.mulf %a, %b : !r") == [[1]]


@pytest.mark.slow
def test_irees_own_approximations_are_no_fault_and_a_little_more_is():
    random, cases = np.random.default_rng(0), []
    for dtype, name, reach in (
        *((np.float32, name, 3000) for name in ("sin", "tan")),
        (np.float32, "asinh", 100),
        *((np.float16, name, 10) for name in ("exp", "exp2", "sinh")),
        (np.float16, "atanh", 0.9),
    ):
        x = (random.uniform(-reach, reach, 2000) * random.choice((1, 1e-3), 2000)).astype(dtype)
        x[0] = 0.5
        cases.append((f"%r = math.{name} %a : !r", [x], x))
    for (body, inputs, like), real in zip(cases, really_run(cases), strict=True):
        real[0] *= 1.001 if like.dtype == np.float32 else 1.05
        assert wrong_among(real, inputs, body) == [[0]], body
