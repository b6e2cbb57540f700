"""A `Request` as it is stored: its options in the job's row, and the rest as files."""

from sqlalchemy.orm import Session

from passblame.request import Request
from service.store import files
from service.store.tables import Job, Role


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
        **job.options,
    )
