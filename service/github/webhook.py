"""Takes GitHub's deliveries. It only checks and stores them, so that it can answer at once."""

import hashlib
import hmac
from datetime import timedelta
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from sqlalchemy import delete, or_, select

from passblame.errors import SetupError
from service.context import Service
from service.github.events import Summons, read_event
from service.github.settings import GitHubSettings, load_github_settings
from service.github.tables import Delivery
from service.store.database import now, take_turns

PATH = "/github/webhook"
# GitHub can deliver an event again for three days.
_REMEMBERED = timedelta(days=30)


def mount(app: FastAPI, service: Service) -> None:
    settings = load_github_settings()
    if not settings.enabled:
        return
    if settings.webhook_secret is None:
        raise SetupError("the issue bot needs PASSBLAME_GITHUB_WEBHOOK_SECRET")

    @app.post(PATH, include_in_schema=False)
    async def receive(request: Request) -> JSONResponse:
        body = await request.body()
        status, message = await run_in_threadpool(_take, service, settings, request, body)
        return JSONResponse({"message": message}, status)


def is_signed(secret: str, body: bytes, signature: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode(errors="replace"))


def _take(
    service: Service, settings: GitHubSettings, request: Request, body: bytes
) -> tuple[HTTPStatus, str]:
    """The message shows in GitHub's list of recent deliveries."""
    assert settings.webhook_secret
    signature = request.headers.get("x-hub-signature-256", "")
    if not is_signed(settings.webhook_secret.get_secret_value(), body, signature):
        return HTTPStatus.UNAUTHORIZED, "the signature does not match the webhook's secret"
    if service.confinement_problem is not None:
        return HTTPStatus.SERVICE_UNAVAILABLE, "this service cannot confine strangers' modules"
    if body.startswith(b"payload="):
        return HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "set the webhook's content type to JSON"
    try:
        summons = read_event(request.headers.get("x-github-event", ""), body, settings)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the payload"
        return HTTPStatus.BAD_REQUEST, f"{place}: {problem['msg']}"
    if isinstance(summons, str):
        return HTTPStatus.OK, f"ignored: {summons}"
    digest = hashlib.sha256(body).hexdigest()
    delivery_id = request.headers.get("x-github-delivery", "")[:100] or digest
    if _store(service, summons, delivery_id, digest):
        return HTTPStatus.ACCEPTED, "accepted"
    return HTTPStatus.OK, "ignored: it was delivered before"


def _store(service: Service, summons: Summons, delivery_id: str, digest: str) -> bool:
    with service.database.transaction() as session:
        take_turns(session, "github delivery")
        same = or_(Delivery.id == delivery_id, Delivery.digest == digest)
        if session.scalar(select(Delivery.number).where(same)) is not None:
            return False
        moment = now(session)
        old = Delivery.received_at < moment - _REMEMBERED
        session.execute(delete(Delivery).where(old, Delivery.due_at.is_(None)))
        session.add(
            Delivery(
                id=delivery_id,
                digest=digest,
                received_at=moment,
                summons=summons.model_dump(),
                due_at=moment,
            )
        )
        return True
