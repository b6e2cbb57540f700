"""`passblame worker`"""

import argparse
import logging
import os
import signal
import sys
import threading
import time
from contextlib import closing

from passblame import sandbox
from passblame.errors import SetupError
from service import logs
from service.app import open_service
from service.commands.common import add_data_dir, reporting_errors
from service.context import Service
from service.settings import Settings, load_settings
from service.store import schema
from service.store.database import UNAVAILABLE, cause
from worker.scratch import scratch_folder
from worker.tasks import STOP_SECONDS, running_worker

log = logging.getLogger(__name__)


def main(argv: list[str]) -> int:
    """Run jobs for the service at PASSBLAME_DATABASE_URL and PASSBLAME_BROKER_URL."""
    parser = argparse.ArgumentParser(prog="passblame worker", description=main.__doc__)
    parser.add_argument("--concurrency", type=int, metavar="N", help="jobs at a time (default: 2)")
    parser.add_argument(
        "--unconfined",
        action="store_true",
        help="start even where analyses cannot be confined: only if you trust every submitter",
    )
    parser.add_argument(
        "--check", action="store_true", help="only test the database and the broker, and exit"
    )
    add_data_dir(parser)
    return reporting_errors(lambda: _run(parser.parse_args(argv)))


def _run(args: argparse.Namespace) -> int:
    settings = load_settings(concurrency=args.concurrency, data_dir=getattr(args, "data_dir", None))
    if settings.embedded:
        raise SetupError("a worker needs PASSBLAME_BROKER_URL: without it, `serve` runs the jobs")
    logs.configure(settings)
    return _check(settings) if args.check else _consume(settings, unconfined=args.unconfined)


def _check(settings: Settings) -> int:
    with closing(open_service(settings)) as service:
        if problem := _database_problem(service):
            log.warning("%s", problem)
        return 1 if problem or service.broker.backlog() is None else 0


def _consume(settings: Settings, *, unconfined: bool) -> int:
    # This worker cannot know who reaches the API, so it has no loopback to retreat to.
    if problem := sandbox.confinement_problem():
        if not unconfined:
            raise SetupError(f"analyses cannot be confined here (see --unconfined): {problem}")
        log.warning("running analyses unconfined: %s", problem)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    with closing(open_service(settings, problem)) as service:
        while obstacle := _database_problem(service):
            log.warning("waiting: %s", obstacle)
            time.sleep(2)
        with scratch_folder(), running_worker(service) as consumer:
            log.info("worker ready", extra={"concurrency": settings.concurrency})
            # A signal that lands on another thread does not wake this one from an endless wait.
            while consumer.is_alive():
                consumer.join(0.5)
    log.error("the worker stopped consuming")
    return 1


def _stop(*_: object) -> None:
    """Hands the jobs back. A thread that is stuck must not keep the process after that."""
    limit = threading.Timer(STOP_SECONDS + 5, os._exit, [0])
    limit.daemon = True
    limit.start()
    sys.exit(0)


def _database_problem(service: Service) -> str | None:
    try:
        with service.database.read() as session:
            return None if schema.is_current(session) else "the database needs `passblame migrate`"
    except UNAVAILABLE as error:
        return f"cannot reach the database: {cause(error)}"
