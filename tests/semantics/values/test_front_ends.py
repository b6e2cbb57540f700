"""Snippets in the front ends' dialects, which their own frameworks execute."""

import numpy as np
import pytest

from passblame.semantics.machine import StopError
from tests.analysis.frontends.support import need_pytorch
from tests.semantics.values.support import computation, executed, function, numbers, undefined

F, I = np.float32, np.int32  # noqa: E741
ADD = "^bb0(%x: tensor<f32>, %y: tensor<f32>): %z = stablehlo.add %x, %y : tensor<f32>"
SET = "^bb0(%x: tensor<f32>, %z: tensor<f32>):"


def scatter(body, promise="false"):
    return f"""%r = "stablehlo.scatter"(%a, %b, %c) <{{unique_indices = {promise},
        scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
        scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}}>
        ({{ {body} stablehlo.return %z : tensor<f32> }}) : (!a, !b, !c) -> !r"""


def reduction(kind, start):
    return f"""%s = stablehlo.constant dense<{start}> : !r
        %r = stablehlo.reduce(%a init: %s) across dimensions = [0] : (!a, !r) -> !r
        reducer(%x: !r, %y: !r) {{ %z = stablehlo.{kind} %x, %y : !r
        stablehlo.return %z : !r }}"""


def vtensor(array):
    element = {"f": "f32", "i": f"si{8 * array.itemsize}", "b": "i1"}[array.dtype.kind]
    return f"!torch.vtensor<[{','.join(map(str, array.shape))}],{element}>"


def torch_result(body, inputs, like, opset=17):
    """As `function`, with the torch dialect's types."""
    types = dict(zip("abc", map(vtensor, inputs), strict=False))
    arguments = ", ".join(f"%{name}: !{name}" for name in types)
    aliases = "".join(
        f"!{name} = {text}\n" for name, text in (types | {"r": vtensor(like)}).items()
    )
    meta = f"attributes {{torch.onnx_meta.opset_version = {opset} : si64}}"
    text = f"{aliases}func.func @main({arguments}) -> !r {meta} {{ {body}\n return %r : !r }}"
    return computation(text, inputs).results[0].data


TWICE = [F([1, 2, 3]), I([[1], [1]]), F([5, 7])]


@pytest.mark.parametrize(
    ("body", "inputs", "where"),
    [
        ("%r = stablehlo.convert %a : (!a) -> !r", [F([1, 3e9, np.nan])], [0, 1, 1]),
        ("%r = stablehlo.divide %a, %b : !r", [I([6, 6, -(2**31)]), I([0, 3, -1])], [1, 0, 1]),
        (scatter(SET), TWICE, [0, 1, 0]),
        (reduction("add", 1.0), [F([1, 2])], 1),
        (reduction("subtract", 0.0), [F([1, 2])], 1),
    ],
)
def test_what_stablehlo_leaves_open_has_no_right_value(body, inputs, where):
    like = np.zeros(np.shape(where), I if "convert" in body else inputs[0].dtype)
    assert undefined(body, inputs, like)[0] == np.array(where, bool).tolist()


def test_what_is_the_same_in_any_order_is_not_left_open():
    assert executed(scatter(ADD), TWICE, TWICE[0]).tolist() == [1, 14, 3]
    assert executed(reduction("maximum", 1.5), [F([1, 0])], F(0)) == 1.5


@pytest.mark.slow
def test_an_unsigned_index_is_not_taken_for_a_negative_one():
    body = """%i = stablehlo.constant dense<200> : tensor<ui8>
        %r = stablehlo.dynamic_slice %a, %i, sizes = [1] : (!a, tensor<ui8>) -> !r"""
    assert executed(body, [F([1, 2, 3])], F([0])).tolist() == [3]


def test_a_broken_promise_is_no_reference():
    with pytest.raises(StopError, match="promises unique indices, and these repeat"):
        executed(scatter(ADD, "true"), TWICE, TWICE[0])


def test_an_open_element_is_followed_through_later_ops():
    body = """%i = stablehlo.convert %a : (!a) -> tensor<2x2xi32>
        %s = stablehlo.constant dense<0> : tensor<i32>
        %r = stablehlo.reduce(%i init: %s) applies stablehlo.add across dimensions = [0]
        : (tensor<2x2xi32>, tensor<i32>) -> !r"""
    assert undefined(body, [F([[1, 1e30], [2, 3]])], I([0, 0]))[0] == [False, True]


@pytest.mark.slow
def test_xla_takes_what_is_too_large_or_too_long_for_the_interpreter():
    a = numbers(80, 80)
    body = "%r = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0] : (!a, !a) -> !r"
    assert (executed(body, [a], a) == a @ a).all()
    loop = """%one = stablehlo.constant dense<1> : !a
        %n, %r = stablehlo.while(%i = %a, %sum = %one) : !a, !r
        cond { %go = stablehlo.compare GT, %i, %one : (!a, !a) -> tensor<i1>
               stablehlo.return %go : tensor<i1> }
        do { %j = stablehlo.subtract %i, %one : !a
             %more = stablehlo.add %sum, %i : !a
             stablehlo.return %j, %more : !a, !r }"""
    assert executed(loop, [np.array(50_000, I)], I(0)) == 50_000 * 50_001 // 2


@pytest.mark.slow
def test_xla_takes_dynamic_shapes_and_the_total_order():
    body = """%d = tensor.cast %a : !a to tensor<?xf32>
        %f = tensor.cast %b : !b to tensor<?xf32>
        %p = stablehlo.compare LT, %d, %f, TOTALORDER
            : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xi1>
        %r = tensor.cast %p : tensor<?xi1> to !r"""
    inputs = [F([1, -0.0, np.nan]), F([np.nan, 0, 1])]
    assert executed(body, inputs, np.zeros(3, bool)).tolist() == [True, True, False]


@pytest.mark.slow
def test_an_onnx_node_is_executed_in_its_functions_opset():
    a = numbers(2, 3, 2)
    body = '%r = torch.operator "onnx.Softmax"(%a) {torch.onnx.axis = 1 : si64} : (!a) -> !r'
    assert np.allclose(torch_result(body, [a], a).array.sum(1), 1)
    with pytest.raises(StopError, match=r"no guide to onnx\.Softmax before opset 13"):
        torch_result(body, [a], a, opset=11)


@pytest.mark.slow
@pytest.mark.parametrize(("truth", "wanted"), [(True, [-1, 2]), (False, [1, 2])])
def test_onnx_keeps_the_else_branch_first(truth, wanted):
    branches = ", ".join(
        f'{{ %v = torch.operator "onnx.{kind}"(%b) : (!b) -> !r '
        "torch.operator_terminator %v : !r }"
        for kind in ("Abs", "Neg")
    )
    body = f'%r = torch.operator "onnx.If"(%a) : (!a) -> !r {branches}'
    assert torch_result(body, [np.array([truth]), F([1, -2])], F([0, 0])).array.tolist() == wanted


@pytest.mark.slow
def test_pytorch_leaves_the_indices_of_ties_open_and_refuses_an_index_too_large():
    need_pytorch()
    body = """%dim = torch.constant.int 1
        %no = torch.constant.bool false
        %v, %r = torch.aten.sort %a, %dim, %no : !a, !torch.int, !torch.bool -> !a, !r"""
    result = torch_result(body, [F([[2, 1], [3, 3]])], np.zeros((2, 2), np.int64))
    assert result.array[0].tolist() == [1, 0]
    assert (result.marks != 0).tolist() == [[False, False], [True, True]]
    body = """%dim = torch.constant.int 0
        %r = torch.aten.index_select %a, %dim, %b : !a, !torch.int, !b -> !r"""
    with pytest.raises(StopError, match=r"PyTorch does not execute torch\.aten\.index_select"):
        torch_result(body, [F([1, 2]), np.array([2])], F([0]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "types", "shape"),
    [
        ("topk %a, %one, %one, %yes, %yes", "!torch.int, !torch.bool, !torch.bool", (3, 1)),
        ("kthvalue %a, %two, %one, %no", "!torch.int, !torch.bool", (3,)),
    ],
)
def test_a_tie_is_open_even_where_pytorch_picks_the_same_one_backwards(call, types, shape):
    need_pytorch()
    body = f"""%one = torch.constant.int 1
        %two = torch.constant.int 2
        %yes = torch.constant.bool true
        %no = torch.constant.bool false
        %v, %r = torch.aten.{call} : !a, !torch.int, {types} -> {vtensor(np.zeros(shape, F))}, !r"""
    rows = F([[0, 1, 1, 1], [4, 1, 3, 2], [0, 0, 1, 1]])
    result = torch_result(body, [rows], np.zeros(shape, np.int64))
    assert (result.marks != 0).ravel().tolist() == [True, False, True]


def test_an_op_of_no_framework_is_unknown_by_name():
    text = function("%r = stablehlo.custom_call @mine(%a) : (!a) -> !r", [F([1])], F([1]))
    with pytest.raises(StopError, match="custom call @mine"):
        computation(text, [F([1])])
