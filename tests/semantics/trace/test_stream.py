import pytest

from tests.semantics.trace.support import (
    array,
    commands,
    copy,
    dispatch,
    fill,
    function,
    held,
    kernel,
    returned,
    run,
)

INPUT = "4xi32=1 2 3 4"
X = "tensor<4xi32> in !r{%c16}"


def on_resources(body, count, before="", **options):
    """`body` makes the `count` i32s of `%r` from the input `%x`."""
    text = function(
        f"""
        %x = stream.tensor.import %view : !hal.buffer_view -> {X}
        {body}
        %result = stream.tensor.export %r : tensor<{count}xi32> in !r{{%c{4 * count}}}
          -> !hal.buffer_view
        util.return %result : !hal.buffer_view""",
        "%view: !hal.buffer_view",
        before,
    )
    # The host may only load from a staging resource.
    lifetime = "<staging>" if ".load %x" in body else "<*>"
    return run(text.replace("<*>", lifetime), INPUT, **options)


TAIL = "%tail = stream.async.slice %x[%c8 to %c16] : !r{%c16} -> !r{%c8}\n"
FILL = "stream.async.fill %c7_i32, %x[%c4 to %c12 for %c8] : i32 -> %x as !r{%c16}"
SQUARE = "stream.async.dispatch @square::@square(%x[%c0 to %c16 for %c16]) : (!r{%c16}) -> !r{%c16}"
OPS = {
    "tensor.splat": (f"%r = stream.tensor.splat %c7_i32 : i32 -> {X}", [7, 7, 7, 7]),
    "tensor.clone": (f"%r = stream.tensor.clone %x : {X} -> {X}", [1, 2, 3, 4]),
    "tensor.constant": (
        "%r = stream.tensor.constant : tensor<2xi32> in !r = dense<[5, 6]> : tensor<2xi32>",
        [5, 6],
    ),
    "tensor.slice": (
        f"%r = stream.tensor.slice %x[%c1 for %c2] : {X} -> tensor<2xi32> in !r{{%c8}}",
        [2, 3],
    ),
    "tensor.fill": (
        "%r = stream.tensor.fill %c7_i32, %x[%c1 for %c2] : i32 -> tensor<4xi32> in %x as !r{%c16}",
        [1, 7, 7, 4],
    ),
    "tensor.update": (
        TAIL + "%r = stream.tensor.update %tail, %x[%c1] : tensor<2xi32> in !r{%c8}"
        " -> tensor<4xi32> in %x as !r{%c16}",
        [1, 3, 4, 4],
    ),
    "tensor.load and store": (
        f"%e = stream.tensor.load %x[%c3] : {X} -> i32\n"
        "%r = stream.tensor.store %e, %x[%c0] : i32 -> tensor<4xi32> in %x as !r{%c16}",
        [4, 2, 3, 4],
    ),
    "tensor.dispatch": (
        f"%r = stream.tensor.dispatch @square::@square(%x) : ({X}) -> {X}",
        [1, 4, 9, 16],
    ),
    "async.splat": ("%r = stream.async.splat %c1_i16 : i16 -> !r{%c4}", [0x10001]),
    "async.constant": (
        "%r = stream.async.constant : !r{%c8} = dense<[5, 6]> : tensor<2xi32>",
        [5, 6],
    ),
    "async.slice": ("%r = stream.async.slice %x[%c4 to %c12] : !r{%c16} -> !r{%c8}", [2, 3]),
    "async.fill": (f"%r = {FILL}", [1, 7, 7, 4]),
    "async.update": (
        TAIL + "%r = stream.async.update %tail, %x[%c4 to %c12] : !r{%c8} -> %x as !r{%c16}",
        [1, 3, 4, 4],
    ),
    "async.copy": (
        TAIL + "%r = stream.async.copy %tail[%c4 to %c8], %x[%c0 to %c4], %c4"
        " : !r{%c8} -> %x as !r{%c16}",
        [4, 2, 3, 4],
    ),
    "async.load and store": (
        "%e = stream.async.load %x[%c12] : !r{%c16} -> i32\n"
        "%r = stream.async.store %e, %x[%c4] : i32 -> %x as !r{%c16}",
        [1, 4, 3, 4],
    ),
    "async.dispatch": (f"%r = {SQUARE}", [1, 4, 9, 16]),
    "async.execute": (
        """%late, %done = stream.async.execute with(%x as %a: !r{%c16}) -> !r{%c4} {
          %both:2 = stream.async.concurrent with(%a as %b: !r{%c16}) -> (!r{%c4}, !r{%c4}) {
            %first = stream.async.slice %b[%c0 to %c4] : !r{%c16} -> !r{%c4}
            %last = stream.async.slice %b[%c12 to %c16] : !r{%c16} -> !r{%c4}
            stream.yield %first, %last : !r{%c4}, !r{%c4}
          }
          stream.yield %both#1 : !r{%c4}
        } => !stream.timepoint
        %r = stream.timepoint.await %done => %late : !r{%c4}""",
        [4],
    ),
    "resource.subview": ("%r = stream.resource.subview %x[%c8] : !r{%c16} -> !r{%c8}", [3, 4]),
}


@pytest.mark.parametrize("op", OPS)
def test_data_moves(op):
    body, expected = OPS[op]
    assert array(on_resources(body, len(expected), kernel("square"))).tolist() == expected


@pytest.mark.parametrize(("in_place", "expected"), [(False, [1, 2, 3, 4]), (True, [1, 7, 7, 4])])
def test_a_tied_operand_is_overwritten_only_after_copy_on_write(in_place, expected):
    body = f"%filled = {FILL}\n%r = stream.async.clone %x : !r{{%c16}} -> !r{{%c16}}"
    assert array(on_resources(body, 4, in_place=in_place)).tolist() == expected


@pytest.mark.parametrize("op", ["clone", "transfer"])
def test_a_clone_or_transfer_is_a_new_buffer(op):
    body = f"%r = stream.async.{op} %x : !r{{%c16}} -> !r{{%c16}}\n%filled = {FILL}"
    assert array(on_resources(body, 4)).tolist() == [1, 2, 3, 4]


def test_packed_slices_do_not_overlap():
    total, first, second = returned(
        function("""
        %total, %a, %b = stream.resource.pack offset(%c8) slices({[0, 1] = %c16, [1, 2] = %c4})
          : index
        util.return %total, %a, %b : index, index, index""")
    )
    assert 8 <= first <= second - 16 <= total - 20


def test_commands_give_each_byte_an_owner():
    body = (
        dispatch("square", "in", 0, "tmp", 16) + copy("tmp", 20, "out", 0, 8) + fill("out", 24, 8)
    )
    trace = run(commands(body, kernel("square")), INPUT)
    assert held(trace.outputs["result 0"].contents) == [
        (0, 8, "the output of dispatch square", 4),
        (24, 32, "0x00000007 in every four bytes", 0),
    ]
    assert trace.peak_bytes == 64


def test_a_kernels_own_offset_adds_to_its_bindings():
    body = fill("tmp", 0, 32) + copy("in", 0, "tmp", 12) + fill("out", 16, 16, 0)
    body += dispatch("square", "tmp", 4, "out", 0, lengths=(28, 16))
    trace = run(commands(body, kernel("square", source_offset=8)), INPUT)
    assert array(trace).tolist() == [1, 4, 9, 16, 0, 0, 0, 0]
