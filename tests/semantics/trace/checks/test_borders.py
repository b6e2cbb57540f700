from pathlib import Path

import pytest

from passblame.model.data import parse_values
from passblame.semantics.ir import Module
from passblame.semantics.trace.checks.borders import check_casts, check_signature
from passblame.semantics.trace.checks.context import Results
from passblame.semantics.trace.signatures import parameters
from tests.semantics.trace.checks.support import assert_clean, only
from tests.semantics.trace.support import function


def exported(outer, inner):
    body = f"%r = hal.tensor.export %x : tensor<{outer}> as tensor<{inner}> -> !hal.buffer_view"
    results = Results()
    check_casts(Module(function(body, f"%x: tensor<{inner}>")), results)
    return results


def test_an_export_of_narrower_elements_than_it_promises():
    finding, _ = only(exported("4xf64", "4xf32"))
    assert (finding.expected, finding.observed) == (32, 16)
    assert finding.message.endswith("is held as f32 inside the program, in 16 bytes instead of 32")


@pytest.mark.parametrize(("outer", "inner"), [("4xui32", "4xi32"), ("4xi1", "4xi8")])
def test_a_cast_between_elements_of_one_size_is_right(outer, inner):
    assert_clean(exported(outer, inner))


def given(value):
    body = "%x = hal.tensor.import %view : !hal.buffer_view -> tensor<?x4xi32>{%c2}"
    main = Module(function(body, "%view: !hal.buffer_view")).symbols["main"]
    results = Results()
    check_signature(main, "input", parse_values([value], Path()), parameters(main), results)
    return results


@pytest.mark.parametrize(
    ("value", "expected", "observed"),
    [("2x4xi64=1", 64, 32), ("2x5xi32=1", "tensor<?x4xi32>", "2x5xi32")],
)
def test_an_input_that_the_signature_cannot_take(value, expected, observed):
    finding, _ = only(given(value))
    assert finding.where == "input 0 of @main"
    assert (finding.expected, finding.observed) == (expected, observed)


@pytest.mark.parametrize("value", ["7x4xi32=1", "2x4xui32=1"])
def test_dynamic_dims_and_signedness_are_free(value):
    assert_clean(given(value))
