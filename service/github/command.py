"""`/passblame`, its overrides, and the request that they make of an issue."""

import argparse
import re
from dataclasses import dataclass, replace
from typing import NoReturn

import httpx

from passblame.compiler import flags
from passblame.errors import RequestError
from passblame.reports import Report
from passblame.reports.page import decode, markdown_page
from passblame.reports.shell import split
from passblame.request import Request
from service import lanes
from service.reports import read_report

USAGE = (
    "/passblame [--iree VERSION] [--function NAME] [--input V]... [--expected-output V]... "
    "[--no-run] [-- FLAGS]\n/passblame retract"
)
_COMMAND = re.compile(r" {0,3}/passblame(?:\s|$)", re.IGNORECASE)
_TRIES_FOR_EXTRAS = 3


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
    """What follows in the comment. A module there takes the place of the issue's."""

    @property
    def retracts(self) -> bool:
        return bool(re.match(r"(?i)retract\b", self.arguments))


def find(comment: str) -> Command | None:
    """The first command that begins a line, outside quotes and code blocks."""
    # The page would take the marks off a quoted command, so those lines are hidden from it.
    text = re.sub(r"(?m)^ *+>.*", "", decode(comment))
    page = markdown_page(text)
    for line, block in zip(page.lines, page.blocks, strict=True):
        if block is None and (start := _COMMAND.match(line)):
            return Command(line[start.end() :].strip(), text.partition(line)[2])
    return None


def request_for(
    issue_text: str,
    command: Command,
    *,
    releases: bool,
    tried: int,
    most_tries: int,
    transport: httpx.BaseTransport | None = None,
) -> tuple[Request, tuple[str, ...]]:
    """The request and the reader's notes. A `RequestError` says what to add or to correct.

    Raises `WithheldError` until the linked files have been `tried` often enough.
    """
    options, extra_flags = _parse(command.arguments)
    report, added = (
        read_report(text, lanes.MAINTAINERS, fetch=True, transport=transport)
        for text in (issue_text, command.rest)
    )
    if tried < most_tries:
        _check_fetched(report, added, tried)
    if added.module:
        report = _with_module_of(added, report)
    else:
        failures = [failure.note for failure in added.unfetched]
        missing = report.missing and " ".join([*failures, report.missing])
        report = replace(report, notes=(*failures, *report.notes), missing=missing)
    given = {
        "iree": options.iree,
        "function": options.function,
        "inputs": tuple(options.input),
        "expected_outputs": tuple(options.expected_output),
        "flags": extra_flags and _flags_over(report.flags, extra_flags),
    }
    if options.input:
        report = report.overridden(expected_outputs=())  # They were those of other inputs.
    report = report.overridden(**{name: value for name, value in given.items() if value})
    request = replace(
        report.to_request(), run=not options.no_run, releases=releases, workarounds=True
    )
    return request, report.notes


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


def _parse(arguments: str) -> tuple[argparse.Namespace, tuple[str, ...]]:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--iree")
    parser.add_argument("--function")
    parser.add_argument("--input", action="append", default=[])
    parser.add_argument("--expected-output", "--expected_output", action="append", default=[])
    parser.add_argument("--no-run", action="store_true")
    found, end = split(arguments)
    words = [word.text for word in found]
    if arguments[end:] and not arguments.startswith("#", end):
        parser.error(f"check the quotes near {arguments[end : end + 30]}")
    if len(words) > 200:
        parser.error("it has more than 200 words")
    cut = words.index("--") if "--" in words else len(words)
    options, unknown = parser.parse_known_args(words[:cut])
    if stray := [word for word in unknown if not word.startswith("--iree-")]:
        parser.error(f"{stray[0][:60]} is not one of its options")
    return options, (*unknown, *words[cut + 1 :])


def _with_module_of(added: Report, report: Report) -> Report:
    """The issue's inputs were for another module, so only its flags and release carry over."""
    kept = {"flags": added.flags or report.flags, "iree": added.iree or report.iree}
    added = added.overridden(**{name: value for name, value in kept.items() if value})
    return replace(added, notes=("Took the module from the command's comment.", *added.notes))


def _flags_over(reported: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
    """A flag replaces the report's flag of that name, and a target replaces its target."""
    base = flags.with_flags((), reported)
    if flags.backends(flags.with_flags((), given)):
        base = tuple(f for f in base if not re.match(r"--iree-hal-[\w-]*-(backends|device)=", f))
    return flags.with_flags(base, given)
