"""Maintainers' tokens. Only their digests are stored."""

import hashlib
import secrets
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.store.database import now
from service.store.tables import Token


def create(session: Session, name: str) -> str:
    """Returns the secret, which cannot be shown again."""
    secret = f"pb_{secrets.token_urlsafe(32)}"
    session.add(Token(name=name, digest=_digest(secret), created_at=now(session)))
    session.flush()
    return secret


def owner(session: Session, secret: str) -> str | None:
    """The token's name, or None if it is unknown or was revoked."""
    return session.scalar(select(Token.name).where(Token.digest == _digest(secret)))


def every(session: Session) -> Sequence[Token]:
    return session.scalars(select(Token).order_by(Token.name)).all()


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
