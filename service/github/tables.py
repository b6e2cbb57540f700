"""The bot's tables. Alembic owns the schema: a change here needs a migration."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from service.store.columns import Document
from service.store.tables import Base, Serial


class Delivery(Base):
    """The inbox: an event that calls for the bot."""

    __tablename__ = "github_deliveries"
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: Mapped[int] = mapped_column(Serial, primary_key=True)
    id: Mapped[str] = mapped_column(unique=True)
    digest: Mapped[str] = mapped_column(unique=True)
    """Of the event. The signature does not cover the id, so a replay could change that."""
    received_at: Mapped[datetime] = mapped_column(index=True)
    summons: Mapped[dict[str, Any] | None] = mapped_column(Document)
    """Dropped once it has been answered."""
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    """Each makes the next wait longer."""
    refusals: Mapped[int] = mapped_column(server_default="0")
    """The attempts that no outage or rate limit explains. Only these run out."""


class Thread(Base):
    """The outbox: one row for an issue, with what our comment there should say."""

    __tablename__ = "github_threads"

    repository: Mapped[str] = mapped_column(primary_key=True)
    issue: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    command_id: Mapped[int | None] = mapped_column(BigInteger)
    """The latest comment whose command was obeyed. Null while nobody has asked."""
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    waiting: Mapped[bool] = mapped_column(default=False, index=True)
    """Whether the job's result has yet to be put into words."""
    reading: Mapped[dict[str, Any] | None] = mapped_column(Document)
    """`notes`: the guesses made in reading the issue. `earlier`: the jobs that stand by."""
    fault: Mapped[str | None] = mapped_column(index=True)
    """Equal for issues that are likely duplicates."""
    retracted: Mapped[bool] = mapped_column(default=False)

    body: Mapped[str | None]
    comment_id: Mapped[int | None] = mapped_column(BigInteger)
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    """Null once GitHub has `body`, or once it has refused it for good."""
    attempts: Mapped[int] = mapped_column(default=0)
    refusals: Mapped[int] = mapped_column(server_default="0")
    error: Mapped[str | None]


class Repository(Base):
    """How far a repository has been searched for what the webhook missed."""

    __tablename__ = "github_repositories"

    name: Mapped[str] = mapped_column(primary_key=True)
    read_until: Mapped[datetime]
    due_at: Mapped[datetime]


class Turn(Base):
    """One row. Only the worker whose turn it is talks to GitHub, which wants no parallel writes."""

    __tablename__ = "github_turn"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    holder: Mapped[str | None]
    until: Mapped[datetime]
    """The end of the holder's lease; with no holder, the end of a rate limit."""
