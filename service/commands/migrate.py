"""`passblame migrate`"""

import argparse
from contextlib import closing

from service.commands.common import add_data_dir, reporting_errors
from service.settings import load_settings
from service.store import schema
from service.store.database import Database


def main(argv: list[str]) -> int:
    """Bring the database's schema up to date."""
    parser = argparse.ArgumentParser(prog="passblame migrate", description=main.__doc__)
    add_data_dir(parser)
    args = parser.parse_args(argv)
    return reporting_errors(lambda: _migrate(args))


def _migrate(args: argparse.Namespace) -> int:
    with closing(Database(load_settings(**vars(args)))) as database:
        schema.migrate(database)
    print("The database is up to date.")
    return 0
