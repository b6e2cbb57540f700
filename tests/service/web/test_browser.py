"""What takes a browser to see: scripts, the keyboard, layout and the policy. No worker runs."""

import gzip
import re

import pytest
from playwright.sync_api import expect

from passblame.progress import Stage
from passblame.verdict import Outcome
from service import lifecycle
from service.store import jobs, tokens
from service.store.database import now
from service.store.tables import Event, JobStatus
from tests.service.support import TINY, finish_next
from tests.service.web.support import DIVERGED, PASS, SNAPSHOTS, VERDICTS, queue, request_of, store

A_JOB = re.compile("/jobs/")


@pytest.fixture
def visit(make_site, open_page):
    """A service, and a tab on its pages."""

    def make(public=False, **options):
        service, url = make_site(public)
        return service, open_page(url, **options)

    return make


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
def test_an_error_stands_beside_its_field_and_keeps_what_was_typed(visit, scripts):
    service, page = visit(java_script_enabled=scripts)
    typed = {
        "#module": f"\n// </textarea> é\n{TINY}",
        "#flags": "--iree-llvmcpu-embedded-linker-path=ld",
        "#function": "main",
        "#inputs": "1",
    }
    page.goto("/")
    for field, text in typed.items():
        page.fill(field, text)
    page.select_option("#target", "vmvx")
    page.get_by_label("Look for a workaround").uncheck()
    page.get_by_role("button", name="Find the pass").click()

    expect(page.locator("#flags + .error")).to_contain_text("embedded-linker-path")
    expect(page.locator("#flags")).to_be_focused()
    expect(page.locator("[aria-invalid]")).to_have_id("flags")
    assert {field: page.input_value(field) for field in typed} == typed

    page.fill("#flags", "")
    page.press("#function", "Enter")
    page.wait_for_url(A_JOB)
    request = request_of(service, page.url)
    assert (request.function, request.inputs) == ("main", ["1"])
    assert (request.releases, request.workarounds) == (True, False)
    assert "vmvx" in " ".join(request.flags)


def test_dropped_and_chosen_files_reach_the_job_and_outlast_an_error(visit):
    service, page = visit()
    page.goto("/")
    dropped = page.evaluate_handle(
        """(module) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([module], "model.mlir"));
            transfer.items.add(new File([new Uint8Array([7, 0, 0, 0])], "x.bin"));
            return transfer;
        }""",
        TINY,
    )
    page.dispatch_event("#module", "drop", {"dataTransfer": dropped})
    expect(page.locator("#module")).to_have_value(TINY)

    packed = {"name": "m.mlir.gz", "mimeType": "application/gzip"}
    page.set_input_files("#module_file", packed | {"buffer": gzip.compress(TINY.encode())})
    expect(page.get_by_role("button", name="Remove", exact=True)).to_be_visible()
    page.fill("#inputs", "1xi32=@x.bin")
    page.press("#inputs", "Control+Enter")
    expect(page.locator("#module-error")).to_contain_text("both a pasted module and a file")

    page.fill("#module", "")
    page.press("#module", "Control+Enter")
    page.wait_for_url(A_JOB)
    request = request_of(service, page.url)
    assert (request.module, request.files) == (TINY.encode(), {"x.bin": b"\7\0\0\0"})


def test_a_job_is_followed_from_the_queue_to_its_end_without_a_reload(visit):
    service, page = visit()
    queue(service)
    page.goto(queue(service, releases=True).url)
    page.evaluate("window.loadedOnce = true")
    expect(page.locator("#progress")).to_contain_text("Number 2 in the queue")
    finish_next(service, DIVERGED)
    expect(page.locator("#progress")).to_contain_text("Next in the queue")

    with service.database.transaction() as session:
        job, lease = lifecycle.claim(service, session)
    for stage, message in ((Stage.COMPILE, "Compiling it"), (Stage.SEARCH, "Opening stream")):
        with service.database.transaction() as session:
            session.add(Event(job_id=job.id, at=now(session), stage=stage, message=message))
        expect(page.locator("#progress li").last).to_contain_text(message)

    with service.database.transaction() as session:
        early = DIVERGED.model_copy(update={"releases": None})
        jobs.set_verdict(session, lifecycle.held(session, lease), early)
    expect(page.locator("h1")).to_have_text(DIVERGED.summary)
    expect(page.locator("#announcer")).to_have_text(DIVERGED.summary)
    expect(page.locator("#releases")).to_contain_text("Still to come")
    page.get_by_text("Other findings, which did not decide the verdict (1)").click()

    with service.database.transaction() as session:
        job = lifecycle.held(session, lease)
        jobs.set_verdict(session, job, DIVERGED)
        lifecycle.finish(session, job, JobStatus.DONE)
    expect(page.locator("#releases")).to_contain_text("Bad from 3.9.0, and good on 3.8.0")
    expect(page.locator("#progress")).to_have_count(0)
    expect(page.locator("#findings .other")).to_be_visible()
    assert page.evaluate("window.loadedOnce")


def test_a_verdict_can_be_explored_by_keyboard(visit):
    service, page = visit()
    job = store(service, DIVERGED, SNAPSHOTS)
    page.goto(job.url)
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()

    culprit = page.locator("#pipeline li.culprit")
    expect(culprit).to_be_visible()
    page.locator(".strip > details > summary").first.press("Enter")
    expect(culprit).to_be_hidden()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("skipped-3")).to_be_visible()

    expect(page.locator(".comparison mark")).to_have_text(["%c4800", "%c2400"])
    rows = page.locator(".comparison tbody tr:not(.fold)")
    expect(rows).to_have_count(5)
    page.get_by_role("link", name="Show 28 unchanged lines").first.press("Enter")
    expect(rows).to_have_count(33)
    expect(rows.first).to_be_focused()

    page.get_by_label("The release to rerun on").select_option("3.12.0")
    page.get_by_role("button", name="Rerun on").press("Enter")
    expect(page.locator("h1")).to_have_text("Waiting for a worker")
    assert request_of(service, page.url).iree == "3.12.0"


def test_megabytes_of_ir_follow_the_page_and_stay_folded(visit):
    service, page = visit()
    lines = [f"  %{k} = test.op %x {{label = {'a' * 60}{k}}} : index" for k in range(25_000)]
    before = "\n".join(lines).encode()
    after = before.replace(b"%20000 = test.op", b"%20000 = test.other")
    assert len(before) > 2_000_000
    job = store(service, DIVERGED, {"before.mlir": before, "after.mlir": after})

    assert len(page.goto(job.url).body()) < 50_000
    expect(page.locator(".comparison .code.added")).to_contain_text("%20000 = test.other")
    page.get_by_role("link", name="Show 19,998 unchanged lines").click()
    expect(page.locator(".comparison tbody tr:not(.fold)")).to_have_count(205)


_LOWEST_CONTRAST = """() => {
    const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const linear = (c) => ((c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    const light = ([r, g, b]) =>
      0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    const ground = (element) => {
        const colour = channels(getComputedStyle(element).backgroundColor);
        return colour[3] === 0 ? ground(element.parentElement) : colour;
    };
    const ratios = [...document.querySelectorAll("main *")]
        .filter((e) => [...e.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
        .map((e) => light(channels(getComputedStyle(e).color)) / light(ground(e)));
    return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


def test_every_page_fits_a_phone_and_is_legible_in_light_and_dark(visit):
    service, page = visit(viewport={"width": 360, "height": 740})
    urls = [store(service, verdict, SNAPSHOTS).url for verdict in VERDICTS.values()]
    grounds = set()
    for url in [*urls, queue(service).url, "/?example", "/triage", "/signin", "/jobs/0"]:
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, url
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(_LOWEST_CONTRAST) >= 4.5, (url, scheme)
            grounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(grounds) == 2


def test_the_policy_stops_a_script_that_got_into_a_page(visit):
    _, page = visit()
    page.goto("/")
    with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        page.evaluate(
            """() => document.body.append(
                Object.assign(document.createElement("script"), { text: "window.ran = true" }))"""
        )
    assert page.evaluate("window.ran") is None
    page.problems.clear()


def test_a_form_on_another_site_cannot_delete_a_job(make_site, open_page):
    service, url = make_site()
    job = store(service, DIVERGED)
    page = open_page(url)
    page.set_content(f'<form method="post" action="{url}{job.url}/delete"><button>Go</button>')
    page.get_by_role("button").click()
    expect(page.locator("h1")).to_contain_text("from other websites are refused")
    assert page.goto(job.url).status == 200


def test_a_maintainer_signs_in_filters_and_marks(visit):
    service, page = visit(public=True)
    for verdict in (DIVERGED, DIVERGED, VERDICTS[Outcome.NO_DIVERGENCE]):
        store(service, verdict)
    with service.database.transaction() as session:
        token = tokens.create(session, "triager")

    page.goto("/triage")
    page.get_by_label("Token").fill("pb_mistyped")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The token is unknown")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    tally, listed = page.locator("#tally"), page.locator(".jobs > li")
    expect(tally).to_contain_text("0 right, 0 wrong, 3 unmarked")
    expect(page.locator("#duplicates tbody tr")).to_contain_text([f"2 jobs {PASS} Buffer size"])

    page.locator("#job-3").get_by_role("button", name="Right").click()
    expect(tally).to_contain_text("1 right, 0 wrong, 2 unmarked")
    page.get_by_label("Pass", exact=True).select_option(PASS)
    page.get_by_role("button", name="Filter").click()
    expect(listed).to_have_count(2)
    wrong = page.locator("#job-1").get_by_role("button", name="Wrong")
    wrong.click()
    expect(tally).to_contain_text("These verdicts: 0 right, 1 wrong, 1 unmarked")
    expect(wrong).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#duplicates")).to_have_count(0)
    wrong.click()
    expect(tally).to_contain_text("0 right, 0 wrong, 2 unmarked")

    page.get_by_role("button", name="Sign out triager").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    page.go_back()
    expect(page.locator("h1")).to_have_text("Sign in", timeout=10_000)
    assert page.goto("/triage").status == 401
