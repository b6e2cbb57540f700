"""The form's script: reading a report, files, and the draft. No worker runs."""

import gzip
import re

import pytest
from playwright.sync_api import expect

from service import lifecycle
from service.store.tables import ErrorCode
from tests.reports.support import BAD
from tests.service.support import TINY
from tests.service.web.support import VMVX, npy, report, request_of

A_JOB = re.compile("/jobs/")


@pytest.fixture
def visit(make_site, open_page):
    def make(**options):
        service, url = make_site(public=True)
        page = open_page(url, **options)
        page.goto("/")
        return service, page

    return make


def file(name, content):
    content = content.encode() if isinstance(content, str) else content
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def submitted(service, page):
    page.get_by_role("button", name="Find the pass").click()
    page.wait_for_url(A_JOB)
    return request_of(service, page.url)


def test_a_pasted_report_fills_the_fields_and_follows_their_changes(visit):
    service, page = visit()
    page.fill("#module", report())
    expect(page.locator("#read")).to_be_visible()
    expect(page.locator("#module")).to_have_value(BAD)
    expect(page.locator("#report")).to_be_visible()
    expect(page.locator("#iree")).to_have_value("3.12.0")

    page.fill("#inputs", "4xi32=5")
    page.press("#inputs", "Tab")
    expect(page.locator("#expected_outputs")).to_have_value("")
    expect(page.locator("#read")).to_contain_text("belong to its own inputs")
    page.fill("#flags", "--iree-a=1")
    request = submitted(service, page)
    assert (request.inputs, request.expected_outputs) == (["4xi32=5"], [])
    assert request.flags == [VMVX, "--iree-a=1"]


def test_without_scripts_the_first_press_shows_the_report(visit):
    service, page = visit(java_script_enabled=False)
    page.fill("#module", report())
    page.get_by_role("button", name="Find the pass").click()
    expect(page.locator("#read")).to_be_visible()
    expect(page.locator("#inputs")).to_have_value("4xi32=1")
    assert submitted(service, page).expected_outputs == ["4xi32=2"]


def test_changing_a_request_keeps_its_files(visit):
    service, page = visit()
    large = f"{BAD}//{'-' * 2**20}\n".encode()
    page.set_input_files("#module_file", file("a.mlir", large))
    page.set_input_files("#files", [file("x.npy", npy()), file("y.npy", npy())])
    page.fill("#function", "mian")
    page.fill("#inputs", "@x.npy")
    submitted(service, page)
    with service.database.transaction() as session:
        job, _ = lifecycle.claim(service, session)
        lifecycle.give_up(session, job, code=ErrorCode.INVALID_REQUEST, why="there is no @mian")

    page.get_by_role("link", name="Change the request").click()
    page.fill("#function", "main")
    page.get_by_label("y.npy").uncheck()
    request = submitted(service, page)
    assert (request.module, request.files, request.function) == (large, {"x.npy": npy()}, "main")


def test_a_module_file_does_not_take_the_place_of_pasted_text(visit):
    _, page = visit()
    page.fill("#module", TINY)
    page.set_input_files("#module_file", file("a.mlir", BAD))
    expect(page.locator("#forget")).to_be_visible()
    expect(page.locator("#module")).to_have_value(TINY)
    page.get_by_role("button", name="Find the pass").click()
    expect(page.locator("#module-error")).to_contain_text("both a pasted module and a file")


def test_a_log_that_is_dropped_with_a_module_joins_the_report(visit):
    service, page = visit()
    dropped = page.evaluate_handle(
        """(files) => {
            const transfer = new DataTransfer();
            for (const [name, text] of files) transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [["out.txt", "EXEC @main\nOUT_OF_RANGE; too far\n"], ["a.mlir", BAD]],
    )
    page.dispatch_event("#module", "drop", {"dataTransfer": dropped})
    expect(page.locator("#symptom")).to_have_value("OUT_OF_RANGE; too far")
    assert submitted(service, page).module == BAD.encode()


def test_each_chosen_data_file_is_added_and_can_be_removed(visit):
    service, page = visit()
    page.fill("#module", TINY)
    for name in ("x.bin", "y.bin", "z.bin"):
        page.set_input_files("#files", file(name, name))
    page.get_by_role("button", name="Remove y.bin").click()
    assert submitted(service, page).files == {"x.bin": b"x.bin", "z.bin": b"z.bin"}


def test_a_reload_keeps_the_draft_and_a_new_form_is_empty(visit, tmp_path):
    service, page = visit()
    (tmp_path / "a.mlir.gz").write_bytes(gzip.compress(BAD.encode()))
    (tmp_path / "x.npy").write_bytes(npy())
    page.set_input_files("#module_file", tmp_path / "a.mlir.gz")
    page.set_input_files("#files", tmp_path / "x.npy")
    page.get_by_text("Paste a whole bug report instead").click()
    page.fill("#report", report("--input=@x.npy"))
    expect(page.locator("#inputs")).to_have_value("@x.npy")
    page.select_option("#target", "vmvx")
    page.get_by_label("Look for a workaround").uncheck()
    page.fill("#timeout", "20")

    page.reload()
    expect(page.locator("#read")).to_be_visible()
    request = submitted(service, page)
    assert (request.module, request.files) == (BAD.encode(), {"x.npy": npy()})
    assert (request.inputs, request.workarounds, request.timeout) == (["@x.npy"], False, 20)
    page.get_by_role("link", name="New").click()
    expect(page.locator("#report")).to_have_value("")
