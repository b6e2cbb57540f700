"""`passblame github-action`: the bot without a server, as two steps of a workflow.

The first runs a stranger's module and needs only read access. The second can write to issues,
and only renders what the first left in a folder. Both read the event from GitHub's own file, so
the issue's text never meets a shell.
"""

import argparse
import os
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from passblame.cli.console import ExitStatus, complain
from passblame.errors import RequestError, SetupError
from passblame.request import Request
from passblame.verdict import Verdict
from service.github import command, messages
from service.github.client import GitHub, GitHubError
from service.github.events import Summons, read_event
from service.github.settings import GitHubSettings, load_github_settings

_LOGIN = "github-actions[bot]"
_REPLY = "reply.json"
WAITS = (5, 15, 45, 120)
_LONGEST_PAUSE = 600

T = TypeVar("T")


class Reply(BaseModel):
    """What the first step has to say. With neither a verdict nor a problem, it retracts."""

    verdict: Verdict | None = None
    notes: tuple[str, ...] = ()
    problem: str | None = None
    usage: bool = False


def main(argv: list[str]) -> int:
    """Answer the issue of a GitHub Actions event, without a server."""
    parser = argparse.ArgumentParser(prog="passblame github-action", description=main.__doc__)
    parser.add_argument(
        "step",
        choices=["analyse", "comment"],
        help="analyse the issue into DIR, or post what DIR holds",
    )
    parser.add_argument("folder", type=Path, metavar="DIR")
    args = parser.parse_args(argv)
    try:
        settings = load_github_settings(
            repositories=_variable("GITHUB_REPOSITORY"),
            token=_variable("GITHUB_TOKEN"),
            api_url=_variable("GITHUB_API_URL"),
        )
        summons = _summons(settings)
        if isinstance(summons, str):
            print(f"Ignored the event: {summons}.")
            return 0
        with closing(GitHub(settings, login=_LOGIN)) as github:
            print((_analyse if args.step == "analyse" else _comment)(github, summons, args.folder))
    except (SetupError, GitHubError, OSError) as error:
        complain(str(error))
        return ExitStatus.REFUSED
    return 0


def _variable(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise SetupError(f"{name} is not set: this command is a step of a GitHub Actions workflow")
    return value


def _summons(settings: GitHubSettings) -> Summons | str:
    payload = Path(_variable("GITHUB_EVENT_PATH")).read_bytes()
    try:
        return read_event(_variable("GITHUB_EVENT_NAME"), payload, settings)
    except ValidationError:
        raise SetupError("GITHUB_EVENT_PATH does not hold an issue's event") from None


def _analyse(github: GitHub, summons: Summons, folder: Path) -> str:
    """Prints nothing of the issue's: the runner obeys log lines that start with `::`."""
    who = (summons.repository, summons.user, summons.association)
    if summons.asked and not _patiently(lambda: github.is_maintainer(*who)):
        return "Ignored the command: it is not a maintainer's."
    folder.mkdir(parents=True, exist_ok=True)
    reply = _reply(summons, folder)
    if not summons.asked and not (reply.verdict and messages.is_confirmed(reply.verdict)):
        return "Nothing is confirmed and nobody asked, so there will be no comment."
    (folder / _REPLY).write_text(reply.model_dump_json(), encoding="utf-8")
    if outputs := os.environ.get("GITHUB_OUTPUT"):
        with open(outputs, "a") as stream:
            stream.write("reply=true\n")
    return "The reply is ready."


def _reply(summons: Summons, folder: Path) -> Reply:
    order = command.find(summons.comment) or command.Command()
    if order.retracts:
        return Reply()
    try:
        request, notes = command.request_for(summons.report, order, releases=summons.releases)
        return Reply(verdict=_verdict(request, folder), notes=notes)
    except RequestError as error:
        return Reply(problem=str(error), usage=error.field == "command")


def _verdict(request: Request, folder: Path) -> Verdict:
    from passblame.api import analyse  # The step that holds the write token never loads it.

    return analyse(request, out=folder, trusted=False)


def _comment(github: GitHub, summons: Summons, folder: Path) -> str:
    try:
        reply = Reply.model_validate_json((folder / _REPLY).read_bytes())
    except ValidationError:
        raise SetupError(f"{folder / _REPLY} was not written by the analyse step") from None
    issue = (summons.repository, summons.issue)
    earlier = next(iter(_patiently(lambda: github.own_comments(*issue))), None)
    if earlier and not summons.asked:
        return "The issue has its comment, and nobody asked for another."
    if reply.verdict:
        body = messages.of_verdict(reply.verdict, reply.notes, _run_url())
    elif reply.problem:
        body = messages.of_problem(
            reply.problem, earlier.body if earlier else None, usage=reply.usage
        )
    elif earlier:
        body = messages.of_retraction(summons.user)
    else:
        return "There is no comment to retract."
    _patiently(lambda: github.put_comment(*issue, body, known=earlier.id if earlier else None))
    return "The comment is up to date."


def _run_url() -> str | None:
    names = ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID")
    server, repository, run = map(os.environ.get, names)
    return f"{server}/{repository}/actions/runs/{run}" if server and run else None


def _patiently(call: Callable[[], T]) -> T:
    for wait in WAITS:
        try:
            return call()
        except GitHubError as error:
            if not error.passing or (error.pause or 0) > _LONGEST_PAUSE:
                raise
            time.sleep(error.pause or wait)
    return call()
