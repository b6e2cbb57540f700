"""A job's stored snapshots, as the pages need them."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from http import HTTPStatus

from service.context import Service
from service.errors import RefusedError
from service.settings import MEGABYTE
from service.store import files
from service.store.tables import Job
from service.web.comparison import Clues, Comparison

PAIR = ("before.mlir", "after.mlir")
AT_ONCE = 200_000
"""Up to this many bytes, the comparison is part of the job's page. Beyond, it follows it."""
LARGEST = 32 * MEGABYTE
_KEPT = 4

# Large pairs take turns, which bounds the memory and the CPU that readers can ask for.
_turn = threading.Lock()
_recent: OrderedDict[tuple[str, int], Comparison] = OrderedDict()


def pair_size(sizes: Mapping[str, int]) -> int | None:
    """The bytes before and after the pass together, or None if there is no such pair."""
    return sum(sizes[name] for name in PAIR) if all(name in sizes for name in PAIR) else None


def comparison(service: Service, job: Job, sizes: Mapping[str, int]) -> Comparison:
    size = pair_size(sizes)
    if size is None:
        raise RefusedError(HTTPStatus.NOT_FOUND, "this job has no snapshots to compare")
    if size <= AT_ONCE:
        return _compare(service, job)
    check_size(size)
    key = (job.id, job.attempts)
    with _turn:
        if key not in _recent:
            _recent[key] = _compare(service, job)
        _recent.move_to_end(key)
        if len(_recent) > _KEPT:
            _recent.popitem(last=False)
        return _recent[key]


def check_size(size: int) -> None:
    if size > LARGEST:
        message = f"this is {size / MEGABYTE:.0f} MB, too large for a page: download the bundle"
        raise RefusedError(HTTPStatus.CONFLICT, message)


def _compare(service: Service, job: Job) -> Comparison:
    with service.database.read() as session:
        stored = [files.read(session, job.id, name) or b"" for name in PAIR]
    before, after = (content.decode(errors="replace") for content in stored)
    return Comparison.of(before, after, Clues.of(job.verdict))
