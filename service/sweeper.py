"""Makes up for whatever a crash or the broker lost, and drops what has expired."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from sqlalchemy import update

from service import access, lifecycle
from service.context import Service
from service.store import files
from service.store.database import UNAVAILABLE, cause, now
from service.store.tables import Job

# A woken worker goes on until the queue is empty, so a few messages a sweep are plenty.
MAX_RINGS = 16

log = logging.getLogger(__name__)


class Sweeper:
    """Takes a job from a silent worker only once it has listened for a whole lease.

    While the database was away, no worker could renew, and the sweeper may be the first one back.
    """

    def __init__(self) -> None:
        self._listened: tuple[datetime, datetime] | None = None
        """From when until when the database has answered every sweep."""

    def sweep(self, service: Service) -> None:
        settings = service.settings
        lease = timedelta(seconds=settings.lease_seconds)
        listened, self._listened = self._listened, None
        with service.database.transaction() as session:
            moment = now(session)
            since, last = listened or (moment, moment)
            # A frozen database or a sleeping machine raises no error.
            if moment - last > timedelta(seconds=settings.sweep_seconds) + lease / 2:
                since = moment
            if moment - since >= lease:
                lifecycle.recover(service, session, moment)
            waiting = lifecycle.waiting(session)
        self._listened = since, moment
        if waiting and service.broker.backlog() == 0:
            service.broker.ring(min(waiting, MAX_RINGS))


def expire(service: Service) -> None:
    with service.database.transaction() as session:
        moment = now(session)
        # SQLite would answer IS NOT NULL by reading every job.
        counted_out = (Job.address >= "") & (Job.created_at < moment - access.RATE_WINDOW)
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
