"""The part of a `Request` that is not files, as JSON: for the wire, and for the job's row."""

from typing import Any

from passblame.request import LISTS, OPTIONS, Request


def options_of(request: Request) -> dict[str, Any]:
    given = {name: getattr(request, name) for name in OPTIONS}
    return given | {name: list(given[name]) for name in LISTS} | {"timeout": float(request.timeout)}
