"""The routes under /api/v1/jobs."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from passblame.model.findings import Kind
from passblame.verdict import Outcome
from service import guard, lifecycle, submission
from service.api import bodies
from service.api.bundle import bundle
from service.api.dependencies import MAINTAINERS_ONLY, TheCaller, TheService
from service.api.errors import ErrorBody
from service.api.models import Accepted, JobList, JobView, Listed, Rerun
from service.store import jobs
from service.store.tables import Job, JobStatus

_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorBody, "description": "Refused"},
    503: {"model": ErrorBody, "description": "Unavailable for the moment"},
}
# Added to the bearer scheme, an empty requirement says that the token is optional.
_TOKEN_IS_OPTIONAL: dict[str, Any] = {"security": [{}]}

router = APIRouter(prefix="/api/v1/jobs", tags=["jobs"], responses=_ERRORS)


@router.post(
    "", status_code=202, openapi_extra={"requestBody": bodies.OPENAPI, **_TOKEN_IS_OPTIONAL}
)
async def submit(
    http: Request, response: Response, service: TheService, caller: TheCaller
) -> Accepted:
    """Queues an analysis. Anyone who knows the job's id can read the job and its module."""
    await run_in_threadpool(guard.allow_upload, http, service, caller)
    request, name = await bodies.read_request(http)
    job = await run_in_threadpool(submission.submit, service, request, caller, module_name=name)
    return _accepted(job, response)


@router.get("", dependencies=MAINTAINERS_ONLY)
def list_jobs(
    service: TheService,
    status: JobStatus | None = None,
    outcome: Outcome | None = None,
    pass_name: Annotated[
        str | None, Query(alias="pass", description="The culprit, or else the trigger.")
    ] = None,
    release: str | None = None,
    kind: Annotated[Kind | None, Query(description="Of any finding, latent ones too.")] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    before: Annotated[int | None, Query(ge=0, le=2**53, description="A page's `next`.")] = None,
) -> JobList:
    """Newest first."""
    wanted = jobs.Filter(
        status=status, outcome=outcome, pass_name=pass_name, release=release, kind=kind
    )
    with service.database.read() as session:
        page = jobs.search(session, wanted, limit=limit, before=before)
        return JobList(jobs=[Listed.model_validate(job) for job in page.jobs], next=page.before)


@router.get("/{job_id}")
def read(job_id: str, service: TheService) -> JobView:
    """The job's progress and verdict."""
    with service.database.read() as session:
        return JobView.of(session, lifecycle.existing(session, job_id))


@router.get(
    "/{job_id}/bundle",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}},
)
def download_bundle(job_id: str, service: TheService) -> Response:
    """The verdict, the snapshots before and after the pass, their diff and the replay script."""
    with service.database.read() as session:
        job = lifecycle.existing(session, job_id)
        disposition = f'attachment; filename="passblame-{job.id[:8]}.zip"'
        return StreamingResponse(
            bundle(session, job),
            media_type="application/zip",
            headers={"Content-Disposition": disposition},
        )


@router.post("/{job_id}/rerun", status_code=202, openapi_extra=_TOKEN_IS_OPTIONAL)
def rerun(
    job_id: str,
    response: Response,
    service: TheService,
    caller: TheCaller,
    body: Rerun | None = None,
) -> Accepted:
    """Submits the same request as a new job, under the same limits as any other."""
    job = submission.rerun(service, job_id, body.iree if body else None, caller)
    return _accepted(job, response)


@router.post("/{job_id}/cancel", dependencies=MAINTAINERS_ONLY)
def cancel(job_id: str, service: TheService) -> Accepted:
    """Stops a queued or running job."""
    return Accepted.model_validate(lifecycle.cancel(service, job_id))


@router.delete("/{job_id}", status_code=204, dependencies=MAINTAINERS_ONLY)
def delete(job_id: str, service: TheService) -> None:
    """Deletes the job, its module and its verdict."""
    lifecycle.remove(service, job_id)


def _accepted(job: Job, response: Response) -> Accepted:
    response.headers["Location"] = f"{router.prefix}/{job.id}"
    return Accepted.model_validate(job)
