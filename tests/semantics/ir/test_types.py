import pytest

from passblame.semantics.ir.types import function_types, parse_type, split_list

TILED = (
    "#iree_encoding.layout<[#iree_cpu.cpu_encoding_resolver<configuration = {encoding_info = "
    "{innerDimsPos = [0, 1], innerTileSizes = [8, 4], outerDimsPerm = [0, 1]}}>]>"
)


@pytest.mark.parametrize(
    ("text", "kind", "element", "dims"),
    [
        ("index", "scalar", "index", ()),
        ("tensor<f32>", "tensor", "f32", ()),
        ("tensor<0x4xindex>", "tensor", "index", (0, 4)),
        ("tensor<?x3xcomplex<f32>>", "tensor", "complex<f32>", (None, 3)),
        ("memref<4x?xi8, strided<[?, 1], offset: ?>>", "memref", "i8", (4, None)),
        ("vector<[4]x2xf16>", "vector", "f16", (None, 2)),
        ("!torch.vtensor<[2,?],si64>", "tensor", "si64", (2, None)),
        ("!torch.vtensor<[],f32>", "tensor", "f32", ()),
        ("!flow.dispatch.tensor<readonly:tensor<5xi4>>", "dispatch", "i4", (5,)),
        ("!iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>", "dispatch", "f32", (None,)),
        ("tensor<*xf32>", "other", "", ()),
        ("!stream.resource<*>", "other", "", ()),
    ],
)
def test_kinds(text, kind, element, dims):
    type_ = parse_type(text)
    assert (type_.text, type_.kind, type_.element, type_.dims) == (text, kind, element, dims)


@pytest.mark.parametrize(
    ("element", "width", "bytes_for_five"),
    [
        ("i1", 1, 5),
        ("i2", 2, 2),
        ("i3", 3, 5),
        ("ui4", 4, 3),
        ("f4E2M1FN", 4, 3),
        ("f6E3M2FN", 6, 5),
        ("f8E4M3FNUZ", 8, 5),
        ("bf16", 16, 10),
        ("i24", 24, 20),
        ("i48", 48, 40),
        ("complex<f64>", 128, 80),
    ],
)
def test_storage(element, width, bytes_for_five):
    type_ = parse_type(f"tensor<5x{element}>")
    assert (type_.width, type_.storage((5,))) == (width, bytes_for_five)


def test_booleans_are_packed_by_flag_or_by_encoding():
    assert parse_type("tensor<9xi1>", True).storage((9,)) == 2
    assert parse_type("tensor<9xi1, #iree_encoding.packed_storage>").storage((9,)) == 2


@pytest.mark.parametrize(
    ("encoding", "stored"),
    [
        (TILED, (16, 8)),
        ("#iree_encoding.layout<[#iree_encoding.padding<[0, 3]>]>", (13, 8)),
        ("#iree_encoding.encoding<operand_index = 0 : index, op_type = matmul>", (13, 5)),
    ],
)
def test_an_encoding_with_a_layout_pads(encoding, stored):
    type_ = parse_type(f"tensor<?x5xf32, {encoding}>")
    assert type_.padded(type_.shape([13])) == stored
    assert type_.storage((13, 5)) == stored[0] * stored[1] * 4


def test_lists_split_outside_brackets_and_strings():
    parts = ["a<1, 2>", r'"x\", >"', "affine_map<(d0, d1) -> (d0)>", "{k = [1, 2]}"]
    assert split_list(", ".join(parts)) == parts
    assert split_list(" ") == []


@pytest.mark.parametrize(
    ("text", "arguments", "results"),
    [
        ("() -> ()", [], []),
        ("(i32, tensor<?xf32>) -> index", ["i32", "tensor<?xf32>"], ["index"]),
        ("((i1) -> i1) -> (i8, !hal.buffer)", ["(i1) -> i1"], ["i8", "!hal.buffer"]),
    ],
)
def test_function_types(text, arguments, results):
    assert [[t.text for t in types] for types in function_types(text)] == [arguments, results]
