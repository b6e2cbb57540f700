"""Makes up for whatever a crash or the broker lost, and drops what has expired."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import update

from service import access, lifecycle
from service.context import Service
from service.store import files
from service.store.database import UNAVAILABLE, cause, now
from service.store.tables import Job

# A woken worker goes on until the queue is empty, so a few messages a sweep are plenty.
MAX_RINGS = 16

log = logging.getLogger(__name__)


def sweep(service: Service) -> None:
    with service.database.transaction() as session:
        lifecycle.recover(service, session)
        waiting = lifecycle.waiting(session)
    if waiting and service.broker.backlog() == 0:
        service.broker.ring(min(waiting, MAX_RINGS))


def expire(service: Service) -> None:
    with service.database.transaction() as session:
        moment = now(session)
        counted_out = Job.address.is_not(None) & (Job.created_at < moment - access.RATE_WINDOW)
        session.execute(update(Job).where(counted_out).values(address=None))
        if days := service.settings.snapshot_days:
            files.expire(session, moment - timedelta(days=days))


@contextmanager
def repeating(service: Service, chores: Sequence[Callable[[Service], None]]) -> Iterator[None]:
    """Runs each chore on a thread of its own, so that a slow one delays no other."""
    stop = threading.Event()

    def repeat(chore: Callable[[Service], None]) -> None:
        while not stop.is_set():
            try:
                chore(service)
            except UNAVAILABLE as error:
                log.warning("cannot reach the database: %s", cause(error))
            except Exception:
                log.exception("periodic work failed")
            stop.wait(service.settings.sweep_seconds)

    threads = [threading.Thread(target=repeat, args=[chore], daemon=True) for chore in chores]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(timeout=5)
