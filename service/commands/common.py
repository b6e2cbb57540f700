"""What the subcommands that open the database share."""

import argparse
from collections.abc import Callable
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from passblame.cli.console import ExitStatus, complain
from passblame.errors import SetupError
from service.store.database import cause


def add_data_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir",
        type=Path,
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="where the SQLite database is kept (default: ~/.local/share/passblame)",
    )


def reporting_errors(command: Callable[[], int]) -> int:
    """Turns what is wrong with the machine or the settings into one line, and status 2."""
    try:
        return command()
    except (SetupError, OSError) as error:
        message = str(error)
    except DBAPIError as error:
        message = f"cannot use the database: {cause(error)}"
    complain(message)
    return ExitStatus.REFUSED
