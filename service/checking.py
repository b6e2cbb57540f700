"""Unpacks and checks a request before it is queued, at a cost that its sender cannot choose."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

from passblame import intake
from passblame.request import Request
from service import uploads
from service.lanes import Lane
from service.settings import MEGABYTE

_LIGHT_BYTES = MEGABYTE
_LIGHT_VALUES = 16
_LIGHT_TEXT = 1 << 16
CHECKED_TEXT = MEGABYTE
"""Of inputs, and of expected outputs. What lies beyond is left to the worker to check."""


def unpack(request: Request, limit: int, lane: Lane) -> uploads.Uploads:
    modules = (request.module, request.control)
    packed = sum(len(m) for m in modules if isinstance(m, bytes) and uploads.is_archive(m))
    work = partial(uploads.unpack, request, limit)
    return lane.read(work, light=packed <= _LIGHT_BYTES, size=limit)


def check(request: Request, unpacked: uploads.Uploads, lane: Lane) -> None:
    """Raises `RequestError` for a request that cannot be taken."""
    plain = replace(
        request,
        module=unpacked.module,
        control=unpacked.control,
        files=unpacked.attachments,
        inputs=_first(request.inputs),
        expected_outputs=_first(request.expected_outputs),
    )
    values = [*plain.inputs, *plain.expected_outputs]
    texts = [
        *values,
        *plain.flags,
        *plain.control_flags,
        *plain.parameters,
        plain.pass_pipeline or "",
    ]
    light = (
        unpacked.size <= _LIGHT_BYTES
        and sum(map(len, texts)) <= _LIGHT_TEXT
        # A few characters can stand for a long splat, or for every array in a file.
        and len(values) <= _LIGHT_VALUES
        and not any("*" in value for value in values)
    )
    lane.read(partial(intake.check, plain, trusted=False), light=light, size=unpacked.size)


def _first(values: Sequence[str]) -> Sequence[str]:
    """Not the shortest ones, because a value may go on in a file where the one before it ended."""
    return values[: sum(total <= CHECKED_TEXT for total in accumulate(map(len, values)))]
