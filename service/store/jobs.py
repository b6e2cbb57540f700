"""Questions about jobs. Their changes of status are in `service.lifecycle`."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, and_, delete, exists, func, or_, select, update
from sqlalchemy.orm import Session, defer

from passblame.model.fault import Fault
from passblame.model.findings import Kind
from passblame.verdict import Outcome, Verdict
from service.store.tables import Event, FindingRow, Job, JobStatus, Mark


@dataclass(frozen=True, kw_only=True)
class Filter:
    status: JobStatus | None = None
    outcome: Outcome | None = None
    pass_name: str | None = None
    release: str | None = None
    kind: Kind | None = None
    """Matches any of a job's findings, latent ones too."""


@dataclass(frozen=True)
class Page:
    jobs: Sequence[Job]
    """Newest first, and without `options` and `verdict`, which can be large."""
    before: int | None
    """What to pass as `before` for the next page. None on the last."""


def find(session: Session, job_id: str, *, lock: bool = False) -> Job | None:
    query = select(Job).where(Job.id == job_id)
    return session.scalar(query.with_for_update() if lock else query)


def search(session: Session, wanted: Filter, *, limit: int = 50, before: int | None = None) -> Page:
    query = select(Job).options(defer(Job.options), defer(Job.verdict_json))
    for column, value in (
        (Job.status, wanted.status),
        (Job.outcome, wanted.outcome),
        (Job.pass_name, wanted.pass_name),
        (Job.release, wanted.release),
    ):
        if value is not None:
            query = query.where(column == value)
    if wanted.kind is not None:
        query = query.where(
            exists().where(FindingRow.job_id == Job.id, FindingRow.kind == wanted.kind)
        )
    if before is not None:
        query = query.where(Job.number < before)
    found = session.scalars(query.order_by(Job.number.desc()).limit(limit + 1)).all()
    return Page(found[:limit], found[limit - 1].number if len(found) > limit else None)


def queue_position(session: Session, job: Job) -> int | None:
    """1 for the job that goes next, and None for one that is not waiting."""
    if job.status is not JobStatus.QUEUED:
        return None
    ahead = or_(
        Job.priority < job.priority, and_(Job.priority == job.priority, Job.number < job.number)
    )
    query = select(func.count()).where(Job.status == JobStatus.QUEUED, ahead)
    return session.execute(query).scalar_one() + 1


def events(session: Session, job: Job) -> Sequence[Event]:
    return session.scalars(select(Event).where(Event.job_id == job.id).order_by(Event.number)).all()


def set_verdict(session: Session, job: Job, verdict: Verdict) -> None:
    """Stores a verdict, with the columns and rows that make it searchable."""
    blamed = verdict.culprit or verdict.trigger
    deciding = next((finding for finding in verdict.findings if not finding.latent), None)
    conclusion = {
        "outcome": verdict.outcome,
        "pass_name": blamed.name if blamed else None,
        "kind": deciding.kind if deciding else None,
        "op": deciding.op if deciding else None,
    }
    marked = select(Job.mark, Job.marked_by).where(*_alike(job, conclusion), Job.mark.is_not(None))
    job.mark, job.marked_by = session.execute(marked.limit(1)).first() or (None, None)
    for name, value in conclusion.items():
        setattr(job, name, value)
    fault = verdict.fault
    is_telling = fault.culprit and (fault.rule or fault.signature)
    job.fault_json = asdict(fault) if is_telling else None
    job.fault_key = digest_of(fault)[:16] if is_telling else None
    job.verdict_json = verdict.model_dump(mode="json")
    job.summary = verdict.summary
    job.release = verdict.iree or job.release
    session.execute(delete(FindingRow).where(FindingRow.job_id == job.id))
    session.add_all(
        FindingRow(
            job_id=job.id,
            position=position,
            kind=finding.kind,
            place=finding.where,
            op=finding.op,
            expected=None if finding.expected is None else str(finding.expected),
            observed=None if finding.observed is None else str(finding.observed),
            latent=finding.latent,
        )
        for position, finding in enumerate(verdict.findings)
    )


def digest_of(fault: Fault) -> str:
    """Equal for likely duplicates, in triage and in the bot's comments alike."""
    return hashlib.sha256(fault.key.encode(errors="replace")).hexdigest()


def set_mark(session: Session, job: Job, mark: Mark | None, maintainer: str | None) -> None:
    """Records a maintainer's opinion of the verdict. None withdraws it.

    It holds for every job that comes to the same conclusion from the same request.
    """
    conclusion = {name: getattr(job, name) for name in ("outcome", "pass_name", "kind", "op")}
    opinion = {"mark": mark, "marked_by": maintainer if mark else None}
    session.execute(update(Job).where(*_alike(job, conclusion)).values(opinion))


def _alike(job: Job, conclusion: Mapping[str, object]) -> list[ColumnElement[bool]]:
    same = [getattr(Job, name).is_not_distinct_from(value) for name, value in conclusion.items()]
    return [Job.fingerprint == job.fingerprint, *same]
