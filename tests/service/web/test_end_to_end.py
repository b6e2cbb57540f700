"""Chromium, from the form to a verdict, against `passblame serve` and its real worker."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.service.support import EXAMPLE_CULPRIT, ROOT, Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


def submit_without_extras(page):
    """The searches that the form asks for by default would install other releases."""
    for label in ("Find the releases", "Look for a workaround"):
        expect(page.get_by_label(label)).to_be_checked()
        page.get_by_label(label).uncheck()
    page.get_by_role("button", name="Find the pass").click()
    page.wait_for_url(re.compile("/jobs/"))


def test_the_example_leads_to_its_culprit(server, open_page):
    page = open_page(server.url, permissions=["clipboard-read", "clipboard-write"])
    requested = []
    page.on("request", lambda request: requested.append(request))
    page.goto("/")
    page.get_by_role("link", name="Load an example").click()
    expect(page.get_by_label("Module", exact=True)).to_have_value(re.compile("torch.aten.neg"))
    submit_without_extras(page)

    expect(page.locator("h1")).to_contain_text(EXAMPLE_CULPRIT)
    expect(page.locator("#progress")).to_have_count(0)
    loads = [r.url for r in requested if r.is_navigation_request() and "/jobs/" in r.url]
    assert loads == [page.url]
    assert all(request.url.startswith(server.url) for request in requested)

    expect(page.locator("#answer")).to_contain_text("Confirmed")
    expect(page.locator(".amounts").first).to_have_text(re.compile("48 bytes.*24 bytes", re.S))
    expect(page.locator(".picture").first).to_be_visible()
    expect(page.locator("#pipeline li.culprit")).to_contain_text(EXAMPLE_CULPRIT)
    expect(page.locator(".comparison .code.removed").first).to_contain_text("f64")
    expect(page.locator(".comparison .code.added").first).to_contain_text("f32")

    def copied(label):
        page.get_by_role("button", name=label).click()
        expect(page.locator("#announcer")).to_have_text("Copied")
        return page.evaluate("navigator.clipboard.readText()")

    verdict = server.job(page.url.rpartition("/")[2])["verdict"]
    assert copied("Copy the replay command") == verdict["evidence"]["command"]
    expect(page.locator("#announcer")).to_be_empty()
    assert f"`{EXAMPLE_CULPRIT}`" in copied("Copy as a GitHub comment")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download the bundle").click()
    with zipfile.ZipFile(download.value.path()) as bundle:
        names = {name.rpartition("/")[2] for name in bundle.namelist()}
    assert {"before.mlir", "after.mlir", "verdict.json"} <= names


def test_a_pasted_bug_report_leads_to_a_verdict(server, open_page):
    page = open_page(server.url)
    page.goto("/")
    page.get_by_text("Paste a whole bug report instead").click()
    report = (ROOT / "tests/reports/samples/issue-form.md").read_text()
    page.get_by_label("Bug report").fill(report)
    expect(page.get_by_label("Function")).to_have_value("main")
    submit_without_extras(page)

    expect(page.locator("h1")).to_contain_text(EXAMPLE_CULPRIT)
    expect(page.locator("#request")).to_contain_text("6xf64=1 2 3 4 5 6")


def test_a_module_that_does_not_parse_is_shown_its_line(server, open_page):
    page = open_page(server.url)
    page.goto("/")
    page.get_by_label("Module", exact=True).fill("func.func @main() {\n  return %missing : i32\n}")
    submit_without_extras(page)

    expect(page.locator("#answer")).to_contain_text("The input is at fault")
    expect(page.locator("#answer pre")).to_have_text("return %missing : i32")


def test_wrong_values_get_a_map_with_no_expected_output(server, open_page):
    page = open_page(server.url)
    page.goto("/")
    module = ROOT / "tests/cases/values/doubled-index-read-as-contiguous/input.mlir"
    page.get_by_label("Module", exact=True).fill(module.read_text())
    submit_without_extras(page)

    expect(page.locator("h1")).to_contain_text("breaks @main: result 0, element")
    elements = server.job(page.url.rpartition("/")[2])["verdict"]["findings"][0]["elements"]
    expect(page.get_by_role("img", name="A map of the tensor").first).to_be_visible()
    drawn = page.locator(".elements path.wrong").first.get_attribute("d")
    assert drawn.count("M") == elements["wrong"] > 0
    expect(page.locator("#coverage")).to_contain_text("result elements were compared")


def test_a_failed_pass_is_shown_with_its_trigger(server, open_page):
    page = open_page(server.url)
    page.goto("/")
    module = ROOT / "tests/cases/origins/sort-copied-to-the-stack/input.mlir"
    page.get_by_label("Module", exact=True).fill(module.read_text())
    submit_without_extras(page)

    maker = "iree-codegen-iree-comprehensive-bufferize"
    expect(page.locator("#answer .facts > div").first).to_contain_text(maker)
    expect(page.locator("#pipeline li.trigger")).to_contain_text(maker)
    expect(page.locator("#answer")).to_contain_text("stablehlo.sort")
    expect(page.get_by_role("link", name="trigger.diff")).to_be_visible()
    expect(page.locator("#output")).to_contain_text("exceeded stack allocation limit")
