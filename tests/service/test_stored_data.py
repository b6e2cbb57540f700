"""Data that an earlier passblame wrote opens whole.

Each folder of `stored/` is named after a schema. It holds a dump of the data folder's database,
from a real `passblame serve` of that time, and what that service's API answered about each job.
"""

import hashlib
import io
import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic import command
from sqlalchemy import MetaData, create_engine, func, insert, select

from passblame import Verdict
from service.github.events import Summons
from service.github.tables import Delivery, Thread
from service.settings import Settings
from service.store import jobs, requests, schema
from service.store.database import Database
from tests.service.support import JOBS, finish_next
from tests.service.web.support import Document

STORED = Path(__file__).with_name("stored") / "0003"
ANSWERS = json.loads((STORED / "answers.json").read_text())
IDS = {name: answer["job"]["id"] for name, answer in ANSWERS["jobs"].items()}


def copy_to_postgresql(file, url):
    """Into the schema of that time, which its own migrations build."""
    source, tables = create_engine(f"sqlite:///{file}"), MetaData()
    with closing(Database(Settings(database_url=url))) as target, target.transaction() as session:
        config = schema._config()
        config.attributes["connection"] = session.connection()
        command.upgrade(config, STORED.name)
        tables.reflect(source, only=lambda name, _: name != "alembic_version")
        with source.connect() as old:
            for table in tables.sorted_tables:
                for row in old.execute(select(table)).mappings():
                    session.execute(insert(table), {k: in_utc(v) for k, v in row.items()})
                if "number" in table.c:
                    counter = func.pg_get_serial_sequence(table.name, "number")
                    session.execute(select(func.setval(counter, func.max(table.c.number))))
    source.dispose()


def in_utc(value):
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) else value


@pytest.fixture
def client(make_client, database_url, tmp_path, request):
    """A test's parameter for it is SQL, which changes the old data before it is opened."""
    file = tmp_path / "data/passblame.db"
    file.parent.mkdir()
    with closing(sqlite3.connect(file)) as database:
        database.executescript((STORED / "passblame.sql").read_text())
        for statement in getattr(request, "param", ()):
            database.execute(statement)
        database.commit()
    if database_url:
        copy_to_postgresql(file, database_url)
    client = make_client(public=True, database_url=database_url)
    client.headers["Authorization"] = f"Bearer {ANSWERS['token']}"
    return client


def as_far_as(now, then):
    """`now`, without the fields that have been added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_far_as(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then))
    return now


def test_every_job_reads_as_it_did_with_its_bundle_and_its_page(client):
    assert as_far_as(client.get(JOBS).json(), ANSWERS["list"]) == ANSWERS["list"]
    for answer in ANSWERS["jobs"].values():
        then = answer["job"]
        assert as_far_as(client.get(f"{JOBS}/{then['id']}").json(), then) == then
        page = client.get(then["url"])
        assert page.status_code == 200
        if then["verdict"]:
            assert then["verdict"]["summary"].replace("`", "") in Document(page).text
            bundle = zipfile.ZipFile(io.BytesIO(client.get(then["bundle"]).content))
            digests = {
                n: hashlib.sha256(bundle.read(n)).hexdigest()[:16] for n in bundle.namelist()
            }
            assert digests == answer["bundle"]
    assert "f32" in Document(client.get(f"/jobs/{IDS['reused']}/ir")).text
    assert "How the pasted text was read" in client.get(f"/jobs/{IDS['pasted']}").text


def test_its_marks_requests_and_pending_work_for_github_carry_on(client):
    marks = {name: client.get(f"{JOBS}/{job_id}").json()["mark"] for name, job_id in IDS.items()}
    assert {name for name, mark in marks.items() if mark} == {"marked wrong", "reused"}
    assert "0 right, 2 wrong" in Document(client.get("/triage")).text

    rerun = client.post(f"{JOBS}/{IDS['healthy']}/rerun").json()
    with client.service.database.read() as session:
        request = requests.load(session, jobs.find(session, rerun["id"]))
        threads = session.scalars(select(Thread).order_by(Thread.issue)).all()
        waiting = session.scalars(select(Delivery).where(Delivery.due_at.is_not(None))).one()
    assert (list(request.files), request.also_targets) == (["x.npy"], ["vmvx"])
    assert b"%y" in request.control
    assert [(t.issue, t.due_at is None, t.refusals) for t in threads] == [
        (7, True, 0),
        (8, False, 0),
    ]
    assert threads[0].job_id == IDS["from an issue"]
    assert Summons.model_validate(waiting.summons).issue == 9


@pytest.mark.parametrize(
    ("client", "name"),
    [
        ((), "marked wrong"),
        (["UPDATE jobs SET mark = 'wrong'"], "healthy"),
        (["UPDATE jobs SET mark = 'wrong'"], "from an issue"),
    ],
    indirect=["client"],
)
def test_its_marks_hold_for_the_same_request_made_today(client, name):
    again = client.post(f"{JOBS}/{IDS[name]}/rerun").json()["id"]
    verdict = Verdict.model_validate(ANSWERS["jobs"][name]["job"]["verdict"])
    while finish_next(client.service, verdict).id != again:
        pass
    assert client.get(f"{JOBS}/{again}").json()["mark"] == "wrong"


def test_its_jobs_are_grouped_by_their_faults(client):
    assert "Likely duplicates" not in client.get("/triage").text
    client.post(f"/jobs/{IDS['reused']}/mark")
    page = Document(client.get("/triage")).text
    assert "2 jobs iree-input-conversion-demote-f64-to-f32" in page
