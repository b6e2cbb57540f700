import pytest

from passblame.model.symptom import Symptom, read_symptom
from passblame.reports import read_report
from tests.reports.support import BAD, COMMANDS, fence

STATUS = "OUT_OF_RANGE; attempted to access an address"
ERROR = "error: failed to legalize operation 'tosa.conv2d'"


@pytest.mark.parametrize(
    ("text", "symptom"),
    [
        (f"It crashes:{fence(f'EXEC @main{chr(10)}buffer.c:47: {STATUS}')}", STATUS),
        (f"Abort (OUT_OF_RANGE) in a loop\n{fence(STATUS)}", STATUS),
        (fence(f"RuntimeError: Error invoking function: a.c:1: {STATUS}"), STATUS),
        (fence(f"a.mlir:2:8: {ERROR}\na.mlir:1:1: error: failed to run translation"), ERROR),
        (fence("Please report issues to https://github.com\nStack dump:"), "compile crash"),
        (f"Segfault!{fence(f'EXEC @main{chr(10)}Segmentation fault (core dumped)')}", "run crash"),
        ("The compiler crashes on this.", "compile crash"),
        ("It compiles, but then segfaults.", "crash"),
        ("iree-compile never finishes.", "compile hang"),
        ("The compile is quick, but it deadlocks on local-task.", "run hang"),
        ("It does not crash, but the results are wrong.", "wrong values"),
        (f"Incorrect output on CPU. With O0:{fence(ERROR)}", "wrong values"),
        (fence("[FAILED] result[0]: element at index 1 (3) does not match"), "wrong values"),
        ("Save it as crash.mlir. @hang gives wrong results.", "wrong values"),
        ("It is reduced from crash-repro.py, and a fix for the earlier crash has landed.", None),
        ("Here is where I think it goes wrong.", None),
        ("It fails. There is no crash, and the output is not wrong.", None),
        (fence("// expected-error: crash\nfunc.func @crash() { return }"), None),
    ],
)
def test_what_the_reporter_saw(text, symptom):
    assert read_report(text + fence(BAD) + fence(COMMANDS)).symptom == symptom


@pytest.mark.parametrize(
    "symptom",
    [
        Symptom("crash"),
        Symptom("crash", "run"),
        Symptom("hang", "compile"),
        Symptom("wrong_output", "run"),
        Symptom("error", "run", STATUS),
        Symptom("error", "compile", ERROR),
        Symptom("error", "compile"),
        Symptom("error", None, "ranges must not overlap"),
    ],
)
def test_a_symptom_is_read_back_from_its_spelling(symptom):
    assert read_symptom(str(symptom)) == symptom
