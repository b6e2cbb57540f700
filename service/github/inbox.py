"""Answers one stored delivery: with a job, a retraction, or what the report lacks."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import httpx
from sqlalchemy.orm import Session

from passblame.errors import RequestError
from service import submission
from service.access import Caller
from service.context import Service
from service.errors import RefusedError
from service.github import command, threads
from service.github.client import GitHub, GitHubError
from service.github.events import Summons
from service.github.tables import Delivery, Thread

log = logging.getLogger(__name__)

Change = Callable[[Session, Thread], None]


def answer(
    service: Service, github: GitHub, delivery: Delivery, transport: httpx.BaseTransport | None
) -> None:
    """Raises where a later try may work. `transport` is for the report's attachments."""
    summons = Summons.model_validate(delivery.summons)
    with service.database.read() as session:
        heeded = threads.heeds(session.get(Thread, (summons.repository, summons.issue)), summons)
    if heeded and summons.asked:
        heeded = github.is_maintainer(summons.repository, summons.user, summons.association)
    if not heeded:
        log.info("delivery is outdated, or not a maintainer's", extra={"issue": summons.url})
    close(service, delivery, _change(service, summons, transport) if heeded else None)
    if heeded and summons.comment_id is not None:
        with suppress(GitHubError):  # A courtesy: the comment is the answer.
            github.acknowledge(summons.repository, summons.comment_id)


def close(service: Service, delivery: Delivery, change: Change | None) -> None:
    """Makes the change and marks the delivery as answered, both or neither."""
    with service.database.transaction() as session:
        row = session.get(Delivery, delivery.number, with_for_update=True)
        if row is None or row.due_at is None:
            return
        summons = Summons.model_validate(row.summons)
        row.summons = row.due_at = None
        if change and (thread := threads.taken_over(session, summons)):
            change(session, thread)


def _change(service: Service, summons: Summons, transport: httpx.BaseTransport | None) -> Change:
    order = command.find(summons.comment) or command.Command()
    if order.retracts:
        return lambda session, thread: threads.retract(session, thread, summons.user)
    # Work that nobody asked for waits behind maintainers', within the limits for strangers.
    caller = Caller(maintainer=summons.asked, name=summons.user, address=f"github:{summons.user}")
    # Whoever set the bot to act unasked wants that, even with the anonymous form switched off.
    service = replace(service, settings=service.settings.model_copy(update={"anonymous": True}))
    try:
        request, notes = command.request_for(
            summons.report, order, releases=summons.releases, transport=transport
        )
        prepared = submission.prepare(service, request, caller)
    except (RequestError, RefusedError) as error:
        problem, usage = str(error), error.field == "command"
        log.info("report not taken", extra={"issue": summons.url, "detail": problem[:300]})
        return lambda session, thread: threads.refuse(session, thread, problem, usage=usage)

    def start(session: Session, thread: Thread) -> None:
        job = submission.enqueue(service, session, prepared, origin=summons.url)
        threads.await_job(thread, job, notes)

    return start
