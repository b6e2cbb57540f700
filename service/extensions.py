"""Where the pages and the issue bot join the service."""

from collections.abc import Callable

from fastapi import FastAPI
from sqlalchemy.orm import Session

from service.context import Service
from service.github import webhook
from service.store.tables import Job

MOUNTS: list[Callable[[FastAPI, Service], None]] = [webhook.mount]
"""Each adds its routers, static files and middleware to the app."""

ON_FINISHED: list[Callable[[Service, Session, Job], None]] = []
"""Called once for a job, in the transaction that makes it `done`, `failed` or `cancelled`.

That may be in a worker or in the API's process. Write rows here, and leave the network to
periodic work.
"""

PERIODIC: list[Callable[[Service], None]] = []
"""Called every `sweep_seconds` in each API process, each on a thread of its own."""
