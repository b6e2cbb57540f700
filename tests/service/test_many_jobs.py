"""What stays quick however many jobs are stored. SQLite's own plans show it without a clock."""

import re

import pytest
from sqlalchemy import event

from service import sweeper
from tests.service.support import JOBS, TINY, finish_next, sample_verdict


@pytest.fixture
def client(make_client):
    client = make_client()
    client.statements = []

    @event.listens_for(client.service.database.engine, "before_cursor_execute")
    def record(_connection, _cursor, statement, parameters, _context, many):
        if re.search(r"(FROM|UPDATE) jobs", statement) and not many:
            client.statements.append((statement, parameters))

    return client


def plans(client):
    """For each statement so far, how it reaches the jobs."""
    with client.service.database.engine.connect() as connection:
        return [
            (statement, row[-1])
            for statement, values in list(client.statements)
            for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values)
            if re.match(r"(SCAN|SEARCH) jobs", row[-1])
        ]


def test_the_idle_sweeper_reads_only_the_jobs_that_are_due(client):
    sweeper.expire(client.service)
    assert [step.split()[0] for _, step in plans(client)] == ["SEARCH", "SEARCH"]


@pytest.mark.parametrize(
    "url",
    [
        "/triage",
        "/triage?status=done",
        "/triage?mark=none",
        "/triage?mark=wrong&release=3.9.0",
        "/triage?outcome=pass_failed&pass=cse",
        "/metrics",
    ],
)
def test_totals_come_from_indexes_alone(client, url):
    client.get(url)
    over_all = [step for sql, step in plans(client) if "count(" in sql]
    assert {"COVERING INDEX" in step for step in over_all} == {True}


def test_identical_requests_are_found_by_their_fingerprint(client):
    url = client.post(JOBS, json={"module": TINY, "releases": True}).json()["url"]
    finish_next(client.service, sample_verdict())
    client.post(f"{url}/mark", data={"mark": "wrong"})
    steps = [step for sql, step in plans(client) if "jobs.fingerprint = ?" in sql]
    assert ["(fingerprint=?" in step for step in steps] == [True] * 3
