import pytest

from passblame.reports import read_report
from tests.reports.support import BAD, COMMANDS, fence

RIGHT, WRONG = "4xi32=2 2 2 2", "4xi32=2 2 0 0"


@pytest.mark.parametrize(
    "text",
    [
        f"Expected `{RIGHT}`, got `{WRONG}`.",
        f"It prints {WRONG} instead of {RIGHT}.",
        f"Actual output:{fence(WRONG)}Expected output:{fence(RIGHT)}",
        f"**Expected**{fence(f'EXEC @main{chr(10)}result[0]: hal.buffer_view{chr(10)}{RIGHT}')}",
        fence(f"{WRONG}\n# should be {RIGHT}"),
        f"// CHECK: {RIGHT}\n// CHECK-NOT: {WRONG}",
    ],
)
def test_expected_outputs_in_the_text(text):
    report = read_report(fence(BAD) + fence(COMMANDS) + text)
    assert report.expected_outputs == (RIGHT,)
    assert any("expected outputs from the text" in note for note in report.notes)


@pytest.mark.parametrize(
    "text",
    [
        "Expected 4xi32=2 2 ...",
        "// CHECK: 4xi32=2",
        "Expected 2xi32=2 2",
        f"Expected {RIGHT} or {WRONG}",
        f"I expected better.\n\nThe result:{fence(WRONG)}",
        f"I expected twos, but it gives {WRONG}",
        f"It is not correct:{fence(WRONG)}",
        f"It should not be {WRONG}",
        f"Expected all twos. Here it is: {WRONG}",
    ],
)
def test_a_doubtful_value_is_no_expected_output(text):
    assert read_report(fence(BAD) + fence(COMMANDS) + text).expected_outputs == ()


def test_a_function_and_inputs_in_the_text():
    report = read_report(f"{fence(BAD)}Run it with `--function=main` and `--input=4xi32=1,2,3,4`.")
    assert (report.function, report.inputs) == ("main", ("4xi32=1,2,3,4",))


def test_expected_outputs_mean_nothing_without_inputs():
    assert read_report(f"{fence(BAD)}Expected {RIGHT}").expected_outputs == ()


def returning(type_):
    return fence(f"func.func @main() -> {type_} {{\n  return %y : {type_}\n}}")


@pytest.mark.parametrize(
    ("type_", "text", "expected"),
    [
        ("tensor<2xf32>", "It should be [-1, -2.5].", ["2xf32=-1 -2.5"]),
        ("tensor<2xf32>", "It gives [1 2] instead of `-1 -2`.", ["2xf32=-1 -2"]),
        ("tensor<2xf32>", f"Expected:{fence('[-1. -2.]')}Got:{fence('[1. 2.]')}", ["2xf32=-1 -2"]),
        ("tensor<2x2xi8>", "Expected [[1, 2], [3, 4]], got zeros.", ["2x2xi8=1 2 3 4"]),
        ("!torch.vtensor<[2],si64>", "The result should be 3 4.", ["2xsi64=3 4"]),
        ("tensor<?xi32>", "It should be [5 6 7].", ["3xi32=5 6 7"]),
        ("tensor<f32>", "It should be 7, but is 8.", ["f32=7"]),
        ("tensor<2xf32>", "It should be [1, 2, 3].", []),
        ("tensor<2xi32>", "It should be [0.5, 2].", []),
        ("tensor<2xi32>", "The shape should be [2, 3].", []),
        ("tensor<2xi32>", "It gives [2, 3].", []),
        ("tensor<i32>", "It should be 2 times faster.", []),
    ],
)
def test_bare_numbers_take_the_results_type_if_they_fill_it(type_, text, expected):
    assert list(read_report(returning(type_) + text).expected_outputs) == expected


@pytest.mark.parametrize(
    ("good_input", "printed", "expected"),
    [("4xi32=1", RIGHT, (RIGHT,)), ("4xi32=5", RIGHT, ()), ("4xi32=1", "4xi32=2 2...", ())],
)
def test_the_run_that_works_gives_the_expected_outputs_of_the_same_call(
    good_input, printed, expected
):
    session = (
        "$ iree-compile a.mlir --iree-hal-target-backends=llvm-cpu -o a.vmfb\n"
        f"# wrong\n$ iree-run-module --module=a.vmfb --input=4xi32=1\n"
        f"EXEC @main\nresult[0]: hal.buffer_view\n{WRONG}\n"
        "$ iree-compile a.mlir --iree-hal-target-backends=vmvx -o b.vmfb\n"
        f"# correct\n$ iree-run-module --module=b.vmfb --input={good_input}\n"
        f"EXEC @main\nresult[0]: hal.buffer_view\n{printed}\n"
    )
    report = read_report(fence(BAD) + fence(session))
    assert (report.inputs, report.expected_outputs) == (("4xi32=1",), expected)
