"""The ops on whole tensors against NumPy, and against IREE's real run."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from passblame.semantics.values.computing import Way
from tests.semantics.values.support import (
    computation,
    executed,
    function,
    numbers,
    really_run,
    undefined,
)

A, B, CUBE, ROW = numbers(4, 6), numbers(6, 5), numbers(2, 3, 4), numbers(6)
IMAGE, FILTER = numbers(1, 7, 7, 2), numbers(3, 3, 2, 4)
WINDOWS = sliding_window_view(IMAGE, (3, 3), (1, 2))
BYTES = numbers(4, 6, dtype=np.int8) * 13
ROWS = np.array([3, 0, 2], np.int32)
DISTINCT = np.random.default_rng(0).permutation(24).reshape(4, 6).astype(np.float32)
ZEROS = "%z = arith.constant dense<0.0> : !r\n"
PACKED = np.pad(A, ((0, 2), (0, 2)), constant_values=7).reshape(2, 3, 2, 4).transpose(2, 0, 1, 3)


def updated(array, key, part):
    array = array.copy()
    array[key] = part
    return array


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


CASES = {
    "strided slice": (
        "%r = tensor.extract_slice %a[1, 0] [2, 3] [2, 2] : !a to !r",
        [A],
        A[1::2, ::2],
    ),
    "slice that drops an axis": (
        "%r = tensor.extract_slice %a[1, 0, 1] [1, 3, 2] [1, 1, 1] : !a to !r",
        [CUBE],
        CUBE[1, :, 1:3],
    ),
    "insert_slice": (
        "%r = tensor.insert_slice %b into %a[2, 0] [1, 6] [1, 1] : !b into !a",
        [A, ROW],
        updated(A, 2, ROW),
    ),
    "pad": (
        """%p = arith.constant 7.0 : f32
        %r = tensor.pad %a low[1, 0] high[0, 2] {
        ^bb0(%i: index, %j: index): tensor.yield %p : f32 } : !a to !r""",
        [A],
        np.pad(A, ((1, 0), (0, 2)), constant_values=7),
    ),
    "concat": (
        "%r = tensor.concat dim(1) %a, %b : (!a, !b) -> !r",
        [A, DISTINCT],
        np.hstack([A, DISTINCT]),
    ),
    "collapse and expand": (
        """%f = tensor.collapse_shape %a [[0, 1, 2]] : !a into tensor<24xf32>
        %r = tensor.expand_shape %f [[0, 1]] output_shape [4, 6] : tensor<24xf32> into !r""",
        [CUBE],
        CUBE.reshape(4, 6),
    ),
    "generate": (
        """%r = tensor.generate { ^bb0(%i: index, %j: index):
          %k = affine.apply affine_map<(i) -> ((i - 3) floordiv 2 + 2)>(%j)
          %v = tensor.extract %a[%k, %i] : !a
          tensor.yield %v : f32 } : !r""",
        [A],
        A[(np.arange(5) - 3) // 2 + 2].T,
    ),
    "transpose": (
        "%r = linalg.transpose ins(%a : !a) outs(%e : !r) permutation = [2, 0, 1]",
        [CUBE],
        CUBE.transpose(2, 0, 1),
    ),
    "broadcast": (
        "%r = linalg.broadcast ins(%a : !a) outs(%e : !r) dimensions = [1]",
        [ROW],
        np.repeat(ROW[:, None], 3, 1),
    ),
    "reduce from a start": (
        "%r = linalg.reduce { arith.addf } ins(%a : !a) outs(%b : !b) dimensions = [0]",
        [A, ROW],
        A.sum(0) + ROW,
    ),
    "matmul": (
        ZEROS + "%r = linalg.matmul ins(%a, %b : !a, !b) outs(%z : !r) -> !r",
        [A, B],
        A @ B,
    ),
    "matmul of unsigned bytes": (
        """%z = arith.constant dense<0> : !r
        %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
          ins(%a, %b : !a, !b) outs(%z : !r) -> !r""",
        [BYTES, BYTES.T.copy()],
        BYTES.view(np.uint8).astype(np.int32) @ BYTES.T.view(np.uint8),
    ),
    "strided convolution": (
        ZEROS
        + """%r = linalg.conv_2d_nhwc_hwcf
          {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
          ins(%a, %b : !a, !b) outs(%z : !r) -> !r""",
        [IMAGE, FILTER],
        np.einsum("nhwcij,ijcf->nhwf", WINDOWS[:, ::2, ::2], FILTER),
    ),
    "pooling": (
        """%z = arith.constant dense<0xFF800000> : !r
        %w = tensor.empty() : tensor<3x3xf32>
        %r = linalg.pooling_nhwc_max
          {strides = dense<1> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
          ins(%a, %w : !a, tensor<3x3xf32>) outs(%z : !r) -> !r""",
        [IMAGE],
        WINDOWS.max((-1, -2)),
    ),
    "softmax": (
        "%r = linalg.softmax dimension(1) ins(%a : !a) outs(%e : !r) -> !r",
        [A],
        softmax(A),
    ),
    "pack": (
        """%p = arith.constant 7.0 : f32
        %r = linalg.pack %a padding_value(%p : f32) outer_dims_perm = [1, 0]
          inner_dims_pos = [0, 1] inner_tiles = [3, 4] into %e : !a -> !r""",
        [A],
        PACKED,
    ),
    "unpack": (
        """%r = linalg.unpack %a outer_dims_perm = [1, 0]
          inner_dims_pos = [0, 1] inner_tiles = [3, 4] into %e : !a -> !r""",
        [PACKED.copy()],
        A,
    ),
    "scan": (
        """%z = arith.constant dense<0.0> : tensor<4xf32>
        %r, %last = iree_linalg_ext.scan dimension(1) inclusive(true)
          ins(%a : !a) outs(%e, %z : !r, tensor<4xf32>) {
        ^bb0(%x: f32, %y: f32):
          %s = arith.addf %x, %y : f32
          iree_linalg_ext.yield %s : f32 } -> !r, tensor<4xf32>""",
        [A],
        A.cumsum(1),
    ),
    "scatter": (
        """%r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)
          ins(%b, %c : !b, !c) outs(%a : !a) {
        ^bb0(%x: f32, %y: f32):
          %s = arith.addf %x, %y : f32
          iree_linalg_ext.yield %s : f32 } -> !r""",
        [A, DISTINCT[:3], np.array([[2], [0], [2]], np.int32)],
        A + np.array([DISTINCT[1], 0 * ROW, DISTINCT[0] + DISTINCT[2], 0 * ROW]),
    ),
    "gather": (
        """%r = iree_linalg_ext.gather dimension_map = [0]
          ins(%a, %b : !a, !b) outs(%e : !r) -> !r""",
        [A, ROWS],
        A[ROWS],
    ),
    "topk": (
        """%z = arith.constant dense<0xFF800000> : tensor<4x2xf32>
        %i = arith.constant dense<0> : !r
        %v, %r = iree_linalg_ext.topk dimension(1) ins(%a : !a) outs(%z, %i : tensor<4x2xf32>, !r) {
        ^bb0(%x: f32, %y: f32):
          %s = arith.cmpf ogt, %x, %y : f32
          iree_linalg_ext.yield %s : i1 } -> tensor<4x2xf32>, !r""",
        [DISTINCT],
        np.argsort(-DISTINCT)[:, :2].astype(np.int32),
    ),
    "argmax as a generic": (
        """%z = arith.constant dense<0xFF800000> : tensor<4xf32>
        %i = arith.constant dense<0> : !r
        %v, %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
          affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>]}
          ins(%a : !a) outs(%z, %i : tensor<4xf32>, !r) {
        ^bb0(%x: f32, %best: f32, %at: i32):
          %j = linalg.index 1 : index
          %n = arith.index_cast %j : index to i32
          %m = arith.maximumf %x, %best : f32
          %g = arith.cmpf ogt, %x, %best : f32
          %s = arith.select %g, %n, %at : i32
          linalg.yield %m, %s : f32, i32 } -> (tensor<4xf32>, !r)""",
        [DISTINCT],
        DISTINCT.argmax(1).astype(np.int32),
    ),
    "loop over rows": (
        """%r = scf.for %i = %c1 to %c4 step %c2 iter_args(%t = %a) -> !r {
          %u = tensor.insert_slice %b into %t[%i, 0] [1, 6] [1, 1] : !b into !a
          scf.yield %u : !r }""",
        [A, ROW],
        updated(A, slice(1, None, 2), ROW),
    ),
    "while": (
        """%r, %n = scf.while (%t = %a, %i = %c0) : (!a, index) -> (!a, index) {
          %more = arith.cmpi slt, %i, %c3 : index
          scf.condition(%more) %t, %i : !a, index
        } do { ^bb0(%t: !a, %i: index):
          %u = arith.addf %t, %t : !a
          %j = arith.addi %i, %c1 : index
          scf.yield %u, %j : !a, index }""",
        [A],
        A * 8,
    ),
}
# IREE cannot compile a `tensor.generate` that stands alone.
REALLY_RUN = {name: case for name, case in CASES.items() if name != "generate"}


@pytest.mark.parametrize("name", CASES)
def test_an_op_gives_what_numpy_gives(name):
    np.testing.assert_allclose(executed(*CASES[name]), CASES[name][2], rtol=1e-6)


@pytest.mark.slow
def test_the_real_run_gives_the_same():
    reals = really_run(list(REALLY_RUN.values()))
    for (name, case), real in zip(REALLY_RUN.items(), reals, strict=True):
        np.testing.assert_allclose(executed(*case), real, rtol=1e-5, err_msg=name)


def test_what_nothing_writes_stays_undefined():
    body = "%r = tensor.insert_slice %a into %e[1] [2] [1] : !a into !r"
    marked, why = undefined(body, [ROW[:2]], ROW[:4])
    assert marked == [True, False, False, True]
    assert why.startswith("tensor.empty")


def test_a_read_past_the_end_marks_only_its_element():
    body, inputs, result = CASES["gather"]
    marked, why = undefined(body, [inputs[0], np.array([0, 4, 1], np.int32)], result)
    assert [row[0] for row in marked] == [False, True, False]
    assert why.startswith("iree_linalg_ext.gather")


@pytest.mark.parametrize(("places", "races"), [([3, 0], False), ([3, 3], True)])
def test_iterations_that_hand_back_a_whole_result_race_only_on_what_they_change(places, races):
    body = """%r = scf.forall (%i) in (2) shared_outs(%out = %a) -> !r {
      %n = tensor.extract %c[%i] : !c
      %at = arith.index_cast %n : i32 to index
      %v = tensor.extract %b[%i] : !b
      %new = tensor.insert %v into %out[%at] : !r
      scf.forall.in_parallel { tensor.parallel_insert_slice %new into %out[0] [6] [1] : !r into !r }
    }"""
    inputs = [ROW, np.array([20, 30], np.float32), np.array(places, np.int32)]
    done = computation(function(body, inputs, ROW), inputs, Way(races=True))
    assert bool(done.machine.races) == races
    np.testing.assert_array_equal(done.results[0].data.array, updated(ROW, places, inputs[1]))


def test_an_export_has_its_own_dims_and_not_those_of_its_tensor():
    body = """%any = tensor.cast %a : !a to tensor<?xf32>
    %view = hal.tensor.export %any : tensor<?xf32>{%c2} -> !hal.buffer_view
    %size = hal.buffer_view.dim<%view : !hal.buffer_view>[0] : index
    %number = arith.index_cast %size : index to i32
    %r = tensor.from_elements %number : !r"""
    assert executed(body, [numbers(6)], np.zeros(1, np.int32)).tolist() == [2]
