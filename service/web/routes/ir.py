"""The snapshots before and after the pass: side by side, and as plain files."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse

from service import lifecycle
from service.api.dependencies import TheService
from service.errors import RefusedError
from service.store import files
from service.web import snapshots
from service.web.pages import POLICY, page
from service.web.sessions import TheVisitor

router = APIRouter(prefix="/jobs/{job_id}")

RowNumber = Annotated[int | None, Query(ge=0)]


@router.get("/ir")
def compare(
    job_id: str,
    http: Request,
    service: TheService,
    _: TheVisitor,
    start: RowNumber = None,
    stop: RowNumber = None,
    row: RowNumber = None,
) -> Response:
    """A page of its own without scripts. With them, its rows are moved into the job's page."""
    with service.database.read() as session:
        job = lifecycle.existing(session, job_id)
        sizes = files.sizes(session, job.id)
    rows = snapshots.compared(service, job, sizes, start, stop, row)
    return page(http, "ir.html", job=job, rows=rows, opened=row is not None)


@router.get("/files/{name}")
def plain_file(job_id: str, name: str, service: TheService) -> Response:
    with service.database.read() as session:
        job = lifecycle.existing(session, job_id)
        snapshots.check_size(files.sizes(session, job.id).get(name, 0))
        content = files.read(session, job.id, name)
    if content is None:
        raise RefusedError(HTTPStatus.NOT_FOUND, "the job has no such file, or it has expired")
    return PlainTextResponse(content, headers={"Content-Security-Policy": POLICY})
