"""The Celery task, and the worker that runs it. The embedded mode uses the same ones."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from service import lifecycle, logs
from service.broker import TASK
from service.context import Service
from service.store.database import UNAVAILABLE, cause
from worker.attempt import Attempt
from worker.courier import running_courier

STOP_SECONDS = 8

_IN_MEMORY = {
    "worker_prefetch_multiplier": 0,
    "broker_transport_options": {"polling_interval": 0.05},
}
_ON_REDIS = {
    # Together, these keep a busy worker from holding a message that an idle one could take.
    "task_acks_late": True,
    "worker_prefetch_multiplier": 1,
    "broker_transport_options": {
        # Acks stay in this process. One that failed to reach Redis would use up its slot for
        # good, and the worker would never read from Redis again.
        "ack_emulation": False,
        "socket_keepalive": True,
        "socket_timeout": 10,
        "socket_connect_timeout": 5,
    },
}

log = logging.getLogger(__name__)


def work(service: Service, stopping: threading.Event | None = None) -> None:
    """Runs jobs until the queue is empty."""
    stopping = stopping or threading.Event()
    while not stopping.is_set():
        try:
            with service.database.transaction() as session:
                claimed = lifecycle.claim(service, session)
        except UNAVAILABLE as error:
            log.warning("cannot reach the database: %s", cause(error))
            return
        if claimed is None:
            return
        job, lease = claimed
        outer = logs.current_job.set(job.id)
        try:
            log.info("job started", extra={"attempt": job.attempts, "release": job.release})
            Attempt(service, job, lease, stopping).run()
        finally:
            logs.current_job.reset(outer)


@contextmanager
def running_worker(service: Service) -> Iterator[threading.Thread]:
    """Consumes on a thread. On the way out, running jobs are handed back to the queue."""
    stopping = threading.Event()
    app = service.broker.celery(
        **(_IN_MEMORY if service.settings.embedded else _ON_REDIS),
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
    )

    def task() -> None:
        work(service, stopping)

    app.task(task, name=TASK, shared=False)
    app.set_default()  # The pool's threads look for the task there, so a process has one worker.
    # Threads are enough: the work is done in the engine's children, which it limits itself.
    controller = app.WorkController(
        pool_cls="threads",
        concurrency=service.settings.concurrency,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    thread = threading.Thread(target=controller.start, name="celery", daemon=True)
    thread.start()
    try:
        with running_courier(service):
            yield thread
    finally:
        stopping.set()
        # Celery's own stop would wait for a broker that may be down.
        closing = threading.Thread(target=controller.stop, daemon=True)
        closing.start()
        closing.join(STOP_SECONDS)
