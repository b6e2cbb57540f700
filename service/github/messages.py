"""The bodies of the bot's one comment on an issue."""

import re
from collections.abc import Sequence

from passblame.render.comment import FOOTER, comment
from passblame.render.markdown import code, fenced, prose
from passblame.verdict import Outcome, Verdict
from service.github.command import USAGE

MARKER = "<!-- passblame -->"
"""Begins every comment of ours. It counts only together with the comment's author."""
_VERDICT = "<!-- verdict -->\n"
_DELAY = f"{MARKER}\n\n**passblame** is waiting for a file, and will try again by itself."
_FOOTER = f"<sub>{FOOTER}</sub>\n"


def is_confirmed(verdict: Verdict) -> bool:
    """Whether the verdict was shown by a replay or a run, and so is worth saying unasked.

    A side finding is not: it answers no question that the issue asks.
    """
    if verdict.side_finding:
        return False
    if verdict.culprit:
        return verdict.culprit.confirmed
    return verdict.outcome is Outcome.RUNTIME_DIVERGED and bool(verdict.reproduced)


def of_verdict(
    verdict: Verdict,
    notes: Sequence[str],
    link: str | None,
    duplicates: Sequence[int] = (),
    *,
    disputed: bool = False,
) -> str:
    """`notes` are the guesses made in reading the issue."""
    noted = verdict.model_copy(update={"assumptions": (*notes, *verdict.assumptions)})
    text = comment(noted, link=link, duplicates=duplicates, disputed=disputed)
    return f"{MARKER}\n{_VERDICT}\n{text}"


def of_problem(
    problem: str, earlier: str | None, *, usage: bool = False, running: bool = False
) -> str:
    parts = [f"{MARKER}\n\n**passblame** could not analyse this. {prose(problem, 1000)}"]
    parts.append("Once that is mended, a maintainer can write `/passblame` again.")
    if usage:
        parts.append(fenced(USAGE).replace("\u200b", ""))
    if running:
        parts.append("The analysis that was already under way goes on.")
    return _above_the_verdict(parts, earlier)


def of_delay(why: str, earlier: str | None) -> str:
    return _above_the_verdict([f"{_DELAY} {prose(why, 1000)}"], earlier)


def is_delay(body: str | None) -> bool:
    return (body or "").startswith(_DELAY)


def of_retraction(maintainer: str) -> str:
    text = f"**passblame:** {code(maintainer)} retracted this analysis. Please disregard it."
    return f"{MARKER}\n\n{text}\n\n{_FOOTER}"


def answering(body: str, command_id: int | None) -> str:
    """Records the command that a verdict or a retraction answers, for a bot without a database."""
    return body if command_id is None else f"{body}<!-- command {command_id} -->\n"


def command_answered(body: str) -> int:
    """Zero where the comment records none."""
    found = re.search(r"<!-- command (\d+) -->\s*$", body)
    return int(found[1]) if found else 0


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:].removesuffix('.')}."


def _above_the_verdict(parts: Sequence[str], earlier: str | None) -> str:
    """Keeps the verdict of the `earlier` comment: a mistyped command must not cost it."""
    if verdict := (earlier or "").partition(_VERDICT)[2]:
        return "\n\n".join([*parts, "---", "The earlier verdict:", _VERDICT + verdict])
    return "\n\n".join([*parts, _FOOTER])
