"""The ops on vectors and memory against NumPy, where their meaning is easy to get wrong."""

import numpy as np
import pytest

from passblame.semantics.machine import UnsupportedError
from passblame.semantics.values.computing import Way
from tests.semantics.values.support import computation, executed, function, numbers, undefined

A, B, ROW = numbers(4, 6), numbers(6, 5), numbers(6)
MASK = (np.arange(4) < 3)[:, None] & (np.arange(6) < 2)
START = """%p = arith.constant 7.0 : f32
%x = vector.transfer_read %a[%c0, %c0], %p : !a, vector<4x6xf32>
%row = vector.extract %x[0] : vector<6xf32> from vector<4x6xf32>
%mask = vector.create_mask %c3, %c2 : vector<4x6xi1>
%m = memref.alloca() : memref<4x6xf32>
vector.transfer_write %x, %m[%c0, %c0] : vector<4x6xf32>, memref<4x6xf32>
"""

# Each makes %v, of the type !v.
CASES = {
    "a read past the end gives the padding": (
        "%v = vector.transfer_read %a[%c3, %c4], %p : !a, !v",
        np.pad(A[3:, 4:], ((0, 1), (0, 1)), constant_values=7),
    ),
    "a read that transposes": (
        """%v = vector.transfer_read %a[%c0, %c1], %p
          {permutation_map = affine_map<(i, j) -> (j, i)>} : !a, !v""",
        A[:, 1:].T,
    ),
    "its mask follows the source's axes": (
        """%v = vector.transfer_read %a[%c0, %c0], %p, %mask
          {permutation_map = affine_map<(i, j) -> (j, i)>} : !a, !v""",
        np.where(MASK, A, 7).T,
    ),
    "a read that broadcasts": (
        """%v = vector.transfer_read %a[%c0, %c2], %p
          {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (i, 0)>} : !a, !v""",
        np.repeat(A[:, 2:3], 3, 1),
    ),
    "a write past the end is cut": (
        """vector.transfer_write %row, %m[%c1, %c4] : vector<6xf32>, memref<4x6xf32>
        %v = vector.transfer_read %m[%c1, %c0], %p : memref<4x6xf32>, !v""",
        np.array([[*A[1, :4], *A[0, :2]], A[2]]),
    ),
    "masked lanes take no part in a reduction": (
        """%z = arith.constant dense<1.0> : !v
        %v = vector.mask %mask { vector.multi_reduction <add>, %x, %z [1] : vector<4x6xf32> to !v }
          : vector<4x6xi1> -> !v""",
        (A * MASK).sum(1) + 1,
    ),
    "contract": (
        """%y = vector.transfer_read %b[%c0, %c0], %p : !b, vector<6x5xf32>
        %z = arith.constant dense<1.0> : !v
        %v = vector.contract {iterator_types = ["parallel", "parallel", "reduction"],
          indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
          affine_map<(i, j, k) -> (j, i)>]} %x, %y, %z
          : vector<4x6xf32>, vector<6x5xf32> into !v""",
        (A @ B).T + 1,
    ),
    "outerproduct": (
        "%v = vector.outerproduct %row, %row : vector<6xf32>, vector<6xf32>",
        np.outer(A[0], A[0]),
    ),
    "shuffle": (
        """%y = arith.negf %row : vector<6xf32>
        %v = vector.shuffle %row, %y [7, 0, 11] : vector<6xf32>, vector<6xf32>""",
        np.array([-A[0, 1], A[0, 0], -A[0, 5]]),
    ),
    "interleave": (
        """%y = arith.negf %row : vector<6xf32>
        %v = vector.interleave %row, %y : vector<6xf32> -> !v""",
        np.stack([A[0], -A[0]], 1).ravel(),
    ),
    "deinterleave": (
        "%even, %v = vector.deinterleave %x : vector<4x6xf32> -> !v",
        A[:, 1::2],
    ),
    "gather counts flat elements": (
        """%at = arith.constant dense<[0, 7, 13]> : vector<3xi32>
        %on = arith.constant dense<[true, true, false]> : vector<3xi1>
        %else = vector.broadcast %p : f32 to !v
        %v = vector.gather %m[%c1, %c1] [%at], %on, %else
          : memref<4x6xf32>, vector<3xi32>, vector<3xi1>, !v into !v""",
        np.array([A[1, 1], A[2, 2], 7], np.float32),
    ),
    "a masked load does not touch what lies outside": (
        """%on = vector.constant_mask [2] : vector<4xi1>
        %else = vector.broadcast %p : f32 to !v
        %v = vector.maskedload %m[%c3, %c4], %on, %else
          : memref<4x6xf32>, vector<4xi1>, !v into !v""",
        np.array([*A[3, 4:], 7, 7], np.float32),
    ),
    "nibbles come low first": (
        """%bytes = arith.constant dense<[0x21, 0x7F]> : vector<2xi8>
        %nibbles = vector.bitcast %bytes : vector<2xi8> to vector<4xi4>
        %v = arith.sitofp %nibbles : vector<4xi4> to !v""",
        np.array([1, 2, -1, 7], np.float32),
    ),
    "a gather of rows, under a mask": (
        """%rows = arith.constant dense<[3, 0, 2, 1]> : vector<4xindex>
        %v = iree_vector_ext.transfer_gather %a[%c0, %c0] [%rows : vector<4xindex>], %p, %mask
          <indexing_maps = [affine_map<(i, j)[s] -> (s, j)>, affine_map<(i, j)[s] -> (i)>,
            affine_map<(i, j)[s] -> (i, j)>]> : !a, !v, vector<4x6xi1>""",
        np.where(MASK, A[[3, 0, 2, 1]], 7),
    ),
    "a scatter of rows": (
        """%rows = arith.constant dense<[3, 0, 2, 1]> : vector<4xindex>
        iree_vector_ext.transfer_scatter %x into %m[%c0, %c0] [%rows : vector<4xindex>]
          <indexing_maps = [affine_map<(i, j)[s] -> (s, j)>, affine_map<(i, j)[s] -> (i)>]>
          : !v, memref<4x6xf32>
        %v = vector.transfer_read %m[%c0, %c0], %p : memref<4x6xf32>, !v""",
        A[np.argsort([3, 0, 2, 1])],
    ),
    "an affine loop": (
        """affine.for %i = 1 to 4 step 2 {
          %one = affine.load %m[%i, %i + 1] : memref<4x6xf32>
          affine.store %one, %m[0, %i floordiv 2] : memref<4x6xf32>
        }
        %v = vector.transfer_read %m[%c0, %c0], %p : memref<4x6xf32>, !v""",
        np.array([A[1, 2], A[3, 4], A[0, 2]]),
    ),
    "a parallel loop that reduces": (
        """%sum = scf.parallel (%i, %j) = (%c0, %c1) to (%c4, %c6) step (%c1, %c2) init(%p) -> f32 {
          %one = memref.load %m[%i, %j] : memref<4x6xf32>
          scf.reduce(%one : f32) {
          ^bb0(%s: f32, %t: f32):
            %u = arith.addf %s, %t : f32
            scf.reduce.return %u : f32
          }
        }
        %v = vector.broadcast %sum : f32 to !v""",
        np.array([A[:, 1::2].sum() + 7]),
    ),
    "a transposed view": (
        """%s = memref.transpose %m (i, j) -> (j, i)
          : memref<4x6xf32> to memref<6x4xf32, strided<[1, 6]>>
        %v = vector.transfer_read %s[%c0, %c0], %p : memref<6x4xf32, strided<[1, 6]>>, !v""",
        A.T,
    ),
    "a strided view": (
        """%s = memref.subview %m[1, 0] [2, 3] [2, 2]
          : memref<4x6xf32> to memref<2x3xf32, strided<[12, 2], offset: 6>>
        %v = vector.transfer_read %s[%c0, %c0], %p
          : memref<2x3xf32, strided<[12, 2], offset: 6>>, !v""",
        A[1::2, ::2],
    ),
}


def program(lines, result):
    vector = f"vector<{'x'.join(map(str, result.shape))}xf32>"
    zeros = ", ".join(["%c0"] * result.ndim)
    body = f"{START}{lines}\n%r = vector.transfer_write %v, %e[{zeros}] : !v, !r"
    return body.replace("!v", vector), [A, B], result.astype(np.float32)


@pytest.mark.parametrize("name", CASES)
def test_an_op_gives_what_numpy_gives(name):
    np.testing.assert_array_equal(executed(*program(*CASES[name])), CASES[name][1])


def test_a_read_that_breaks_its_promise_to_stay_inside_is_undefined():
    read = "%v = vector.transfer_read %a[%c3, %c4], %p {in_bounds = [true]} : !a, !v"
    marked, why = undefined(*program(read, ROW[:3]))
    assert marked == [False, False, True]
    assert why.startswith("vector.transfer_read")


def test_poison_does_no_harm_unless_it_reaches_a_result():
    lines = """%bad = ub.poison : vector<4x6xf32>
    %some = arith.select %mask, %x, %bad : vector<4x6xi1>, vector<4x6xf32>
    %v = vector.extract %some[0] : !v from vector<4x6xf32>"""
    assert undefined(*program(lines, ROW)) == ([False] * 2 + [True] * 4, "ub.poison gives poison")


def test_an_index_outside_a_vector_spoils_the_word_that_its_element_goes_into():
    lines = """%halves = arith.constant dense<1> : vector<2xi16>
    %at = arith.constant 2 : i32
    %first = arith.constant 0 : i32
    %outside = llvm.extractelement %halves[%at : i32] : vector<2xi16>
    %pair = llvm.insertelement %outside, %halves[%first : i32] : vector<2xi16>
    %word = llvm.bitcast %pair : vector<2xi16> to vector<1xi32>
    %v = arith.sitofp %word : vector<1xi32> to !v"""
    marked, why = undefined(*program(lines, ROW[:1]))
    assert marked == [True]
    assert why.startswith("llvm.extractelement reads element [2]")


@pytest.mark.parametrize(("offset", "races"), [(0, False), (1, True), (2, False)])
def test_a_copy_between_overlapping_views_depends_on_its_order(offset, races):
    view = f"memref<2x6xf32, strided<[6, 1], offset: {6 * offset}>>"
    lines = f"""%from = memref.subview %m[0, 0] [2, 6] [1, 1]
      : memref<4x6xf32> to memref<2x6xf32, strided<[6, 1]>>
    %to = memref.subview %m[{offset}, 0] [2, 6] [1, 1] : memref<4x6xf32> to {view}
    memref.copy %from, %to : memref<2x6xf32, strided<[6, 1]>> to {view}
    %v = vector.transfer_read %m[%c0, %c0], %p : memref<4x6xf32>, !v"""
    done = computation(function(*program(lines, A)), [A, B], Way(races=True))
    assert [race.rule for race in done.machine.races] == ["overlapping-operands"] * races


def test_an_op_with_no_handler_is_named():
    lines = """%v, %last = "vector.scan"(%x, %row)
      <{inclusive = true, kind = #vector.kind<add>, reduction_dim = 0}>
      : (!v, vector<6xf32>) -> (!v, vector<6xf32>)"""
    with pytest.raises(UnsupportedError, match=r"cannot execute vector\.scan"):
        executed(*program(lines, A))


def test_a_function_can_take_and_return_memory():
    text = """memref.global constant @two : memref<f32> = dense<2.0>
    func.func @main(%a: memref<6xf32, strided<[?], offset: ?>>) -> memref<6xf32> {
      %r = memref.alloc() : memref<6xf32>
      %g = memref.get_global @two : memref<f32>
      %two = affine.load %g[] : memref<f32>
      affine.for %i = 0 to 6 {
        %x = affine.load %a[%i] : memref<6xf32, strided<[?], offset: ?>>
        %sin, %cos = math.sincos %x : f32
        %y = arith.mulf %cos, %two : f32
        affine.store %y, %r[%i] : memref<6xf32>
      }
      return %r : memref<6xf32>
    }"""
    (result,) = computation(text, [ROW]).results
    np.testing.assert_allclose(result.data.array, 2 * np.cos(ROW), rtol=1e-6)
