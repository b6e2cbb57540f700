"""What the pages say of a job that has expired or was cancelled, and where their links lead."""

import re
from datetime import timedelta
from html import unescape

import pytest
from fastapi.testclient import TestClient

from passblame.verdict import Reduced
from service import lifecycle
from service.app import create_app
from service.store import files, jobs, tokens
from service.store.database import now
from service.web import highlight, sessions
from tests.service.support import JOBS, TINY, finish_next
from tests.service.web.support import DIVERGED, SHORT_BUFFER, SNAPSHOTS, Document, queue, store

NAME = "mödèle 1.mlir"


def new_token(client):
    with client.service.database.transaction() as session:
        return tokens.create(session, "triager")


def test_an_expired_job_offers_nothing_from_its_bundle(make_client):
    client = make_client()
    sizes = {"timeout": 1, "ops_before": 9, "ops_after": 2}
    reduced = Reduced(module="x" * 40_000, iree="3.14.0", flags=(), summary="", **sizes)
    long = {
        "findings": (SHORT_BUFFER,) * 40,
        "dispatches": DIVERGED.dispatches * 300,
        "reduced": reduced,
    }
    job = store(client.service, DIVERGED.model_copy(update=long), SNAPSHOTS)
    assert "Copy the replay command" in client.get(job.url).text
    with client.service.database.transaction() as session:
        files.expire(session, now(session) + timedelta(days=1))

    page = client.get(job.url)
    assert re.findall(r"\w+ bundle.{0,13}", page.text) == ["its bundle have expired"]
    assert "Copy the replay command" not in page.text
    assert DIVERGED.evidence.command not in page.text
    for url in re.findall(r'href="(/[^"#]*)', page.text):
        assert client.get(url).status_code == 200, url


def test_a_job_that_was_cancelled_after_its_verdict_says_so(make_client):
    client = make_client()
    queue(client.service, releases=True)
    with client.service.database.transaction() as session:
        job, _ = lifecycle.claim(client.service, session)
        jobs.set_verdict(session, job, DIVERGED)
    assert "cancelled" not in Document(client.get(job.url)).text

    assert "The job was cancelled after" in client.post(f"{job.url}/cancel").text
    assert "cancelled after its verdict" in client.get("/triage").text


@pytest.mark.parametrize(
    "url",
    ["/", "/?example", "/?from={id}", "{url}", "{url}/ir?start=3&stop=9", "/triage?pass=a:b,c~*"],
)
def test_signing_in_returns_to_the_page(make_client, url):
    client = make_client(public=True)
    job = store(client.service, DIVERGED, SNAPSHOTS)
    url = url.format(id=job.id, url=job.url)
    link = re.search(r'href="(/signin[^"]*)"', client.get(url).text)[1]
    back = re.search(r'name="back" value="([^"]*)"', client.get(link).text)[1]
    page = client.post("/signin", data={"token": new_token(client), "back": unescape(back)})
    assert (page.status_code, page.url.raw_path.decode()) == (200, url)


def test_a_form_that_needs_a_sign_in_leads_back_to_its_page(make_client):
    client = make_client(public=True)
    job = store(client.service, DIVERGED)
    for action in ("cancel", "delete"):
        links = re.findall(r'href="(/signin[^"]*)"', client.post(f"{job.url}/{action}").text)
        assert set(links) == {f"/signin?back=%2Fjobs%2F{job.id}"}
    back = "/triage?like=1#job-1"
    page = client.post(f"{job.url}/mark", data={"mark": "wrong", "back": back})
    assert (page.status_code, f'name="back" value="{back}"' in page.text) == (401, True)


@pytest.mark.parametrize(
    ("public_url", "reached_by", "secure"),
    [
        ("https://blame.example", "https://blame.example", True),
        # A proxy ends the TLS, and speaks plain HTTP to the service.
        ("https://blame.example", "http://blame.example", True),
        (None, "https://127.0.0.1:8000", True),
        ("http://blame.example", "http://blame.example", False),
    ],
)
def test_the_cookie_is_secure_under_an_https_address(make_service, public_url, reached_by, secure):
    service = make_service(public_url=public_url)
    client = TestClient(create_app(service), reached_by, follow_redirects=False)
    client.service = service
    flags = {"HttpOnly", "SameSite=lax", "Path=/", *["Secure"] * secure}

    name, *set_ = (
        client.post("/signin", data={"token": new_token(client)}).headers["set-cookie"].split("; ")
    )
    assert name.startswith(f"{sessions.COOKIE}=")
    assert set(set_) == flags | {f"Max-Age={14 * 24 * 3600}"}
    emptied, *kept = client.post("/signout").headers["set-cookie"].split("; ")
    assert (emptied, set(kept)) == (f'{sessions.COOKIE}=""', flags)


def test_a_cut_line_can_be_opened(make_client):
    client = make_client()
    operands = ", ".join(f"%v{k}" for k in range(500))
    huge = "a" * (highlight.LONGEST_OPENED + 1)
    before = f'test.same {operands[:300]} <last>\ntest.op {operands} : i32\ntest.blob "{huge}"\n'
    pair = {"before.mlir": before.encode(), "after.mlir": before.replace("i32", "i64").encode()}
    job = store(client.service, DIVERGED, pair)
    page = client.get(job.url)
    assert "i64" not in page.text
    links = dict.fromkeys(re.findall(r'href="([^"]*)" data-unfold>Show them', page.text))
    same, changed, blob = (client.get(url) for url in links)

    assert Document(same).text.count(f"{operands[:300].strip()} <last>") == 2
    assert [re.sub("<.*?>", "", m) for m in re.findall("<mark>(.*?)</mark>", changed.text)] == [
        "i32",
        "i64",
    ]
    assert "more characters" not in same.text + changed.text
    assert f'<a href="{job.url}/files/after.mlir">See line 3 of after.mlir' in blob.text
    assert client.get(f"{job.url}/ir?row=99").status_code == 200


@pytest.mark.parametrize(
    ("url", "words"),
    [
        (f"{JOBS}?status=lost", "status: this must be 'queued', 'running', "),
        (f"{JOBS}?limit=many", "limit: this must be a whole number"),
        (f"{JOBS}?limit=0", "limit: this must be at least 1"),
        (f"{JOBS}?limit=201", "limit: this must be at most 200"),
    ],
)
def test_a_bad_filter_of_the_list_is_explained(make_client, url, words):
    assert make_client().get(url).json()["error"]["message"].startswith(words)


@pytest.mark.parametrize(("url", "field"), [("/", "module_file"), (JOBS, "module")])
def test_an_uploaded_module_keeps_its_name(make_client, url, field):
    client = make_client()
    client.post(url, files={field: (f"models/{NAME}", TINY.encode())})
    job = finish_next(client.service, DIVERGED)
    assert client.get(f"{JOBS}/{job.id}").json()["module_name"] == NAME
    for page in (client.get(job.url), client.get("/triage"), client.post(f"{job.url}/rerun")):
        assert NAME in Document(page).text
    assert f'name="module_name" value="{NAME}"' in client.get(f"/?from={job.id}").text


@pytest.mark.parametrize(
    ("name", "shown"), [(NAME, NAME), ("<b>(a.mlir", "<b>(a.mlir"), ("a.mlir.gz", "input.mlir")]
)
def test_locations_on_the_page_have_the_uploaded_name(make_client, name, shown):
    client = make_client()
    client.post(JOBS, files={"module": (name, TINY.encode())})
    job = finish_next(client.service, DIVERGED)
    page = Document(client.get(job.url))
    assert set(re.findall(r"(\S*|mödèle 1\.mlir):2:3", page.text.replace("`", " "))) == {shown}
    assert " ".join(TINY.split("\n")[1].split()) in page.text.partition(":2:3")[2][:200]


def test_a_renamed_module_is_still_the_same_request(make_client):
    client = make_client()
    client.post(JOBS, files={"module": (NAME, TINY.encode())})
    finish_next(client.service, DIVERGED)
    assert client.post(JOBS, files={"module": ("b.mlir", TINY.encode())}).json()["status"] == "done"
