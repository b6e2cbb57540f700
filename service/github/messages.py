"""The bodies of the bot's one comment on an issue."""

from collections.abc import Sequence

from passblame.render.comment import FOOTER, code, comment, fenced, prose
from passblame.verdict import Outcome, Verdict
from service.github.command import USAGE

MARKER = "<!-- passblame -->"
"""Begins every comment of ours. It counts only together with the comment's author."""
_VERDICT = "<!-- verdict -->\n"
_FOOTER = f"<sub>{FOOTER}</sub>\n"


def is_confirmed(verdict: Verdict) -> bool:
    """Whether the verdict was shown by a replay or a run, and so is worth saying unasked."""
    if verdict.culprit:
        return verdict.culprit.confirmed
    return verdict.outcome is Outcome.RUNTIME_DIVERGED and bool(verdict.reproduced)


def of_verdict(
    verdict: Verdict, notes: Sequence[str], link: str | None, duplicates: Sequence[int] = ()
) -> str:
    """`notes` are the guesses made in reading the issue."""
    noted = verdict.model_copy(update={"assumptions": (*notes, *verdict.assumptions)})
    return f"{MARKER}\n{_VERDICT}\n{comment(noted, link=link, duplicates=duplicates)}"


def of_problem(problem: str, earlier: str | None, *, usage: bool = False) -> str:
    """Keeps the verdict of the `earlier` comment: a mistyped command must not cost it."""
    parts = [f"{MARKER}\n\n**passblame** could not analyse this. {prose(problem, 1000)}"]
    parts.append("Once that is mended, a maintainer can write `/passblame` again.")
    if usage:
        parts.append(fenced(USAGE).replace("\u200b", ""))
    if verdict := (earlier or "").partition(_VERDICT)[2]:
        return "\n\n".join([*parts, "---", "The earlier verdict:", _VERDICT + verdict])
    return "\n\n".join([*parts, _FOOTER])


def of_retraction(maintainer: str) -> str:
    text = f"**passblame:** {code(maintainer)} retracted this analysis. Please disregard it."
    return f"{MARKER}\n\n{text}\n\n{_FOOTER}"
