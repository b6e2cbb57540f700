"""What every HTTP request passes through first: the pages' and the webhook's too."""

import logging
import time
from http import HTTPStatus
from urllib.parse import urlsplit

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service import access
from service.api import errors
from service.context import Service, is_loopback
from service.errors import RefusedError
from service.metrics import Metrics
from service.settings import MEGABYTE

log = logging.getLogger(__name__)

_READING = ("GET", "HEAD", "OPTIONS")
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
_SMALL_BODY = MEGABYTE
"""For a route that sets no `upload_limit`."""
_DEFAULT_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    # A job's link is its key, so other sites must not see it, nor shared caches keep the page.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


def allow_upload(request: Request, service: Service, caller: access.Caller) -> None:
    """Call before reading a submission: refuses it early, or sets the limit on its body."""
    with service.database.read() as session:
        access.admit(service.settings, session, caller)
    request.state.upload_limit = access.upload_limit(service.settings, caller)


class Guard:
    def __init__(self, app: ASGIApp, service: Service, metrics: Metrics) -> None:
        self._app = app
        self._service = service
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        request.state.upload_limit = None
        request.state.answered = False
        send = self._observed(request, send)
        if reason := self._objection(request):
            refusal = errors.respond(request, RefusedError(HTTPStatus.FORBIDDEN, reason))
            await refusal(scope, receive, send)
            return
        try:
            await self._app(scope, self._limited(request, receive), send)
        except Exception as error:
            # Starlette would answer from outside every middleware. The server logs the traceback.
            if not request.state.answered:
                await errors.respond(request, error)(scope, receive, send)
            raise

    def _objection(self, request: Request) -> str | None:
        if self._service.private and not _is_local(request):
            why = self._service.confinement_problem
            return "this service answers only on localhost, " + (
                f"because it cannot confine analyses: {why}"
                if why
                else "where it needs no token. Behind a proxy, set PASSBLAME_PUBLIC_URL"
            )
        if request.method not in _READING and self._is_cross_site(request):
            return "requests from other websites are refused"
        return None

    def _is_cross_site(self, request: Request) -> bool:
        if (site := request.headers.get("sec-fetch-site")) is not None:
            return site not in ("same-origin", "none")
        if (origin := request.headers.get("origin")) is None:
            return False  # Not a browser.
        public = urlsplit(self._service.settings.public_url or "").netloc
        ours = {request.headers.get("host"), public} - {""}
        return origin.partition("://")[2] not in ours

    def _limited(self, request: Request, receive: Receive) -> Receive:
        length = request.headers.get("content-length", "")
        declared = int(length) if length.isdecimal() else 0
        received = 0

        def check(size: int) -> None:
            # The margin is for JSON's escapes and a form's boundaries. What they wrap is
            # counted exactly later. FastAPI lets only this exception out of its body parser.
            limit = request.state.upload_limit
            if limit is None and size > _SMALL_BODY:
                message = "the body is over 1 MB, which only a job may be, as JSON or multipart"
                raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
            if limit is not None and size > limit * 1.1 + 65536:
                refusal = access.too_large(self._service.settings)
                raise HTTPException(refusal.status, str(refusal))

        async def limited() -> Message:
            nonlocal received
            check(declared)
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        return limited

    def _observed(self, request: Request, send: Send) -> Send:
        start = time.monotonic()

        async def observed(message: Message) -> None:
            if message["type"] == "http.response.start":
                request.state.answered = True
                headers = MutableHeaders(scope=message)
                if _is_signed_in(request):
                    # Back shows a stored page without asking, even after signing out.
                    headers["Cache-Control"] = "no-store"
                for name, value in _DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
                self._record(request, message["status"], time.monotonic() - start)
            await send(message)

        return observed

    def _record(self, request: Request, status: int, seconds: float) -> None:
        # The route's template, since the path itself may hold a job's id.
        route = getattr(request.scope.get("route"), "path", "other")
        self._metrics.requests.labels(route, status).observe(seconds)
        if request.method not in _READING or status >= 500:
            job = request.path_params.get("job_id")
            fields = {"job": job, "status": status, "seconds": round(seconds, 3)}
            level = logging.ERROR if status == HTTPStatus.INTERNAL_SERVER_ERROR else logging.INFO
            log.log(level, "%s %s", request.method, route, extra=fields)


def _is_signed_in(request: Request) -> bool:
    visitor = getattr(request.state, "visitor", None)
    return "authorization" in request.headers or bool(visitor and visitor.name)


def _is_local(request: Request) -> bool:
    """A site that points its own name at 127.0.0.1 still sends that name as the Host."""
    if any(header.startswith(_PROXY_HEADERS) for header in request.headers):
        return False
    try:
        return is_loopback(urlsplit(f"//{request.headers.get('host', '')}").hostname or "")
    except ValueError:
        return False
