"""Finds what the webhook missed. GitHub never delivers an event again by itself."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import select

from service.context import Service
from service.github import command, inbox, payloads
from service.github.client import GitHub
from service.github.events import summons_of
from service.github.payloads import Event, Issue
from service.github.tables import Repository, Thread
from service.store.database import now, take_turns

FIRST_LOOK_BACK = timedelta(days=1)
# For clocks that differ, and for lists that lag behind events.
_OVERLAP = timedelta(minutes=10)


def make_due(service: Service, github: GitHub) -> None:
    with service.database.transaction() as session:
        take_turns(session, "github repositories")
        moment = now(session)
        for name in github.settings.listed:
            if (row := session.get(Repository, name)) is None:
                session.add(row := Repository(name=name, read_until=moment - FIRST_LOOK_BACK))
            row.due_at = moment


def due(service: Service, github: GitHub) -> list[str]:
    listed = select(Repository.name).where(Repository.name.in_(github.settings.listed))
    with service.database.read() as session:
        return list(session.scalars(listed.where(Repository.due_at <= now(session))))


def catch_up(service: Service, github: GitHub, repository: str) -> None:
    """Puts the missed events into the inbox. If this raises, the next try starts no later."""
    with service.database.transaction() as session:
        row, start = session.get_one(Repository, repository), now(session)
        row.due_at = start + timedelta(seconds=github.settings.catch_up_seconds)
    since = row.read_until - _OVERLAP
    for find in (_commands, _new_issues, _labelled_issues):
        for event in find(service, github, repository, since):
            if not isinstance(summons := summons_of(event, github.settings), str):
                inbox.store(service, summons)
    with service.database.transaction() as session:
        session.get_one(Repository, repository).read_until = start


def _commands(service: Service, github: GitHub, name: str, since: datetime) -> Iterator[Event]:
    for comment in github.comments_since(name, since):
        # An edit of an old comment commands nothing.
        if not (comment.user and _is_since(comment.created_at, since)):
            continue
        missed = command.find(comment.body) and not inbox.has_command(service, comment.id)
        if missed and (issue := github.issue_of(name, comment)):
            yield _event(name, "created", issue, sender=comment.user, comment=comment)


def _new_issues(service: Service, github: GitHub, name: str, since: datetime) -> Iterator[Event]:
    if github.settings.on_new_issues:
        for issue in filter(partial(_is_unseen, service, name), github.issues_since(name, since)):
            if issue.user and _is_since(issue.created_at, since):
                yield _event(name, "opened", issue, sender=issue.user)


def _labelled_issues(
    service: Service, github: GitHub, name: str, since: datetime
) -> Iterator[Event]:
    if github.settings.label is None:
        return
    changed = github.issues_since(name, since, labels=github.settings.label)
    for issue in filter(partial(_is_unseen, service, name), changed):
        for step in github.history(name, issue.number):
            if step.event == "labeled" and step.actor and _is_since(step.created_at, since):
                yield _event(name, "labeled", issue, sender=step.actor, label=step.label)


def _is_unseen(service: Service, repository: str, issue: Issue) -> bool:
    with service.database.read() as session:
        return session.get(Thread, (repository, issue.number)) is None


def _is_since(moment: datetime | None, since: datetime) -> bool:
    return moment is not None and moment >= since


def _event(repository: str, action: str, issue: Issue, **parts: object) -> Event:
    """Under the listed name, which GitHub still leads to the repository after a rename."""
    place = payloads.Repository(full_name=repository)
    return Event.model_validate({"action": action, "repository": place, "issue": issue, **parts})
