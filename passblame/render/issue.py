"""Writes a report under the headings of IREE's bug form, which `--report` reads back."""

import re
import shlex

from passblame.model.headings import FINDINGS, STEPS
from passblame.render.comment import FOOTER
from passblame.render.markdown import code, fenced, prose
from passblame.render.reduced import (
    MODULE,
    NOT_IREES_FAULT,
    call_words,
    compile_words,
    has_plain_values,
    run_words,
    setting_words,
)
from passblame.render.wording import bad_from
from passblame.verdict import Failure, Outcome, Reduced, Verdict

ISSUE = "issue.md"

_SYMPTOMS = {
    ("compile", "error"): "The compiler fails with an error.",
    ("compile", "crash"): "The compiler crashes.",
    ("compile", "hang"): "The compiler hangs.",
    ("run", "error"): "The module compiles, and its run fails with an error.",
    ("run", "crash"): "The module compiles, and its run crashes.",
    ("run", "hang"): "The module compiles, and its run hangs.",
    ("run", "wrong_output"): "The module compiles, and gives wrong results.",
}
_ODD_TYPES = (
    "The second command may refuse values of these element types. The command at the end of this "
    "report takes them."
)
_ONLY_IN_THE_IR = "IREE's tools report nothing. The fault was found by examining the IR."


def issue(verdict: Verdict, reduced: Reduced, whole: Verdict, device: str) -> str:
    """`verdict` is the reduced request's, and `whole` the reporter's, with its other searches."""
    failure = verdict.failure
    shows_the_run = not reduced.pass_pipeline and bool(
        reduced.inputs or (failure and failure.stage == "run")
    )
    commands = [shlex.join([*compile_words(reduced), MODULE])]
    if not reduced.pass_pipeline:
        commands[0] += " -o reduced.vmfb"
    if shows_the_run:
        commands.append(shlex.join([*run_words(reduced, device), "--module=reduced.vmfb"]))
    # Only a value that is typed on the command line makes passblame open a local file.
    call = call_words(reduced) if reduced.files or not shows_the_run else []
    again = ["passblame", "bisect", "--report", ISSUE, *call, *setting_words(reduced)]
    attached = ", ".join(map(code, reduced.files))
    parts = [
        "### What happened?",
        NOT_IREES_FAULT if verdict.outcome is Outcome.INPUT_AT_FAULT else "",
        _symptom(failure) if failure else _ONLY_IN_THE_IR,
        f"#### {FINDINGS}",
        *_findings(verdict, whole),
        f"### {STEPS}",
        f"Save this as `{MODULE}`:",
        _whole_block(reduced.module, "mlir"),
        f"With the attached {attached} beside it, run:" if attached else "Then run:",
        _whole_block("\n".join(commands), "sh"),
        _ODD_TYPES if shows_the_run and not has_plain_values(reduced) else "",
        "### What component(s) does this issue relate to?",
        _component(verdict),
        "### Version information",
        f"IREE {prose(reduced.iree)}",
        "### Additional context",
        "To repeat the analysis:",
        _whole_block(shlex.join(again), "sh"),
        FOOTER.replace("comment", "report"),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _symptom(failure: Failure) -> str:
    said = _SYMPTOMS.get((failure.stage, failure.kind), "")
    if failure.failed < failure.attempts:
        said += f" It did so in {failure.failed} of {failure.attempts} tries."
    return said


def _findings(verdict: Verdict, whole: Verdict) -> list[str]:
    lines = []
    for role, run in (("Pass", verdict.culprit), ("Trigger", verdict.trigger)):
        if run:
            link = f" ([source]({run.source.url}))" if run.source else ""
            lines.append(f"{role}: {code(run.name)}, in the {code(run.phase)} phase{link}.")
    if (releases := whole.releases) and releases.first_bad:
        good = f" It worked on {prose(releases.last_good)}." if releases.last_good else ""
        lines.append(f"The full module has been bad from {prose(bad_from(releases))}.{good}")
    if releases and releases.fixed_in:
        lines.append(f"The full module works again on {prose(releases.fixed_in)}.")
    parts = [prose(verdict.summary, 1000), "\n".join(f"- {line}" for line in lines)]
    if failure := verdict.failure:
        parts += ["The failure:", fenced(failure.output or failure.message)]
    if verdict.evidence and verdict.evidence.excerpt.startswith("@@"):
        parts += ["What the pass changed:", fenced(verdict.evidence.excerpt, "diff")]
    return parts


def _whole_block(text: str, language: str) -> str:
    """Nothing in it is changed or left out, since it has to be read back."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"(?m)^\s*(`+)", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _component(verdict: Verdict) -> str:
    if verdict.outcome is Outcome.RUNTIME_DIVERGED:
        return "Runtime"
    return "Compiler" if verdict.culprit else "Other"
