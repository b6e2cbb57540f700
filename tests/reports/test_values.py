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
