from pathlib import Path

import pytest

from passblame.model.comparison import USUAL, Thresholds, first_difference
from passblame.model.data import parse_values


@pytest.mark.parametrize(
    ("expected", "got", "thresholds", "matches"),
    [
        ("f32=16.01", "f32=16", USUAL, False),
        ("f32=16.01", "f32=16", Thresholds((("f32", 0.05),)), True),
        ("f32=16.01", "f32=16", Thresholds((("f16", 0.05),)), False),
        ("bf16=1", "bf16=1.25", Thresholds((("bf16", 0.5),)), True),
        ("complex<f32>=1+2j", "complex<f32>=1+2.01j", Thresholds((("f32", 0.05),)), True),
        ("f32=1000", "f32=1005", Thresholds(relative=0.01), True),
        ("f32=0", "f32=1e-6", Thresholds((("f32", 0.0),)), False),
        ("i32=1", "i32=2", Thresholds((("f32", 5.0),), relative=5.0), False),
        ("2xf32=0 1", "2xf32=-0.0 1", Thresholds(exact=True), False),
        ("2xf16=nan 1", "2xf16=nan 1", Thresholds(exact=True), True),
        ("4xi4=1 2 3 4", "4xi4=1 2 3 4", Thresholds(exact=True), True),
    ],
)
def test_the_reporters_own_thresholds(expected, got, thresholds, matches):
    wanted, actual = parse_values([expected, got], Path())
    miss = first_difference(wanted, wanted.element_type, actual.chunks(), thresholds)
    assert (miss is None) == matches
