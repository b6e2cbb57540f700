"""Which jobs triage groups, and what its links and filters select. On both databases."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from html import unescape

import pytest

from passblame.verdict import Failure, Outcome, Trigger
from service import lifecycle, submission
from service.access import Caller
from service.store.tables import ErrorCode
from tests.service.support import JOBS, finish_next
from tests.service.web.support import (
    DIVERGED,
    PASS,
    TOO_FEW_WORKGROUPS,
    VERDICTS,
    Document,
    queue,
    store,
)
from tests.service.web.test_triage import listed


@pytest.fixture
def client(make_client, database_url):
    return make_client(database_url=database_url)


def crash(signature="compile: crash", frame=None, **changes):
    output = frame and f"#0 {frame}\n#1 mlir::applyPatternsGreedily"
    failure = Failure(stage="compile", kind="crash", message="", signature=signature, output=output)
    return VERDICTS[Outcome.PASS_FAILED].model_copy(update={"failure": failure} | changes)


def miscount(rule, **changes):
    finding = replace(TOO_FEW_WORKGROUPS, rule=rule, **changes)
    return DIVERGED.model_copy(update={"findings": (finding,)})


def opened(client, url):
    return [int(number) for number in re.findall(r'id="job-(\d+)"', client.get(url).text)]


def groups(client, **filters):
    """The jobs that each group's link opens, which are as many as the link says."""
    links = re.findall(r'href="([^"]*)">(\d+) jobs<', client.get("/triage", params=filters).text)
    found = [opened(client, unescape(url)) for url, _ in links]
    assert [len(jobs) for jobs in found] == [int(count) for _, count in links]
    return found


def rerun(client, job, verdict, release=""):
    client.post(f"{job.url}/rerun", data={"iree": release})
    return finish_next(client.service, verdict)


def test_different_crashes_of_one_pass_are_not_grouped(client):
    assertion = "compile: crash: Assertion `rank > N' failed"
    for verdict in (crash(frame="getDims"), crash(frame="fold"), crash(assertion)) * 2:
        store(client.service, verdict)
    assert groups(client) == [[6, 3], [5, 2], [4, 1]]
    assert f"2 jobs {PASS} Compile crash in getDims" in Document(client.get("/triage")).text


def test_too_few_and_too_many_workgroups_are_not_grouped(client):
    for op in ("hal.executable.export", "scf.forall"):
        for rule in ("too-few-workgroups", "too-many-workgroups"):
            store(client.service, miscount(rule, op=op))
    assert groups(client) == [[4, 2], [3, 1]]
    assert ": too many workgroups" in Document(client.get("/triage")).text


def test_the_errors_of_one_checker_are_grouped_by_their_trigger(client):
    for name in ("tile", "fuse", "tile"):
        store(client.service, crash(trigger=Trigger(name=name, phase="flow", run=1)))
    assert groups(client) == [[3, 1]]
    assert "2 jobs tile " in Document(client.get("/triage")).text


def test_a_verdict_that_names_no_fault_of_a_pass_has_no_duplicates(client):
    for verdict in (VERDICTS[Outcome.UNEXPLAINED], crash(failure=None)) * 2:
        store(client.service, verdict)
    assert (groups(client), listed(client, like=2)) == ([], [2])
    assert "so it has no duplicates" in Document(client.get("/triage?like=2")).text
    assert "There is no job 9." in Document(client.get("/triage?like=9")).text


def test_a_rerun_is_no_duplicate_of_its_own_job(client):
    first = store(client.service, DIVERGED)
    third = rerun(client, rerun(client, first, DIVERGED), DIVERGED, "3.12.0")
    assert groups(client) == []
    assert "likely duplicate" not in client.get(first.url).text + client.get(third.url).text

    other = store(client.service, DIVERGED)
    assert groups(client) == [[4, 3, 2, 1]]
    assert "4 jobs including 2 reruns" in Document(client.get("/triage")).text
    for job in (first, third, other):
        assert ">1 likely duplicate<" in client.get(job.url).text


def test_a_rerun_that_shows_another_fault_is_a_duplicate_of_that_one(client):
    rerun(client, store(client.service, DIVERGED), crash(), "3.12.0")
    store(client.service, crash())
    assert groups(client) == [[3, 2]]


def test_a_rerun_and_its_job_link_to_each_other(client):
    first = store(client.service, DIVERGED)
    second = rerun(client, first, DIVERGED)
    assert f'rerun of <a href="{first.url}">' in client.get(second.url).text
    assert f'rerun of <a href="{first.url}">job 1' in client.get("/triage").text
    assert f'<a href="{second.url}">job 2' in client.get(first.url).text
    assert client.get(f"{JOBS}/{second.id}").json()["rerun_of"] == first.id

    rerun(client, first, DIVERGED, "3.12.0")
    client.post(f"{first.url}/delete")
    assert "a rerun of a job that has been deleted" in client.get(second.url).text
    assert groups(client) == []


def test_a_stranger_is_not_shown_the_reruns_of_a_job(make_client, database_url):
    client = make_client(public=True, database_url=database_url)
    first = store(client.service, DIVERGED)
    theirs = submission.rerun(client.service, first.id, None, Caller(maintainer=True))
    assert theirs.id not in client.get(first.url).text
    assert client.post(f"{first.url}/rerun").url.path != theirs.url


def test_a_double_click_makes_one_rerun(client, monkeypatch):
    job = store(client.service, DIVERGED)

    def click(release):
        return client.post(f"{job.url}/rerun", data={"iree": release}).url.path

    with ThreadPoolExecutor() as pool:
        (url,) = set(pool.map(click, ["3.14.0"] * 4))
    assert listed(client) == [2, 1]
    finish_next(client.service, DIVERGED)
    assert click("3.14.0") == url

    monkeypatch.setattr(submission, "_DOUBLE_CLICK", timedelta(0))
    later = click("3.14.0")
    assert len({url, later, click("3.12.0")}) == 3
    assert click("3.14.0") == later
    client.post(f"{later}/cancel")
    assert click("3.14.0") != later


def test_a_second_click_is_not_refused_for_the_limit_that_the_first_reached(make_client):
    client = make_client(public=True, anonymous_per_hour=1)
    job = store(client.service, DIVERGED)
    first, second = (client.post(f"{job.url}/rerun") for _ in range(2))
    assert (second.status_code, second.url) == (200, first.url)


def test_a_group_opens_under_the_filter_that_counted_it(client):
    for release in ["3.9.0"] * 2 + ["3.14.0"] * 5:
        store(client.service, DIVERGED.model_copy(update={"iree": release}))
    assert groups(client, release="3.9.0") == [[2, 1]]
    assert groups(client) == [[7, 6, 5, 4, 3, 2, 1]]


def test_a_selection_of_duplicates_outlasts_the_filter_and_a_wrong_mark(client):
    jobs = [store(client.service, verdict) for verdict in (DIVERGED, DIVERGED, DIVERGED, crash())]
    fields = [values for tag, values in Document(client.get("/triage?like=3")).elements]
    assert {"type": "hidden", "name": "like", "value": "3"} in fields

    page = client.post(
        f"{jobs[2].url}/mark", data={"mark": "wrong", "back": "/triage?like=3#job-3"}
    )
    assert re.findall(r'id="job-(\d+)"', page.text) == ["3", "2", "1"]
    assert "These verdicts: 0 right, 1 wrong, 2 unmarked" in Document(page).text
    assert groups(client) == [[3, 2, 1]]
    assert "3 jobs including 1 marked wrong" in Document(client.get("/triage")).text

    client.post(f"{jobs[1].url}/mark", data={"mark": "wrong"})
    assert groups(client) == []


def test_jobs_are_selected_by_status_and_by_mark(client):
    right, wrong, _ = (store(client.service, DIVERGED) for _ in range(3))
    client.post(f"{right.url}/mark", data={"mark": "right"})
    client.post(f"{wrong.url}/mark", data={"mark": "wrong"})
    queue(client.service)
    with client.service.database.transaction() as session:
        job, _ = lifecycle.claim(client.service, session)
        lifecycle.give_up(session, job, ErrorCode.TIME_LIMIT, "it took too long")
    client.post(f"{queue(client.service).url}/cancel")

    by_status = [listed(client, status=status) for status in ("failed", "cancelled", "done")]
    assert by_status == [[4], [5], [3, 2, 1]]
    assert [listed(client, mark=mark) for mark in ("right", "wrong", "none")] == [[1], [2], [3]]
    assert (groups(client, status="done"), groups(client, mark="wrong")) == ([[3, 2, 1]], [])
    page = client.get("/triage?mark=wrong")
    assert "All verdicts: 1 right, 1 wrong, 1 unmarked" in Document(page).text
    assert '<a href="/triage?mark=right"><strong>1 right' in page.text
