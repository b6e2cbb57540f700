"""What the API answers with."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from passblame.model.findings import Kind
from passblame.progress import Stage
from passblame.verdict import Model, Outcome, Verdict
from service.store import files, jobs
from service.store.tables import ErrorCode, Job, JobStatus, Mark


class Accepted(Model):
    model_config = ConfigDict(from_attributes=True)

    id: str
    status: JobStatus
    url: str
    """The job's page, relative to the root."""


class _Described(Accepted):
    release: str
    created_at: datetime
    finished_at: datetime | None


class Listed(_Described):
    outcome: Outcome | None
    pass_name: str | None = Field(validation_alias="pass", serialization_alias="pass")
    """The culprit, or else the trigger."""
    kind: Kind | None
    """Of the deciding finding."""
    summary: str | None


class JobList(Model):
    jobs: list[Listed]
    next: int | None
    """Pass it as `before` for the next page. Null on the last page."""


class Step(Model):
    model_config = ConfigDict(from_attributes=True)

    stage: Stage
    message: str
    at: datetime


class JobView(_Described):
    verdict: Verdict | None
    """It may show while the job still runs. Once the job is `done`, it never changes."""
    error: str | None
    """Why a `failed` job has no verdict."""
    error_code: ErrorCode | None
    queue_position: int | None
    """1 for the job that goes next."""
    stage: Stage | None
    """What a running job is doing."""
    progress: list[Step]
    attempts: int
    reused: bool
    """Whether the verdict is the stored one of an identical request."""
    rerun_of: str | None
    """The id of the job that this one is a rerun of."""
    module_name: str | None
    """The name of the file that the module was uploaded as."""
    mark: Mark | None
    """A maintainer's opinion of the verdict."""
    bundle: str | None
    """Where to download the reproducer, while there is one."""

    @classmethod
    def of(cls, session: Session, job: Job) -> Self:
        steps = [Step.model_validate(event) for event in jobs.events(session, job)]
        return cls(
            **dict(_Described.model_validate(job)),
            verdict=job.verdict,
            error=job.error,
            error_code=job.error_code,
            queue_position=jobs.queue_position(session, job),
            stage=steps[-1].stage if steps and job.status is JobStatus.RUNNING else None,
            progress=steps,
            attempts=job.attempts,
            reused=job.reused,
            rerun_of=job.rerun_of,
            module_name=job.module_name,
            mark=job.mark,
            bundle=f"/api/v1/jobs/{job.id}/bundle" if files.sizes(session, job.id) else None,
        )


class Rerun(BaseModel):
    model_config = ConfigDict(extra="forbid")

    iree: str | None = Field(None, description="The release. By default, the same one again.")
