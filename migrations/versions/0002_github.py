"""The issue bot's inbox, its outbox, and whose turn it is to talk to GitHub."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "github_deliveries",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("received_at", MOMENT, nullable=False),
        sa.Column("summons", sa.Text),
        sa.Column("due_at", MOMENT),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_github_deliveries"),
        sa.UniqueConstraint("id", name="uq_github_deliveries_id"),
        sa.UniqueConstraint("digest", name="uq_github_deliveries_digest"),
        sqlite_autoincrement=True,
    )
    job = sa.ForeignKey("jobs.id", ondelete="SET NULL", name="fk_github_threads_job_id")
    op.create_table(
        "github_threads",
        sa.Column("repository", sa.Text, nullable=False),
        sa.Column("issue", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("command_id", sa.BigInteger),
        sa.Column("job_id", sa.Text, job),
        sa.Column("waiting", sa.Boolean, nullable=False),
        sa.Column("reading", sa.Text),
        sa.Column("fault", sa.Text),
        sa.Column("retracted", sa.Boolean, nullable=False),
        sa.Column("body", sa.Text),
        sa.Column("comment_id", sa.BigInteger),
        sa.Column("due_at", MOMENT),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("error", sa.Text),
        sa.PrimaryKeyConstraint("repository", "issue", name="pk_github_threads"),
    )
    op.create_table(
        "github_turn",
        sa.Column("id", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("holder", sa.Text),
        sa.Column("until", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_github_turn"),
    )
    for table, columns in {
        "github_deliveries": ["received_at", "due_at"],
        "github_threads": ["waiting", "fault", "due_at"],
    }.items():
        for column in columns:
            op.create_index(f"ix_{table}_{column}", table, [column])
