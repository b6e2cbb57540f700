"""The tables. Alembic owns the schema: a change here needs a migration."""

from datetime import datetime
from enum import IntEnum, StrEnum
from typing import Any, ClassVar

from sqlalchemy import BigInteger, ForeignKey, Index, Integer, LargeBinary, MetaData
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from passblame.model.fault import Fault
from passblame.model.findings import Kind
from passblame.progress import Stage
from passblame.verdict import Outcome, Verdict
from service.store.columns import Document, Moment, SafeText, by_value

# SQLite counts up only in a column of type INTEGER, which has 64 bits there.
Serial = BigInteger().with_variant(Integer, "sqlite")
_FILTERS = ("status", "pass_name", "release")


class JobStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def finished(self) -> bool:
        return self not in (JobStatus.QUEUED, JobStatus.RUNNING)


class ErrorCode(StrEnum):
    INVALID_REQUEST = "invalid_request"
    TIME_LIMIT = "time_limit"
    MEMORY_LIMIT = "memory_limit"
    ATTEMPTS_EXHAUSTED = "attempts_exhausted"


class Priority(IntEnum):
    """Lower goes first."""

    MAINTAINER = 0
    ANONYMOUS = 1


class Mark(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"


class Role(StrEnum):
    MODULE = "module"
    CONTROL = "control"
    ATTACHMENT = "attachment"
    OPTION = "option"
    """A field of the request that is too long for the job's row."""
    SNAPSHOT = "snapshot"


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {str: SafeText, datetime: Moment}


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        Index("ix_jobs_queue", "status", "priority", "number"),
        Index("ix_jobs_statuses", "status", "number"),
        Index("ix_jobs_expiry", "expired", "finished_at"),
        # SQLite takes the index that matches the most columns, however few jobs they rule out.
        Index("ix_jobs_reuse", "fingerprint", "engine", "status", "expired"),
        Index("ix_jobs_requests", "fingerprint", "outcome", "pass_name", "kind", "op"),
        # Triage counts from these two alone, because a job's row holds its whole verdict.
        Index("ix_jobs_marks", "outcome", "mark", *_FILTERS),
        Index("ix_jobs_faults", "fault_key", "first_number", "mark", "outcome", *_FILTERS),
        Index("ix_jobs_marked", "mark", "number"),
        {"sqlite_autoincrement": True},
    )

    number: Mapped[int] = mapped_column(Serial, primary_key=True)
    """The order of arrival. It opens nothing, unlike `id`."""
    id: Mapped[str] = mapped_column(unique=True)
    """Random: whoever knows it can read the job."""
    status: Mapped[JobStatus] = mapped_column(by_value(JobStatus))
    priority: Mapped[int]
    submitter: Mapped[str | None]
    """The name of the token, or of the GitHub account."""
    address: Mapped[str | None] = mapped_column(index=True)
    """An anonymous submitter's, kept only while it counts towards the rate limit."""
    origin: Mapped[str | None] = mapped_column(index=True)
    """The address of the issue that the job came from."""
    rerun_of: Mapped[str | None] = mapped_column(index=True)
    """The id of the job that this one repeats, which may since have been deleted."""
    first_number: Mapped[int | None] = mapped_column(Serial)
    """For a rerun, the number of the job that its chain of reruns began with."""
    module_name: Mapped[str | None]
    """The name of the file that the module was uploaded as."""

    options: Mapped[dict[str, Any]] = mapped_column(Document)
    """The fields of the `Request`, but for those in `files`. Long ones are cut short here."""
    release: Mapped[str] = mapped_column(index=True)
    fingerprint: Mapped[str]
    """Equal for identical requests."""

    created_at: Mapped[datetime]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    attempts: Mapped[int] = mapped_column(default=0, index=True)
    lease: Mapped[str | None]
    """Only the worker that holds this token may write to a running job."""
    lease_until: Mapped[datetime | None]
    not_before: Mapped[datetime | None]
    """When a job whose last attempt went wrong may be tried again."""

    verdict_json: Mapped[dict[str, Any] | None] = mapped_column("verdict", Document)
    error: Mapped[str | None]
    """Why a `failed` job has no verdict."""
    error_code: Mapped[ErrorCode | None] = mapped_column(by_value(ErrorCode))
    engine: Mapped[str | None]
    """The digest of the engine that gave the verdict. Null if the verdict may not be reused."""
    reused: Mapped[bool] = mapped_column(default=False)
    expired: Mapped[bool] = mapped_column(default=False)
    """Whether the job's uploads and snapshots have been dropped."""

    outcome: Mapped[Outcome | None] = mapped_column(by_value(Outcome), index=True)
    pass_name: Mapped[str | None] = mapped_column(index=True)
    """The culprit, or else the trigger."""
    kind: Mapped[Kind | None] = mapped_column(by_value(Kind))
    op: Mapped[str | None]
    """These two are the deciding finding's."""
    fault_json: Mapped[dict[str, Any] | None] = mapped_column("fault", Document)
    fault_key: Mapped[str | None]
    """Equal for likely duplicates. Null unless a pass is named, with a finding or a failure."""
    summary: Mapped[str | None]
    mark: Mapped[Mark | None] = mapped_column(by_value(Mark))
    marked_by: Mapped[str | None]

    @property
    def verdict(self) -> Verdict | None:
        """Parsed on each use. It may be there while the job still runs."""
        return None if self.verdict_json is None else Verdict.model_validate(self.verdict_json)

    @property
    def fault(self) -> Fault | None:
        return None if self.fault_json is None else Fault(**self.fault_json)

    @property
    def report_number(self) -> int:
        """Equal for a job and all its reruns."""
        return self.first_number or self.number

    @property
    def disputed(self) -> bool:
        return self.mark is Mark.WRONG

    @property
    def url(self) -> str:
        """The job's page, relative to the root."""
        return f"/jobs/{self.id}"


def job_reference() -> ForeignKey:
    """For a row that is deleted with its job."""
    return ForeignKey("jobs.id", ondelete="CASCADE")


class FindingRow(Base):
    """A verdict's findings, in a form that can be queried."""

    __tablename__ = "findings"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[Kind] = mapped_column(by_value(Kind))
    place: Mapped[str]
    op: Mapped[str | None]
    expected: Mapped[str | None]
    observed: Mapped[str | None]
    latent: Mapped[bool]


class Event(Base):
    """One step of progress in a job's latest attempt."""

    __tablename__ = "events"
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: Mapped[int] = mapped_column(Serial, primary_key=True)
    job_id: Mapped[str] = mapped_column(job_reference(), index=True)
    at: Mapped[datetime]
    stage: Mapped[Stage] = mapped_column(by_value(Stage))
    message: Mapped[str]


class FilePart(Base):
    """A compressed piece of an upload or a snapshot."""

    __tablename__ = "files"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    role: Mapped[Role] = mapped_column(by_value(Role), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    size: Mapped[int]
    """Unpacked."""
    data: Mapped[bytes] = mapped_column(LargeBinary)


class Token(Base):
    __tablename__ = "tokens"

    name: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime]
