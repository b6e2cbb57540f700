"""What the form makes of what is typed and pasted."""

import pytest

from service.web.form import Form
from tests.service.support import EXAMPLE, ROOT, TINY
from tests.service.web.support import Document, queue, request_of

SAMPLES = ROOT / "tests/reports/samples"
COMMANDS = """\
$ iree-compile model.mlir --iree-hal-target-backends=llvm-cpu \\
    --iree-opt-level=O2 -o model.vmfb
$ iree-run-module --module=model.vmfb --function=main --input="4xf32=1 2 3 4" \\
    --expected_output=4xf32=0
"""


@pytest.fixture
def client(make_client):
    return make_client()


def submitted(client, **fields):
    """The stored request, and the job's page."""
    response = client.post("/", data={"module": TINY} | fields)
    assert response.url.path.startswith("/jobs/"), Document(response).text
    return request_of(client.service, response.url.path), Document(response)


def test_whole_commands_are_read_and_a_field_overrides_them(client):
    request, page = submitted(client, flags=COMMANDS.replace("\n", "\r\n"), function="other")
    assert request.flags == ["--iree-hal-target-backends=llvm-cpu", "--iree-opt-level=O2"]
    assert (request.inputs, request.expected_outputs) == (["4xf32=1 2 3 4"], ["4xf32=0"])
    assert request.function == "other"
    assert "The form's function replaced the command's." in page.text


def test_the_chosen_target_replaces_the_commands(client):
    request, page = submitted(client, flags=COMMANDS, target="vmvx")
    assert "vmvx" in " ".join(request.flags)
    assert "--iree-hal-target-backends=llvm-cpu" not in request.flags
    assert "The form's target, vmvx, replaced llvm-cpu." in page.text


def test_inputs_may_be_pasted_as_they_stood_in_a_command(client):
    request, _ = submitted(client, inputs='--input="2xf32=1 2" --input=i32=3 \\\n\n  4xi8=0')
    assert request.inputs == ["2xf32=1 2", "i32=3", "4xi8=0"]


@pytest.mark.parametrize("box", ["report", "module"])
def test_a_bug_report_is_read_from_either_box(client, box):
    report = (SAMPLES / "control-first.md").read_text()
    request, page = submitted(client, **{"module": ""} | {box: report})
    assert b"@main(%arg0: tensor<2xui32>)" in request.module
    assert (request.iree, request.inputs) == ("3.11.0", ["2xi32=7,9"])
    assert "How the pasted text was read" in page.text


def test_fields_fill_in_what_a_report_lacks(client):
    request, _ = submitted(client, report=(SAMPLES / "no-module.md").read_text())
    assert (request.module, request.iree) == (TINY.encode(), "3.13.0")


def test_each_mistake_is_placed_at_its_field(client):
    refused_command = "iree-compile m.mlir --iree-load-plugin=a=b.so"
    mistakes = [
        ({"module": " "}, "module", "Paste a module"),
        ({"flags": '--iree-opt-level="O2'}, "flags", "quotation mark"),
        ({"flags": refused_command}, "flags", "--iree-load-plugin"),
        ({"flags": "iree-run-module --input=@absent.npy"}, "flags", "absent.npy"),
        ({"inputs": "@absent.npy"}, "inputs", "absent.npy"),
        ({"iree": "three"}, "iree", "three"),
        ({"target": "abacus"}, "target", "abacus"),
        ({"timeout": "soon"}, "timeout", "number of seconds"),
        ({"timeout": "nan"}, "timeout", "above 0"),
        ({"module": "", "report": (SAMPLES / "no-module.md").read_text()}, "report", "module"),
    ]
    for fields, field, words in mistakes:
        data = {"module": TINY} | fields
        response = client.post("/", data=data, headers={"Accept": "application/json"})
        error = response.json()["error"]
        assert (response.status_code, error["field"]) == (422, field), error
        assert words in error["message"]


def test_without_scripts_an_uploaded_module_comes_back_in_the_text_box(client):
    files = {"module_file": ("m.mlir", TINY), "files": ("x.bin", b"\0")}
    page = Document(client.post("/", data={"timeout": "soon"}, files=files))
    assert "return %x : i32" in page.text
    assert "choose your files again" in page.text


def test_a_caller_over_the_limit_keeps_what_they_typed(make_client):
    client = make_client(public=True, anonymous_per_hour=1)
    submitted(client)
    response = client.post("/", data={"module": TINY})
    assert response.status_code == 429
    assert "try again in 60 min" in Document(response).text
    assert "return %x : i32" in Document(response).text


def test_a_job_fills_the_form_again(client):
    job = queue(client.service, flags=("--iree-opt-level=O2",), inputs=("2xf32=1 2",))
    text = Document(client.get("/", params={"from": job.id})).text
    assert all(part in text for part in ("return %x : i32", "--iree-opt-level=O2", "2xf32=1 2"))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "only people who can use this machine"),
        ({"public": True, "snapshot_days": 7}, "anyone who has the link"),
        ({"public": True, "anonymous": False}, "takes jobs only from its maintainers"),
    ],
)
def test_the_form_says_who_will_see_the_module(make_client, settings, words):
    assert words in Document(make_client(**settings).get("/")).text


def test_the_example_is_the_documented_one():
    assert Form.example().module == EXAMPLE["module"]
