import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passblame.model.elements import pack
from passblame.semantics.trace.contents import Constant, Contents, Fill, Opaque
from tests.semantics.trace.support import seeded

LENGTH = 96
UNWRITTEN = -1
DATA = np.random.default_rng(0).bytes(LENGTH // 8)


def bits_of(data):
    return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little").astype(int)


SOURCES = [
    (Constant("data", "data", lambda: DATA), bits_of(DATA)),
    (Fill(0x12345678, 32), bits_of(bytes.fromhex("78563412") * 3)),
    (Fill(0x9, 4), bits_of(b"\x99" * 12)),
    (None, np.full(LENGTH, UNWRITTEN)),
]


@st.composite
def moves(draw):
    """A source, or none for the buffer itself, then the start, the target and the length."""
    length = draw(st.integers(0, LENGTH))
    place = st.integers(0, LENGTH - length)
    return draw(st.sampled_from([*range(len(SOURCES)), None])), draw(place), draw(place), length


def played(history):
    contents, model = Contents(LENGTH), np.full(LENGTH, UNWRITTEN)
    for index, start, target, length in history:
        whole, bits = contents, model.copy()
        if index is not None:
            source, bits = SOURCES[index]
            whole = Contents.of(source, LENGTH) if source else Contents(LENGTH)
        contents = contents.replaced(target, whole.slice(start, length))
        model[target : target + length] = bits[start : start + length]
    return contents, model


histories = st.lists(moves(), max_size=6)


@seeded
@given(histories)
def test_slices_and_updates_move_bits_as_numpy_does(history):
    contents, model = played(history)
    found = [contents.slice(position, 1).value() for position in range(LENGTH)]
    assert [UNWRITTEN if bit is None else bit for bit in found] == model.tolist()
    assert contents.elements(1) == (None if UNWRITTEN in model else model.tolist())


@seeded
@given(histories, st.integers(0, LENGTH))
def test_cutting_and_putting_back_keeps_the_identity(history, cut):
    contents, _ = played(history)
    head, tail = contents.slice(0, cut), contents.slice(cut, LENGTH - cut)
    assert Contents.joined([head, tail]).digest == contents.digest
    assert Contents(LENGTH).replaced(cut, tail).replaced(0, head).digest == contents.digest


def test_a_fill_is_its_bytes_at_any_width():
    assert Fill(0x01010101, 32).digest == Fill(1, 8).digest == Fill(0x0101, 16).digest
    assert Fill(1, 32).digest != Fill(1, 8).digest
    assert Fill(-1, 64).digest == Fill(3, 2).digest


def test_what_could_not_be_evaluated_matches_nothing():
    first, second = (Contents.of(Opaque("an op"), 8) for _ in range(2))
    assert first.digest != second.digest
    assert first.value() is None


@pytest.mark.parametrize(
    ("width", "bits", "expected"),
    [(1, 1, "05"), (1, 8, "010001"), (4, 4, "2103"), (3, 8, "010203"), (16, 16, "010002000300")],
)
def test_packing(width, bits, expected):
    assert pack([n % (1 << width) for n in (1, 2, 3)], bits).hex() == expected
