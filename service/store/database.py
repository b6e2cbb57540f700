"""Connections and transactions, on SQLite or PostgreSQL."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, exc, func, make_url, select
from sqlalchemy.orm import Session

from passblame.errors import SetupError
from service.settings import Settings

UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)
"""What is raised while the database is down or overloaded. Trying again later may work."""


class Database:
    """Rows stay readable after their session has closed."""

    def __init__(self, settings: Settings) -> None:
        self.engine = _engine(settings)
        self._writer = self.engine.execution_options(writes=True)

    @contextmanager
    def read(self) -> Iterator[Session]:
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """Commits at the end. On SQLite it holds the only write lock: keep it short, never nest."""
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def close(self) -> None:
        self.engine.dispose()


def now(session: Session) -> datetime:
    """The database's clock, so that leases hold between machines whose clocks differ."""
    if _is_sqlite(session):
        return datetime.now(UTC)
    moment: datetime = session.execute(select(func.clock_timestamp())).scalar_one()
    return moment.astimezone(UTC)


def take_turns(session: Session, name: str) -> None:
    """Waits until no other transaction that gave this name is open."""
    if not _is_sqlite(session):
        session.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


def cause(error: Exception) -> str:
    """The driver's own first line, without the statement and its values."""
    return str(getattr(error, "orig", None) or error).strip().partition("\n")[0]


def _is_sqlite(session: Session) -> bool:
    return session.get_bind().dialect.name == "sqlite"


def _engine(settings: Settings) -> Engine:
    if settings.database_url is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        url = make_url("sqlite://").set(database=str(settings.data_dir.resolve() / "passblame.db"))
    else:
        try:
            url = make_url(settings.database_url)
        except (exc.ArgumentError, ValueError):
            raise SetupError("PASSBLAME_DATABASE_URL is not a database URL") from None

    if url.get_backend_name() in ("postgres", "postgresql"):
        # The keepalives bound the wait for a server that vanished without closing the connection.
        patience = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
        engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={name: value for name, value in patience.items() if name not in url.query},
            pool_pre_ping=True,
            pool_size=10,
            hide_parameters=True,
        )
        event.listen(engine, "begin", partial(_begin_postgresql, settings.lease_seconds))
        return engine
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise SetupError("PASSBLAME_DATABASE_URL must be postgresql://... or sqlite:///FILE")
    engine = create_engine(url, connect_args={"timeout": 30}, pool_size=10, hide_parameters=True)
    event.listen(engine, "connect", _set_up_sqlite)
    event.listen(engine, "begin", _begin_sqlite)
    return engine


def _begin_postgresql(lease_seconds: float, connection: Connection) -> None:
    # A worker that freezes while it has its job's row locked would keep the sweeper from the job.
    if connection.get_execution_options().get("writes"):
        limit = int(lease_seconds * 1000)
        connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = {limit}")


def _set_up_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # We issue BEGIN ourselves.
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads first and asks for the write lock later fails instead of waiting.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
