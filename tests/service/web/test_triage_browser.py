"""Triage and a job's actions, as a maintainer meets them in Chromium."""

import pytest
from playwright.sync_api import expect

from service.store import tokens
from tests.service.support import TINY
from tests.service.web.support import DIVERGED, store
from tests.service.web.test_duplicates import crash

pytestmark = pytest.mark.slow


def test_a_maintainer_works_through_a_group_of_duplicates(make_site, open_page):
    service, url = make_site(public=True)
    for release in ("3.9.0", "3.9.0", "3.14.0"):
        job = store(service, DIVERGED.model_copy(update={"iree": release}))
        store(service, crash(frame=f"fold{job.number}", iree=release))
    with service.database.transaction() as session:
        token = tokens.create(session, "triager")
    page = open_page(url)
    listed = page.locator(".jobs > li")

    page.goto("/triage?release=3.9.0")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="2 jobs").click()
    expect(listed).to_have_count(2)
    page.get_by_label("Release").select_option("")
    page.get_by_role("button", name="Filter").click()
    expect(listed).to_have_count(3)
    page.locator("#job-1").get_by_role("button", name="Wrong").click()
    expect(page.locator("#tally")).to_contain_text("0 right, 1 wrong, 2 unmarked")
    expect(listed).to_have_count(3)
    page.get_by_role("link", name="1 wrong").click()
    expect(listed).to_have_count(1)

    page.goto(job.url)
    page.get_by_role("button", name="Rerun on").dblclick(delay=30)
    page.get_by_role("link", name="an earlier job").click()
    expect(page.locator("#reruns a")).to_have_text(["job 7"])


def test_a_cut_line_opens_in_place(make_site, open_page):
    service, url = make_site()
    before = f"test.op {', '.join(f'%v{k}' for k in range(500))} : i32\n"
    pair = {"before.mlir": before.encode(), "after.mlir": before.replace("i32", "i64").encode()}
    page = open_page(url)
    page.goto(store(service, DIVERGED, pair).url)
    page.get_by_role("link", name="Show them").first.click()
    expect(page.locator(".comparison mark")).to_have_text(["i32", "i64"])
    expect(page.locator("#request")).to_be_visible()


def test_a_chosen_file_keeps_its_name_until_it_is_typed_over(make_site, open_page):
    page = open_page(make_site()[1])
    file = {"name": "mödèle 1.mlir", "mimeType": "text/plain", "buffer": TINY.encode()}
    page.goto("/")
    page.get_by_label("Or upload it").set_input_files(file)
    expect(page.locator("#module")).to_have_value(TINY)
    page.locator("#request [type=submit]").click()
    expect(page.locator("section#request")).to_contain_text("mödèle 1.mlir")

    page.get_by_role("link", name="Change it and submit again").click()
    expect(page.locator("[name=module_name]")).to_have_value("mödèle 1.mlir")
    page.wait_for_load_state()
    page.locator("#module").press("Control+a")
    page.keyboard.type("x")
    expect(page.locator("[name=module_name]")).to_have_value("")
