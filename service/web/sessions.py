"""Who is at the browser. The cookie holds a secret of its own, never the maintainer's token."""

import hashlib
import secrets
from datetime import timedelta
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy import delete, or_, select

from service import access
from service.access import Caller
from service.api.dependencies import TheCaller, TheService
from service.context import Service
from service.store.database import now
from service.web.tables import SignIn

COOKIE = "passblame_session"
LIFETIME = timedelta(days=14)


def begin(service: Service, token: str) -> str:
    """Returns the cookie's value. Raises `RefusedError` for a token that is not known."""
    name = access.identify(service, token, None).name
    secret = secrets.token_urlsafe(32)
    with service.database.transaction() as session:
        session.add(SignIn(digest=_digest(secret), token_name=name, until=now(session) + LIFETIME))
    return secret


def end(service: Service, secret: str) -> None:
    """Also drops the sessions that have run out."""
    with service.database.transaction() as session:
        over = or_(SignIn.digest == _digest(secret), SignIn.until < now(session))
        session.execute(delete(SignIn).where(over))


def _visitor(request: Request, service: TheService, caller: TheCaller) -> Caller:
    if secret := request.cookies.get(COOKIE):
        with service.database.read() as session:
            current = (SignIn.digest == _digest(secret), SignIn.until > now(session))
            if name := session.scalar(select(SignIn.token_name).where(*current)):
                caller = Caller(maintainer=True, name=name)
    request.state.visitor = caller
    return caller


TheVisitor = Annotated[Caller, Depends(_visitor)]


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
