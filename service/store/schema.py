"""Runs Alembic's migrations."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.orm import Session

from passblame.errors import SetupError
from service.store.database import Database, take_turns


def migrate(database: Database) -> None:
    """Brings the schema up to date. Safe when several processes start at once."""
    with database.transaction() as session:
        take_turns(session, "migrate")
        if not is_current(session):
            config = _config()
            config.attributes["connection"] = session.connection()
            command.upgrade(config, "head")


def is_current(session: Session) -> bool:
    """Whether every migration has run. Raises if a later passblame has run more."""
    revision = MigrationContext.configure(session.connection()).get_current_revision()
    if revision is not None and revision not in _revisions():
        raise SetupError(
            f"the database has schema {revision}, from a later passblame: upgrade this one"
        )
    return revision == _revisions()[0]


@cache
def _revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def _config() -> Config:
    # The wheel carries the migrations inside this package; a checkout has them beside it.
    package = Path(__file__).parents[1]
    carried = package / "migrations"
    folder = carried if (carried / "env.py").exists() else package.parent / "migrations"
    config = Config()
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config
