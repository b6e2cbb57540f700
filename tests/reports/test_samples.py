import json
from pathlib import Path

import pytest

from passblame.reports import read_report

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


def rendered(text):
    """As a browser copies the page: no fences, headings or tags."""
    lines = [line for line in text.splitlines() if not line.startswith(("```", "~~~", "</det"))]
    text = "\n".join(line.removeprefix("### ").removeprefix("## ") for line in lines)
    return text.replace("**", "").replace("<details><summary>", "").replace("</summary>", "")


FORMS = {
    "as written": str,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "quoted": lambda text: "".join(f"> {line}\n" for line in text.splitlines()),
    "rendered": rendered,
    "rendered without blank lines": lambda text: rendered(text).replace("\n\n", "\n"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_is_read_as_expected(name, form):
    expected = dict(EXPECTED[name])
    found = read_report(FORMS[form]((SAMPLES / name).read_text())).as_json()
    piece = expected.pop("module_has")
    assert found["module"] is None if piece is None else piece in found["module"]
    assert {field: found[field] for field in expected} == expected


def test_the_control_is_kept():
    report = read_report((SAMPLES / "control-first.md").read_text())
    assert "@main(%arg0: tensor<2x2xui32>)" in report.to_request().control


def test_an_override_drops_the_notes_that_it_settles():
    report = read_report((SAMPLES / "lit-test.md").read_text())
    assert any("to try" in note for note in report.notes)
    assert not any("to try" in note for note in report.overridden(iree="3.11.0").notes)


def misread(name, form):
    return read_report(FORMS[form]((SAMPLES / "misread" / f"{name}.md").read_text()))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("commit-hash", {"iree": None, "candidates": ["3.1.0", "3.0.0"]}),
        ("candidate-before-fix", {"candidates": ["3.4.0", "3.3.0"]}),
        ("good-release-in-table", {"iree": None, "candidates": ["3.14.0", "3.12.0"]}),
        (
            "crash-log-as-command",
            {"function": "main", "inputs": ["2xf32=1 2"], "symptom": "run crash"},
        ),
        ("flags-said-to-be-fine", {"flags": None, "pass_pipeline": "builtin.module(cse)"}),
        ("should-be-bare-values", {"expected_outputs": ["2xf32=-1 -2"]}),
        ("good-device-output", {"expected_outputs": ["2xf32=-1 -2"], "symptom": "run hang"}),
        ("own-threshold", {"expected_f32_threshold": 0.05, "symptom": "wrong values"}),
    ],
)
def test_a_form_that_real_reports_take(name, expected, form):
    found = misread(name, form).as_json()
    assert {field: found[field] for field in expected} == expected


def test_the_json_for_the_api_keeps_the_control():
    report = read_report((SAMPLES / "control-first.md").read_text())
    assert "tensor<2x2xui32>" in report.as_json()["control"]
