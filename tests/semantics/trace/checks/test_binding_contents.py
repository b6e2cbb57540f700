import pytest

from passblame.model.checked import Weight
from passblame.model.findings import Kind
from tests.semantics.trace.checks.support import INPUT, assert_clean, assert_unsure, checked, only
from tests.semantics.trace.support import (
    commands,
    copy,
    dispatch,
    elementwise,
    fill,
    function,
    kernel,
)

KERNELS = kernel("square") + kernel("double", op="arith.addi")
SQUARE, DOUBLE = dispatch("square", "in", 0, "out", 0), dispatch("double", "in", 0, "out", 16)
CHAIN = dispatch("square", "in", 0, "tmp", 0) + dispatch("double", "tmp", 0, "out", 0)


def compared(before, after, kernels=KERNELS, earlier_kernels=KERNELS):
    return checked(commands(after, kernels), INPUT, baseline=commands(before, earlier_kernels))


def test_two_results_swap_places():
    swapped = dispatch("square", "in", 0, "out", 16) + dispatch("double", "in", 0, "out", 0)
    finding, weight = only(compared(SQUARE + DOUBLE, swapped))
    assert (finding.kind, weight) == (Kind.BINDING_CONTENTS, Weight.FIRM)
    assert finding.message == (
        "elements [0] to [3] of result 0 hold the output of dispatch double "
        "instead of the output of dispatch square"
    )
    assert (finding.op, finding.dispatch) == ("stream.cmd.dispatch", "double")
    assert finding.derivation.startswith("the program computes this data with linalg.generic")


def test_a_dispatch_reads_bytes_that_nothing_wrote():
    moved = dispatch("square", "in", 0, "tmp", 16) + dispatch("double", "tmp", 0, "out", 0)
    finding, weight = only(compared(CHAIN, moved))
    assert (finding.op, weight) == ("stream.cmd.dispatch", Weight.FIRM)
    assert finding.message == (
        "dispatch double reads memory that nothing wrote instead of the output of dispatch square"
    )
    assert finding.derivation.endswith("needs it for result 0")


def test_a_fill_lands_on_a_tensor_that_is_still_needed():
    clobbered = dispatch("square", "in", 0, "tmp", 0) + fill("tmp", 8, 8)
    finding, _ = only(compared(CHAIN, clobbered + dispatch("double", "tmp", 0, "out", 0)))
    assert (finding.where, finding.expected, finding.observed) == (
        "dispatch double, elements [2] to [3] of the 4xi32 operand (bytes [8, 16))",
        "elements [2] to [3] of the output of dispatch square",
        "7 : i32",
    )


def test_the_right_tensor_at_the_wrong_offset_is_a_range_finding():
    finding, _ = only(compared(copy("in", 4, "out", 0, 8), copy("in", 8, "out", 0, 8)))
    assert (finding.kind, finding.expected, finding.observed) == (
        Kind.BINDING_RANGE,
        "elements [1] to [2] of input 0",
        "elements [2] to [3] of input 0",
    )
    assert finding.message == (
        "elements [0] to [1] of result 0 hold elements [2] to [3] of input 0 instead of [1] to [2]"
    )
    picture = finding.picture
    assert (picture.name, picture.unit, picture.wrong) == ("input 0", "elements", (3, 4))


def test_an_offset_that_splits_elements_is_given_in_bytes():
    finding, _ = only(compared(copy("in", 4, "out", 0, 8), copy("in", 6, "out", 0, 8)))
    assert finding.message.endswith("hold bytes [6, 14) of input 0 instead of [4, 12)")


def test_a_fill_with_the_wrong_width():
    finding, _ = only(compared(fill("out", 0, 32), fill("out", 0, 32, type_="i8")))
    assert (finding.expected, finding.observed) == ("7 : i32", f"{0x07070707} : i32")


def test_a_dropped_dispatch_leaves_its_result_unwritten():
    finding, weight = only(compared(SQUARE + DOUBLE, SQUARE, kernel("square")))
    assert (finding.where, weight) == (
        "result 0, elements [4] to [7] (bytes [16, 32))",
        Weight.FIRM,
    )
    assert finding.message.startswith("nothing writes elements [4] to [7] of result 0")


def test_a_dispatch_that_became_a_fill_is_only_suspect():
    _, weight = only(compared(SQUARE + DOUBLE, SQUARE + fill("out", 16, 16), kernel("square")))
    assert weight is Weight.SUSPECT


def test_overwriting_the_callers_input_is_silent():
    finding, weight = only(compared(SQUARE, SQUARE + fill("in", 0, 8, -1, "i8")))
    assert (finding.tensor, finding.op, weight) == ("input 0", "stream.cmd.fill", Weight.SILENT)
    assert finding.message == "your input 0 was overwritten at elements [0] to [1] with -1 : i32"


def test_an_input_that_the_program_consumes_may_be_overwritten():
    before, after = (
        commands(body, KERNELS).replace("import %view", "import consume %view")
        for body in (SQUARE, SQUARE + fill("in", 0, 4))
    )
    assert_clean(checked(after, INPUT, baseline=before))


LOOK_ALIKES = {
    "reordered": (SQUARE + DOUBLE, DOUBLE + SQUARE),
    "packed elsewhere": (
        CHAIN,
        dispatch("square", "in", 0, "tmp", 16) + dispatch("double", "tmp", 16, "out", 0),
    ),
    "emplaced": (dispatch("square", "in", 0, "tmp", 0) + copy("tmp", 0, "out", 0), SQUARE),
    "cloned": (SQUARE + copy("out", 0, "out", 16), SQUARE + dispatch("square", "in", 0, "out", 16)),
    "dead code removed": (dispatch("double", "in", 0, "tmp", 0) + SQUARE, SQUARE),
    "copy split": (
        copy("in", 0, "out", 0),
        copy("in", 8, "out", 8, 8) + copy("in", 0, "out", 0, 8),
    ),
    "fills merged": (fill("out", 0, 8) + fill("out", 8, 8), fill("out", 0, 16)),
    "fill narrowed": (fill("out", 0, 32, 0x01010101), fill("out", 0, 32, 1, "i8")),
    "undefined bytes filled": (SQUARE, fill("out", 0, 32) + SQUARE),
}


@pytest.mark.parametrize("change", LOOK_ALIKES)
def test_what_correct_passes_do(change):
    assert_clean(compared(*LOOK_ALIKES[change]))


def test_a_renamed_kernel_is_the_same():
    assert_clean(compared(SQUARE, dispatch("other", "in", 0, "out", 0), kernel("other")))


def test_a_rewritten_kernel_is_judged_by_what_it_reads():
    rewritten = kernel("square") + kernel("double", op="arith.shli")
    assert_clean(compared(CHAIN, CHAIN, rewritten))
    bypassed = dispatch("square", "in", 0, "tmp", 0) + dispatch("double", "in", 0, "out", 0)
    finding, _ = only(compared(CHAIN, bypassed, rewritten))
    assert (
        finding.message == "dispatch double reads input 0 instead of the output of dispatch square"
    )


def test_a_rewritten_kernel_that_reads_unwritten_bytes_does_not_pass():
    rewritten = kernel("square") + kernel("double", op="arith.shli")
    results = compared(CHAIN, CHAIN.replace("ro %tmp[%c0", "ro %tmp[%c16"), rewritten)
    assert results.findings or results.reasons


def test_a_kernel_with_no_body_is_unknown():
    hidden = "stream.executable private @square { stream.executable.export public @square }"
    assert_unsure(compared(SQUARE, SQUARE, hidden))


TENSOR = "tensor<4xi32>"


def on_tensors(body):
    return function(f"{body}\nutil.return %r : {TENSOR}", f"%x: {TENSOR}")


def computing(expression):
    return on_tensors(elementwise("%r", "%x", TENSOR, f"{expression} : i32"))


def test_a_wrong_scalar():
    before, after = computing("arith.muli %e, %c2_i32"), computing("arith.muli %e, %c3_i32")
    finding, weight = only(checked(after, INPUT, baseline=before))
    assert (finding.expected, finding.observed, weight) == (2, 3, Weight.FIRM)
    assert finding.message == "linalg.generic computes with 3 : i32 instead of 2 : i32"
    assert only(checked(after, INPUT, baseline=before, kernels_fixed=False))[1] is Weight.SUSPECT


def test_a_wrong_float_is_spelled_as_a_number():
    def scaled(factor):
        body = elementwise("%r", "%x", TENSOR, "arith.muli %e, %k : i32")
        text = on_tensors(f"%k = arith.constant {factor} : i32\n{body}")
        return text.replace("i32", "f32").replace("muli", "mulf")

    finding, _ = only(checked(scaled(0.1), "4xf32=1", baseline=scaled(2.5)))
    assert (finding.expected, finding.observed) == ("2.5 : f32", "0.1 : f32")


def test_against_the_input_program_only_inputs_constants_and_fills_count():
    constant = on_tensors(f"%r = arith.constant dense<[2, 4, 6, 8]> : {TENSOR}")
    unchanged = on_tensors(f"%r = flow.tensor.clone %x : {TENSOR}")
    assert_clean(checked(constant, INPUT, source=computing("arith.muli %e, %c2_i32")))
    finding, weight = only(checked(constant, INPUT, source=unchanged))
    assert (finding.expected, weight) == ("input 0", Weight.FIRM)


def test_constants_are_compared_by_their_bytes():
    def constant(values):
        return on_tensors(f"""
            %bytes = arith.constant dense<{values}> : tensor<2xi64>
            %r = flow.tensor.bitcast %bytes : tensor<2xi64> -> {TENSOR}""")

    source = on_tensors(f"%r = arith.constant dense<[1, 0, 2, 0]> : {TENSOR}")
    assert_clean(checked(constant([1, 2]), INPUT, source=source))
    finding, _ = only(checked(constant([1, 3]), INPUT, source=source), Kind.BINDING_CONTENTS)
    assert finding.message == "element [2] of result 0 holds 3 : i32 instead of 2 : i32"
