import numpy as np
import pytest

from tests.semantics.trace.support import array, elementwise, function, held, literal, run

X = np.arange(12, dtype=np.int32).reshape(3, 4)
Y = 100 + np.arange(4, dtype=np.int32).reshape(1, 4)
TYPES = "!x = tensor<3x4xi32>\n!y = tensor<1x4xi32>\n!any = tensor<?x?xi32>"


def result_of(body, type_):
    text = function(f"{body}\nutil.return %r : {type_}", "%x: !x, %y: !y", TYPES)
    return run(text, literal(X), literal(Y))


def updated(index, value):
    copy = X.copy()
    copy[index] = value
    return copy


@pytest.mark.parametrize(
    ("expression", "type_", "expected"),
    [
        ("tensor.extract_slice %x[1, 1] [2, 2] [1, 2] : !x to !t", "2x2", X[1:, 1::2]),
        ("tensor.extract_slice %x[0, %c2] [%c3, 1] [1, 1] : !x to !t", "?", X[:, 2]),
        ("tensor.insert_slice %y into %x[1, 0] [1, 4] [1, 1] : !y into !x", "3x4", updated(1, Y)),
        ("tensor.insert %c7_i32 into %x[%c2, %c1] : !x", "3x4", updated((2, 1), 7)),
        ("tensor.concat dim(0) %x, %y : (!x, !y) -> !t", "4x4", np.vstack([X, Y])),
        ("tensor.concat dim(1) %x, %x : (!x, !x) -> !t", "3x8", np.hstack([X, X])),
        ("tensor.collapse_shape %x [[0, 1]] : !x into !t", "12", X.ravel()),
        (
            "tensor.expand_shape %x [[0], [1, 2]] output_shape [3, 2, 2] : !x into !t",
            "3x2x2",
            X.reshape(3, 2, 2),
        ),
        ("tensor.cast %x : !x to !t", "?x?", X),
        ("tensor.splat %c7_i32[%c3] : !t", "?x2", np.full((3, 2), 7)),
        ("tensor.from_elements %c1_i32, %c-2_i32 : !t", "2", np.array([1, -2])),
        (
            "tensor.pad %x low[1, 0] high[0, %c2] "
            "{ ^bb0(%i: index, %j: index): tensor.yield %c7_i32 : i32 } : !x to !t",
            "4x?",
            np.pad(X, ((1, 0), (0, 2)), constant_values=7),
        ),
        ("linalg.fill ins(%c7_i32 : i32) outs(%x : !x) -> !x", "3x4", np.full((3, 4), 7)),
        ("flow.tensor.slice %x[%c1, %c0 for %c2, %c4] : !x -> !t{%c2}", "?x4", X[1:]),
        ("flow.tensor.update %y, %x[%c2, %c0] : !y -> %x as !x", "3x4", updated(2, Y)),
        ("flow.tensor.store %c7_i32, %x[%c1, %c3] : !x", "3x4", updated((1, 3), 7)),
        ("flow.tensor.reshape %x : !x -> !t{%c6}", "?x2", X.reshape(6, 2)),
        ("flow.tensor.splat %c7_i32 : !t{%c2}", "?", np.full(2, 7)),
        ("flow.tensor.clone %x : !x", "3x4", X),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_data_moves_as_in_numpy(expression, type_, expected):
    tensor = f"tensor<{type_}xi32>"
    trace = result_of(f"%r = {expression.replace('!t', tensor)}", tensor)
    np.testing.assert_array_equal(array(trace), expected.astype(np.int32), strict=True)
    assert all(one.expected == one.observed for one in trace.agreements)
    assert all(0 <= one.offset <= one.limit - one.length for one in trace.ranges)


@pytest.mark.parametrize("load", ["tensor.extract", "flow.tensor.load"])
def test_the_host_reads_an_element(load):
    body = f"%e = {load} %x[%c2, %c1] : !x\n%r = tensor.from_elements %e : tensor<i32>"
    assert array(result_of(body, "tensor<i32>")) == X[2, 1]


def test_a_slice_keeps_the_identity_of_its_source():
    body = "%r = tensor.extract_slice %x[1, 2] [2, 2] [1, 1] : !x to tensor<2x2xi32>"
    contents = result_of(body, "tensor<2x2xi32>").outputs["result 0"].contents
    assert held(contents) == [(0, 8, "input 0", 24), (8, 16, "input 0", 40)]


@pytest.mark.parametrize(
    ("value", "type_", "expected"),
    [
        ("[[1, -2], [3, 4]]", "2x2xi8", "01fe0304"),
        ("-2", "2xi16", "fefffeff"),
        ("[1, -2, 3, 4]", "4xi4", "e143"),
        ("[true, false, true]", "3xi1", "010001"),
        ("[1.0, 0xFC00]", "2xf16", "003c00fc"),
        ("(1.0, -2.0)", "1xcomplex<f32>", "0000803f000000c0"),
        # MLIR prints more than 100 elements in hexadecimal.
        (str([1, 2] * 64), "128xi16", "01000200" * 64),
        (str([1, -2] * 64), "128xi4", "e1" * 64),
        (str([True, False] * 64).lower(), "128xi1", "0100" * 64),
    ],
    ids=lambda value: value[:16],
)
def test_constants_have_the_bytes_that_a_buffer_would_hold(value, type_, expected):
    tensor = f"tensor<{type_}>"
    trace = result_of(f"%r = arith.constant dense<{value}> : {tensor}", tensor)
    data = bytes.fromhex(expected)
    assert trace.outputs["result 0"].contents.elements(8) == list(data)


def generic(maps, iterators, output, body):
    spelled = ", ".join(f"affine_map<(i, j) -> ({map_})>" for map_ in maps)
    return f"""
        %init = tensor.splat %c5_i32 : {output}
        %r = linalg.generic {{indexing_maps = [{spelled}], iterator_types = [{iterators}]}}
            ins(%x : !x) outs(%init : {output}) {{
        ^bb0(%in: i32, %out: i32):
          {body}
        }} -> {output}"""


@pytest.mark.parametrize(
    ("maps", "second", "body", "expected"),
    [
        (("i, j", "i, j"), "parallel", "linalg.yield %in : i32", X),
        (("i, j", "j, i"), "parallel", "linalg.yield %in : i32", X.T),
        (("i, j", "i, j"), "parallel", "linalg.yield %c7_i32 : i32", np.full((3, 4), 7)),
        (
            ("i, j", "i"),
            "reduction",
            "%sum = arith.addi %in, %out : i32\nlinalg.yield %sum : i32",
            X.sum(axis=1) + 5,
        ),
        (
            ("i, j", "i, j"),
            "parallel",
            """%j = linalg.index 1 : index
               %e = tensor.extract %y[%c0, %j] : !y
               %sum = arith.addi %in, %e : i32
               linalg.yield %sum : i32""",
            X + Y,
        ),
    ],
    ids=["copy", "transpose", "fill", "reduction", "gather"],
)
def test_a_small_generic_is_worked_out(maps, second, body, expected):
    output = f"tensor<{'x'.join(map(str, expected.shape))}xi32>"
    trace = result_of(generic(maps, f'"parallel", "{second}"', output, body), output)
    assert array(trace).tolist() == expected.tolist()


def test_a_named_op_takes_its_dynamic_shape_from_its_destination():
    body = """
        %a = tensor.cast %x : !x to !any
        %init = tensor.empty(%c4, %c3) : !any
        %r = linalg.transpose ins(%a : !any) outs(%init : !any) permutation = [1, 0]"""
    assert result_of(body, "!any").outputs["result 0"].shape == (4, 3)


def identity(expression, source="%a", size=4097):
    tensor = f"tensor<{size}xi32>"
    body = f"{elementwise('%r', source, tensor, expression)}\nutil.return %r : {tensor}"
    trace = run(function(body, f"%a: {tensor}, %b: {tensor}"), *[f"{size}xi32=1"] * 2)
    return trace.outputs["result 0"].contents.digest


def test_a_computed_value_is_named_by_its_op_its_scalars_and_what_it_reads():
    digests = [
        identity("arith.addi %e, %c-1_i32 : i32"),
        identity("arith.addi %e, %c-2_i32 : i32"),
        identity("arith.muli %e, %c-1_i32 : i32"),
        identity("arith.addi %e, %c-1_i32 : i32", source="%b"),
    ]
    assert len(set(digests)) == len(digests)


def test_moving_a_constant_into_the_body_keeps_the_name():
    inside = "arith.constant 3 : i32\n%sum = arith.addi %e, %value : i32"
    tensor = "tensor<4097xi32>"
    body = elementwise("%r", "%a", tensor, inside).replace("yield %value", "yield %sum")
    trace = run(function(f"{body}\nutil.return %r : {tensor}", f"%a: {tensor}"), "4097xi32=1")
    assert trace.outputs["result 0"].contents.digest == identity("arith.addi %e, %c3_i32 : i32")
