"""The `passblame` command. Each subcommand is loaded only when it is asked for."""

import difflib
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from passblame.cli.console import ExitStatus, complain, emit, version
from passblame.cli.options import add_request_options, parse_args, request_from
from passblame.errors import CancelledError, RequestError, SetupError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

__all__ = ["add_request_options", "main", "parse_args", "request_from"]

_BUILT_IN = {"bisect": "passblame.cli.bisect", "read-report": "passblame.cli.read_report"}
# Kept here, because loading a command to ask it would load the whole service.
_SUMMARIES = {
    "bisect": "name the pass that broke a module",
    "read-report": "show the request that a bug report holds",
    "serve": "run the API, the pages and a worker",
    "submit": "send a module to a service and follow the job",
    "worker": "run jobs from the service's queue",
    "token": "manage the maintainers' tokens",
    "migrate": "bring the service's database up to date",
    "github-action": "answer an issue from a GitHub Actions workflow",
}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except RequestError as error:
        complain(str(error))
        return ExitStatus.REFUSED
    except SetupError as error:
        complain(str(error))
        return ExitStatus.INCONCLUSIVE
    except (KeyboardInterrupt, CancelledError):
        complain("interrupted")
        return 128 + signal.SIGINT
    except BrokenPipeError:
        emit("")
        return 128 + signal.SIGPIPE
    except Exception as error:
        if os.environ.get("PASSBLAME_DEBUG"):
            raise
        # Python's own status would be 1, which says that a fault was found.
        complain(
            f"internal error: {type(error).__name__}: {error}\n"
            "This is a bug in passblame. Set PASSBLAME_DEBUG=1 to see where."
        )
        return ExitStatus.INCONCLUSIVE


def _dispatch(argv: list[str]) -> int:
    if not argv:
        sys.stderr.write(_help())
        return ExitStatus.REFUSED
    name, *rest = argv
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in ("-h", "--help", "help"):
        emit(_help())
        return 0
    if name in ("-V", "--version"):
        emit(version() + "\n")
        return 0
    return int(_command(name)(rest))


def _command(name: str) -> Any:
    if name in _BUILT_IN:
        return import_module(_BUILT_IN[name]).main
    if entry := _registered().get(name):
        return entry.load()
    names = _names()
    close = ["bisect"] if os.path.isfile(name) else difflib.get_close_matches(name, names, 1)
    hint = f" Did you mean {close[0]}?" if close else ""
    raise RequestError(f"There is no command {name!r}.{hint} Commands: {', '.join(names)}.")


def _registered() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group="passblame.commands")}


def _names() -> list[str]:
    present = {*_BUILT_IN, *_registered()}
    return [name for name in _SUMMARIES if name in present] + sorted(present - _SUMMARIES.keys())


def _help() -> str:
    names = _names()
    width = max(map(len, names))
    lines = [
        f"  {name:{width}}  {_SUMMARIES.get(name, f'see passblame {name} --help')}"
        for name in names
    ]
    return (
        "usage: passblame COMMAND [OPTIONS]\n\n"
        "git blame for IREE's compiler passes.\n\n"
        "commands:\n" + "\n".join(lines) + "\n\n"
        "passblame COMMAND --help lists its options. passblame --version shows the version.\n"
    )
