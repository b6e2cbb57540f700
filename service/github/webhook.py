"""Takes GitHub's deliveries. It only checks and stores them, so that it can answer at once."""

import hashlib
import hmac
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from passblame.errors import SetupError
from service.context import Service
from service.github import inbox
from service.github.events import read_event
from service.github.settings import GitHubSettings, load_github_settings
from service.settings import MEGABYTE

PATH = "/github/webhook"
_LARGEST_PAYLOAD = 25 * MEGABYTE


def mount(app: FastAPI, service: Service) -> None:
    settings = load_github_settings()
    if not settings.enabled:
        return
    if settings.webhook_secret is None:
        raise SetupError("the issue bot needs PASSBLAME_GITHUB_WEBHOOK_SECRET")

    @app.post(PATH, include_in_schema=False)
    async def receive(request: Request) -> JSONResponse:
        request.state.upload_limit = _LARGEST_PAYLOAD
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
    if inbox.store(service, summons, request.headers.get("x-github-delivery", "")[:100], body):
        return HTTPStatus.ACCEPTED, "accepted"
    return HTTPStatus.OK, "ignored: it was delivered before"
