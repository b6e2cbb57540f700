"""What triage asks of the jobs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sqlalchemy import ColumnElement, Select, func, null, select
from sqlalchemy.orm import Mapped, Session, defer

from passblame.compiler.toolchain import version_key
from passblame.verdict import Outcome
from service.store import jobs
from service.store.tables import FindingRow, Job, JobStatus, Mark

PAGE = 50
_MOST_GROUPS = 20
_REPORT = func.coalesce(Job.first_number, Job.number)
"""Equal for a job and all its reruns, which together are one report of a fault."""
_BELIEVED = Job.mark.is_distinct_from(Mark.WRONG)


@dataclass(frozen=True, kw_only=True)
class Selection:
    outcome: Outcome | None = None
    pass_name: str | None = None
    release: str | None = None
    status: JobStatus | None = None
    mark: Mark | Literal["none"] | None = None
    """`none` selects the verdicts that nobody has marked."""
    like: int | None = None
    """The number of a job: selects the jobs with its fault, those marked wrong too."""


@dataclass(frozen=True)
class Group:
    """The selected jobs that have one fault."""

    latest: Job
    jobs: int
    wrong: int
    """How many of them are marked wrong."""
    reports: int
    """How many of the rest there are, if a job and its reruns count as one."""

    @property
    def reruns(self) -> int:
        return self.jobs - self.wrong - self.reports


@dataclass(frozen=True)
class Tally:
    right: int
    wrong: int
    unmarked: int


def listing(session: Session, wanted: Selection, before: int | None) -> jobs.Page:
    query = _light().where(*_conditions(session, wanted))
    if before is not None:
        query = query.where(Job.number < before)
    found = session.scalars(query.order_by(Job.number.desc()).limit(PAGE + 1)).all()
    return jobs.Page(found[:PAGE], found[PAGE - 1].number if len(found) > PAGE else None)


def duplicates(session: Session, wanted: Selection) -> list[Group]:
    """The faults that were reported more than once, the most reported first."""
    latest, wrong = func.max(Job.number), func.count().filter(Job.mark == Mark.WRONG)
    reports = func.count(_REPORT.distinct()).filter(_BELIEVED).label("reports")
    # SQLite would answer IS NOT NULL by passing every job.
    counted = (
        select(latest.label("latest"), func.count(), wrong, reports)
        .where(Job.fault_key > "", *_conditions(session, wanted, counting=True))
        .group_by(Job.fault_key)
        .subquery()
    )
    query = select(counted).where(counted.c.reports > 1)
    query = query.order_by(counted.c.reports.desc(), counted.c.latest.desc()).limit(_MOST_GROUPS)
    counts = {number: rest for number, *rest in session.execute(query)}
    found = {job.number: job for job in session.scalars(_light().where(Job.number.in_(counts)))}
    return [Group(found[number], *rest) for number, rest in counts.items() if number in found]


def twins(session: Session, job: Job) -> int:
    """How many other reports have this job's fault."""
    if job.fault_key is None:
        return 0
    others = (Job.fault_key == job.fault_key, _BELIEVED, _REPORT.not_in([job.report_number]))
    return session.execute(select(func.count(_REPORT.distinct())).where(*others)).scalar_one()


def reruns(session: Session, job: Job) -> Sequence[Job]:
    """The latest ones."""
    query = _light().where(Job.rerun_of == job.id).order_by(Job.number.desc())
    return session.scalars(query.limit(_MOST_GROUPS)).all()


def originals(session: Session, listed: Sequence[Job]) -> dict[str, Job]:
    """The jobs that these are reruns of, by id. One that was deleted is missing."""
    ids = {job.rerun_of for job in listed if job.rerun_of}
    return {job.id: job for job in session.scalars(_light().where(Job.id.in_(ids)))} if ids else {}


def with_findings(session: Session, listed: Sequence[Job]) -> set[str]:
    """The ids of those whose verdict has a finding, harmless ones included."""
    ids = [job.id for job in listed]
    return set(session.scalars(select(FindingRow.job_id).where(FindingRow.job_id.in_(ids))))


def tally(session: Session, wanted: Selection) -> Tally:
    """It passes over a filter by mark, under which it could only say 0% or 100%."""
    right, wrong, unmarked = (
        func.count().filter(Job.mark == mark) for mark in (Mark.RIGHT, Mark.WRONG, None)
    )
    conditions = _conditions(session, replace(wanted, mark=None), counting=True)
    query = select(right, wrong, unmarked).where(Job.outcome.is_not(None), *conditions)
    return Tally(*session.execute(query).one())


def numbered(session: Session, number: int) -> Job | None:
    return session.scalar(_light().where(Job.number == number))


def pass_names(session: Session) -> Sequence[str]:
    return _distinct(session, Job.pass_name)


def releases(session: Session) -> Sequence[str]:
    return sorted(_distinct(session, Job.release), key=version_key, reverse=True)


def _light() -> Select[Job]:
    return select(Job).options(defer(Job.options), defer(Job.verdict_json))


def _distinct(session: Session, column: Mapped[str | None] | Mapped[str]) -> list[str]:
    """In order. It hops from each value to the next, where DISTINCT would pass every job."""
    found = select(func.min(column).label("value")).where(column > "").cte(recursive=True)
    following = select(func.min(column)).where(column > found.c.value).scalar_subquery()
    found = found.union_all(select(following).where(found.c.value.is_not(None)))
    return list(filter(None, session.scalars(select(found.c.value))))


def _conditions(
    session: Session, wanted: Selection, *, counting: bool = False
) -> list[ColumnElement[bool]]:
    """A count has to stay on the one index that holds all its columns.

    SQLite would prefer a filter's own index and then read each row, so for `counting` the column
    is wrapped in a function, which no index serves.
    """
    columns = (
        (Job.outcome, wanted.outcome),
        (Job.pass_name, wanted.pass_name),
        (Job.release, wanted.release),
        (Job.status, wanted.status),
        (Job.mark, wanted.mark),
    )
    conditions: list[ColumnElement[bool]] = []
    for column, value in columns:
        tested = func.coalesce(column, null()) if counting else column
        if column is Job.mark and value == "none":
            conditions += [tested.is_(None), Job.outcome.is_not(None)]
        elif value is not None:
            conditions.append(tested == value)
    if wanted.like is not None:
        key = session.scalar(select(Job.fault_key).where(Job.number == wanted.like))
        conditions.append(Job.fault_key == key if key else Job.number == wanted.like)
    return conditions
