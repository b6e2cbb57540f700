"""The pages' words for the engine's enums, and the typesetting of its sentences and numbers."""

import re
from urllib.parse import urlencode

from markupsafe import Markup, escape

from passblame.progress import Stage
from passblame.render.phrases import phrases, unpunctuated
from passblame.render.style import neutral
from passblame.render.wording import KINDS, OUTCOMES, count, kind_of, reading_of
from passblame.verdict import Status

__all__ = [
    "KINDS",
    "OUTCOMES",
    "STAGES",
    "STATUSES",
    "count",
    "kind_of",
    "number",
    "prose",
    "reading_of",
    "sentence",
]

STATUSES = {
    Status.GOOD: "good",
    Status.BAD: "bad",
    Status.UNKNOWN: "unknown",
    Status.NOT_EXAMINED: "not examined",
}
STAGES = {
    Stage.INSTALL: "Install",
    Stage.COMPILE: "Compile",
    Stage.RUN: "Run",
    Stage.EVALUATE: "Evaluate",
    Stage.SEARCH: "Search",
    Stage.CONFIRM: "Confirm",
    Stage.PROBE: "Watch the run",
    Stage.COMPARE: "Compare",
    Stage.RELEASES: "Releases",
    Stage.WORKAROUNDS: "Workarounds",
    Stage.REDUCE: "Reduce",
}
_IR = re.compile(r"[<{]| (?:=|:|->) ")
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


def sentence(text: str) -> str:
    """The service's messages are clauses, as on a command line. A field's name keeps its case."""
    if re.match(r"(the|this|there|an?|every|two|requests|nothing) ", text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else text + "."


def prose(text: str, name: str | None = None) -> Markup:
    """Sets what is code as code, and groups digits. The pass called `name` stands out."""
    pieces = [neutral(text)]
    if not text.count("`") % 2:
        pieces = [" ".join(map(_quoted_if_ir, phrases(pieces[0])))]
    if name:
        pieces = re.split(rf"(?<![\w.-])`?{re.escape(name)}`?(?![\w-])", pieces[0], maxsplit=1)
    return Markup('<code class="named">{}</code>').format(name).join(map(_typeset, pieces))


def _quoted_if_ir(phrase: str) -> str:
    """An attribute or a type that has spaces in it stays in one piece."""
    if " " not in phrase or "`" in phrase or "\n" in phrase or not _IR.search(phrase):
        return phrase
    return "{}`{}`{}".format(*unpunctuated(phrase))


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


def source_link(name: str) -> str:
    """A search for the pass, where the verdict does not know its file."""
    places = "repo:iree-org/iree"
    if not name.startswith("iree-"):
        places = f"({places} OR repo:llvm/llvm-project OR repo:llvm/torch-mlir)"
    query = f'{places} "\\"{name}\\"" NOT path:*.mlir'
    return "https://github.com/search?" + urlencode({"type": "code", "q": query})
