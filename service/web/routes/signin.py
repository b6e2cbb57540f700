"""Signing in with a maintainer's token, and out."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from service.api.dependencies import TheService
from service.context import Service
from service.errors import RefusedError
from service.web import sessions
from service.web.pages import page, see
from service.web.returning import our_page
from service.web.sessions import TheVisitor

router = APIRouter()


@router.get("/signin")
def form(http: Request, _: TheVisitor, back: Annotated[str, Query()] = "") -> Response:
    return page(http, "signin.html", back=our_page(back), error=None)


@router.post("/signin")
def sign_in(
    http: Request,
    service: TheService,
    _: TheVisitor,
    token: Annotated[str, Form()] = "",
    back: Annotated[str, Form()] = "",
) -> Response:
    try:
        secret = sessions.begin(service, token.strip())
    except RefusedError as refusal:
        return page(http, "signin.html", refusal.status, back=our_page(back), error=str(refusal))
    sessions.end(service, http.cookies.get(sessions.COOKIE, ""))
    lifetime = int(sessions.LIFETIME.total_seconds())
    return _with_cookie(see(our_page(back)), http, service, secret, lifetime)


@router.post("/signout")
def sign_out(http: Request, service: TheService) -> Response:
    sessions.end(service, http.cookies.get(sessions.COOKIE, ""))
    # Chrome keeps even a no-store page for Back until a cookie is set, and deleting is not that.
    return _with_cookie(see("/"), http, service, "", None)


def _with_cookie(
    response: Response, http: Request, service: Service, value: str, seconds: int | None
) -> Response:
    response.set_cookie(
        sessions.COOKIE,
        value,
        max_age=seconds,
        secure=(service.settings.public_url or str(http.url)).startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    return response
