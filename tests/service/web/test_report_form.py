"""Nothing that a person gives the form is dropped in silence, beside a report or not."""

import io
import json
import zipfile

import pytest

from tests.reports.support import BAD, fence
from tests.service.support import ROOT, TINY
from tests.service.web.support import VMVX, Document, npy, report, request_of

JSON = {"Accept": "application/json"}


@pytest.fixture
def client(make_client):
    """A stranger's, for whom nothing is fetched."""
    return make_client(public=True)


def send(client, files=None, **fields):
    return client.post("/", data=fields, files=files, headers=JSON).json()


def submitted(client, files=None, **fields):
    url = send(client, files, **fields)["url"]
    return request_of(client.service, url), Document(client.get(url)).text


def shown(client, **fields):
    """The form's fields once it shows the report, and the notes."""
    read = send(client, **fields | {"reviews": "on"})["read"]
    return fields | read["fields"] | {"reviews": "on"}, " ".join(read["notes"])


def test_a_mistyped_file_name_beside_a_report_is_refused(client):
    error = send(client, {"files": ("row.npy", npy())}, report=report(), inputs="@rows.npy")[
        "error"
    ]
    assert error["field"] == "inputs"
    assert "no file called 'rows.npy'" in error["message"]


@pytest.mark.parametrize("flag", ["--inputs", "--fuction"])
def test_a_mistyped_flag_of_a_run_command_is_named(client, flag):
    error = send(client, module=TINY, flags=f"iree-run-module --module=a.vmfb {flag}=1")["error"]
    assert (error["field"], f"no flag {flag}" in error["message"]) == ("flags", True)


def test_other_inputs_drop_the_reports_expected_outputs_with_a_note(client):
    request, page = submitted(client, report=report(), inputs="4xi32=5")
    assert (request.inputs, request.expected_outputs) == (["4xi32=5"], [])
    assert "expected outputs belong to its own inputs" in page


def test_a_typed_flag_is_added_to_the_reports(client):
    request, _ = submitted(client, report=report(), flags="--iree-a=1")
    assert request.flags == [VMVX, "--iree-opt-level=O2", "--iree-a=1"]


def test_bare_flags_and_a_run_command_both_count(client):
    request, _ = submitted(client, module=TINY, flags=f"{VMVX}\niree-run-module --input=7")
    assert (request.flags, request.inputs) == ([VMVX], ["7"])


@pytest.mark.parametrize("zipped", [False, True])
def test_files_that_a_report_names_are_used_without_a_warning(client, zipped):
    files = {"files": ("x.npy", npy())}
    if zipped:
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            archive.writestr("a.mlir", BAD)
            archive.writestr("x.npy", npy())
        files = {"module_file": ("a.zip", stream.getvalue())}
    request, page = submitted(client, files, report=report("--input=@x.npy"))
    assert request.inputs == ["@x.npy"]
    assert "stand in" not in page


def test_a_reports_working_twin_is_the_control(client):
    request, _ = submitted(
        client, report=(ROOT / "tests/reports/samples/control-first.md").read_text()
    )
    assert b"@main(%arg0: tensor<2x2xui32>)" in request.control


@pytest.mark.parametrize("box", ["thresholds", "expected_outputs", "flags"])
def test_a_threshold_is_taken_wherever_it_is_pasted(client, box):
    request, page = submitted(client, module=TINY, **{box: "--expected_f32_threshold=0.05"})
    assert (request.expected_f32_threshold, request.expected_outputs, request.flags) == (
        0.05,
        [],
        [],
    )
    assert "--expected_f32_threshold=0.05" in page


@pytest.mark.parametrize("text", ["0.05", "--expected_f32_threshold=big", "--expected_rtol=nan"])
def test_a_bad_threshold_is_refused_at_its_field(client, text):
    assert send(client, module=TINY, thresholds=text)["error"]["field"] == "thresholds"


def test_a_report_is_shown_in_the_fields_before_a_job_is_made(client):
    fields, _ = shown(client, module=report(), flags="--iree-a=1")
    assert (fields["report"], fields["module"], fields["iree"]) == (report(), BAD, "3.12.0")
    assert fields["flags"].split() == [VMVX, "--iree-opt-level=O2", "--iree-a=1"]
    assert (fields["expected_outputs"], fields["symptom"]) == ("4xi32=2", "hang")
    request, _ = submitted(client, **fields)
    assert (request.flags, request.expected_outputs) == (fields["flags"].split(), ["4xi32=2"])


def test_what_was_shown_can_be_corrected_and_cleared(client):
    fields, _ = shown(client, report=report())
    request, page = submitted(client, **fields | {"flags": VMVX, "symptom": "", "iree": "3.5.0"})
    assert (request.flags, request.symptom, request.iree) == ([VMVX], None, "3.5.0")
    assert "leaves out the report's symptom" in page


def test_changing_the_shown_inputs_empties_the_expected_outputs_until_they_are_given(client):
    fields, _ = shown(client, report=report())
    fields, notes = shown(client, **fields | {"inputs": "4xi32=5"})
    assert (fields["expected_outputs"], "not compared" in notes) == ("", True)
    request, _ = submitted(client, **fields | {"expected_outputs": "4xi32=2"})
    assert (request.inputs, request.expected_outputs) == (["4xi32=5"], ["4xi32=2"])


def test_another_report_replaces_what_the_first_filled_in_and_nothing_typed(client):
    fields, _ = shown(client, report=report(), flags="--iree-a=1", function="main")
    fields, _ = shown(client, **fields | {"report": f"At f27feffa3d.{fence(TINY)}"})
    assert (fields["module"], fields["flags"], fields["function"]) == (TINY, "--iree-a=1", "main")
    assert (fields["iree"], fields["candidates"], fields["inputs"]) == ("", "3.1.0 3.0.0", "")


@pytest.mark.parametrize(
    "record", ["{", "[]", json.dumps({"filled": {"posted": {"digest": "", "typed": ""}}})]
)
def test_a_damaged_record_counts_as_none(client, record):
    assert shown(client, report=report(), shown=record)[0]["inputs"] == "4xi32=1"


def test_a_kept_file_that_has_gone_is_not_passed_over(client):
    error = send(client, module=TINY, source="0" * 32, kept="attachment:x.npy")["error"]
    assert (error["field"], "are gone" in error["message"]) == ("kept", True)


def test_a_controls_flags_and_release_reach_the_job_and_its_page(client):
    typed = {"control_flags": "--iree-a='x y' --iree-b", "control_iree": "3.11"}
    request, page = submitted(client, module=TINY, **typed)
    assert (request.control_flags, request.control_iree) == (["--iree-a=x y", "--iree-b"], "3.11.0")
    assert "--iree-a=x y" in page


@pytest.mark.parametrize(
    ("box", "text"),
    [("control_flags", "--load=x"), ("control_flags", "'"), ("control_iree", "2.0")],
)
def test_a_bad_control_is_refused_at_its_field(client, box, text):
    assert send(client, module=TINY, **{box: text})["error"]["field"] == box
