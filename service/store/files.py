"""Uploads and snapshots. They live in the database, because workers may be on other machines.

A file is stored as separately compressed parts, so that no row is huge and readers can stream.
"""

import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import delete, func, insert, literal, select
from sqlalchemy.orm import Session

from service.store.tables import FilePart, Job, Role

PART_SIZE = 4 << 20


@dataclass(frozen=True)
class Packed:
    role: Role
    name: str
    parts: tuple[tuple[int, bytes], ...]
    """Each part's unpacked size, and its compressed bytes."""


def pack(role: Role, name: str, content: bytes | Path) -> Packed:
    """Compresses a file. This is the slow step, so do it before the transaction."""
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as stream:
        pieces = iter(lambda: stream.read(PART_SIZE), b"")
        parts = tuple((len(piece), zlib.compress(piece, 1)) for piece in pieces)
    return Packed(role, name, parts or ((0, zlib.compress(b"")),))


def add(session: Session, job_id: str, files: Iterable[Packed]) -> None:
    for file in files:
        key = {"job_id": job_id, "role": file.role, "name": file.name}
        for position, (size, data) in enumerate(file.parts):
            session.execute(
                insert(FilePart), key | {"position": position, "size": size, "data": data}
            )


def replace(session: Session, job_id: str, file: Packed) -> None:
    session.execute(
        delete(FilePart).where(
            FilePart.job_id == job_id, FilePart.role == file.role, FilePart.name == file.name
        )
    )
    add(session, job_id, [file])


def replace_snapshots(session: Session, job_id: str, snapshots: Iterable[Packed]) -> None:
    session.execute(
        delete(FilePart).where(FilePart.job_id == job_id, FilePart.role == Role.SNAPSHOT)
    )
    add(session, job_id, snapshots)


def copy_snapshots(session: Session, source_id: str, target_id: str) -> None:
    columns = (FilePart.role, FilePart.name, FilePart.position, FilePart.size, FilePart.data)
    rows = select(literal(target_id), *columns).where(
        FilePart.job_id == source_id, FilePart.role == Role.SNAPSHOT
    )
    session.execute(insert(FilePart).from_select([FilePart.job_id, *columns], rows))


def sizes(session: Session, job_id: str, role: Role = Role.SNAPSHOT) -> dict[str, int]:
    """The unpacked size of each of a job's files, by name."""
    rows = session.execute(
        select(FilePart.name, func.sum(FilePart.size))
        .where(FilePart.job_id == job_id, FilePart.role == role)
        .group_by(FilePart.name)
        .order_by(FilePart.name)
    )
    return {name: int(size) for name, size in rows}


def stream(session: Session, job_id: str, name: str, role: Role = Role.SNAPSHOT) -> Iterator[bytes]:
    """Yields a file part by part, and nothing if there is no such file."""
    query = (
        select(FilePart.data)
        .where(FilePart.job_id == job_id, FilePart.role == role, FilePart.name == name)
        .order_by(FilePart.position)
        .execution_options(yield_per=1)
    )
    with session.execute(query) as rows:
        for (data,) in rows:
            yield zlib.decompress(data)


def read(session: Session, job_id: str, name: str, role: Role = Role.SNAPSHOT) -> bytes | None:
    """A whole file, such as the snapshot `before.mlir`. Ask `sizes` first: it may be huge."""
    parts = list(stream(session, job_id, name, role))
    return b"".join(parts) if parts else None


def expire(session: Session, finished_before: datetime, limit: int = 50) -> int:
    """Drops the files of up to `limit` old jobs, and says of how many. Their verdicts stay."""
    old = select(Job).where(Job.finished_at < finished_before, ~Job.expired).limit(limit)
    jobs = session.scalars(old.with_for_update(skip_locked=True)).all()
    for job in jobs:
        session.execute(delete(FilePart).where(FilePart.job_id == job.id))
        job.expired = True
    return len(jobs)
