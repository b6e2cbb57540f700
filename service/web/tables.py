"""The pages' tables. Alembic owns the schema: a change here needs a migration."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from service.store.tables import Base, job_reference


class SignIn(Base):
    """A browser in which a maintainer has signed in. Revoking the token ends it."""

    __tablename__ = "web_sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    """Of the cookie."""
    token_name: Mapped[str] = mapped_column(ForeignKey("tokens.name", ondelete="CASCADE"))
    until: Mapped[datetime]


class Guess(Base):
    """What was guessed or left out in reading a pasted report or command."""

    __tablename__ = "web_guesses"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    note: Mapped[str]
