"""Every change of a job's status: queued, then running under a lease, then finished.

A job's row is locked before it changes, and a worker's writes count only while it holds the
lease. So a job finishes exactly once, however many workers believe that they have it.
"""

import json
import logging
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus

from sqlalchemy import ColumnElement, and_, delete, func, or_, select
from sqlalchemy.orm import Session

from passblame.render import terminal
from service.analysis import cut_short
from service.context import Service
from service.errors import RefusedError
from service.store import files, jobs
from service.store.database import now
from service.store.tables import ErrorCode, Event, Job, JobStatus, Role

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lease:
    job_id: str
    token: str


def _ready(session: Session) -> ColumnElement[bool]:
    due = or_(Job.not_before.is_(None), Job.not_before <= now(session))
    return and_(Job.status == JobStatus.QUEUED, due)


def waiting(session: Session) -> int:
    """How many jobs a worker could claim now."""
    return session.execute(select(func.count()).where(_ready(session))).scalar_one()


def claim(service: Service, session: Session) -> tuple[Job, Lease] | None:
    """Takes the first job in the queue, where maintainers' jobs come before anonymous ones."""
    first = select(Job).where(_ready(session)).order_by(Job.priority, Job.number).limit(1)
    job = session.scalar(first.with_for_update(skip_locked=True))
    if job is None:
        return None
    job.status = JobStatus.RUNNING
    job.started_at = now(session)
    job.attempts += 1
    job.lease = secrets.token_hex(16)
    renew(service, session, job)
    session.execute(delete(Event).where(Event.job_id == job.id))
    return job, Lease(job.id, job.lease)


def held(session: Session, lease: Lease) -> Job | None:
    """The job, locked; or None if it was cancelled, deleted or taken from this worker."""
    query = select(Job).where(Job.id == lease.job_id, Job.lease == lease.token)
    return session.scalar(query.with_for_update())


def renew(service: Service, session: Session, job: Job) -> None:
    job.lease_until = now(session) + timedelta(seconds=service.settings.lease_seconds)


def finish(session: Session, job: Job, status: JobStatus) -> None:
    job.status = status
    job.finished_at = now(session)
    job.lease = job.lease_until = None
    log.info("job %s", status, extra={"job": job.id, "outcome": job.outcome, "error": job.error})


def give_up(session: Session, job: Job, code: ErrorCode, why: str) -> None:
    """Fails the job; or, if it got as far as a verdict, finishes it with that and a note."""
    verdict = job.verdict
    if verdict is None:
        job.error_code, job.error = code, why
        finish(session, job, JobStatus.FAILED)
        return
    verdict = cut_short(verdict, why)
    jobs.set_verdict(session, job, verdict)
    texts = {
        "verdict.json": json.dumps(job.verdict_json, indent=2),
        "verdict.txt": terminal(verdict, verbose=True),
    }
    for name, text in texts.items():
        files.replace(session, job.id, files.pack(Role.SNAPSHOT, name, text.encode()))
    finish(session, job, JobStatus.DONE)


def retry(service: Service, session: Session, job: Job, why: str, *, pause: float = 0) -> None:
    """Queues the job again, unless that was its last attempt."""
    if job.attempts >= service.settings.max_attempts:
        why = f"{why} (attempts: {job.attempts})"
        give_up(session, job, ErrorCode.ATTEMPTS_EXHAUSTED, why)
        return
    log.warning("job queued again: %s", why, extra={"job": job.id})
    _requeue(job)
    job.not_before = now(session) + timedelta(seconds=pause)


def hand_back(job: Job) -> None:
    """For a worker that is shutting down. The job is not to blame, so no attempt is counted."""
    job.attempts -= 1
    _requeue(job)


def _requeue(job: Job) -> None:
    job.status = JobStatus.QUEUED
    job.lease = job.lease_until = None


def recover(service: Service, session: Session, moment: datetime | None = None) -> None:
    """Takes back the running jobs whose lease ran out before `moment`; without one, all."""
    query = select(Job).where(Job.status == JobStatus.RUNNING)
    if moment is not None:
        query = query.where(Job.lease_until < moment)
    for job in session.scalars(query.with_for_update(skip_locked=True)).all():
        retry(service, session, job, "the worker died or stopped answering")


def existing(session: Session, job_id: str, *, lock: bool = False) -> Job:
    job = jobs.find(session, job_id, lock=lock)
    if job is None:
        raise RefusedError(HTTPStatus.NOT_FOUND, "there is no such job")
    return job


def cancel(service: Service, job_id: str) -> Job:
    """The job's worker notices at its next heartbeat, and stops the analysis."""
    with service.database.transaction() as session:
        job = existing(session, job_id, lock=True)
        if not job.status.finished:
            finish(session, job, JobStatus.CANCELLED)
        elif job.status is not JobStatus.CANCELLED:
            raise RefusedError(HTTPStatus.CONFLICT, f"the job has already finished: {job.status}")
        return job


def remove(service: Service, job_id: str) -> None:
    """Deletes the job with all that was stored for it."""
    with service.database.transaction() as session:
        job = existing(session, job_id, lock=True)
        if not job.status.finished:
            finish(session, job, JobStatus.CANCELLED)
        session.delete(job)
    log.info("job deleted", extra={"job": job_id})
