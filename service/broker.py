"""Wakes workers through Celery.

A message names no job. It only tells a worker to take what is first in the database's queue, so
priorities hold, and a message that is lost or delivered twice does no harm.
"""

import logging
import queue
import secrets
import threading
from urllib.parse import parse_qsl, urlencode

from celery import Celery

from service.settings import Settings

TASK = "passblame.work"

log = logging.getLogger(__name__)


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._url = _verifying(settings.broker_url or "memory://localhost/")
        # The in-memory transport is shared by everything in the process.
        self._queue = f"passblame-{secrets.token_hex(4)}" if settings.embedded else "passblame"
        self._wanted: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        self._publisher = self.celery(
            task_publish_retry=False,
            broker_transport_options={
                "max_retries": 0,
                "socket_timeout": 2,
                "socket_connect_timeout": 2,
            },
        )
        threading.Thread(target=self._publish, name="publisher", daemon=True).start()

    def celery(self, **configuration: object) -> Celery:
        app = Celery("passblame", set_as_current=False, fixups=[])
        app.conf.update(
            # These two, unlike `broker_url`, are not overridden by CELERY_BROKER_URL.
            broker_read_url=self._url,
            broker_write_url=self._url,
            task_default_queue=self._queue,
            task_ignore_result=True,
            accept_content=["json"],
            **configuration,
        )
        return app

    def ring(self, jobs: int = 1) -> None:
        """Asks for workers for so many jobs. Never waits: the sweeper makes up for a failure."""
        self._wanted.put(jobs)

    def backlog(self) -> int | None:
        """How many messages wait for a worker, or None if the broker cannot be reached."""
        try:
            with self._publisher.connection_for_write() as connection:
                return int(connection.default_channel.queue_declare(self._queue).message_count)
        except Exception as error:  # Kombu passes on each transport's own exceptions.
            log.warning("cannot reach the broker: %s", error)
            return None

    def close(self) -> None:
        self._wanted.put(None)

    def _publish(self) -> None:
        while (jobs := self._wanted.get()) is not None:
            try:
                for _ in range(jobs):
                    self._publisher.send_task(TASK, ignore_result=True)
            except Exception as error:
                log.warning("cannot wake a worker, so the job waits for the sweeper: %s", error)
                # Each of the others would wait for the same failure.
                while not self._wanted.empty():
                    if self._wanted.get() is None:
                        return


def _verifying(url: str) -> str:
    """Kombu takes any certificate unless told otherwise. The URL's own options come first."""
    if not url.startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(query))
    if options["ssl_cert_reqs"] not in ("none", "CERT_NONE"):
        options.setdefault("ssl_check_hostname", "true")
    return f"{address}?{urlencode(options)}"
