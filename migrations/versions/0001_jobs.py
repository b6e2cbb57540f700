"""Jobs, with their findings, progress and files; and maintainers' tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
MOMENT = sa.DateTime(timezone=True)
ENUM = sa.String(32)


def _job_id(table: str) -> sa.Column[str]:
    reference = sa.ForeignKey("jobs.id", ondelete="CASCADE", name=f"fk_{table}_job_id")
    return sa.Column("job_id", sa.Text, reference, nullable=False)


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("status", ENUM, nullable=False),
        sa.Column("priority", sa.Integer, nullable=False),
        sa.Column("submitter", sa.Text),
        sa.Column("address", sa.Text),
        sa.Column("origin", sa.Text),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("release", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("started_at", MOMENT),
        sa.Column("finished_at", MOMENT),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("lease", sa.Text),
        sa.Column("lease_until", MOMENT),
        sa.Column("not_before", MOMENT),
        sa.Column("verdict", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("error_code", ENUM),
        sa.Column("engine", sa.Text),
        sa.Column("reused", sa.Boolean, nullable=False),
        sa.Column("expired", sa.Boolean, nullable=False),
        sa.Column("outcome", ENUM),
        sa.Column("pass_name", sa.Text),
        sa.Column("kind", ENUM),
        sa.Column("op", sa.Text),
        sa.Column("summary", sa.Text),
        sa.Column("mark", ENUM),
        sa.Column("marked_by", sa.Text),
        sa.PrimaryKeyConstraint("number", name="pk_jobs"),
        sa.UniqueConstraint("id", name="uq_jobs_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_queue", "jobs", ["status", "priority", "number"])
    op.create_index("ix_jobs_expiry", "jobs", ["expired", "finished_at"])
    for column in ("address", "origin", "release", "fingerprint", "outcome", "pass_name"):
        op.create_index(f"ix_jobs_{column}", "jobs", [column])

    op.create_table(
        "findings",
        _job_id("findings"),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("kind", ENUM, nullable=False),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("op", sa.Text),
        sa.Column("expected", sa.Text),
        sa.Column("observed", sa.Text),
        sa.Column("latent", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("job_id", "position", name="pk_findings"),
    )

    op.create_table(
        "events",
        sa.Column("number", SERIAL, nullable=False),
        _job_id("events"),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("stage", ENUM, nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_events"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_events_job_id", "events", ["job_id"])

    op.create_table(
        "files",
        _job_id("files"),
        sa.Column("role", ENUM, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("job_id", "role", "name", "position", name="pk_files"),
    )

    op.create_table(
        "tokens",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_tokens"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
    )
