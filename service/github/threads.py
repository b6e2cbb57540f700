"""What the bot means to say on each issue. Every change is one transaction's, with no network."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, and_, exists, select
from sqlalchemy.orm import Session

from service import lifecycle
from service.context import Service
from service.github import messages
from service.github.events import Summons
from service.github.tables import Thread
from service.store import jobs
from service.store.database import now
from service.store.tables import Job, JobStatus, Mark

_REFUSED = "A later command could not be carried out: "
_MOST_EARLIER = 3
"""How many jobs of one issue may stand by, in case the latest is refused."""


def heeds(thread: Thread | None, summons: Summons) -> bool:
    """Deliveries come in any order. The latest command wins, and nothing unasked overrules one."""
    if thread is None:
        return True
    if summons.comment_id is not None:
        return summons.comment_id > (thread.command_id or 0)
    return thread.command_id is None and not thread.waiting and thread.body is None


def of(session: Session, summons: Summons) -> Thread | None:
    """The issue's thread, locked; None if the summons is outdated."""
    thread = session.get(Thread, (summons.repository, summons.issue), with_for_update=True)
    if not heeds(thread, summons):
        return None
    if thread is None:
        thread = Thread(repository=summons.repository, issue=summons.issue, waiting=False)
        session.add(thread)
    return thread


def await_job(
    session: Session, thread: Thread, summons: Summons, job: Job, notes: Sequence[str]
) -> None:
    """Only the compiler can refuse a flag or a function, so an earlier job goes on until then."""
    reading = thread.reading or {}
    earlier = list(reading.get("earlier", ()))
    if thread.waiting and thread.job_id:
        theirs = reading.get("notes", [])
        earlier.append({"job": thread.job_id, "command": thread.command_id, "notes": theirs})
    _cancel(session, [each["job"] for each in earlier[:-_MOST_EARLIER]])
    thread.job_id, thread.command_id, thread.waiting = job.id, summons.comment_id, True
    thread.reading = {"notes": list(notes), "earlier": earlier[-_MOST_EARLIER:]}


def refuse(
    session: Session, thread: Thread, summons: Summons, problem: str, *, usage: bool
) -> None:
    if summons.asked:
        body = messages.of_problem(problem, thread.body, usage=usage, running=thread.waiting)
        _say(session, thread, body)


def announce_delay(session: Session, thread: Thread, why: str) -> None:
    if not messages.is_delay(thread.body):
        _say(session, thread, messages.of_delay(why, thread.body))


def report_failure(session: Session, thread: Thread, why: str) -> None:
    """For a job that ended without a verdict. The one that it was to replace takes its place."""
    earlier, problem = list((thread.reading or {}).get("earlier", ())), messages.sentence(why)
    thread.waiting = bool(earlier)
    if thread.command_id is not None:
        _say(session, thread, messages.of_problem(problem, thread.body, running=thread.waiting))
    if earlier:
        last = earlier.pop()
        # That job may be done already, and then its verdict replaces the comment at once.
        slips = [note for note in (thread.reading or {})["notes"] if note.startswith(_REFUSED)]
        notes = [*last["notes"], f"{_REFUSED}{why[:1000]}", *slips]
        still_there = jobs.find(session, last["job"]) is not None
        thread.job_id = last["job"] if still_there else None
        thread.command_id = last["command"] or thread.command_id
        thread.reading = {"notes": notes, "earlier": earlier}


def retract(session: Session, thread: Thread, summons: Summons) -> None:
    _stop_earlier(session, thread)
    _cancel(session, [thread.job_id] if thread.job_id else [])
    thread.command_id, thread.waiting = summons.comment_id, False
    _say(session, thread, messages.of_retraction(summons.user))
    thread.retracted, thread.fault = True, None


def has_result() -> ColumnElement[bool]:
    """Asked of the jobs themselves, so that no way for a job to end can lose its comment."""
    unfinished = Job.status.in_([JobStatus.QUEUED, JobStatus.RUNNING])
    return and_(Thread.waiting, ~exists().where(Job.id == Thread.job_id, unfinished))


def word_result(service: Service, session: Session, thread: Thread) -> None:
    thread.waiting = False
    job = jobs.find(session, thread.job_id) if thread.job_id else None
    verdict = job.verdict if job and job.status is JobStatus.DONE else None
    if job is None or verdict is None:
        report_failure(session, thread, job.error if job and job.error else "the job was cancelled")
        return
    _stop_earlier(session, thread)
    confirmed = messages.is_confirmed(verdict) and not job.disputed
    if confirmed or thread.command_id is not None:
        thread.fault = jobs.digest_of(verdict.fault) if confirmed else None
        link = service.settings.public_url and service.settings.public_url + job.url
        notes = (thread.reading or {}).get("notes", [])
        twins = _twins(session, thread)
        _say(
            session, thread, messages.of_verdict(verdict, notes, link, twins, disputed=job.disputed)
        )


def _stop_earlier(session: Session, thread: Thread) -> None:
    reading = thread.reading or {}
    _cancel(session, [each["job"] for each in reading.get("earlier", ())])
    thread.reading = {**reading, "earlier": []}


def _cancel(session: Session, job_ids: Sequence[str]) -> None:
    for job_id in job_ids:
        job = jobs.find(session, job_id, lock=True)
        if job is not None and not job.status.finished:
            lifecycle.finish(session, job, JobStatus.CANCELLED)


def _say(session: Session, thread: Thread, body: str) -> None:
    thread.body, thread.retracted = body, False
    thread.due_at, thread.attempts, thread.refusals, thread.error = now(session), 0, 0, None


def _twins(session: Session, thread: Thread) -> Sequence[int]:
    if thread.fault is None:
        return ()
    disputed = exists().where(Job.id == Thread.job_id, Job.mark == Mark.WRONG)
    query = (
        select(Thread.issue)
        .where(Thread.repository == thread.repository, Thread.issue != thread.issue)
        .where(Thread.fault == thread.fault, ~disputed)
        .order_by(Thread.issue)
        .limit(8)
    )
    return session.scalars(query).all()
