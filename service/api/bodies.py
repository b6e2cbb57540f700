"""Reads a `Request` from a JSON or multipart body."""

import json
import re
from dataclasses import replace
from http import HTTPStatus
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

import fastapi
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from passblame.errors import RequestError
from passblame.request import LISTS, ONE_CALL, OPTIONS, Request
from service.api.errors import invalid
from service.errors import RefusedError
from service.uploads import MAX_FILES

# More than any request that can be taken has. Each costs hundreds of bytes to parse or to refuse.
_MOST_ITEMS = 40_000
_STRING_OR_ITEM = re.compile(rb""""[^"\\]*+(?:\\.[^"\\]*+)*+"?|(?P<item>[,\[{])""", re.DOTALL)


def _option(name: str) -> Any:
    type_: Any = list[str] if name in LISTS else OPTIONS[name].type
    bounds: dict[str, Any] = {"gt": 0, "allow_inf_nan": False} if type_ is float else {}
    return type_ | None, Field(None, description=OPTIONS[name].metadata["description"], **bounds)


_Options: Any = create_model("_Options", **{name: _option(name) for name in OPTIONS})


class _Fields(_Options):
    """Null means the default, so that what `read-report --json` prints can be sent as it is."""

    model_config = ConfigDict(
        extra="forbid", val_json_bytes="base64", use_attribute_docstrings=True
    )

    module: str | None = None
    files: dict[str, bytes] | None = None
    """Data files by name, in base64."""
    control: str | None = None
    """A working twin of the module."""
    notes: list[str] | None = Field(None, exclude=True)
    """Ignored."""


class JobRequest(_Fields):
    """A module, and how it was compiled and run."""

    module: str = Field(examples=["func.func @main() { return }"])
    """MLIR text."""


_FILE = {"type": "string", "format": "binary"}
_FORM = {
    "type": "object",
    "required": ["module"],
    "properties": {
        "module": _FILE | {"description": "Text or bytecode: plain, gzipped or zipped."},
        "control": _FILE,
        "files": {"type": "array", "items": _FILE, "description": "Known by their file names."},
        "request": {
            "type": "string",
            "description": "The other fields, as JSON. They may also be plain form fields.",
        },
    },
}
OPENAPI = {
    "required": True,
    "content": {
        "application/json": {"schema": JobRequest.model_json_schema()},
        "multipart/form-data": {"schema": _FORM},
    },
}


async def read_request(http: fastapi.Request) -> tuple[Request, str | None]:
    """The request, and the name of the module's file if it came as one."""
    if http.headers.get("content-encoding", "identity") != "identity":
        raise RefusedError(
            HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
            "the body cannot be compressed: send a gzipped module as multipart/form-data",
        )
    match http.headers.get("content-type", "").partition(";")[0].strip().lower():
        case "application/json":
            return await run_in_threadpool(_from_json, await http.body()), None
        case "multipart/form-data":
            largest = http.state.upload_limit * 2  # The guard's limit on the body comes first.
            async with http.form(max_files=MAX_FILES + 3, max_part_size=largest) as form:
                module = form.get("module")
                name = module.filename if isinstance(module, UploadFile) else None
                # A client that has only bytes to send names the file after its field.
                return await run_in_threadpool(_from_form, form), None if name == "module" else name
    raise RefusedError(
        HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
        "send the request with Content-Type: application/json or multipart/form-data",
    )


def _from_json(body: bytes) -> Request:
    return Request(**_parse(JobRequest, body))


def _from_form(form: FormData) -> Request:
    given: dict[str, Any] = {}
    plain: dict[str, Any] = {}
    modules: dict[str, Any] = {}
    attachments: dict[str, bytes] = {}
    for name, value in form.multi_items():
        content = value.file.read() if isinstance(value, UploadFile) else value
        if name == "request":
            given = _parse(_Fields, content) if content else {}
        elif name in ("module", "control"):
            if name in modules:
                raise RequestError(f"the request has more than one {name}", name)
            if content or name == "module":
                modules[name] = content
        elif isinstance(value, UploadFile) and isinstance(content, bytes):
            file_name = PurePosixPath((value.filename or "").replace("\\", "/")).name
            if (file_name or content) and attachments.setdefault(file_name, content) != content:
                raise RequestError(f"two different files are named {file_name!r}", "files")
        elif name in LISTS:
            plain.setdefault(name, []).extend(_items(name, str(content)))
            if len(plain[name]) > _MOST_ITEMS:
                raise _too_many(name)
        elif content and name == "function" and name in plain:
            raise RequestError(f"the request has more than one function. {ONE_CALL}", name)
        elif content:
            plain[name] = content

    try:
        given |= _Fields.model_validate(plain).model_dump(exclude_none=True) | modules
    except ValidationError as error:
        raise invalid(error.errors()[0]) from None
    if "module" not in given:
        raise RequestError("the request has no module", "module")
    request = Request(**given)
    return replace(request, files={**request.files, **attachments})


def _items(name: str, text: str) -> list[Any]:
    """A list's field holds one item or a JSON array. One of flags may hold several, as typed."""
    if text.lstrip().startswith('["') or text.strip() == "[]":
        _check_items(text.encode(errors="replace"), name)
        try:
            return list(json.loads(text))
        except (ValueError, RecursionError):
            raise RequestError(f"{name} is not a valid JSON array", name) from None
    several = name in ("flags", "control_flags")
    pieces = re.split(r"\s(?=--)", text, maxsplit=_MOST_ITEMS) if several else [text]
    return [piece.strip() for piece in pieces if piece.strip()]


def _parse(model: type[BaseModel], text: str | bytes) -> dict[str, Any]:
    _check_items(text if isinstance(text, bytes) else text.encode(errors="replace"), None)
    try:
        return model.model_validate_json(text, strict=True).model_dump(exclude_none=True)
    except ValidationError as error:
        raise invalid(error.errors()[0]) from None


def _check_items(document: bytes, field: str | None) -> None:
    """Counts the entries of a JSON document without building them."""
    if sum(map(document.count, (b",", b"[", b"{"))) > _MOST_ITEMS:
        # An entry takes its comma, and at most two strings.
        tokens = islice(_STRING_OR_ITEM.finditer(document), 3 * _MOST_ITEMS + 3)
        if sum(token.lastgroup == "item" for token in tokens) > _MOST_ITEMS:
            raise _too_many(field)


def _too_many(field: str | None) -> RequestError:
    return RequestError(f"{field or 'the request'} has more than {_MOST_ITEMS:,} entries", field)
