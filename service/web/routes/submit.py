"""The form."""

from collections.abc import Sequence
from dataclasses import fields, replace
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from passblame.compiler import toolchain
from passblame.errors import RequestError, SetupError
from passblame.request import DEFAULT_RELEASE
from service import access, lifecycle, submission
from service.access import Caller
from service.api.dependencies import TheService
from service.context import Service
from service.errors import RefusedError
from service.store import requests
from service.store.database import UNAVAILABLE
from service.store.tables import Job, Role
from service.uploads import MAX_FILES
from service.web import kept, reading, showing, source, wording
from service.web.form import LARGEST_TEXT, TARGETS, Form, Uploads
from service.web.pages import page, see
from service.web.sessions import TheVisitor
from service.web.tables import Guess

router = APIRouter()

_FIELDS = {"files", *(field.name for field in fields(Form))}
_MOST_GUESSES = 50
_TOO_LONG = "What stood here is too long for this page: give it again."


@router.api_route("/", methods=["GET", "HEAD"])
def form(
    http: Request,
    service: TheService,
    visitor: TheVisitor,
    example: str | None = None,
    job_id: Annotated[str | None, Query(alias="from")] = None,
) -> Response:
    if job_id is None:
        filled = Form() if example is None else Form.example()
        return _form_page(http, service, visitor, filled)
    with service.database.read() as session:
        job = lifecycle.existing(session, job_id)
        module = source.stored_text(session, job, Role.MODULE)
        control = source.stored_text(session, job, Role.CONTROL)
        options = requests.options(session, job, longest=LARGEST_TEXT)
        filled = kept.offered(session, job, Form.of_job(options, module, control))
        if job.module_name and not job.expired:
            filled = replace(filled, module_name=job.module_name)
    lost = {name: _TOO_LONG for name in options if options[name] is None and job.options[name]}
    return _form_page(http, service, visitor, filled, lost, lost_files=job.expired)


@router.post("/")
async def submit(http: Request, service: TheService, visitor: TheVisitor) -> Response:
    """Reads the body even of a caller who is over a limit, to hand back what they typed."""
    limit = access.upload_limit(service.settings, visitor)
    # Any other encoding is decoded in one piece, while every other request waits.
    if http.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        http.state.upload_limit = limit
    async with http.form(max_files=MAX_FILES + 1, max_part_size=2 * limit) as data:
        return await run_in_threadpool(_answer, http, service, visitor, data)


def _answer(http: Request, service: Service, visitor: Caller, data: FormData) -> Response:
    # The page's script asks for JSON and stays where it is, which keeps chosen files too.
    in_place = http.headers.get("accept") == "application/json"
    typed, uploads = Form.posted(data), Uploads()
    try:
        uploads = Uploads.posted(data)
        with service.database.read() as session:
            access.admit(service.settings, session, visitor)
        limit = access.upload_limit(service.settings, visitor)
        read = reading.read(typed, kept.added(service, visitor, typed, uploads), visitor, limit)
        changed = showing.differences(typed, read.form)
        notes = read.merged.notes[:_MOST_GUESSES]
        if in_place and (data.get("only_read") or (typed.reviews and changed)):
            texts = {name: getattr(read.form, name) for name in (*changed, "shown")}
            return JSONResponse({"read": {"fields": texts, "notes": notes}})
        # Without a script, another page would cost the chosen files.
        if typed.reviews and changed and uploads == Uploads():
            return _form_page(http, service, visitor, read.form, notes=notes)
        job = _submit(service, visitor, read, uploads.module_name or typed.module_name)
    except (RequestError, RefusedError, SetupError, *UNAVAILABLE) as error:
        refusal = _refusal(error)
        field = refusal.field if refusal.field in _FIELDS else "form"
        message = wording.sentence(str(refusal))
        if in_place:
            return JSONResponse({"error": {"field": field, "message": message}}, refusal.status)
        typed, lost = uploads.kept_in(typed)
        typed, emptied = typed.shortened()
        errors = dict.fromkeys(emptied, _TOO_LONG)
        errors[field] = f"{message} {errors.get(field, '')}".strip()
        return _form_page(http, service, visitor, typed, errors, refusal.status, lost)
    return JSONResponse({"url": job.url}) if in_place else see(job.url)


def _submit(service: Service, visitor: Caller, read: reading.Reading, module_name: str) -> Job:
    request, notes = read.request()
    with read.placing_errors():
        prepared = submission.prepare(service, request, visitor, module_name)
    with service.database.transaction() as session:
        job = submission.enqueue(service, session, prepared)
        guesses = enumerate(notes[:_MOST_GUESSES])
        session.add_all(Guess(job_id=job.id, position=k, note=note[:2000]) for k, note in guesses)
    return job


def _refusal(error: Exception) -> RefusedError:
    if isinstance(error, RefusedError):
        return error
    if isinstance(error, RequestError):
        return RefusedError(HTTPStatus.UNPROCESSABLE_ENTITY, str(error), error.field)
    message = "the service is unavailable for the moment: try again shortly"
    return RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, message)


def _form_page(
    http: Request,
    service: Service,
    visitor: Caller,
    filled: Form,
    errors: dict[str, str] | None = None,
    status: HTTPStatus = HTTPStatus.OK,
    lost_files: bool = False,
    notes: Sequence[str] = (),
) -> Response:
    releases = dict.fromkeys([*reversed(toolchain.known_releases()), filled.iree])
    return page(
        http,
        "form.html",
        status,
        form=filled,
        errors=errors or {},
        lost_files=lost_files,
        notes=notes,
        report_signs=reading.REPORT_SIGNS,
        releases=[release for release in releases if release],
        default_release=DEFAULT_RELEASE,
        targets=TARGETS,
        limit=access.upload_limit(service.settings, visitor),
    )
