"""Signing in, what only maintainers may do, and the list of jobs."""

import re
from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest
from sqlalchemy import delete

from passblame.verdict import Outcome
from service.store import tokens
from service.store.tables import Token
from service.web import queries, sessions
from tests.service.support import JOBS
from tests.service.web.support import DIVERGED, PASS, SHORT_BUFFER, VERDICTS, Document, queue, store


@pytest.fixture
def make_client(make_client, database_url):
    """Every test here runs on SQLite and on PostgreSQL."""
    return partial(make_client, database_url=database_url)


def sign_in(client, back=""):
    with client.service.database.transaction() as session:
        token = tokens.create(session, "triager")
    return token, client.post("/signin", data={"token": token, "back": back})


def listed(client, **filters):
    page = client.get("/triage", params=filters).text
    return [int(number) for number in re.findall(r'id="job-(\d+)"', page)]


def test_a_stranger_sees_a_job_by_its_link_and_can_change_nothing(make_client):
    client = make_client(public=True)
    job = store(client.service, DIVERGED)
    assert "For maintainers" not in client.get(job.url).text
    assert job.id not in client.get("/triage").text
    for action in ("mark", "cancel", "delete"):
        assert client.post(f"{job.url}/{action}", data={"mark": "wrong"}).status_code == 401

    sign_in(client)
    marked = client.post(f"{job.url}/mark", data={"mark": "wrong"})
    assert "A maintainer has marked this verdict as wrong." in marked.text
    assert client.post(f"{queue(client.service).url}/mark").status_code == 409
    client.post(f"{job.url}/delete")
    assert client.get(job.url).status_code == 404


def test_the_list_does_not_call_a_flawed_module_clean(make_client):
    client, clean = make_client(), VERDICTS["no_divergence"]
    flaw = replace(SHORT_BUFFER, latent=True)
    store(client.service, clean.model_copy(update={"findings": ()}))
    store(client.service, clean.model_copy(update={"findings": (flaw,)}))
    newer, older = client.get("/triage").text.split('<li id="job-')[1:]
    assert "the IR has a flaw" in newer and "No fault found" not in newer
    assert "No fault found" in older


def test_no_form_takes_a_post_from_another_site(make_client):
    client = make_client(public=True)
    job = store(client.service, DIVERGED)
    sign_in(client)
    actions = [f"{job.url}/{action}" for action in ("mark", "cancel", "delete", "rerun")]
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "https://other.example"},
        {"Origin": "null"},
    ):
        for url in ("/", "/signin", "/signout", *actions):
            assert client.post(url, headers=headers).status_code == 403, (url, headers)
    assert listed(client) == [job.number]


def test_the_cookie_is_not_the_token_and_dies_with_it(make_client):
    client = make_client(public=True)
    token, response = sign_in(client)
    cookie = response.history[0].headers["set-cookie"]
    assert token not in cookie
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))
    assert response.status_code == 200
    with client.service.database.transaction() as session:
        session.execute(delete(Token))
    assert client.get("/triage").status_code == 401


def test_signing_out_ends_the_session_on_the_server(make_client):
    client = make_client(public=True)
    sign_in(client)
    cookie = {"Cookie": f"{sessions.COOKIE}={client.cookies[sessions.COOKIE]}"}
    assert client.get("/triage", headers=cookie).status_code == 200
    client.post("/signout")
    assert client.get("/triage", headers=cookie).status_code == 401


def test_a_browser_stores_nothing_that_a_maintainer_was_shown(make_client):
    client = make_client(public=True)
    job = store(client.service, DIVERGED)
    token, _ = sign_in(client)
    shown = [client.get(url) for url in ("/triage", job.url, f"/?from={job.id}")]
    shown.append(client.get(JOBS, headers={"Authorization": f"Bearer {token}"}))
    assert {response.headers["cache-control"] for response in shown} == {"no-store"}


def test_a_session_runs_out(make_client, monkeypatch):
    client = make_client(public=True)
    with client.service.database.transaction() as session:
        token = tokens.create(session, "triager")
    monkeypatch.setattr(sessions, "LIFETIME", timedelta(seconds=-1))
    cookie = {"Cookie": f"{sessions.COOKIE}={sessions.begin(client.service, token)}"}
    assert client.get("/triage", headers=cookie).status_code == 401


def test_signing_in_leads_back_only_to_our_own_pages(make_client):
    client = make_client(public=True)
    token, response = sign_in(client, "/triage?outcome=unexplained")
    assert response.url.query == b"outcome=unexplained"
    for back in ("//other.example", "https://other.example", "/\\other.example"):
        response = client.post(
            "/signin", data={"token": token, "back": back}, follow_redirects=False
        )
        assert response.headers["location"] == "/triage"


def test_jobs_are_filtered_grouped_and_paged(make_client, monkeypatch):
    client = make_client()
    other_rule = {"findings": (replace(SHORT_BUFFER, rule="result-reshaped"),)}
    crash = VERDICTS[Outcome.PASS_FAILED]
    for verdict in (
        DIVERGED,
        DIVERGED.model_copy(update={"iree": "3.9.0"}),
        DIVERGED.model_copy(update=other_rule),
        crash,
        crash,
        VERDICTS[Outcome.UNEXPLAINED],
        VERDICTS[Outcome.UNEXPLAINED],
    ):
        store(client.service, verdict)

    assert listed(client, outcome="unexplained") == [7, 6]
    assert listed(client, release="3.9.0") == [2]
    assert listed(client, **{"pass": PASS, "release": "3.14.0", "outcome": ""}) == [5, 4, 3, 1]
    assert (listed(client, like=1), listed(client, like=5)) == ([2, 1], [5, 4])
    assert listed(client, like=99) == []
    groups = re.findall(rf"2 jobs {PASS} (\D+) \d", Document(client.get("/triage")).text)
    assert groups == ["Compile crash", "Buffer size"]

    monkeypatch.setattr(queries, "PAGE", 3)
    older = re.search(r'href="/triage\?before=(\d+)"', client.get("/triage").text)[1]
    assert (listed(client), listed(client, before=older)) == ([7, 6, 5], [4, 3, 2])


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("outcome=fine", 'The filter "outcome" cannot be "fine". It takes pass_diverged, '),
        ("status=lost", "It takes queued, running, done, failed, cancelled."),
        ("mark=maybe", "It takes right, wrong, none."),
        (f"before={2**64}", 'The filter "before" takes the number of a job'),
        ("like=-1", 'The filter "like" takes the number of a job, not "-1".'),
        ("like=²", 'not "²".'),
    ],
)
def test_a_bad_filter_is_explained(make_client, query, words):
    response = make_client().get(f"/triage?{query}")
    assert response.status_code == 422
    assert words in Document(response).text
    assert "Show all jobs" in Document(response).text
