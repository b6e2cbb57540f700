"""A job's page, and what can be done from it."""

import hashlib
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from passblame.compiler import toolchain
from passblame.render.comment import comment
from service import access, lifecycle, submission
from service.api.dependencies import TheService
from service.context import Service
from service.store import files, jobs
from service.store.tables import Job, Role
from service.web import queries, snapshots, source
from service.web.pages import page, see
from service.web.sessions import TheVisitor
from service.web.tables import Guess

router = APIRouter(prefix="/jobs/{job_id}")


@router.api_route("", methods=["GET", "HEAD"])
def show(job_id: str, http: Request, service: TheService, visitor: TheVisitor) -> Response:
    with service.database.read() as session:
        job = lifecycle.existing(session, job_id)
        sizes = files.sizes(session, job.id)
        guesses = select(Guess.note).where(Guess.job_id == job.id).order_by(Guess.position)
        module = source.stored_text(session, job, Role.MODULE)
        values = _progress(session, job) | {
            "sizes": sizes,
            "module": module,
            "guesses": session.scalars(guesses).all(),
            "twins": queries.twins(session, job) if visitor.maintainer else 0,
            "reruns": queries.reruns(session, job) if visitor.maintainer else (),
            "original": queries.originals(session, [job]).get(job.rerun_of or ""),
        }
    verdict = job.verdict and source.as_uploaded(job.verdict, job, module)
    size, rows = snapshots.pair_size(sizes), None
    if verdict and size is not None and size <= snapshots.AT_ONCE:
        rows = snapshots.compared(service, job, sizes)
    if verdict and verdict.evidence and job.expired:
        # The replay command needs the bundle's files, so neither the page nor the comment gives it.
        evidence = verdict.evidence.model_copy(update={"command": None})
        verdict = verdict.model_copy(update={"evidence": evidence})
    link = _public_link(http, service, job)
    return page(
        http,
        "job.html",
        verdict=verdict,
        rows=rows,
        comparable=size is not None and size <= snapshots.LARGEST,
        comment=verdict and comment(verdict, link=link, disputed=job.disputed),
        releases=toolchain.known_releases()[::-1],
        **values,
    )


@router.get("/progress")
def progress(job_id: str, http: Request, service: TheService) -> Response:
    """The part of the page that its script asks for, every second, until the job is over."""
    with service.database.read() as session:
        values = _progress(session, lifecycle.existing(session, job_id))
    return page(http, "job/progress.html", **values)


@router.post("/rerun")
def rerun(
    job_id: str, service: TheService, visitor: TheVisitor, iree: Annotated[str, Form()] = ""
) -> Response:
    return see(submission.rerun(service, job_id, iree or None, visitor, once=True).url)


@router.post("/cancel")
def cancel(job_id: str, service: TheService, visitor: TheVisitor) -> Response:
    access.require_maintainer(visitor)
    return see(lifecycle.cancel(service, job_id).url)


@router.post("/delete")
def delete(job_id: str, service: TheService, visitor: TheVisitor) -> Response:
    access.require_maintainer(visitor)
    lifecycle.remove(service, job_id)
    return see("/triage")


def _progress(session: Session, job: Job) -> dict[str, object]:
    state = repr((job.status, job.verdict_json)).encode()
    return {
        "job": job,
        "events": jobs.events(session, job),
        "position": jobs.queue_position(session, job),
        # When this changes, the script fetches the rest of the page again.
        "revision": hashlib.sha256(state).hexdigest()[:16],
    }


def _public_link(http: Request, service: Service, job: Job) -> str | None:
    """None where the link would open nothing for the comment's readers."""
    if service.private:
        return None
    return (service.settings.public_url or str(http.base_url).rstrip("/")) + job.url
