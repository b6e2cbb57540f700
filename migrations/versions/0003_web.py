"""The pages' sign-ins, and the guesses made in reading a pasted report."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    token = sa.ForeignKey("tokens.name", ondelete="CASCADE", name="fk_web_sign_ins_token_name")
    op.create_table(
        "web_sign_ins",
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("token_name", sa.Text, token, nullable=False),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_web_sign_ins"),
    )
    job = sa.ForeignKey("jobs.id", ondelete="CASCADE", name="fk_web_guesses_job_id")
    op.create_table(
        "web_guesses",
        sa.Column("job_id", sa.Text, job, nullable=False),
        sa.Column("position", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("job_id", "position", name="pk_web_guesses"),
    )
