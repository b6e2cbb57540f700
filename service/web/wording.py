"""The pages' words for the engine's enums, and the typesetting of its sentences and numbers."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlencode

from markupsafe import Markup, escape

from passblame.findings import Kind
from passblame.progress import Stage
from passblame.render.style import neutral
from passblame.verdict import Failure, Outcome, Status


@dataclass(frozen=True)
class Reading:
    """How an outcome is put to someone who has not read the manual."""

    label: str
    tone: Literal["good", "bad", "unknown"]
    advice: str | None = None


OUTCOMES = {
    Outcome.PASS_DIVERGED: Reading("A pass broke it", "bad"),
    Outcome.PASS_FAILED: Reading("A pass failed", "bad"),
    Outcome.RUNTIME_DIVERGED: Reading(
        "The runtime diverged",
        "bad",
        "No pass is blamed: the last IR is right, and the bytecode or the runtime does otherwise.",
    ),
    Outcome.INPUT_AT_FAULT: Reading(
        "The input is at fault",
        "bad",
        "No pass is blamed: the module or its inputs are wrong before any pass runs.",
    ),
    Outcome.UNEXPLAINED: Reading(
        "Unexplained",
        "unknown",
        "The failure is real, but none of the checks explains it, so no pass is blamed.",
    ),
    Outcome.NO_DIVERGENCE: Reading(
        "No divergence",
        "good",
        "This covers sizes, ranges, bindings and workgroup counts. "
        "Computed values are judged only against expected outputs.",
    ),
    Outcome.INCONCLUSIVE: Reading(
        "Inconclusive", "unknown", "This neither blames a pass nor clears one."
    ),
}
STATUSES = {
    Status.GOOD: "good",
    Status.BAD: "bad",
    Status.UNKNOWN: "unknown",
    Status.NOT_EXAMINED: "not examined",
}
KINDS = {
    Kind.BINDING_SIZE: "Binding size",
    Kind.BINDING_RANGE: "Binding range",
    Kind.BINDING_CONTENTS: "Binding contents",
    Kind.WORKGROUP_COUNT: "Workgroup count",
    Kind.LIFETIME: "Lifetime",
    Kind.RUNTIME_VALUE: "Runtime value",
}
STAGES = {
    Stage.INSTALL: "Install",
    Stage.COMPILE: "Compile",
    Stage.RUN: "Run",
    Stage.EVALUATE: "Evaluate",
    Stage.SEARCH: "Search",
    Stage.CONFIRM: "Confirm",
    Stage.PROBE: "Probe",
    Stage.COMPARE: "Compare",
    Stage.RELEASES: "Releases",
    Stage.WORKAROUNDS: "Workarounds",
}
_FAILURES = {
    "error": "stopped with an error",
    "crash": "crashed",
    "hang": "did not finish",
    "wrong_output": "gave a wrong output",
}
_CODE = r"`[^`\n]+`|(?<![\w-])(?:--[a-z][\w-]*(?:=[\w-]+)?|iree(?:-\w+)+)"


def symptom(failure: Failure) -> str:
    sentence = f"The {failure.stage} {_FAILURES[failure.kind]}"
    if failure.failed < failure.attempts:
        sentence += f" in {failure.failed} of {failure.attempts} tries"
    return sentence


def sentence(text: str) -> str:
    """The service's messages are clauses, as on a command line. A field's name keeps its case."""
    if re.match(r"(the|this|there|a|two|requests)\b", text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else text + "."


def prose(text: str, name: str | None = None) -> Markup:
    """Sets flags, IREE's names, text in backticks and the pass called `name` as code."""
    named = rf"|(?<![\w-]){re.escape(name)}(?![\w-])" if name else ""
    pieces = re.split(f"({_CODE}{named})", neutral(text))
    return Markup().join(
        Markup("<code>{}</code>").format(piece.strip("`")) if index % 2 else piece
        for index, piece in enumerate(pieces)
    )


def number(value: int | str | None) -> Markup:
    """Groups digits by spacing alone, so that a copied number can be searched for in the IR."""
    if not isinstance(value, int):
        return escape("unknown" if value is None else neutral(value))
    if abs(value) < 100_000:
        return escape(value)
    groups = (Markup("<span>{}</span>").format(group) for group in f"{value:,}".split(","))
    return Markup('<span class="digits">{}</span>').format(Markup().join(groups))


def count(amount: int, noun: str, plural: str | None = None) -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def source_link(name: str) -> str:
    """A search, since the file that defines a pass moves between releases."""
    places = "repo:iree-org/iree"
    if not name.startswith("iree-"):
        places = f"({places} OR repo:llvm/llvm-project OR repo:llvm/torch-mlir)"
    query = f'{places} "\\"{name}\\"" NOT path:*.mlir'
    return "https://github.com/search?" + urlencode({"type": "code", "q": query})
