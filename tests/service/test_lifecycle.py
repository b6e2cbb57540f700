import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import func, select, update
from sqlalchemy.exc import OperationalError

from passblame import Request
from service import lifecycle, submission, sweeper
from service.access import Caller
from service.app import create_app
from service.errors import RefusedError
from service.store import files, jobs
from service.store.database import now
from service.store.tables import ErrorCode, FilePart, FindingRow, Job, JobStatus
from tests.service.support import TINY, finish_next, sample_verdict, until

MAINTAINER = Caller(maintainer=True)


@pytest.fixture
def service(make_service, database_url):
    return make_service(database_url=database_url, max_attempts=2)


def submit(service):
    return submission.submit(service, Request(module=TINY), MAINTAINER).id


def claim(service):
    with service.database.transaction() as session:
        claimed = lifecycle.claim(service, session)
    return claimed and claimed[1]


def reload(service, job_id):
    with service.database.read() as session:
        return jobs.find(session, job_id)


def holds(service, lease):
    with service.database.transaction() as session:
        return lifecycle.held(session, lease) is not None


def lose_the_workers(service):
    with service.database.transaction() as session:
        lifecycle.recover(service, session, now(session) + timedelta(hours=1))


def test_workers_that_claim_at_once_never_share_a_job(service):
    ids = [submit(service) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        leases = list(pool.map(claim, [service] * 16))
    assert sorted(lease.job_id for lease in leases if lease) == sorted(ids)


def test_a_worker_whose_lease_ran_out_can_no_longer_write(service):
    submit(service)
    first = claim(service)
    with service.database.transaction() as session:
        lifecycle.recover(service, session, now(session))
    assert holds(service, first)

    lose_the_workers(service)
    second = claim(service)
    assert (holds(service, first), holds(service, second)) == (False, True)


def test_a_service_that_starts_after_an_outage_lets_the_workers_speak_first(service):
    submit(service)
    lease = claim(service)
    with service.database.transaction() as session:
        session.execute(update(Job).values(lease_until=now(session) - timedelta(hours=1)))
    submit(service)
    service.broker.backlog = Mock(return_value=1)
    with TestClient(create_app(service)):
        until(lambda: service.broker.backlog.called, "a sweep")
    assert holds(service, lease)


@pytest.mark.parametrize("outage", ["refusing", "frozen"])
def test_after_an_outage_a_worker_has_a_whole_lease_to_reconnect(service, monkeypatch, outage):
    chore, start = sweeper.Sweeper(), datetime.now(UTC)

    def sweep_at(*times):
        for seconds in times:
            monkeypatch.setattr(
                sweeper, "now", Mock(return_value=start + timedelta(seconds=seconds))
            )
            chore.sweep(service)

    submit(service)
    lease = claim(service)
    sweep_at(*range(-60, 55, 5))
    if outage == "refusing":
        monkeypatch.setattr(sweeper, "now", Mock(side_effect=OperationalError("", (), OSError())))
        with pytest.raises(OperationalError):
            chore.sweep(service)
    back = 75 if outage == "refusing" else 500
    sweep_at(*range(back, back + 60, 5))
    assert holds(service, lease)
    sweep_at(back + 60)
    assert not holds(service, lease)


def test_a_job_that_keeps_killing_its_worker_fails_and_says_why(service):
    job_id = submit(service)
    for _ in range(2):
        assert claim(service)
        lose_the_workers(service)
    job = reload(service, job_id)
    assert (job.status, job.error_code) == (JobStatus.FAILED, ErrorCode.ATTEMPTS_EXHAUSTED)
    assert job.error == "the worker died or stopped answering (attempts: 2)"
    assert claim(service) is None


def test_a_verdict_outlives_the_failure_of_the_work_that_follows_it(service):
    job_id = submit(service)
    lease = claim(service)
    with service.database.transaction() as session:
        job = lifecycle.held(session, lease)
        jobs.set_verdict(session, job, sample_verdict())
        lifecycle.give_up(session, job, ErrorCode.TIME_LIMIT, "time ran out")
        bundled = json.loads(files.read(session, job_id, "verdict.json"))
        assert b"time ran out" in files.read(session, job_id, "verdict.txt")

    job = reload(service, job_id)
    assert (job.status, job.pass_name, job.op) == (JobStatus.DONE, "iree-some-pass", "hal.export")
    assert "time ran out" in job.verdict.notes[-1]
    assert bundled == job.verdict_json
    assert reload(service, submit(service)).status is JobStatus.QUEUED


def test_cancelling_or_deleting_takes_the_lease_away(service):
    for end in (lifecycle.cancel, lifecycle.remove):
        job_id = submit(service)
        lease = claim(service)
        end(service, job_id)
        assert not holds(service, lease)


def test_deleting_leaves_nothing_behind(service):
    job_id = submit(service)
    finish_next(service, sample_verdict())
    lifecycle.remove(service, job_id)
    with service.database.read() as session:
        for table in (Job, FilePart, FindingRow):
            assert session.scalar(select(func.count()).select_from(table)) == 0


def test_old_snapshots_expire_and_the_verdict_stays(service):
    old = submit(service)
    finish_next(service, sample_verdict())
    sweeper.expire(service)
    assert not reload(service, old).expired

    with service.database.transaction() as session:
        session.execute(update(Job).values(finished_at=now(session) - timedelta(days=31)))
    sweeper.expire(service)

    with service.database.read() as session:
        assert session.scalar(select(func.count()).select_from(FilePart)) == 0
    assert reload(service, old).verdict == sample_verdict()
    with pytest.raises(RefusedError, match="expired"):
        submission.rerun(service, old, None, MAINTAINER)
    assert reload(service, submit(service)).status is JobStatus.QUEUED
