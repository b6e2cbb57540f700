"""Writes a report under the headings of IREE's bug form, which `--report` reads back."""

import re
import shlex

from passblame.render.comment import FOOTER
from passblame.render.markdown import code, prose
from passblame.render.reduced import MODULE, compile_words, run_words
from passblame.render.wording import bad_from
from passblame.verdict import Outcome, Reduced, Verdict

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


def issue(verdict: Verdict, reduced: Reduced, whole: Verdict, device: str) -> str:
    """`verdict` is the reduced request's, and `whole` the reporter's, with its other searches."""
    failure = verdict.failure
    symptom = _SYMPTOMS.get((failure.stage, failure.kind), "") if failure else ""
    commands = [shlex.join([*compile_words(reduced), MODULE])]
    if not reduced.pass_pipeline:
        commands[0] += " -o reduced.vmfb"
        if reduced.inputs or (failure and failure.stage == "run"):
            commands.append(shlex.join([*run_words(reduced, device), "--module=reduced.vmfb"]))
    attached = ", ".join(map(code, reduced.files))
    sections = {
        "What happened?": [symptom, f"passblame finds: {prose(verdict.summary, 1000)}"],
        "Steps to reproduce your issue": [
            f"Save this as `{MODULE}`:",
            _whole_block(reduced.module, "mlir"),
            f"With the attached {attached} beside it, run:" if attached else "Then run:",
            _whole_block("\n".join(commands), "sh"),
        ],
        "What component(s) does this issue relate to?": [_component(verdict)],
        "Version information": [f"IREE {prose(reduced.iree)}"],
        "Additional context": [
            "\n".join(f"- {line}" for line in _context(verdict, whole)),
            FOOTER.replace("comment", "report"),
        ],
    }
    parts = (part for title, body in sections.items() for part in (f"### {title}", *body))
    return "\n\n".join(filter(None, parts)) + "\n"


def _whole_block(text: str, language: str) -> str:
    """Nothing in it is changed or left out, since it has to be read back."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"(?m)^\s*(`+)", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _component(verdict: Verdict) -> str:
    if verdict.outcome is Outcome.RUNTIME_DIVERGED:
        return "Runtime"
    return "Compiler" if verdict.culprit else "Other"


def _context(verdict: Verdict, whole: Verdict) -> list[str]:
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
    return lines
