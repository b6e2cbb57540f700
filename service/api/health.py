"""Routes for whoever operates the service."""

from http import HTTPStatus
from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from service.api.dependencies import TheService
from service.store import schema
from service.store.database import UNAVAILABLE

router = APIRouter(tags=["operating"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(BaseModel):
    ready: bool
    database: bool
    broker: bool
    confined: bool


@router.get("/healthz")
async def health() -> Health:
    """The process answers. Nothing else is asked."""
    return Health()


@router.get("/readyz", responses={503: {"model": Readiness}})
def readiness(service: TheService, response: Response) -> Readiness:
    """Ready means that jobs can be accepted, which takes the database but not the broker."""
    try:
        with service.database.read() as session:
            database = schema.is_current(session)
    except UNAVAILABLE:
        database = False
    if not database:
        response.status_code = HTTPStatus.SERVICE_UNAVAILABLE
    return Readiness(
        ready=database,
        database=database,
        broker=service.broker.backlog() is not None,
        confined=service.confinement_problem is None,
    )


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(request: Request) -> Response:
    """Totals in Prometheus's format. They name no job."""
    registry = request.app.state.metrics.registry
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
