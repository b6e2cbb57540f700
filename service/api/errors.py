"""Gives every error the same shape.

For paths outside the API, `app.state.error_page`, if it is set, makes the response instead. It
is called with the request and the `RefusedError`.
"""

import logging
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from passblame.errors import RequestError, SetupError
from service.errors import RefusedError
from service.store.columns import storable
from service.store.database import UNAVAILABLE, cause

log = logging.getLogger(__name__)

# Spelt out, because Python renames statuses between its versions.
_CODES = {
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    410: "expired",
    413: "too_large",
    415: "unsupported_media_type",
    422: "invalid_request",
    429: "rate_limited",
    500: "internal_error",
    503: "unavailable",
}

# In place of pydantic's own text, for the mistakes that a filter or a link can hold.
_PROBLEMS = {
    "extra_forbidden": "there is no such field",
    "enum": "this must be {expected}",
    "int_parsing": "this must be a whole number",
    "int_parsing_size": "this number is too long",
    "bool_parsing": "this must be true or false",
    "greater_than_equal": "this must be at least {ge}",
    "less_than_equal": "this must be at most {le}",
}


class Problem(BaseModel):
    code: str = Field(examples=["invalid_request"])
    message: str
    field: str | None = Field(description="The part of the request that is at fault, if one is.")


class ErrorBody(BaseModel):
    error: Problem


def install(app: FastAPI) -> None:
    """`Guard` answers for any other exception."""
    expected = (RefusedError, RequestError, RequestValidationError, HTTPException, SetupError)
    for kind in (*expected, ClientDisconnect, *UNAVAILABLE):
        app.add_exception_handler(kind, respond)


def invalid(problem: ErrorDetails) -> RequestError:
    """Words a validation error without pydantic's copy of the input, which may be huge."""
    place = [str(part)[:100] for part in problem["loc"] if part not in ("body", "query", "path")]
    words = _PROBLEMS.get(problem["type"])
    message = words.format_map(problem.get("ctx", {})) if words else problem["msg"]
    if not place:
        return RequestError(f"the request cannot be read: {message}")
    return RequestError(f"{'.'.join(place)}: {message}", place[0])


def respond(request: Request, error: Exception) -> Response:
    refusal = _as_refusal(error)
    page = getattr(request.app.state, "error_page", None)
    response: Response
    if page is not None and not request.url.path.startswith("/api/"):
        response = page(request, refusal)
    else:
        code = _CODES.get(refusal.status, "bad_request")
        problem = {"code": code, "message": str(refusal), "field": refusal.field}
        response = JSONResponse({"error": storable(problem)}, refusal.status)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    if refusal.status is HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "Bearer"
    if refusal.retry_after is not None:
        response.headers["Retry-After"] = str(refusal.retry_after)
    return response


def _as_refusal(error: Exception) -> RefusedError:
    if isinstance(error, RequestValidationError):
        error = invalid(error.errors()[0])
    match error:
        case RefusedError():
            return error
        case RequestError():
            return RefusedError(HTTPStatus.UNPROCESSABLE_ENTITY, str(error), error.field)
        case HTTPException():
            return RefusedError(HTTPStatus(error.status_code), error.detail)
        case ClientDisconnect():
            return RefusedError(HTTPStatus.BAD_REQUEST, "the upload was cut short")
        case _ if isinstance(error, (SetupError, *UNAVAILABLE)):
            log.warning("cannot serve a request: %s", cause(error))
            message = "the service is unavailable for the moment: try again shortly"
            return RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, message, retry_after=5)
    message = "passblame itself went wrong: its log has the details"
    return RefusedError(HTTPStatus.INTERNAL_SERVER_ERROR, message)
