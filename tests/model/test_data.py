import io
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passblame.errors import RequestError
from passblame.model.data import Datum, file_named, parse_values

ONE = struct.pack("<f", 1)


def save(path, *arrays):
    with path.open("wb") as out:
        for array in arrays:
            np.save(out, array)


@pytest.mark.parametrize(
    ("text", "shape", "element", "data", "splat"),
    [
        ("2x2xi8=1 2 3 4", (2, 2), "i8", b"\1\2\3\4", None),
        ("2x2xi8=[[1, 2], [3,4]]", (2, 2), "i8", b"\1\2\3\4", None),
        ('"2x2xi8=[1 2][3 4]"', (2, 2), "i8", b"\1\2\3\4", None),
        ("f32=1", (), "f32", ONE, ONE),
        ("2xf32 = +1", (2,), "f32", ONE * 2, ONE),
        ("2xf32=1 1.0", (2,), "f32", ONE * 2, ONE),
        ("3xi16", (3,), "i16", bytes(6), bytes(2)),
        ("3xi16=", (3,), "i16", bytes(6), bytes(2)),
        ("0xf32", (0,), "f32", b"", bytes(4)),
        ("3xi8=255 -1 0x10", (3,), "i8", b"\xff\xff\x10", None),
        ("1xi8=010", (1,), "i8", b"\x08", b"\x08"),
        ("ui32=4294967295", (), "ui32", b"\xff" * 4, b"\xff" * 4),
        ("2xi1=true 0", (2,), "i1", b"\1\0", None),
        ("2xi1=01 00", (2,), "i1", b"\1\0", None),
        ("3xi4=1 2 -1", (3,), "i4", b"\x21\x0f", None),
        ("4xi4=10 32", (4,), "i4", b"\x10\x32", None),
        ("4xi4=10", (4,), "i4", b"\x10\x10", None),
        ("4xi4=33", (4,), "i4", b"\x33\x33", b"\x03"),
        ("3xi4=3 3 3", (3,), "i4", b"\x33\x03", b"\x03"),
        ("bf16=1.1", (), "bf16", b"\x8d\x3f", b"\x8d\x3f"),
        ("f16=1e9", (), "f16", b"\x00\x7c", b"\x00\x7c"),
        ("2xf8E4M3FN=1 2", (2,), "f8E4M3FN", b"\x38\x40", None),
        ("complex<f32>=1+1j", (), "complex<f32>", ONE * 2, ONE * 2),
        ("cf64=0000803f0000803f", (), "complex<f32>", ONE * 2, ONE * 2),
        ("40000x30000xf32=1", (40000, 30000), "f32", None, ONE),
    ],
)
def test_tensors(tmp_path, text, shape, element, data, splat):
    assert parse_values([text], tmp_path) == (Datum(shape, element, data, splat),)


@pytest.mark.parametrize(
    ("text", "scalar"),
    [("3", 3), ("-1", -1), ("+2", 2), ("1.0", 1.0), ("1e3", 1e3), ("(null)", None)],
)
def test_scalars_keep_their_type(tmp_path, text, scalar):
    (value,) = parse_values([text], tmp_path)
    assert value == Datum(scalar=scalar)
    assert type(value.scalar) is type(scalar)


def test_storage(tmp_path):
    assert parse_values(["&1xf32"], tmp_path) == (
        Datum((1,), "f32", bytes(4), bytes(4), None, True),
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("3xf32=1 2", "3 elements, and 2 are given"),
        ("2xi32=1.5", "'1.5' is not a value of type i32"),
        ("2xf32=1;2", "'1;2' is not a value"),
        ("2xi8=300", "'300' is not a value of type i8"),
        ("2xfloat32=1", "'float32' is not an element type"),
        ("?x3xf32=1", "real size"),
        ("tensor<2xf32>=1", "write its type as 2xf32"),
        ("1 2 3", "write a shape"),
        ("@gone.npy", "No such file"),
        ("@raw.bin", "need a shape and a type"),
        ("4xf32=@raw.bin", "needs 16 bytes, and the file has 8"),
        ("@cut.npy", "needs 16 bytes, and the file has 12"),
        ("@words.npy", "no element type for numpy's <U1"),
        ("4xf32=@cut.npy", "write only @cut.npy"),
    ],
)
def test_malformed_values_are_named(tmp_path, text, cause):
    (tmp_path / "raw.bin").write_bytes(bytes(8))
    stored = io.BytesIO()
    np.save(stored, np.ones(4, np.float32))
    (tmp_path / "cut.npy").write_bytes(stored.getvalue()[:-4])
    save(tmp_path / "words.npy", np.array(["a"]))
    with pytest.raises(RequestError) as refusal:
        parse_values([text], tmp_path)
    assert repr(text) in str(refusal.value)
    assert cause in str(refusal.value)
    assert refusal.value.field == "inputs"


def test_files_are_read_on_from_where_they_were_left(tmp_path):
    save(tmp_path / "x.npy", np.int8([1, 2]), np.uint8([[3]]), np.array(True))
    (tmp_path / "x.bin").write_bytes(b"\1\2\3")
    texts = ["@x.npy", "*x.npy", "@x.npy", "+x.npy", "2xi8=@x.bin", "i8=+x.bin"]
    assert [(value.type, value.data) for value in parse_values(texts, tmp_path)] == [
        ("2xi8", b"\1\2"),
        ("1x1xui8", b"\3"),
        ("i1", b"\1"),
        ("2xi8", b"\1\2"),
        ("1x1xui8", b"\3"),
        ("2xi8", b"\1\2"),
        ("i8", b"\3"),
    ]


def test_transposed_and_big_endian_arrays_become_row_major(tmp_path):
    array = np.arange(6, dtype=">i2").reshape(2, 3).T
    save(tmp_path / "x.npy", array)
    (value,) = parse_values(["@x.npy"], tmp_path)
    assert (value.type, value.data) == ("3x2xi16", struct.pack("<6h", 0, 3, 1, 4, 2, 5))


def test_a_large_array_keeps_only_its_splat(tmp_path):
    array = np.ones(1_000_000, np.float32)
    save(tmp_path / "same.npy", array)
    array[-1] = 2
    save(tmp_path / "last.npy", array)
    same, last = parse_values(["@same.npy", "@last.npy"], tmp_path)
    assert (same.data, same.splat, last.data, last.splat) == (None, ONE, None, None)
    assert b"".join(last.chunks()) == array.tobytes()


@pytest.mark.parametrize("text", ["2xf32=+1 +2", "+1", "*8=ff", "2xf32=1"])
def test_signs_are_not_files(text):
    assert file_named(text) is None


PIECES = [
    "2x",
    "0x",
    "f32",
    "i4",
    "i3",
    "i1",
    "cf64",
    "f4",
    "*",
    "8",
    "=",
    "1",
    "ff",
    " ",
    "@",
    "+",
    "&",
    "\0",
]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    try:
        values = parse_values([text], tmp_path_factory.getbasetemp() / "none")
    except RequestError as refusal:
        assert refusal.field == "inputs"
    else:
        assert all(len(b"".join(v.chunks())) == v.size for v in values if v.element)


def test_plain_values_need_neither_numpy_nor_pydantic():
    code = (
        "import sys; from passblame.model.data import parse_values;"
        "parse_values(['2xf32=1 2'], None); print({'numpy', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("name", ["f16", "bf16", "f32", "f64", "f8E4M3FN", "f4E2M1FN"])
@pytest.mark.parametrize("last", ["2.5", "0x1p1"])
def test_many_floats_are_read_as_few_are(name, last):
    words = f"0.1 -0 1e300 -inf nan 65520 1e-46 {last} "
    few, many = parse_values([f"{8 * n}x{name}={words * n}" for n in (1, 3000)], None)
    assert b"".join(many.chunks()) == few.data * 3000


@pytest.mark.parametrize("word", ["1_0", "\u0661", "one"])
def test_a_bad_word_among_many_floats_is_named(word):
    with pytest.raises(RequestError, match=f"'{word}' is not a value of type f32"):
        parse_values([f"30001xf32={'1 ' * 30_000}{word}"], None)


@pytest.mark.parametrize("name", ["f32", "i32"])
def test_written_values_take_a_small_multiple_of_their_text(name):
    text = f"200000x{name}=" + "1 2 " * 100_000
    tracemalloc.start()
    try:
        parse_values([text], None)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 16 * len(text)
