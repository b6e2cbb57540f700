"""`passblame serve`"""

import argparse
import logging
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import uvicorn
from filelock import FileLock, Timeout

from passblame import sandbox
from passblame.errors import SetupError
from service import lifecycle, logs
from service.app import create_app, open_service
from service.commands.common import add_data_dir, reporting_errors
from service.context import Service, exposure
from service.settings import Settings, load_settings
from service.store import schema
from worker.scratch import scratch_folder
from worker.tasks import running_worker

log = logging.getLogger(__name__)


def main(argv: list[str]) -> int:
    """Serve the API and the pages. Without PASSBLAME_BROKER_URL, run the jobs too."""
    parser = argparse.ArgumentParser(prog="passblame serve", description=main.__doc__)
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, metavar="N", help="default: 8000; 0 takes a free one")
    add_data_dir(parser)
    args = parser.parse_args(argv)
    return reporting_errors(lambda: serve(load_settings(**vars(args))))


def serve(settings: Settings, /) -> int:
    logs.configure(settings)
    problem = sandbox.confinement_problem()
    if problem is not None:
        if exposed := exposure(settings):
            raise SetupError(
                f"{exposed}, so others could send modules, but analyses cannot be confined here: "
                f"{problem}. Use a machine that can confine them, or serve on 127.0.0.1 with no "
                "PASSBLAME_PUBLIC_URL."
            )
        log.warning("serving this machine only, because analyses cannot be confined: %s", problem)

    # Uvicorn raises the signal again after its own shutdown. By default, that would end the
    # process before its running jobs were handed back.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings))
        service = stack.enter_context(closing(open_service(settings, problem)))
        schema.migrate(service.database)
        if settings.embedded:
            stack.enter_context(_embedded_worker(service))
        config = uvicorn.Config(
            create_app(service),
            log_config=None,
            access_log=False,
            forwarded_allow_ips=settings.trusted_proxies,
            timeout_graceful_shutdown=2,
        )
        host, port = listener.getsockname()[:2]
        shown = f"[{host}]" if listener.family == socket.AF_INET6 else host
        print(f"passblame is serving on http://{shown}:{port}", flush=True)
        uvicorn.Server(config).run([listener])
    return 0


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise SetupError(f"cannot listen on {settings.host}:{settings.port}: {reason}") from None
    # Connections inherit this. Without it, each response on a kept-alive one waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _embedded_worker(service: Service) -> Iterator[None]:
    with ExitStack() as stack:
        if service.settings.database_url is None:
            folder = service.settings.data_dir
            try:
                stack.enter_context(FileLock(folder / "serve.lock", timeout=0))
            except Timeout:
                raise SetupError(
                    f"another `passblame serve` is using {folder}: stop it, or give --data-dir"
                ) from None
            # No other worker has this database, so there is no lease worth waiting for.
            with service.database.transaction() as session:
                lifecycle.recover(service, session)
        stack.enter_context(scratch_folder())
        stack.enter_context(running_worker(service))
        yield
