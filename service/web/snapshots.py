"""A job's stored snapshots, as the pages need them."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus

from service import apart, lanes
from service.context import Service
from service.errors import RefusedError
from service.settings import MEGABYTE
from service.store import files
from service.store.tables import Job
from service.web.comparison import Clues, Fold, Shown, view

PAIR = ("before.mlir", "after.mlir")
AT_ONCE = 200_000
"""Up to this many bytes, the comparison is part of the job's page. Beyond, it follows it."""
LARGEST = 32 * MEGABYTE
_KEPT = 8

# The latest large pairs' alignments; or, for a pair that cannot be aligned, why not.
_recent: OrderedDict[tuple[str, int], bytes | str] = OrderedDict()
_recent_lock = threading.Lock()


def pair_size(sizes: Mapping[str, int]) -> int | None:
    """The bytes before and after the pass together, or None if there is no such pair."""
    return sum(sizes[name] for name in PAIR) if all(name in sizes for name in PAIR) else None


def compared(
    service: Service,
    job: Job,
    sizes: Mapping[str, int],
    start: int | None = None,
    stop: int | None = None,
    row: int | None = None,
) -> list[Shown | Fold]:
    """The overview; or, with `start`, a page of those rows; or one `row` at length."""
    size = pair_size(sizes)
    if size is None:
        raise RefusedError(HTTPStatus.NOT_FOUND, "this job has no IR to compare")
    check_size(size)
    key = (job.id, job.attempts)
    known = _recent.get(key)
    if isinstance(known, str):
        raise RefusedError(HTTPStatus.CONFLICT, known)
    with service.database.read() as session:
        before, after = (files.read(session, job.id, name) or b"" for name in PAIR)
    work = partial(view, before, after, Clues.of(job.verdict), start, stop, known, row)
    if size <= AT_ONCE:
        return work()[0]
    try:
        parts, alignment = lanes.COMPARISONS.run(work, size=size)
    except apart.LimitError as error:
        _remember(key, why := f"this comparison needs {error}: download the bundle")
        raise RefusedError(HTTPStatus.CONFLICT, why) from None
    _remember(key, alignment)
    return parts


def check_size(size: int) -> None:
    if size > LARGEST:
        message = f"this is {size / MEGABYTE:.0f} MB, too large for a page: download the bundle"
        raise RefusedError(HTTPStatus.CONFLICT, message)


def _remember(key: tuple[str, int], result: bytes | str) -> None:
    with _recent_lock:
        _recent[key] = result
        _recent.move_to_end(key)
        if len(_recent) > _KEPT:
            _recent.popitem(last=False)
