"""Splits a sentence at its spaces, but not inside a piece of IR that it quotes."""

import re
from collections.abc import Iterator

_WHOLE = re.compile(
    r"`[^`]+`"
    r"|(?<!\S)[^\s`]++ : [a-z]++\d"  # A constant with its type.
    r"|\([^()]*\) -> (?:\([^()]*\)|\S)"  # A function's type.
    r"|(?<![\w.])[a-z]\w*+ = (?=\S)"  # An attribute, up to its value.
)
# Neither an arrow nor a comparison is a bracket.
_BRACKET = re.compile(r"[][(){}]|<(?![ =])|(?<![ =-])>")


def phrases(line: str) -> list[str]:
    """Joined by single spaces, they give `line` again."""
    spans = (*(found.span() for found in _WHOLE.finditer(line)), *_bracketed(line))
    inside = {at for start, end in spans for at in range(start, end)}
    cuts = [at for at, character in enumerate(line) if character == " " and at not in inside]
    return [line[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(line)], strict=True) if line]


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
