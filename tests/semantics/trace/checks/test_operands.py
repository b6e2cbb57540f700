"""Dynamic shapes that do not fit an op show in the snapshot that has the op."""

import pytest

from tests.semantics.trace.checks.support import checked, only
from tests.semantics.trace.support import function, trace_of

MATRIX, INDICES = "tensor<?x?xf32>", "tensor<?x1xi32>"
ADD = f"%r = arith.addf %a, %b : {MATRIX}"
SOFTMAX = f"%r = linalg.softmax dimension(1) ins(%a : {MATRIX}) outs(%b : {MATRIX}) -> {MATRIX}"
CONVOLUTION = f"""
    %r = linalg.conv_2d ins(%a, %a : {MATRIX}, {MATRIX}) outs(%b : {MATRIX}) -> {MATRIX}"""
SCATTER = f"""
    %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
        ins(%a, %i : {MATRIX}, {INDICES}) outs(%b : {MATRIX}) {{
    ^bb0(%new: f32, %old: f32):
      iree_linalg_ext.yield %new : f32
    }} -> {MATRIX}"""


def program(body):
    return function(body, f"%a: {MATRIX}, %b: {MATRIX}, %i: {INDICES}")


@pytest.mark.parametrize(
    ("body", "fitting", "misfit", "observed"),
    [
        (ADD, "5x8", "4x8", "4x8"),
        (SOFTMAX, "5x8", "5x9", "5x9"),
        (CONVOLUTION, "1x1", "2x1", "index 5"),
    ],
)
def test_a_second_operand_that_does_not_fit(body, fitting, misfit, observed):
    def results(shape):
        return checked(program(body), "5x8xf32=1", f"{shape}xf32=1", "5x1xi32=1")

    assert not results(fitting).findings
    assert only(results(misfit))[0].observed == observed


def test_a_scatter_has_an_index_for_each_slice():
    assert not checked(program(SCATTER), "5x8xf32=1", "9x8xf32=1", "5x1xi32=1").findings
    finding, _ = only(checked(program(SCATTER), "5x8xf32=1", "9x8xf32=1", "3x1xi32=1"))
    assert (finding.expected, finding.observed) == ("3x8", "5x8")


def test_slices_wider_than_their_target_leave_a_doubt():
    trace = trace_of(program(SCATTER), "5x8xf32=1", "9x4xf32=1", "5x1xi32=1")
    assert [op.name for op in trace.unruled] == ["iree_linalg_ext.scatter"]
