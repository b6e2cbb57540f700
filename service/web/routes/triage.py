"""The maintainers' list of jobs, and their marks on verdicts."""

from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from typing import Annotated, Literal, TypeVar
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response

from passblame.errors import RequestError
from passblame.verdict import Outcome
from service import lifecycle
from service.api.dependencies import TheService
from service.errors import RefusedError
from service.store import jobs
from service.store.tables import JobStatus, Mark
from service.web import queries
from service.web.pages import page, see
from service.web.returning import our_page, page_of
from service.web.sessions import TheVisitor

router = APIRouter()

T = TypeVar("T")

_OUTCOMES = {outcome.value: outcome for outcome in Outcome}
_STATUSES = {status.value: status for status in JobStatus}
_MARKS: dict[str, Mark | Literal["none"]] = {
    "right": Mark.RIGHT,
    "wrong": Mark.WRONG,
    "none": "none",
}


@router.get("/triage")
def triage(
    http: Request,
    service: TheService,
    visitor: TheVisitor,
    outcome: str = "",
    pass_name: Annotated[str, Query(alias="pass")] = "",
    release: str = "",
    status: str = "",
    mark: str = "",
    like: str = "",
    before: str = "",
) -> Response:
    here = page_of(http)
    if not visitor.maintainer:
        return page(http, "signin.html", HTTPStatus.UNAUTHORIZED, back=here, error=None)
    wanted = queries.Selection(
        outcome=_one_of("outcome", outcome, _OUTCOMES),
        pass_name=pass_name or None,
        release=release or None,
        status=_one_of("status", status, _STATUSES),
        mark=_one_of("mark", mark, _MARKS),
        like=_job_number("like", like),
    )
    with service.database.read() as session:
        listing = queries.listing(session, wanted, _job_number("before", before))
        return page(
            http,
            "triage.html",
            here=here,
            wanted=wanted,
            jobs=listing.jobs,
            older=listing.before,
            originals=queries.originals(session, listing.jobs),
            with_findings=queries.with_findings(session, listing.jobs),
            model=None if wanted.like is None else queries.numbered(session, wanted.like),
            link=partial(_link, wanted),
            statuses=list(JobStatus),
            groups=queries.duplicates(session, wanted) if wanted.like is None else (),
            tally=queries.tally(session, wanted),
            pass_names=queries.pass_names(session),
            releases=queries.releases(session),
        )


@router.post("/jobs/{job_id}/mark")
def mark_verdict(
    job_id: str,
    http: Request,
    service: TheService,
    visitor: TheVisitor,
    mark: Annotated[Mark | None, Form()] = None,
    back: Annotated[str, Form()] = "",
) -> Response:
    """No `mark` withdraws the one that is there."""
    if not visitor.maintainer:
        back = our_page(back, page_of(http))
        why = "Only a maintainer can mark a verdict. Sign in, and then mark it again."
        return page(http, "signin.html", HTTPStatus.UNAUTHORIZED, back=back, error=why)
    with service.database.transaction() as session:
        job = lifecycle.existing(session, job_id, lock=True)
        if job.outcome is None:
            raise RefusedError(HTTPStatus.CONFLICT, "the job has no verdict to mark")
        jobs.set_mark(session, job, mark, visitor.name)
    return see(our_page(back, job.url))


def _link(wanted: queries.Selection, **changes: object) -> str:
    """The address of triage with the same filters, but for `changes`."""
    filters = {"pass" if name == "pass_name" else name: v for name, v in vars(wanted).items()}
    given = {name: value for name, value in (filters | changes).items() if value is not None}
    return f"/triage?{urlencode(given)}".removesuffix("?")


def _one_of(name: str, text: str, choices: Mapping[str, T]) -> T | None:
    if text and text not in choices:
        message = f'The filter "{name}" cannot be "{text[:60]}". It takes {", ".join(choices)}.'
        raise RequestError(message, name)
    return choices.get(text)


def _job_number(name: str, text: str) -> int | None:
    if text and not (text.isascii() and text.isdigit() and len(text) <= 16):
        message = f'The filter "{name}" takes the number of a job, not "{text[:60]}".'
        raise RequestError(message, name)
    return int(text) if text else None
