import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passblame.model.elements import pack
from passblame.semantics.ir.slices import DYNAMIC, Slice
from passblame.semantics.ir.types import parse_type
from passblame.semantics.trace.contents import Constant, Contents
from passblame.semantics.trace.slicing import extracted, with_slice
from tests.semantics.trace.support import seeded


@st.composite
def axes(draw):
    extent, stride = draw(st.integers(1, 5)), draw(st.sampled_from([1, 1, 2, 3, -1]))
    offset = draw(st.integers(0, extent - 1))
    most = len(range(offset, extent if stride > 0 else -1, stride))
    return extent, offset, draw(st.just(most) | st.integers(0, most)), stride


boxes = st.lists(axes(), min_size=1, max_size=3).map(lambda rows: Slice(*zip(*rows, strict=True)))


def positions(box):
    steps = zip(box.offsets, box.sizes, box.strides, strict=True)
    index = np.ix_(*(offset + stride * np.arange(size) for offset, size, stride in steps))
    return np.arange(math.prod(box.shape)).reshape(box.shape)[index].ravel()


def contents(values, bits):
    data = pack(values.tolist(), bits)
    return Contents.of(Constant("values", data.hex(), lambda: data), len(values) * bits)


@seeded
@given(boxes, st.sampled_from([4, 8, 32]))
def test_extract_and_insert_agree_with_numpy(box, bits):
    random = np.random.default_rng(0)
    whole, part = (random.integers(16, size=n) for n in (math.prod(box.shape), box.count))
    before = contents(whole, bits)
    assert extracted(None, None, box, before, bits).elements(bits) == whole[positions(box)].tolist()
    whole[positions(box)] = part
    after = with_slice(None, None, box, before, contents(part, bits), bits, None)
    assert after.elements(bits) == whole.tolist()


@seeded
@given(boxes.filter(lambda box: box.count and min(box.strides) > 0))
def test_the_hull_runs_from_the_first_element_to_the_last(box):
    inside = positions(box)
    assert box.hull() == (inside.min(), inside.max() - inside.min() + 1)


def test_whole_rows_are_one_piece_and_a_long_column_is_too_many():
    assert Slice.dense((1000, 8), (2, 0), (900, 8)).pieces() == [(16, 7200)]
    assert Slice.dense((1000, 8), (0, 2), (1000, 1)).pieces() is None


@pytest.mark.parametrize(
    ("static", "sizes", "type_", "expected"),
    [
        ((1, 4, 1), (1, 4, 1), "4", (4,)),
        ((1, 4, 1), (1, 4, 1), "4x1", (4, 1)),
        ((1, 1, 4), (1, 1, 4), "1x4", (1, 4)),
        ((DYNAMIC, 1, DYNAMIC), (1, 1, 5), "?x?", (1, 5)),
        ((1, DYNAMIC, 1), (1, 3, 1), "?", (3,)),
    ],
)
def test_a_slice_drops_only_static_unit_dims(static, sizes, type_, expected):
    box = Slice((9, 9, 9), (0, 0, 0), sizes, (1, 1, 1))
    op = SimpleNamespace(integers=lambda name: static)
    assert box.reduced(op, parse_type(f"tensor<{type_}xf32>")) == expected
