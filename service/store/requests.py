"""A `Request` as it is stored: its options in the job's row, and the rest as files."""

from typing import Any

from sqlalchemy.orm import Session

from passblame.request import Request
from service.store import files
from service.store.tables import Job, Role

_LONGEST_IN_A_ROW = 1 << 16
"""Each heartbeat and each look at the job reads its row."""
_BETWEEN = "\0"
"""No option holds it."""


def for_storage(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The options for the row, with long ones cut short; and those whole, by name, as files."""
    shown, whole = dict(options), {}
    for name, value in options.items():
        texts = [value] if isinstance(value, str) else value if isinstance(value, list) else []
        if sum(map(len, texts)) > _LONGEST_IN_A_ROW:
            whole[name] = _BETWEEN.join(texts).encode()
            width = max(_LONGEST_IN_A_ROW // len(texts), 20)
            cut = [text if len(text) <= width else f"{text[:width]}…" for text in texts]
            shown[name] = cut if isinstance(value, list) else cut[0]
    return shown, whole


def options(session: Session, job: Job, *, longest: int | None = None) -> dict[str, Any]:
    """The job's options, whole. One of more than `longest` bytes is None."""
    found = dict(job.options)
    for name, length in files.sizes(session, job.id, Role.OPTION).items():
        if longest is not None and length > longest:
            found[name] = None
            continue
        text = b"".join(files.stream(session, job.id, name, Role.OPTION)).decode()
        found[name] = text.split(_BETWEEN) if isinstance(found[name], list) else text
    return found


def size(session: Session, job: Job) -> int:
    """The unpacked bytes that `load` would read."""
    uploads = (role for role in Role if role is not Role.SNAPSHOT)
    return sum(sum(files.sizes(session, job.id, role).values()) for role in uploads)


def load(session: Session, job: Job) -> Request | None:
    """The job's request, with bytes for every file. None once its files have expired."""
    module = files.read(session, job.id, "", Role.MODULE)
    if module is None:
        return None
    return Request(
        module=module,
        control=files.read(session, job.id, "", Role.CONTROL),
        files={
            name: b"".join(files.stream(session, job.id, name, Role.ATTACHMENT))
            for name in files.sizes(session, job.id, Role.ATTACHMENT)
        },
        **options(session, job),
    )
