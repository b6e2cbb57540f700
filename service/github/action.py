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
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from passblame.cli.console import ExitStatus, complain
from passblame.errors import RequestError, SetupError
from passblame.request import Request
from passblame.verdict import Verdict
from service import apart
from service.analysis import analyse_apart, cut_short
from service.github import command, messages
from service.github.client import GitHub
from service.github.events import Summons, read_event
from service.github.payloads import Comment
from service.github.rest import GitHubError
from service.github.settings import GitHubSettings, load_github_settings

_LOGIN = "github-actions[bot]"
_REPLY = "reply.json"
WAITS = (5, 15, 45, 120)
_LONGEST_PAUSE = 600
_MINUTES = 45
"""Well inside the example workflow's own limit, at which the runner kills the step."""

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
    parser.add_argument(
        "--minutes",
        type=float,
        default=_MINUTES,
        metavar="N",
        help=f"when to stop the analysis and say what it has (default: {_MINUTES})",
    )
    args = parser.parse_args(argv)
    if not args.minutes > 0:
        parser.error("--minutes must be above 0")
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
            if args.step == "analyse":
                print(_analyse(github, summons, args.folder, args.minutes * 60))
            else:
                print(_comment(github, summons, args.folder))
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


def _analyse(github: GitHub, summons: Summons, folder: Path, seconds: float) -> str:
    """Prints nothing of the issue's: the runner obeys log lines that start with `::`."""
    who = (summons.repository, summons.user, summons.association)
    if summons.asked and not _patiently(lambda: github.is_maintainer(*who)):
        return "Ignored the command: it is not a maintainer's."
    folder.mkdir(parents=True, exist_ok=True)
    if _leave(_reply(summons, folder, time.monotonic() + seconds), summons, folder):
        return "The reply is ready."
    return "Nothing is confirmed and nobody asked, so there will be no comment."


def _leave(reply: Reply, summons: Summons, folder: Path) -> bool:
    """Leaves the reply for the second step, if it is worth a comment."""
    if not summons.asked and not (reply.verdict and messages.is_confirmed(reply.verdict)):
        return False
    draft = folder / f".{_REPLY}"
    draft.write_text(reply.model_dump_json(), encoding="utf-8")
    draft.replace(folder / _REPLY)
    if outputs := os.environ.get("GITHUB_OUTPUT"):
        with open(outputs, "a") as stream:
            stream.write("reply=true\n")
    return True


def _reply(summons: Summons, folder: Path, deadline: float) -> Reply:
    order = command.find(summons.comment) or command.Command()
    if order.retracts:
        return Reply()
    try:
        request, notes = _request(summons, order)
    except RequestError as error:
        return Reply(problem=str(error), usage=error.field == "command")
    early: list[Verdict] = []

    def keep(verdict: Verdict) -> None:
        """What is said if this step is killed."""
        early.append(verdict)
        stopped = cut_short(verdict, "the workflow's step was stopped")
        _leave(Reply(verdict=stopped, notes=notes), summons, folder)

    try:
        seconds = deadline - time.monotonic()
        verdict = analyse_apart(request, folder, seconds=seconds, on_verdict=keep)
    except Exception as error:
        if early:
            return Reply(verdict=cut_short(early[-1], _cause(error)), notes=notes)
        if isinstance(error, RequestError):
            return Reply(problem=str(error))
        if isinstance(error, apart.LimitError):
            return Reply(problem=messages.sentence(_cause(error)))
        raise
    return Reply(verdict=verdict, notes=notes)


def _request(summons: Summons, order: command.Command) -> tuple[Request, tuple[str, ...]]:
    read = partial(
        command.request_for,
        summons.report,
        order,
        releases=summons.releases,
        filed=summons.filed,
        most_tries=len(WAITS),
    )
    for tried, wait in enumerate(WAITS):
        try:
            return read(tried=tried)
        except command.WithheldError as error:
            if error.retry_after > _LONGEST_PAUSE / len(WAITS):
                break
            time.sleep(max(wait, error.retry_after))
    return read(tried=len(WAITS))


def _cause(error: Exception) -> str:
    if isinstance(error, apart.TimeLimitError):
        return "the analysis reached the workflow's time limit"
    if isinstance(error, apart.LimitError):
        return f"the analysis needs {error}"
    if isinstance(error, RequestError | SetupError):
        return str(error)
    return f"passblame itself went wrong ({type(error).__name__})"


def _comment(github: GitHub, summons: Summons, folder: Path) -> str:
    try:
        reply = Reply.model_validate_json((folder / _REPLY).read_bytes())
    except ValidationError:
        raise SetupError(f"{folder / _REPLY} was not written by the analyse step") from None
    issue = (summons.repository, summons.issue)
    comments = _patiently(lambda: github.comments(*issue))
    earlier = next(filter(github.is_ours, comments), None)
    if earlier and not summons.asked:
        return "The issue has its comment, and nobody asked for another."
    # Runs end in any order. The latest command wins, as it does on a server.
    answered = messages.command_answered(earlier.body) if earlier else 0
    if answered > (summons.comment_id or 0):
        return "The comment answers a later command."
    # Its own run may not have come yet, or may have found nothing to retract.
    if retraction := _later_retraction(github, summons, comments):
        summons, reply = retraction, Reply()
    if reply.verdict:
        body = messages.of_verdict(reply.verdict, reply.notes, _run_url())
        body = messages.answering(body, summons.comment_id)
    elif reply.problem:
        body = messages.of_problem(
            reply.problem, earlier.body if earlier else None, usage=reply.usage
        )
    elif earlier:
        body = messages.answering(messages.of_retraction(summons.user), summons.comment_id)
    else:
        return "The analysis is retracted, and there is no comment to change."
    _patiently(lambda: github.put_comment(*issue, body, known=earlier.id if earlier else None))
    return "The comment is up to date."


def _later_retraction(github: GitHub, summons: Summons, comments: list[Comment]) -> Summons | None:
    for comment in reversed(comments):
        if comment.id <= (summons.comment_id or 0) or comment.user is None or comment.user.is_bot:
            continue
        order, user = command.find(comment.body), comment.user.login
        who = (summons.repository, user, comment.author_association)
        if order and order.retracts and _patiently(partial(github.is_maintainer, *who)):
            return summons.model_copy(update={"user": user, "comment_id": comment.id})
    return None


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
