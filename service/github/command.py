"""`/passblame`, its overrides, and the request that they make of an issue."""

import argparse
import re
from dataclasses import dataclass, replace
from datetime import date
from typing import NoReturn

import httpx

from passblame.cli.options import (
    Once,
    add_comparison_options,
    add_control_options,
    joined_control_flags,
)
from passblame.errors import RequestError
from passblame.reports import Report, Stated, merge
from passblame.reports.page import decode, markdown_page
from passblame.reports.shell import split
from passblame.request import Request
from service import lanes
from service.reports import read_report

USAGE = (
    "/passblame [--iree VERSION] [--function NAME] [--input V]... [--expected-output V]... "
    "[--expected_f32_threshold X] [--symptom TEXT] [--control-flags FLAGS] "
    "[--control-iree VERSION] [--no-run] [--reduce] [--sweep] [--reduce-seconds N] [-- FLAGS]\n"
    "/passblame retract"
)
_COMMAND = re.compile(r" {0,3}/passblame(?:\s|$)", re.IGNORECASE)
_TRIES_FOR_EXTRAS = 3
_MEANT_FOR_US = re.compile(r"```|(?<![\w-])--[a-z]|^ {0,3}/passblame|\d\.\d", re.MULTILINE)
_PASSED_OVER = (
    "The rest of the comment has no whole module and no whole command of IREE's, so its text "
    "changed nothing. Options and flags count only directly after the first /passblame."
)


class WithheldError(Exception):
    """GitHub did not hand over a linked file, and may do so later."""

    def __init__(self, message: str, retry_after: float, *, essential: bool) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.essential = essential
        """Whether the module itself may be in that file."""


@dataclass(frozen=True)
class Command:
    arguments: str = ""
    rest: str = ""
    """What follows in the comment. A module or a command there goes over the issue's."""

    @property
    def retracts(self) -> bool:
        """Not with more words after it, which may well mean something else."""
        return bool(re.fullmatch(r"(?i)retract[.!]?(?:\s+#.*)?", self.arguments))


def find(comment: str) -> Command | None:
    """The first command that begins a line, outside quotes and code blocks."""
    # The page would take the marks off a quoted command, so those lines are hidden from it.
    text = re.sub(r"(?m)^ *+>.*", "", decode(comment))
    page = markdown_page(text)
    for line, block in zip(page.lines, page.blocks, strict=True):
        if block is None and (start := _COMMAND.match(line)):
            return _continued(line[start.end() :].strip(), text.partition(line)[2])
    return None


def _continued(arguments: str, rest: str) -> Command:
    """Options may go on in the next lines, with a backslash or without."""
    lines = rest.split("\n")[1:]
    taken = [arguments]
    for line in lines:
        if not (taken[-1].endswith("\\") or re.match(r"\s*+--(?:[a-z]|\s++--)", line)):
            break
        taken.append(line.strip())
    if len(taken) == 1:
        return Command(arguments, rest)
    joined = " ".join(part.removesuffix("\\") for part in taken).strip()
    return Command(joined, "\n".join(["", *lines[len(taken) - 1 :]]))


def request_for(
    issue_text: str,
    command: Command,
    *,
    releases: bool,
    tried: int,
    most_tries: int,
    filed: date | None = None,
    transport: httpx.BaseTransport | None = None,
) -> tuple[Request, tuple[str, ...]]:
    """The request and the reader's notes. A `RequestError` says what to add or to correct.

    Raises `WithheldError` until the linked files have been `tried` often enough.
    """
    options = _parse(command.arguments)
    report, added = (
        read_report(text, lanes.MAINTAINERS, fetch=True, filed=filed, transport=transport)
        for text in (issue_text, command.rest)
    )
    if tried < most_tries:
        _check_fetched(report, added, tried)
    if not added.module:
        failures = [failure.note for failure in added.unfetched]
        missing = report.missing and " ".join([*failures, report.missing])
        report = replace(report, notes=(*failures, *report.notes), missing=missing)
    report = replace(report, spare={**report.spare, **added.spare})
    merged = merge(report, _of_comment(added, command.rest), options)
    return replace(merged.to_request(), releases=releases, workarounds=True), merged.notes


def _of_comment(added: Report, text: str) -> Stated:
    """Mere talk below a command changes nothing: a module or one of IREE's commands does."""
    if added.slips:
        raise RequestError(added.slips[0], "flags")
    if not (added.module or added.compiles or added.inputs or added.function):
        return Stated("comment", notes=(_PASSED_OVER,) if _MEANT_FOR_US.search(text) else ())
    fields = {name: v for name, v in (added.found() | added.usable()).items() if v != ()}
    if not added.iree:
        fields.pop("candidates", None)  # They would be a guess from the issue's date.
    # What the comment lacks, the issue may have.
    notes = [n for n in added.notes if added.topics.get(n, "files") in (*fields, "files")]
    return Stated("comment", fields, whole_flags=added.compiles, notes=tuple(notes))


def _check_fetched(report: Report, added: Report, tried: int) -> None:
    """The module is worth a long wait. A file beside it, which may be only a log, is not."""
    theirs, ours = ([f for f in r.unfetched if f.retry_after is not None] for r in (report, added))
    essential = not added.module and bool(ours or not report.module)
    if (withheld := ours + theirs) and (essential or tried < _TRIES_FOR_EXTRAS):
        wait = max(failure.retry_after or 0 for failure in withheld)
        notes = " ".join(failure.note for failure in withheld)
        raise WithheldError(notes, wait, essential=essential)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RequestError(f"The command was not understood: {message}.", "command")


def _parse(arguments: str) -> Stated:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--iree")
    parser.add_argument("--function", action=Once)
    parser.add_argument("--input", action="append", dest="inputs")
    parser.add_argument(
        "--expected-output", "--expected_output", action="append", dest="expected_outputs"
    )
    parser.add_argument("--symptom")
    parser.add_argument("--no-run", action="store_false", dest="run", default=None)
    parser.add_argument("--reduce", action="store_true", default=None)
    parser.add_argument("--sweep", action="store_true", default=None)
    parser.add_argument("--reduce-seconds", type=float)
    add_comparison_options(parser)
    add_control_options(parser.add_argument)
    if re.match(r"(?i)retract\s", arguments):
        parser.error("retract takes nothing after it, so give a reason on the next line")
    found, end = split(arguments)
    words = [word.text for word in found]
    if arguments[end:] and not arguments.startswith("#", end):
        parser.error(f"check the quotes near {arguments[end : end + 30]}")
    if len(words) > 200:
        parser.error("it has more than 200 words")
    cut = words.index("--") if "--" in words else len(words)
    options, unknown = parser.parse_known_args(joined_control_flags(words[:cut]))
    if stray := [word for word in unknown if not word.startswith("--iree-")]:
        parser.error(f"{stray[0][:60]} is not one of its options")
    given = vars(options) | {"flags": (*unknown, *words[cut + 1 :]) or None}
    return Stated("command", {name: value for name, value in given.items() if value is not None})
