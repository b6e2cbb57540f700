"""`passblame token`"""

import argparse
import re
import sys
from contextlib import closing

from sqlalchemy.orm import Session

from passblame.errors import SetupError
from service.commands.common import add_data_dir, reporting_errors
from service.settings import load_settings
from service.store import schema, tokens
from service.store.database import Database
from service.store.tables import Token


def main(argv: list[str]) -> int:
    """Create, list and revoke maintainers' tokens."""
    parser = argparse.ArgumentParser(prog="passblame token", description=main.__doc__)
    add_data_dir(parser)
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, action, summary in (
        ("create", _create, "print a new token, which cannot be shown again"),
        ("list", _list, "list the tokens' names"),
        ("revoke", _revoke, "make a token stop working at once"),
    ):
        sub = actions.add_parser(name, help=summary, description=summary)
        sub.set_defaults(action=action, name="")
        add_data_dir(sub)
        if action is not _list:
            sub.add_argument("name", type=_name, help="whose token it is")
    args = parser.parse_args(argv)
    return reporting_errors(lambda: _run(args))


def _run(args: argparse.Namespace) -> int:
    settings = load_settings(data_dir=getattr(args, "data_dir", None))
    with closing(Database(settings)) as database:
        schema.migrate(database)
        with database.transaction() as session:
            lines = args.action(session, args.name)
    sys.stdout.writelines(f"{line}\n" for line in lines)
    return 0


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w .@+-]{0,63}", text):
        raise argparse.ArgumentTypeError("use up to 64 letters, digits, spaces and . @ + - _")
    return text


def _create(session: Session, name: str) -> list[str]:
    if session.get(Token, name) is not None:
        raise SetupError(f"there is already a token named {name!r}: revoke it first")
    return [tokens.create(session, name)]


def _list(session: Session, _: str) -> list[str]:
    return [f"{token.created_at:%Y-%m-%d}  {token.name}" for token in tokens.every(session)]


def _revoke(session: Session, name: str) -> list[str]:
    if (token := session.get(Token, name)) is None:
        raise SetupError(f"there is no token named {name!r}")
    session.delete(token)
    return [f"Revoked the token of {name}."]
