"""Reads the two parts that only passblame's own `issue.md` has: its findings, and its options."""

import re
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from passblame.model.headings import FINDINGS, STEPS
from passblame.reports.commands import RunCommand, interpret
from passblame.reports.page import Page
from passblame.reports.report import Commands
from passblame.reports.shell import Invocation, split
from passblame.request import DEFAULT_TIMEOUT

_COMMAND = re.compile(r"[\s$`]{0,8}passblame bisect --report[= ]\S++")
_SECONDS = re.compile(r"\d{1,9}(?:\.\d{1,20})?")
_PASSED_OVER = f'Passed over the section "{FINDINGS}", which is the result of an earlier analysis.'
_TOO_LONG = (
    f"Left out the report's --timeout: only --timeout=N is read, up to {DEFAULT_TIMEOUT:g} seconds."
)


@dataclass(frozen=True)
class OwnOptions:
    """Those of a line `passblame bisect --report FILE OPTIONS`."""

    fields: dict[str, Any] = field(default_factory=dict)
    """The ones that no command of IREE's can state, by their names in a request."""
    call: RunCommand | None = None
    notes: tuple[str, ...] = ()

    def over(self, commands: Commands) -> Commands:
        """The options replace the report's commands, as they do on the command line."""
        if (call := self.call) is None:
            return commands
        return replace(
            commands,
            function=call.function or commands.function,
            inputs=tuple(call.inputs) or commands.inputs,
            expected_outputs=tuple(call.expected_outputs) or commands.expected_outputs,
            parameters=tuple(call.parameters) or commands.parameters,
            comparison={**commands.comparison, **call.comparison},
        )


def without_findings(page: Page) -> tuple[Page, list[str]]:
    """Their numbers, flags and IR would be taken for the reporter's. Also gives a note."""
    titles = [line.lstrip("# ") if len(line) < 80 else "" for line in page.lines]
    if FINDINGS not in titles or STEPS not in titles[(start := titles.index(FINDINGS)) :]:
        return page, []
    end = titles.index(STEPS, start)
    lines = [*page.lines[:start], *[""] * (end - start), *page.lines[end:]]
    return Page(lines, page.blocks), [_PASSED_OVER]


def own_options(page: Page) -> OwnOptions:
    found = next(filter(None, map(_COMMAND.match, page.lines)), None)
    if found is None:
        return OwnOptions()
    words = tuple(takewhile(lambda word: word.text != "--", split(found.string, found.end())[0]))
    given = dict(word.text.partition("=")[::2] for word in words)
    fields: dict[str, Any] = {"symptom": given["--symptom"]} if given.get("--symptom") else {}
    notes = []
    if "--no-run" in given:
        fields["run"] = False
        notes.append("Took --no-run from the report's passblame command.")
    if (text := given.get("--timeout")) is not None:
        # A report's author may shorten the wait of the machine that reads it, but not lengthen it.
        if _SECONDS.fullmatch(text) and 0 < float(text) <= DEFAULT_TIMEOUT:
            fields["timeout"] = float(text)
            notes.append(f"Took --timeout={text} from the report's passblame command.")
        else:
            notes.append(_TOO_LONG)
    calls = interpret([Invocation("iree-run-module", words, 0, 0)])
    call = next((one for one in calls if isinstance(one, RunCommand)), None)
    return OwnOptions(fields, call, tuple(notes))
