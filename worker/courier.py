"""The bot's side of a worker: fills and answers the inbox, and delivers the outbox."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from functools import partial
from http import HTTPStatus
from typing import TypeVar

import httpx
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from passblame.errors import SetupError
from service import sweeper
from service.context import Service
from service.errors import RefusedError
from service.github import catching_up, inbox, threads
from service.github.client import GitHub
from service.github.command import WithheldError
from service.github.rest import GitHubError
from service.github.settings import load_github_settings
from service.github.tables import Delivery, Thread, Turn
from service.store.database import UNAVAILABLE, now, take_turns

FIRST_WAIT = 15
LONGEST_WAIT = 3600
MOST_REFUSALS = 30
"""About a day's tries, in which someone can mend the App's permissions."""
# A request that began just before the lease ran out must be over before the next holder looks.
_REQUEST_SECONDS = 45

log = logging.getLogger(__name__)

Row = TypeVar("Row", Delivery, Thread)


@contextmanager
def running_courier(service: Service) -> Iterator[None]:
    settings = load_github_settings()
    if not settings.enabled:
        yield
        return
    with closing(GitHub(settings)) as github:
        courier = Courier(service, github)
        with sweeper.repeating(service, [lambda _: courier.work(catch_up=True)]):
            yield


class _TurnOverError(Exception):
    """The lease went to another worker, or a rate limit has begun."""


class Courier:
    def __init__(
        self, service: Service, github: GitHub, transport: httpx.BaseTransport | None = None
    ) -> None:
        self._service = service
        self._github = github
        self._transport = transport
        self._name = secrets.token_hex(16)
        self._has_turn = False
        self._just_started = True
        github.before_request = self._hold_turn

    def work(self, *, catch_up: bool = False) -> None:
        """Does all that is due, unless another worker is at it."""
        try:
            # Where the webhook would refuse an event, none must come in by the back door.
            if catch_up and self._service.confinement_problem is None:
                self._catch_up()
            while self._step():
                pass
        except _TurnOverError:
            return
        self._end_turn()

    def _catch_up(self) -> None:
        if self._just_started:
            catching_up.make_due(self._service, self._github)
            self._just_started = False
        for repository in catching_up.due(self._service, self._github):
            self._hold_turn()
            try:
                catching_up.catch_up(self._service, self._github, repository)
            except GitHubError as error:
                log.warning("cannot catch up: %s", error, extra={"repository": repository})
                self._respect(error)

    def _step(self) -> bool:
        with self._service.database.read() as session:
            result = session.scalar(select(Thread).where(threads.has_result()).limit(1))
            delivery = session.scalar(_due(session, Delivery).order_by(Delivery.number))
            thread = session.scalar(_due(session, Thread).order_by(Thread.due_at))
        if result:
            self._word(result)
        elif thread or delivery:
            self._hold_turn()
            # Comments go first, so that no flood of deliveries holds one up, unless a
            # command that may retract this very comment is waiting.
            if delivery and (thread is None or _is_about(delivery, thread)):
                self._answer(delivery)
            elif thread:
                self._deliver(thread)
        return bool(result or thread or delivery)

    def _word(self, result: Thread) -> None:
        with self._service.database.transaction() as session:
            same = (Thread.repository == result.repository) & (Thread.issue == result.issue)
            query = select(Thread).where(same, threads.has_result()).with_for_update()
            if (thread := session.scalar(query)) is None:
                return
            try:
                threads.word_result(self._service, session, thread)
            except UNAVAILABLE:
                raise
            except Exception:  # Or this result would hold up every other.
                log.exception("cannot put a result into words", extra={"job": thread.job_id})
                threads.report_failure(session, thread, "the bot itself went wrong: see its log")

    def _answer(self, delivery: Delivery) -> None:
        # Counted first, so that a report that kills its worker is not read for ever.
        with self._service.database.transaction() as session:
            row = session.get_one(Delivery, delivery.number, with_for_update=True)
            if row.due_at is None:
                return
            row.attempts, row.refusals = row.attempts + 1, row.refusals + 1
            row.due_at = _next_try(session, row.attempts)
        try:
            if delivery.refusals >= MOST_REFUSALS:
                log.error("delivery dropped after many tries", extra={"delivery": delivery.id})
                inbox.close(self._service, delivery, None)
            else:
                inbox.answer(self._service, self._github, delivery, self._transport)
        except (_TurnOverError, *UNAVAILABLE) as error:
            self._postpone(delivery, error)
            raise
        except (GitHubError, RefusedError, SetupError, WithheldError) as error:
            log.warning("delivery must wait: %s", error, extra={"delivery": delivery.id})
            self._postpone(delivery, error)
            self._respect(error)
        except Exception:  # One bad delivery must not hold up the others.
            log.exception("cannot answer a delivery", extra={"delivery": delivery.id})

    def _postpone(self, delivery: Delivery, error: Exception) -> None:
        with self._service.database.transaction() as session:
            row = session.get_one(Delivery, delivery.number, with_for_update=True)
            if _is_outage(error):
                row.refusals -= 1
            if isinstance(error, WithheldError) and row.due_at is not None:
                row.due_at = max(row.due_at, now(session) + timedelta(seconds=error.retry_after))

    def _deliver(self, due: Thread) -> None:
        with self._service.database.read() as session:
            thread = session.get_one(Thread, (due.repository, due.issue))
        if thread.due_at is None or thread.body is None:
            return  # The last holder delivered it just now.
        place = {"issue": f"{thread.repository}#{thread.issue}"}
        put = partial(self._github.put_comment, thread.repository, thread.issue, thread.body)
        try:
            comment_id = put(known=thread.comment_id, create=not thread.retracted)
        except GitHubError as error:
            with self._service.database.transaction() as session:
                if (row := _locked(session, thread)).body == thread.body:
                    row.attempts, row.error = row.attempts + 1, str(error)
                    row.refusals += not error.passing
                    hopeless = error.status == HTTPStatus.GONE or row.refusals >= MOST_REFUSALS
                    row.due_at = None if hopeless else _next_try(session, row.attempts)
            what = "dropped" if row.due_at is None else "must wait"
            log.warning("comment %s: %s", what, error, extra=place)
            self._respect(error)
            return
        with self._service.database.transaction() as session:
            row = _locked(session, thread)
            row.comment_id = comment_id
            if row.body == thread.body:
                row.due_at = row.error = None
        log.info("comment delivered", extra=place)

    def _hold_turn(self) -> None:
        """Takes or renews the lease. Called before each request, so only the holder sends any."""
        with self._service.database.transaction() as session:
            take_turns(session, "github turn")
            moment, turn = now(session), session.get(Turn, 1)
            if turn is not None and turn.holder != self._name and turn.until > moment:
                raise _TurnOverError
            lease = max(self._service.settings.lease_seconds, _REQUEST_SECONDS)
            session.merge(Turn(id=1, holder=self._name, until=moment + timedelta(seconds=lease)))
        self._has_turn = True

    def _end_turn(self, pause: float = 0) -> None:
        if not self._has_turn:
            return
        with self._service.database.transaction() as session:
            take_turns(session, "github turn")
            turn = session.get_one(Turn, 1)
            if turn.holder == self._name:
                turn.holder, turn.until = None, now(session) + timedelta(seconds=pause)
        self._has_turn = False

    def _respect(self, error: Exception) -> None:
        """A rate limit stops every worker's requests, not only the one that met it."""
        if isinstance(error, GitHubError) and error.pause is not None:
            self._end_turn(error.pause)
            raise _TurnOverError


def _due(session: Session, table: type[Row]) -> Select[Row]:
    return select(table).where(table.due_at <= now(session)).limit(1)


def _is_about(delivery: Delivery, thread: Thread) -> bool:
    summons = delivery.summons or {}
    return (summons.get("repository"), summons.get("issue")) == (thread.repository, thread.issue)


def _locked(session: Session, thread: Thread) -> Thread:
    return session.get_one(Thread, (thread.repository, thread.issue), with_for_update=True)


def _next_try(session: Session, attempts: int) -> datetime:
    wait = min(FIRST_WAIT * 2 ** min(attempts - 1, 20), LONGEST_WAIT)
    return now(session) + timedelta(seconds=wait)


def _is_outage(error: Exception) -> bool:
    """These are waited out, however long they take."""
    if isinstance(error, GitHubError):
        return error.passing
    return isinstance(error, (_TurnOverError, SetupError, *UNAVAILABLE))
