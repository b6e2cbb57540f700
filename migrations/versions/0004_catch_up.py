"""The bot's catching up and its count of refusals; indexes for large stores; shared marks."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

MOMENT = sa.DateTime(timezone=True)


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
    _share_wrong_marks()


def _share_wrong_marks() -> None:
    """A verdict that was marked wrong used to be reused without its mark."""
    same = ("fingerprint", "outcome", "pass_name", "kind", "op")
    jobs = sa.table("jobs", *map(sa.column, (*same, "mark", "marked_by")))
    connection = op.get_bind()
    for wrong in connection.execute(sa.select(jobs).where(jobs.c.mark == "wrong")).all():
        alike = [jobs.c[name] == getattr(wrong, name) for name in same]
        change = sa.update(jobs).values(mark="wrong", marked_by=wrong.marked_by)
        connection.execute(change.where(*alike, jobs.c.mark.is_(None)))
