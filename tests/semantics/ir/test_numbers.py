import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passblame.semantics.ir.numbers import (
    from_float,
    parse_scalar,
    signed,
    to_float,
    unsigned,
    wrap,
)
from passblame.semantics.ir.types import parse_type


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(-(2**63), 2**63 - 1), st.sampled_from([8, 16, 32, 64]))
def test_integers_wrap_as_numpy_casts_them(value, width):
    assert wrap(value, width) == signed(value, width) == np.int64(value).astype(f"int{width}")
    assert unsigned(value, width) == np.int64(value).astype(f"uint{width}")


@pytest.mark.parametrize(
    ("value", "width", "expected"),
    [(7, 4, 7), (8, 4, -8), (-9, 4, 7), (4_800_000_000, 32, 505_032_704), (2**64 + 1, 64, 1)],
)
def test_wrapping_at_the_edges(value, width, expected):
    assert wrap(value, width) == expected


def test_true_is_one_unless_it_is_read_as_signed():
    assert (wrap(-1, 1), unsigned(-1, 1), signed(1, 1), wrap(2, 1)) == (1, 1, -1, 0)


@pytest.mark.parametrize(
    ("element", "bits"),
    [
        ("f64", 0xBFF8 << 48),
        ("f32", 0xBFC00000),
        ("f16", 0xBE00),
        ("bf16", 0xBFC0),
        ("f8E4M3FN", 0xBC),
        ("f8E5M2", 0xBE),
        ("f4E2M1FN", 0xB),
    ],
)
def test_floats_are_their_bits(element, bits):
    type_ = parse_type(element)
    assert from_float(-1.5, type_) == wrap(bits, type_.width)
    assert to_float(bits, type_) == -1.5


def test_a_float_that_is_too_large_is_infinite():
    half = parse_type("f16")
    assert to_float(from_float(-1e9, half), half) == -math.inf


def test_a_float_with_no_known_encoding_is_an_error():
    with pytest.raises(ArithmeticError, match="f80"):
        from_float(1.0, parse_type("f80"))


@pytest.mark.parametrize(
    ("text", "type_", "expected"),
    [
        ("true", "i1", 1),
        ("255", "ui8", -1),
        ("1.000000e+00", "f32", 0x3F800000),
        ("0x7FC00000", "f32", 0x7FC00000),
    ],
)
def test_printed_scalars(text, type_, expected):
    assert parse_scalar(text, parse_type(type_)) == expected
