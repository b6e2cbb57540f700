"""A job's snapshots as a zip file."""

import tempfile
import zipfile
from collections.abc import Iterator
from http import HTTPStatus
from typing import IO

from sqlalchemy.orm import Session

from service.errors import RefusedError
from service.store import files
from service.store.tables import Job


def bundle(session: Session, job: Job) -> Iterator[bytes]:
    """Builds the whole file first, so that a slow reader holds no database connection."""
    if job.expired:
        raise RefusedError(HTTPStatus.GONE, "the job's files have expired")
    sizes = files.sizes(session, job.id)
    if not sizes:
        raise RefusedError(HTTPStatus.CONFLICT, f"the job has no verdict: it is {job.status}")

    spool = tempfile.SpooledTemporaryFile(files.PART_SIZE)  # noqa: SIM115 (`_drain` closes it)
    with zipfile.ZipFile(spool, "w") as archive:
        for name, size in sizes.items():
            member = zipfile.ZipInfo(name, job.created_at.timetuple()[:6])
            member.compress_type = zipfile.ZIP_DEFLATED
            member.external_attr = (0o100755 if name.endswith(".sh") else 0o100644) << 16
            member.file_size = size
            with archive.open(member, "w") as out:
                out.writelines(files.stream(session, job.id, name))
    return _drain(spool)


def _drain(spool: IO[bytes]) -> Iterator[bytes]:
    with spool:
        spool.seek(0)
        yield from iter(lambda: spool.read(1 << 20), b"")
