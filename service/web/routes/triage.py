"""The maintainers' list of jobs, and their marks on verdicts."""

from http import HTTPStatus
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response

from passblame.verdict import Outcome
from service import access, lifecycle
from service.api.dependencies import TheService
from service.errors import RefusedError
from service.store import jobs
from service.store.tables import Mark
from service.web import queries
from service.web.pages import page, see
from service.web.routes.signin import our_page
from service.web.sessions import TheVisitor

router = APIRouter()

JobNumber = Annotated[int | None, Query(ge=0, le=2**53)]


@router.get("/triage")
def triage(
    http: Request,
    service: TheService,
    visitor: TheVisitor,
    outcome: Outcome | Literal[""] = "",
    pass_name: Annotated[str, Query(alias="pass")] = "",
    release: str = "",
    like: JobNumber = None,
    before: JobNumber = None,
) -> Response:
    here = our_page(f"/triage?{http.url.query}".rstrip("?"))
    if not visitor.maintainer:
        return page(http, "signin.html", HTTPStatus.UNAUTHORIZED, back=here, error=None)
    wanted = queries.Selection(
        outcome=outcome or None, pass_name=pass_name or None, release=release or None, like=like
    )
    with service.database.read() as session:
        listing = queries.listing(session, wanted, before)
        return page(
            http,
            "triage.html",
            here=here,
            wanted=wanted,
            jobs=listing.jobs,
            older=listing.before and http.url.include_query_params(before=listing.before).query,
            groups=queries.duplicates(session, wanted),
            tally=queries.tally(session, wanted),
            pass_names=queries.pass_names(session),
            releases=queries.releases(session),
        )


@router.post("/jobs/{job_id}/mark")
def mark_verdict(
    job_id: str,
    service: TheService,
    visitor: TheVisitor,
    mark: Annotated[Mark | None, Form()] = None,
    back: Annotated[str, Form()] = "",
) -> Response:
    """No `mark` withdraws the one that is there."""
    access.require_maintainer(visitor)
    with service.database.transaction() as session:
        job = lifecycle.existing(session, job_id, lock=True)
        if job.outcome is None:
            raise RefusedError(HTTPStatus.CONFLICT, "the job has no verdict to mark")
        jobs.set_mark(session, job, mark, visitor.name)
    return see(our_page(back, job.url))
