"""Stores a delivery, and answers it: with a job, a retraction, or what the report lacks."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import httpx
from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from passblame.errors import RequestError
from service import submission
from service.access import Caller
from service.context import Service
from service.errors import RefusedError
from service.github import command, threads
from service.github.client import GitHub
from service.github.events import Summons
from service.github.rest import GitHubError
from service.github.tables import Delivery, Thread
from service.store.database import now, take_turns

MOST_FETCHES = 24
"""Most of a day's tries at a file that GitHub withholds."""
# A person can have GitHub deliver an event again for three days.
_REMEMBERED = timedelta(days=30)

log = logging.getLogger(__name__)

Change = Callable[[Session, Thread], None]


def store(service: Service, summons: Summons, delivery_id: str = "", body: bytes = b"") -> bool:
    """False for an event that came before, by the webhook or by catching up."""
    if summons.comment_id is not None:
        digest = _digest_of_command(summons.comment_id)
    else:
        digest = hashlib.sha256(
            body or f"{summons.repository}#{summons.issue}".encode()
        ).hexdigest()
    delivery_id = delivery_id or digest
    with service.database.transaction() as session:
        take_turns(session, "github delivery")
        same = or_(Delivery.id == delivery_id, Delivery.digest == digest)
        if session.scalar(select(Delivery.number).where(same)) is not None:
            return False
        moment = now(session)
        old = Delivery.received_at < moment - _REMEMBERED
        session.execute(delete(Delivery).where(old, Delivery.due_at.is_(None)))
        session.add(
            Delivery(
                id=delivery_id,
                digest=digest,
                received_at=moment,
                summons=summons.model_dump(mode="json"),
                due_at=moment,
            )
        )
        return True


def has_command(service: Service, comment_id: int) -> bool:
    query = select(Delivery.number).where(Delivery.digest == _digest_of_command(comment_id))
    with service.database.read() as session:
        return session.scalar(query) is not None


def _digest_of_command(comment_id: int) -> str:
    return hashlib.sha256(f"comment {comment_id}".encode()).hexdigest()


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
        close(service, delivery, None)
        return
    try:
        change = _change(service, summons, transport, delivery.refusals)
    except command.WithheldError as error:
        with service.database.transaction() as session:
            if summons.asked and error.essential and (thread := threads.of(session, summons)):
                threads.announce_delay(session, thread, str(error))
        raise
    close(service, delivery, change)
    if summons.comment_id is not None:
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
        if change and (thread := threads.of(session, summons)):
            change(session, thread)


def _change(
    service: Service, summons: Summons, transport: httpx.BaseTransport | None, tried: int
) -> Change:
    order = command.find(summons.comment) or command.Command()
    if order.retracts:
        return lambda session, thread: threads.retract(session, thread, summons)
    # Work that nobody asked for waits behind maintainers', within the limits for strangers.
    caller = Caller(maintainer=summons.asked, name=summons.user, address=f"github:{summons.user}")
    # Whoever set the bot to act unasked wants that, even with the anonymous form switched off.
    service = replace(service, settings=service.settings.model_copy(update={"anonymous": True}))
    try:
        request, notes = command.request_for(
            summons.report,
            order,
            releases=summons.releases,
            filed=summons.filed,
            transport=transport,
            tried=tried,
            most_tries=MOST_FETCHES,
        )
        prepared = submission.prepare(service, request, caller)
    except (RequestError, RefusedError) as error:
        problem, usage = str(error), error.field == "command"
        log.info("report not taken", extra={"issue": summons.url, "detail": problem[:300]})
        return lambda session, thread: threads.refuse(
            session, thread, summons, problem, usage=usage
        )

    def start(session: Session, thread: Thread) -> None:
        job = submission.enqueue(service, session, prepared, origin=summons.url)
        threads.await_job(session, thread, summons, job, notes)

    return start
