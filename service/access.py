"""Who is calling, and what they may do."""

import math
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from ipaddress import IPv6Address, IPv6Network, ip_address

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.context import Service
from service.errors import RefusedError
from service.settings import MEGABYTE, Settings
from service.store import tokens
from service.store.database import now
from service.store.tables import Job, JobStatus, Priority

RATE_WINDOW = timedelta(hours=1)


@dataclass(frozen=True, kw_only=True)
class Caller:
    maintainer: bool
    name: str | None = None
    address: str = "unknown"
    """What an anonymous caller's jobs are counted by."""


def identify(service: Service, token: str | None, address: str | None) -> Caller:
    """A wrong token is refused, so that its owner is not quietly treated as a stranger."""
    if token is None:
        return Caller(maintainer=service.needs_no_token, address=_network(address or "unknown"))
    with service.database.read() as session:
        name = tokens.owner(session, token)
    if name is None:
        raise RefusedError(HTTPStatus.UNAUTHORIZED, "the token is unknown, or was revoked")
    return Caller(maintainer=True, name=name)


def require_maintainer(caller: Caller) -> None:
    if not caller.maintainer:
        raise RefusedError(HTTPStatus.UNAUTHORIZED, "this needs a maintainer's token")


def upload_limit(settings: Settings, caller: Caller) -> int:
    """In bytes, for the whole of a request, unpacked."""
    megabytes = settings.upload_mb if caller.maintainer else settings.anonymous_upload_mb
    return int(megabytes * MEGABYTE)


def too_large(settings: Settings) -> RefusedError:
    return RefusedError(
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        f"the request is too large: the limit is {settings.anonymous_upload_mb:g} MB without a "
        f"token and {settings.upload_mb:g} MB for maintainers, counted unpacked",
        "module",
    )


def admit(settings: Settings, session: Session, caller: Caller) -> None:
    """Refuses a caller who may not submit a job now. Cheap enough to ask before an upload."""
    if caller.maintainer:
        return
    if not settings.anonymous:
        raise RefusedError(HTTPStatus.UNAUTHORIZED, "this service takes jobs only with a token")

    since = now(session) - RATE_WINDOW
    recent, oldest = session.execute(
        select(func.count(), func.min(Job.created_at)).where(
            Job.address == caller.address, Job.created_at > since
        )
    ).one()
    if recent >= settings.anonymous_per_hour:
        wait = math.ceil((oldest - since).total_seconds())
        raise RefusedError(
            HTTPStatus.TOO_MANY_REQUESTS,
            f"the limit without a token is {settings.anonymous_per_hour} jobs an hour: "
            f"try again in {math.ceil(wait / 60)} min",
            retry_after=wait,
        )

    queued = select(func.count()).where(
        Job.status == JobStatus.QUEUED, Job.priority == Priority.ANONYMOUS
    )
    if session.execute(queued).scalar_one() >= settings.anonymous_queue:
        raise RefusedError(
            HTTPStatus.TOO_MANY_REQUESTS,
            f"the queue for jobs without a token is full, at {settings.anonymous_queue}: "
            "try again later",
            retry_after=60,
        )


def _network(address: str) -> str:
    """One subscriber holds a whole /64 of IPv6, so that counts as one address."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return address[:100]
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return str(parsed)
