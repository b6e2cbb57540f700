"""Splits a sentence at its spaces, but not inside a piece of IR that it quotes."""

import re
from collections.abc import Iterator
from itertools import accumulate

_WHOLE = re.compile(
    r"`[^`]+`"
    r"|(?<!\S)[^\s`]++ : [a-z]++\d"  # A constant with its type.
    r"|\([^()]*\) -> (?:\([^()]*\)|\S)"  # A function's type.
    r"|(?<![\w.])[a-z]\w*+ = (?=\S)"  # An attribute, up to its value.
)
# Neither an arrow nor a comparison is a bracket, and nor is the '{' that an error asks for.
_BRACKET = re.compile(r"(?!(?<=').')(?:[][(){}]|<(?![ =])|(?<![ =-])>)")


def phrases(line: str) -> list[str]:
    """Joined by single spaces, they give `line` again."""
    depth = [0] * (len(line) + 1)
    for start, end in (*(found.span() for found in _WHOLE.finditer(line)), *_bracketed(line)):
        depth[start] += 1
        depth[end] -= 1
    cuts = [
        at for at, inside in enumerate(accumulate(depth[:-1])) if line[at] == " " and not inside
    ]
    return [line[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(line)], strict=True) if line]


def unpunctuated(phrase: str) -> tuple[str, str, str]:
    """The sentence's own bracket before it, the phrase itself, and the punctuation after it."""
    start, body = 0, phrase.rstrip(",.;:")
    opened = body.count("(") + body.count("[") - body.count(")") - body.count("]")
    is_wrapped = opened == 0 and body.endswith(")") and ") -> " not in body
    if body.startswith("(") and (opened > 0 or is_wrapped):
        start, opened = 1, opened - 1
    if body.endswith(")") and opened < 0:
        body = body[:-1]
    return phrase[:start], body[start:], phrase[len(body) :]


def _bracketed(line: str) -> Iterator[tuple[int, int]]:
    """All but the sentence's own parentheses. A range such as `[16, 20)` mixes two kinds."""
    opened: list[int] = []
    for found in _BRACKET.finditer(line):
        if found[0] in "([{<":
            opened.append(found.start())
            continue
        while found[0] != ">" and opened and line[opened[-1]] == "<":
            opened.pop()
        if opened and (found[0] == ">") == (line[opened[-1]] == "<"):
            start = opened.pop()
            if line[start] != "(" or line[start - 1 : start].isalnum():
                yield start, found.end()
