"""What triage asks of the jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Mapped, Session, defer

from passblame.compiler.toolchain import version_key
from passblame.model.findings import Kind
from passblame.verdict import Outcome
from service.store import jobs
from service.store.tables import Job, Mark

PAGE = 50
_MOST_GROUPS = 20
_FAULT = (Job.pass_name, Job.kind, Job.op)


@dataclass(frozen=True, kw_only=True)
class Selection:
    outcome: Outcome | None = None
    pass_name: str | None = None
    release: str | None = None
    like: int | None = None
    """The number of a job: selects its likely duplicates."""


@dataclass(frozen=True)
class Group:
    """Jobs with one culprit, kind and op."""

    pass_name: str | None
    kind: Kind | None
    op: str | None
    jobs: int
    latest_number: int
    latest_at: datetime


@dataclass(frozen=True)
class Tally:
    right: int
    wrong: int
    unmarked: int


def listing(session: Session, wanted: Selection, before: int | None) -> jobs.Page:
    query = select(Job).options(defer(Job.options), defer(Job.verdict_json))
    query = query.where(*_conditions(session, wanted))
    if before is not None:
        query = query.where(Job.number < before)
    found = session.scalars(query.order_by(Job.number.desc()).limit(PAGE + 1)).all()
    return jobs.Page(found[:PAGE], found[PAGE - 1].number if len(found) > PAGE else None)


def duplicates(session: Session, wanted: Selection) -> list[Group]:
    """The largest groups first. A verdict that is marked wrong belongs to none."""
    query = (
        select(*_FAULT, func.count(), func.max(Job.number), func.max(Job.created_at))
        .where(*_conditions(session, wanted), *_accusing())
        .group_by(*_FAULT)
        .having(func.count() > 1)
        .order_by(func.count().desc(), func.max(Job.number).desc())
        .limit(_MOST_GROUPS)
    )
    return [Group(*row) for row in session.execute(query)]


def twins(session: Session, job: Job) -> int:
    """How many other jobs are likely duplicates of this one."""
    query = select(func.count()).where(*_same_fault(job), Job.number != job.number)
    return session.execute(query).scalar_one()


def tally(session: Session, wanted: Selection) -> Tally:
    right, wrong, unmarked = (
        func.count().filter(Job.mark == mark) for mark in (Mark.RIGHT, Mark.WRONG, None)
    )
    query = select(right, wrong, unmarked)
    query = query.where(Job.outcome.is_not(None), *_conditions(session, wanted))
    return Tally(*session.execute(query).one())


def pass_names(session: Session) -> Sequence[str]:
    return _distinct(session, Job.pass_name)


def releases(session: Session) -> Sequence[str]:
    return sorted(_distinct(session, Job.release), key=version_key, reverse=True)


def _distinct(session: Session, column: Mapped[str | None] | Mapped[str]) -> list[str]:
    """In order. It hops from each value to the next, where DISTINCT would pass every job."""
    found = select(func.min(column).label("value")).where(column > "").cte(recursive=True)
    following = select(func.min(column)).where(column > found.c.value).scalar_subquery()
    found = found.union_all(select(following).where(found.c.value.is_not(None)))
    return list(filter(None, session.scalars(select(found.c.value))))


def _conditions(session: Session, wanted: Selection) -> list[ColumnElement[bool]]:
    columns = (
        (Job.outcome, wanted.outcome),
        (Job.pass_name, wanted.pass_name),
        (Job.release, wanted.release),
    )
    conditions = [column == value for column, value in columns if value is not None]
    if wanted.like is not None:
        model = session.get(Job, wanted.like)
        conditions += _same_fault(model) if model else [Job.number == wanted.like]
    return conditions


def _same_fault(job: Job) -> list[ColumnElement[bool]]:
    same = [column.is_not_distinct_from(getattr(job, column.key)) for column in _FAULT]
    return [*same, *_accusing()]


def _accusing() -> list[ColumnElement[bool]]:
    return [Job.pass_name.is_not(None), Job.mark.is_distinct_from(Mark.WRONG)]
