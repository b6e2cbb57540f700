import os
import signal
from contextlib import closing

import pytest
from sqlalchemy.exc import OperationalError

from passblame import Request
from service import reuse, submission
from service.access import Caller
from service.app import open_service
from service.settings import Settings
from service.store import jobs, schema
from service.store.tables import ErrorCode, JobStatus
from tests.service.support import (
    ENDLESS,
    EXAMPLE,
    EXAMPLE_CULPRIT,
    TINY,
    children_of,
    sample_verdict,
    until,
)
from worker.tasks import work


@pytest.fixture
def run(tmp_path):
    def run(request, **settings):
        with closing(open_service(Settings(data_dir=tmp_path / "data", **settings))) as service:
            schema.migrate(service.database)
            job_id = submission.submit(service, request, Caller(maintainer=False)).id

            def finished():
                work(service)
                with service.database.read() as session:
                    job = jobs.find(session, job_id)
                return job.status.finished and job

            return until(finished, "the job")

    return run


def test_a_job_that_outlasts_the_limit_fails_and_is_not_tried_again(run):
    job = run(Request(**ENDLESS), anonymous_job_seconds=0.5)
    assert (job.status, job.error_code, job.attempts) == (JobStatus.FAILED, ErrorCode.TIME_LIMIT, 1)
    assert "0.5 seconds" in job.error


def test_a_release_that_cannot_be_installed_is_tried_again_and_then_named(
    run, tmp_path, monkeypatch
):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PASSBLAME_CACHE_DIR", str(tmp_path / "file/cache"))
    job = run(Request(module=TINY, iree="3.12.0"), sweep_seconds=0.05)
    assert (job.error_code, job.attempts) == (ErrorCode.ATTEMPTS_EXHAUSTED, 3)
    assert "PASSBLAME_CACHE_DIR" in job.error


def test_values_too_long_for_the_api_to_check_are_checked_by_the_worker(run):
    job = run(Request(module=TINY, inputs=["2xf32=" + "1 " * 600_000]))
    assert (job.error_code, job.attempts) == (ErrorCode.INVALID_REQUEST, 1)
    assert "600000 are given" in job.error


def test_a_job_that_outgrows_the_memory_fails_and_is_not_tried_again(run, monkeypatch):
    monkeypatch.setattr("service.analysis._LEAST_MEMORY", 0)
    monkeypatch.setenv("PASSBLAME_MEMORY_LIMIT", "16M")
    job = run(Request(**ENDLESS))
    assert (job.error_code, job.attempts) == (ErrorCode.MEMORY_LIMIT, 1)


def test_a_verdict_outlasts_a_lapse_of_the_database_and_the_death_of_the_later_work(
    run, monkeypatch
):
    set_verdict, others = jobs.set_verdict, set(children_of(os.getpid()))
    lapses = [OperationalError("", (), OSError())]

    def store_and_kill(session, job, verdict):
        if lapses:
            raise lapses.pop()
        set_verdict(session, job, verdict)
        for engine in set(children_of(os.getpid())) - others:
            os.kill(engine, signal.SIGKILL)

    monkeypatch.setattr(jobs, "set_verdict", store_and_kill)
    job = run(Request(**EXAMPLE, workarounds=True), max_attempts=1)
    assert (job.status, job.pass_name, job.engine) == (JobStatus.DONE, EXAMPLE_CULPRIT, None)
    assert job.verdict.workarounds is None
    assert "cut short" in job.verdict.notes[-1]


@pytest.mark.parametrize(
    "extra",
    [
        {"also_targets": ["vmvx"]},
        {"control": TINY},
        {"control_flags": ["--iree-a"]},
        {"control_iree": "3.11.0"},
        {"workarounds": True},
        {"releases": True},
    ],
)
def test_a_verdict_that_lacks_what_was_asked_for_is_not_reused(extra):
    assert reuse.is_reusable(sample_verdict(), Request(module=TINY))
    assert not reuse.is_reusable(sample_verdict(), Request(module=TINY, **extra))


def test_a_verdict_with_all_that_was_asked_for_is_reused(run):
    request = Request(module=TINY, inputs=["1"], workarounds=True, releases=True)
    assert [run(request).reused for _ in range(2)] == [False, True]
