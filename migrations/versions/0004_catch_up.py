"""The bot's catching up and its count of refusals; indexes for large stores; shared marks."""

import hashlib
import json
import zlib
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

MOMENT = sa.DateTime(timezone=True)
DEFAULTS = {"run": True, "timeout": 300.0, "releases": False, "workarounds": False}


def upgrade() -> None:
    op.create_table(
        "github_repositories",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("read_until", MOMENT, nullable=False),
        sa.Column("due_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_github_repositories"),
    )
    for table in ("github_deliveries", "github_threads"):
        op.add_column(table, sa.Column("refusals", sa.Integer, nullable=False, server_default="0"))

    for name, columns in {
        "faults": ["pass_name", "kind", "op", "mark", "outcome", "release", "created_at"],
        "marks": ["outcome", "mark"],
        "statuses": ["status", "number"],
        "attempts": ["attempts"],
        "requests": ["fingerprint", "outcome", "pass_name", "kind", "op"],
        "reuse": ["fingerprint", "engine", "status", "expired"],
    }.items():
        op.create_index(f"ix_jobs_{name}", "jobs", columns)
    op.drop_index("ix_jobs_fingerprint", "jobs")
    _renew_marked_fingerprints()
    _share_wrong_marks()


def _renew_marked_fingerprints() -> None:
    """A mark reaches later jobs by its request's fingerprint, whose formula has changed."""
    jobs = sa.table("jobs", *map(sa.column, ("id", "fingerprint", "options", "mark")))
    parts = sa.table("files", *map(sa.column, ("job_id", "role", "name", "position", "data")))
    connection = op.get_bind()
    marked = sa.select(jobs.c.fingerprint).where(jobs.c.mark.is_not(None)).distinct()
    for old in connection.scalars(marked).all():
        whole = sa.select(jobs).where(
            jobs.c.fingerprint == old, sa.exists().where(parts.c.job_id == jobs.c.id)
        )
        if (job := connection.execute(whole.limit(1)).first()) is None:
            continue  # Its module has expired.
        uploads = sa.select(parts).where(parts.c.job_id == job.id, parts.c.role != "snapshot")
        hashes: defaultdict[str, Any] = defaultdict(hashlib.sha256)
        for part in connection.execute(uploads.order_by(parts.c.position)):
            hashes[f"{part.role}/{part.name}"].update(zlib.decompress(part.data))
        options = json.loads(job.options)
        identity = [
            {k: v for k, v in options.items() if v not in (None, [], DEFAULTS.get(k))},
            {name: digest.hexdigest() for name, digest in hashes.items()},
        ]
        new = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        connection.execute(sa.update(jobs).where(jobs.c.fingerprint == old).values(fingerprint=new))


def _share_wrong_marks() -> None:
    """A verdict that was marked wrong used to be reused without its mark."""
    same = ("fingerprint", "outcome", "pass_name", "kind", "op")
    jobs = sa.table("jobs", *map(sa.column, (*same, "mark", "marked_by")))
    connection = op.get_bind()
    for wrong in connection.execute(sa.select(jobs).where(jobs.c.mark == "wrong")).all():
        alike = [jobs.c[name] == getattr(wrong, name) for name in same]
        change = sa.update(jobs).values(mark="wrong", marked_by=wrong.marked_by)
        connection.execute(change.where(*alike, jobs.c.mark.is_(None)))
