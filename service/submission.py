"""Takes a request as a job. The API, the form and the issue bot all come through here.

Each function raises `RequestError` for a bad request, and `RefusedError` for one beyond a limit.
"""

import logging
import secrets
from dataclasses import dataclass, replace
from datetime import timedelta
from http import HTTPStatus
from pathlib import PurePosixPath
from typing import Any

from sqlalchemy import and_, event, or_, select
from sqlalchemy.orm import Session

from passblame import intake
from passblame.compiler import toolchain
from passblame.errors import RequestError
from passblame.intake.control import of_the_control
from passblame.request import DEFAULT_RELEASE, DEFAULT_TIMEOUT, Request
from service import access, checking, lifecycle, reuse, uploads
from service.access import Caller
from service.context import Service
from service.errors import RefusedError
from service.lanes import lane_for
from service.options import options_of
from service.settings import Settings
from service.store import files, requests
from service.store.columns import is_storable
from service.store.database import now, take_turns
from service.store.tables import Job, JobStatus, Priority, Role

_DOUBLE_CLICK = timedelta(seconds=10)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Submission:
    """A request that has been checked and compressed."""

    caller: Caller
    options: dict[str, Any]
    files: tuple[files.Packed, ...]
    fingerprint: str
    module_name: str | None = None


def submit(
    service: Service,
    request: Request,
    caller: Caller,
    *,
    fresh: bool = False,
    module_name: str | None = None,
) -> Job:
    submission = prepare(service, request, caller, module_name)
    with service.database.transaction() as session:
        return enqueue(service, session, submission, fresh=fresh)


def rerun(
    service: Service, job_id: str, release: str | None, caller: Caller, *, once: bool = False
) -> Job:
    """Submits a job's request again. On the same release, it is analysed afresh.

    With `once`, a caller who has just asked for this very rerun gets that job, and no second one.
    """
    with service.database.read() as session:
        job = lifecycle.existing(session, job_id)
        if once and (earlier := _same_rerun(session, job, release, caller)):
            return earlier
        access.admit(service.settings, session, caller)
        if requests.size(session, job) > access.upload_limit(service.settings, caller):
            raise access.too_large(service.settings)
        request = requests.load(session, job)
    if request is None:
        raise RefusedError(HTTPStatus.GONE, "the job's module has expired: submit it again")
    if release is not None:
        request = replace(request, iree=release, candidates=())
    submission = prepare(service, request, caller, job.module_name)
    with service.database.transaction() as session:
        if once:
            take_turns(session, f"rerun {job.id}")
            if earlier := _same_rerun(session, job, release, caller):
                return earlier
        again = enqueue(service, session, submission, fresh=release in (None, job.release))
        again.rerun_of, again.first_number = job.id, job.report_number
        return again


def _same_rerun(session: Session, job: Job, release: str | None, caller: Caller) -> Job | None:
    """One that has not ended, or that was done between two clicks because it reused a verdict."""
    unfinished = Job.status.in_([JobStatus.QUEUED, JobStatus.RUNNING])
    just_done = and_(Job.status == JobStatus.DONE, Job.created_at > now(session) - _DOUBLE_CLICK)
    query = select(Job).where(
        Job.rerun_of == job.id,
        Job.release == (release or job.release),
        Job.submitter == caller.name,
        Job.address == (None if caller.maintainer else caller.address),
        or_(unfinished, just_done),
    )
    return session.scalar(query.order_by(Job.number.desc()).limit(1))


def prepare(
    service: Service, request: Request, caller: Caller, module_name: str | None = None
) -> Submission:
    """The slow half of `submit`, which needs no transaction. A `Path` in the request is read."""
    named = (request.iree or "").strip()
    release = toolchain.resolve_version(named) if named else None
    request = replace(request, iree=release, timeout=_capped(request.timeout, service.settings))
    request = replace(request, candidates=intake.candidates_of(request))
    request = replace(request, control_iree=_control_release(request))
    options = options_of(request)
    room = access.upload_limit(service.settings, caller) - _text_size(options)
    lane = lane_for(maintainer=caller.maintainer)
    try:
        unpacked = checking.unpack(request, room, lane)
    except uploads.TooLargeError:
        raise access.too_large(service.settings) from None
    checking.check(request, unpacked, lane)

    options, long_options = requests.for_storage(options)
    contents = {(Role.MODULE, ""): unpacked.module}
    if unpacked.control is not None:
        contents[Role.CONTROL, ""] = unpacked.control
    contents |= {(Role.ATTACHMENT, name): data for name, data in unpacked.attachments.items()}
    contents |= {(Role.OPTION, name): data for name, data in long_options.items()}
    packed = tuple(files.pack(role, name, data) for (role, name), data in contents.items())
    # The name is only shown. It stays out of the fingerprint, so a renamed copy shares its marks.
    shown = PurePosixPath((module_name or "").replace("\\", "/")).name[:255] or None
    return Submission(caller, options, packed, reuse.fingerprint(options, contents), shown)


def enqueue(
    service: Service,
    session: Session,
    submission: Submission,
    *,
    origin: str | None = None,
    fresh: bool = False,
) -> Job:
    """Adds the job in the caller's transaction. A worker is woken once that commits.

    Unless it is `fresh`, a job may reuse a verdict, and so finish before this returns.
    """
    caller, options = submission.caller, submission.options
    if not caller.maintainer:
        take_turns(session, "admit")
        access.admit(service.settings, session, caller)
    job = Job(
        id=secrets.token_hex(16),
        status=JobStatus.QUEUED,
        priority=Priority.MAINTAINER if caller.maintainer else Priority.ANONYMOUS,
        submitter=caller.name,
        address=None if caller.maintainer else caller.address,
        origin=origin,
        module_name=submission.module_name,
        options=options,
        release=options["iree"] or next(iter(options["candidates"]), DEFAULT_RELEASE),
        fingerprint=submission.fingerprint,
        created_at=now(session),
    )
    session.add(job)
    session.flush()
    files.add(session, job.id, submission.files)
    log.info("job accepted", extra={"job": job.id, "submitter": caller.name})
    if not fresh and reuse.adopt_verdict(session, job):
        lifecycle.finish(session, job, JobStatus.DONE)
    else:
        event.listen(session, "after_commit", lambda _: service.broker.ring())
    return job


def _control_release(request: Request) -> str | None:
    named = (request.control_iree or "").strip()
    try:
        return toolchain.resolve_version(named) if named else None
    except RequestError as error:
        raise of_the_control(error) from None


def _capped(timeout: float, settings: Settings) -> float:
    if timeout == DEFAULT_TIMEOUT:
        return min(timeout, settings.max_timeout)
    if not 0 < timeout <= settings.max_timeout:
        raise RequestError(
            f"the timeout must be above 0 and at most {settings.max_timeout:g} seconds", "timeout"
        )
    return timeout


def _text_size(options: dict[str, Any]) -> int:
    """Counts the options' text, and refuses what could not be stored as it is."""
    size = 0
    for field, value in options.items():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str):
                if not is_storable(text):
                    raise RequestError(f"{field} holds a NUL or invalid Unicode", field)
                size += len(text)
    return size
