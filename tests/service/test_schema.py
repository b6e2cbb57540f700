import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from passblame.errors import SetupError
from service.store import schema
from service.store.tables import Base


def test_the_migrations_build_the_tables_that_the_code_uses(make_service, database_url):
    with make_service(database_url=database_url).database.read() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, Base.metadata) == []


def test_a_database_from_a_later_passblame_is_left_alone(make_service):
    database = make_service().database
    with database.transaction() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match="later passblame"):
        schema.migrate(database)
