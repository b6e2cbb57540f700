"""Jobs that were stored without a fault are grouped as today's are, and keep their marks."""

import hashlib
import json
from contextlib import closing
from datetime import UTC, datetime

import pytest
from alembic import command
from sqlalchemy import MetaData, insert, select

from passblame.verdict import Outcome, Trigger
from service.github.tables import Thread
from service.settings import Settings
from service.store import jobs, schema
from service.store.database import Database
from service.store.tables import Job
from tests.service.web.support import DIVERGED, VERDICTS, Document, store
from tests.service.web.test_duplicates import crash, groups, miscount

MOMENT = datetime(2026, 1, 1, tzinfo=UTC)
FEW = miscount(
    "too-few-workgroups", message="a launches (3, 1, 1) workgroups, which reach 3 of its 4 tiles"
)
MANY = miscount(
    "too-many-workgroups",
    message="a launches (5, 1, 1) workgroups for 4 tiles, and the last touches elements [64, 80)",
)


def row(number, verdict, revision, mark=None):
    stored = verdict.model_dump(mode="json")
    if revision == "0003":
        for finding in stored["findings"]:
            del finding["rule"]
    blamed, deciding = verdict.culprit or verdict.trigger, verdict.deciding
    return {
        "id": f"{number:032x}",
        "fingerprint": f"{number:064x}",
        "status": "done",
        "priority": 0,
        "options": "{}",
        "release": "3.14.0",
        "created_at": MOMENT,
        "attempts": 1,
        "reused": False,
        "expired": True,
        "verdict": json.dumps(stored),
        "outcome": verdict.outcome.value,
        "pass_name": blamed and blamed.name,
        "kind": deciding and deciding.kind.value,
        "summary": verdict.summary,
        "mark": mark,
        "marked_by": mark and "ada",
    }


@pytest.fixture
def upgraded(make_client, database_url, tmp_path):
    """Fills a database of an earlier schema, and opens today's service on it."""

    def make(revision, rows, threads=()):
        settings = Settings(data_dir=tmp_path / "data", database_url=database_url)
        with closing(Database(settings)) as database, database.transaction() as session:
            config, old = schema._config(), MetaData()
            config.attributes["connection"] = session.connection()
            command.upgrade(config, revision)
            old.reflect(session.connection())
            session.execute(insert(old.tables["jobs"]), rows)
            for thread in threads:
                session.execute(insert(old.tables["github_threads"]), thread)
        return make_client(database_url=database_url)

    return make


@pytest.mark.parametrize("revision", ["0003", "0004"])
def test_stored_jobs_are_regrouped_and_keep_their_marks(upgraded, revision):
    assertion = crash("compile: crash: Assertion `rank' failed")
    marked = [(FEW, "right"), (MANY, None), (crash(), None), (assertion, None)] * 2
    marked += [(FEW, "wrong"), (VERDICTS[Outcome.UNEXPLAINED], "right")]
    client = upgraded(revision, [row(k, v, revision, mark) for k, (v, mark) in enumerate(marked)])
    assert groups(client) == [[9, 5, 1], [8, 4], [7, 3], [6, 2]]
    assert "3 right, 1 wrong, 6 unmarked" in Document(client.get("/triage")).text
    with client.service.database.read() as session:
        stored = session.execute(select(Job.mark, Job.marked_by).order_by(Job.number)).all()
    assert stored == [(mark, mark and "ada") for _, mark in marked]

    store(client.service, MANY)
    assert groups(client)[0] == [11, 6, 2]


@pytest.mark.slow
def test_every_stored_job_gets_the_fault_that_the_engine_gives_it(upgraded):
    trigger = Trigger(name="tilé", phase="flow", run=1)
    kinds = [
        *VERDICTS.values(),
        FEW,
        crash(frame="fold"),
        crash(trigger=trigger),
        crash(failure=None),
    ]
    verdicts = kinds * 40  # More than the migration reads at a time.
    service = upgraded("0004", [row(k, v, "0004") for k, v in enumerate(verdicts)]).service
    today = [store(service, verdict) for verdict in kinds]
    with service.database.read() as session:
        old = session.scalars(select(Job).order_by(Job.number).limit(len(verdicts))).all()
    assert [(j.fault, j.fault_key) for j in old] == [(j.fault, j.fault_key) for j in today] * 40
    assert [job.verdict for job in old] == verdicts
    assert old[0].fault == DIVERGED.fault


def test_a_crash_that_the_bot_commented_on_still_finds_its_duplicates(upgraded):
    verdict = crash(frame="fold")
    then = repr((verdict.fault.culprit, None, "compile: crash")).encode()
    thread = {
        "repository": "acme/widgets",
        "issue": 7,
        "job_id": f"{0:032x}",
        "fault": hashlib.sha256(then).hexdigest(),
        "waiting": False,
        "retracted": False,
        "attempts": 0,
    }
    service = upgraded("0004", [row(0, verdict, "0004")], [thread]).service
    with service.database.read() as session:
        assert session.scalar(select(Thread.fault)) == jobs.digest_of(verdict.fault)
