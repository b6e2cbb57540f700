"""The pages' words for the engine's enums, and the typesetting of its sentences and numbers."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlencode

from markupsafe import Markup, escape

from passblame.model.findings import Kind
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
        "No pass is blamed. The fix belongs in the bytecode writer or the runtime.",
    ),
    Outcome.INPUT_AT_FAULT: Reading(
        "The input is at fault",
        "bad",
        "No pass is blamed. Mend the module or its inputs, or the tool that exported them.",
    ),
    Outcome.UNEXPLAINED: Reading(
        "Unexplained",
        "unknown",
        "No pass is blamed, and none is cleared. What follows is worth adding to a bug report.",
    ),
    Outcome.NO_DIVERGENCE: Reading(
        "No divergence",
        "good",
        "If it fails for you, give the same release, flags and inputs.",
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
    Kind.WRONG_VALUE: "Wrong value",
    Kind.RACE: "Race",
    Kind.PRECISION: "Lost precision",
    Kind.RESOURCE_LIMIT: "Resource limit",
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
    Stage.REDUCE: "Reduce",
}
_FAILURES = {
    "error": "stopped with an error",
    "crash": "crashed",
    "hang": "did not finish",
    "wrong_output": "gave a wrong output",
}
_PIECE = re.compile(
    r"`(?P<quoted>[^`\n]+)`"
    r"|(?P<run>\(run \d+ in the [\w-]+ phase\))"
    r"|(?<![\w$@.-])(?:"
    r"(?P<code>--[a-z][\w-]*(?:=[\w-]+)?"  # A flag.
    r"|iree(?:-\w+)+"
    r"|(?:tensor|memref|vector)<[^\s<>]+>"
    r"|(?:[\d?]+x)+[a-z]+\d+\b(?:=[\w.-]*\w)?"  # A shape.
    r"|@[\w$]+"
    r"|[a-z_]{2,}(?:\.[a-z_]\w+)+(?::\d+:\d+)?"  # An op, or a place in a file.
    r"|(?!\d)[a-z\d$]*+_[\w$]+)"  # A dispatch or a function.
    r"|(?P<number>[1-9]\d{5,30})(?![\w-]|\.\d))"
)


def symptom(failure: Failure) -> str:
    sentence = f"the {failure.stage} {_FAILURES[failure.kind]}"
    if failure.failed < failure.attempts:
        sentence += f" in {failure.failed} of {failure.attempts} tries"
    return sentence


def sentence(text: str) -> str:
    """The service's messages are clauses, as on a command line. A field's name keeps its case."""
    if re.match(r"(the|this|there|an?|every|two|requests|nothing) ", text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else text + "."


def prose(text: str, name: str | None = None) -> Markup:
    """Sets what is code as code, and groups digits. The pass called `name` stands out."""
    pieces = [neutral(text)]
    if name:
        pieces = re.split(rf"(?<![\w.-])`?{re.escape(name)}`?(?![\w-])", pieces[0], maxsplit=1)
    return Markup('<code class="named">{}</code>').format(name).join(map(_typeset, pieces))


def _typeset(text: str) -> Markup:
    parts: list[str] = []
    position = 0
    for found in _PIECE.finditer(text):
        if found["number"]:
            piece = number(int(found["number"]))
        elif found["run"]:
            piece = Markup('<span class="quiet">{}</span>').format(found["run"])
        else:
            piece = Markup("<code>{}</code>").format(found["quoted"] or found["code"])
        parts += (text[position : found.start()], piece)
        position = found.end()
    return Markup().join([*parts, text[position:]])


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
