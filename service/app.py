"""Puts the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from service import reuse, sweeper
from service.api import docs, errors, health, jobs
from service.broker import Broker
from service.context import Service
from service.github import webhook
from service.guard import Guard
from service.metrics import Metrics
from service.settings import Settings
from service.store.database import Database
from service.web import site


def open_service(settings: Settings, confinement_problem: str | None = None) -> Service:
    """Connects to nothing yet. Call `schema.migrate(service.database)` before first use."""
    reuse.engine_digest()  # Taken now, while the files on disk are the code that runs.
    return Service(settings, Database(settings), Broker(settings), confinement_problem)


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with sweeper.repeating(service, [sweeper.Sweeper().sweep, sweeper.expire]):
            yield

    app = FastAPI(
        title="passblame",
        summary="git blame for IREE's compiler passes",
        version=version("passblame"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
    )
    app.state.service = service
    app.state.metrics = Metrics(service)
    errors.install(app)
    docs.install(app)
    app.include_router(jobs.router)
    app.include_router(health.router)
    app.add_middleware(Guard, service, app.state.metrics)
    webhook.mount(app, service)
    site.mount(app, service)
    return app
