import pytest

from passblame.model.checked import Weight
from passblame.model.findings import Kind
from tests.semantics.trace.checks.support import INPUT, assert_clean, assert_unsure, checked, only
from tests.semantics.trace.support import commands, dispatch, function, kernel


def exporting(tensor, size):
    return function(f"""
        %r = stream.async.splat %c0_i8 : i8 -> !r{{%c{size}}}
        %view = stream.tensor.export %r : tensor<{tensor}> in !r{{%c{size}}} -> !hal.buffer_view
          loc("model.py":7:3)
        util.return %view : !hal.buffer_view""")


@pytest.mark.parametrize(
    ("tensor", "size", "needed", "derivation"),
    [
        ("4xf64", 16, 32, "its 4 elements take 8 bytes each"),
        (
            "40000x30000xf32",
            505_032_704,
            4_800_000_000,
            "its 40000x30000 elements take 4 bytes each",
        ),
        ("5xi4", 2, 3, "its 5 elements take 4 bits each"),
        ("8xi1", 1, 8, "its 8 elements take 1 byte each"),
        ("f32", 0, 4, "its one element takes 4 bytes"),
    ],
)
def test_an_export_that_is_too_small(tensor, size, needed, derivation):
    finding, weight = only(checked(exporting(tensor, size)))
    assert (finding.kind, weight) == (Kind.BINDING_SIZE, Weight.FIRM)
    assert (finding.expected, finding.observed, finding.derivation) == (needed, size, derivation)
    assert (finding.op, finding.location) == ("stream.tensor.export", "model.py:7:3")


@pytest.mark.parametrize(
    ("tensor", "size"), [("4xf64", 32), ("4xf64", 64), ("5xi4", 3), ("0xf32", 0)]
)
def test_an_exact_padded_or_empty_export_is_right(tensor, size):
    assert_clean(checked(exporting(tensor, size)))


def reading(length, offset):
    body = dispatch("k", "tmp", 0, "out", 0, lengths=(length, 16))
    return commands(body, kernel("k", source_offset=offset))


@pytest.mark.parametrize(
    ("length", "offset", "needed", "derivation"),
    [
        (12, 0, 16, "its 4 elements take 4 bytes each"),
        (16, 8, 24, "its 4 elements take 4 bytes each, from byte 8 on"),
    ],
)
def test_a_binding_that_is_too_small(length, offset, needed, derivation):
    finding, _ = only(checked(reading(length, offset), INPUT))
    assert (finding.kind, finding.where) == (Kind.BINDING_SIZE, "binding 0 of dispatch k")
    assert f"has room for {(length - offset) // 4} of its 4 elements" in finding.message
    assert (finding.expected, finding.observed, finding.derivation) == (needed, length, derivation)


def test_binding_a_whole_buffer_and_moving_the_offset_into_the_kernel_is_right():
    assert_clean(checked(reading(32, 16), INPUT))


def test_a_fault_in_a_loop_is_reported_once():
    body = """scf.for %i = %c0 to %c50 step %c1 {
        %r = stream.tensor.empty : tensor<4xi32> in !r{%c8}
    }"""
    results = checked(function(body))
    assert (len(results.findings), results.checked[Kind.BINDING_SIZE]) == (1, 50)


DYNAMIC = "%x: tensor<?xi32>, %n: index"


@pytest.mark.parametrize(
    "body",
    [
        "%r = flow.tensor.reshape %x : tensor<?xi32>{%c4} -> tensor<1x?xi32>{%n}",
        "%r = flow.tensor.tie_shape %x : tensor<?xi32>{%n}",
        "%r = hal.tensor.export %x : tensor<?xi32>{%n} -> !hal.buffer_view",
        """%init = tensor.empty(%n) : tensor<?xi32>
           %r = linalg.generic {
             indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
             iterator_types = ["parallel"]
           } ins(%x : tensor<?xi32>) outs(%init : tensor<?xi32>) {
           ^bb0(%a: i32, %b: i32):
             linalg.yield %a : i32
           } -> tensor<?xi32>""",
    ],
    ids=["reshape", "tie_shape", "export", "generic"],
)
def test_dynamic_dims_have_to_agree(body):
    text = function(body, DYNAMIC)
    finding, _ = only(checked(text, INPUT, "3"))
    assert (finding.kind, finding.expected, finding.observed) == (Kind.BINDING_SIZE, "4", "3")
    assert not checked(text, INPUT, "4").findings


@pytest.mark.parametrize(
    ("later", "expected", "observed"), [("2x2xi32", 24, 16), ("3x2xi32", "2x3", "3x2")]
)
def test_a_result_keeps_the_shape_of_the_input_program(later, expected, observed):
    finding, _ = only(checked(exporting(later, 24), source=exporting("2x3xi32", 24)))
    assert (finding.where, finding.expected, finding.observed) == ("result 0", expected, observed)


def test_a_result_whose_elements_shrank_does_not_pass():
    results = checked(exporting("4xi8", 16), source=exporting("4xi32", 16))
    assert results.findings or results.reasons


def test_a_result_that_is_gone_is_unknown():
    assert_unsure(checked(function(""), source=exporting("4xi32", 16)))


def test_inputs_that_the_input_program_takes_may_not_be_refused():
    takes, refuses = (function("", f"%x: tensor<{size}xi32>") for size in (4, 3))
    finding, weight = only(checked(refuses, INPUT, source=takes))
    assert (finding.rule, weight) == ("input-refused", Weight.SUSPECT)
    assert_unsure(checked(refuses, INPUT, source=refuses))


def test_an_assertion_that_fails_is_no_refusal_of_the_inputs():
    asserts = function('cf.assert %c0_i1, "dims differ"')
    assert not checked(asserts, source=asserts).findings
    assert not checked(asserts, source=function("")).findings


def updating_in_place(size, source_size=16):
    body = f"""
        %x = stream.async.splat %c1_i32 : i32 -> !r{{%c16}}
        %y = stream.async.splat %c0_i32 : i32 -> !r{{%c16}}
        %r = stream.async.dispatch @k::@k(%x[%c0 to %c16 for %c16], %y[%c0 to %c16 for %c16])
          : (!r{{%c{source_size}}}, !r{{%c16}}) -> %y{{%c{size}}}
        %view = stream.tensor.export %r : tensor<3xi32> in !r{{%c{size}}} -> !hal.buffer_view
        util.return %view : !hal.buffer_view"""
    return function(body, "", kernel("k"))


@pytest.mark.parametrize("size", [12, 20])
def test_a_result_has_the_size_of_the_operand_that_it_is_written_into(size):
    assert_clean(checked(updating_in_place(16)))
    finding, weight = only(checked(updating_in_place(size)), Kind.BINDING_SIZE)
    assert (finding.expected, finding.observed, weight) == ("16", str(size), Weight.SUSPECT)


@pytest.mark.parametrize("size", [12, 20])
def test_a_command_declares_the_size_that_its_resource_has(size):
    finding, weight = only(checked(updating_in_place(16, size)))
    assert finding.where == "the declaration of an operand of stream.async.dispatch"
    assert (finding.expected, finding.observed, weight) == ("16", str(size), Weight.SUSPECT)


def updating_a_tensor(part, whole):
    return function(f"""
        %x = stream.tensor.splat %c1_i32 : i32 -> tensor<2xi32> in !r{{%c8}}
        %y = stream.tensor.splat %c0_i32 : i32 -> tensor<?xi32>{{%c4}} in !r{{%c16}}
        %r = stream.tensor.update %x, %y[%c1]
          : tensor<2xi32> in !r{{%c{part}}} -> tensor<?xi32>{{%c4}} in %y as !r{{%c{whole}}}""")


@pytest.mark.parametrize(("part", "whole", "sizes"), [(9, 16, ("8", "9")), (8, 20, ("16", "20"))])
def test_an_op_on_tensors_declares_the_size_that_its_resource_has(part, whole, sizes):
    assert_clean(checked(updating_a_tensor(8, 16)))
    finding, weight = only(checked(updating_a_tensor(part, whole)))
    assert (finding.expected, finding.observed, weight) == (*sizes, Weight.SUSPECT)
