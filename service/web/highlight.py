"""MLIR as HTML: its syntax in colour, and the words that differ between two lines marked."""

import re
from collections.abc import Container, Sequence, Set
from difflib import SequenceMatcher
from itertools import groupby

from markupsafe import Markup

from passblame.render.style import neutral

LONGEST_LINE = 1500
LONGEST_CONTEXT = 200
LONGEST_OPENED = 50_000
"""How much of a cut line one click shows. The rest is in the snapshot's file."""
_ALIKE = 0.5

_TOKEN = re.compile(
    r"(?P<comment>//.*)"
    r'|(?P<op>"[a-z_]\w*(?:\.\w+)+"(?=\()|[a-z_]\w*(?:\.\w+)+)'
    r'|(?P<string>"(?:[^"\\]|\\.)*+")'
    r"|(?P<value>[%^][\w$.#-]+)"
    r"|(?P<symbol>@[\w$.-]+)"
    r"|(?P<type>[!#][\w.]+|(?:tensor|memref|vector|index|(?:[su]?i|b?f)\d+)\b|[\d?]+x[\w?]*)"
    r"|(?P<number>-?\d[\w.]*)"
    r"|\w+|\s+|."
)

Token = tuple[str, str | None]
"""Its text, and its class in the style sheet."""


def mlir(text: str) -> Markup:
    return Markup("\n").join(line(each) for each in text.split("\n"))


def line(text: str) -> Markup:
    return _html(_tokens(text)) + _rest(text, LONGEST_LINE)


def context(text: str) -> Markup:
    """A line that is shown only to say where a change is."""
    return _html(_tokens(text[:LONGEST_CONTEXT])) + _rest(text, LONGEST_CONTEXT)


def pair(old: str, new: str, numbers: Set[str] = frozenset()) -> tuple[Markup, Markup]:
    """Two lines that differ, with the differences marked."""
    left, right = _tokens(old), _tokens(new)
    removed, added = _differences(left, right, numbers)
    return (
        _html(left, removed) + _rest(old, LONGEST_LINE),
        _html(right, added) + _rest(new, LONGEST_LINE),
    )


def opened(text: str) -> Markup:
    """A line that was cut, at length."""
    return _html(_tokens(text, LONGEST_OPENED)) + _rest(text, LONGEST_OPENED)


def opened_pair(old: str, new: str, numbers: Set[str] = frozenset()) -> tuple[Markup, Markup]:
    """As `pair`, at length. Matching is slow, so past the cut a word is marked if it is new."""
    starts = _tokens(old), _tokens(new)
    # The last word before the cut may be half of one, which is no difference.
    left, right = (
        tokens[:-1] if len(text) > LONGEST_LINE else tokens
        for tokens, text in zip(starts, (old, new), strict=True)
    )
    removed, added = _differences(left, right, numbers)
    all_left, all_right = _tokens(old, LONGEST_OPENED), _tokens(new, LONGEST_OPENED)
    removed |= _only_in(all_left, all_right, len(left))
    added |= _only_in(all_right, all_left, len(right))
    return (
        _html(all_left, removed) + _rest(old, LONGEST_OPENED),
        _html(all_right, added) + _rest(new, LONGEST_OPENED),
    )


def excerpt(text: str) -> Markup:
    """A verdict's excerpt, which is either a unified diff or plain IR."""
    if not text.startswith(("@@", "--- ")):
        return mlir(text)
    classes = {"-": "removed", "+": "added", "@": "quiet"}
    return Markup().join(
        Markup('<span class="line {}">{}\n</span>').format(classes.get(each[:1], ""), line(each))
        for each in text.split("\n")
    )


def _tokens(text: str, longest: int = LONGEST_LINE) -> list[Token]:
    return [(found[0], found.lastgroup) for found in _TOKEN.finditer(neutral(text[:longest]))]


def _differences(
    left: Sequence[Token], right: Sequence[Token], numbers: Set[str]
) -> tuple[set[int], set[int]]:
    """Marks would cover all of two lines that share little, so those get them on `numbers` only."""
    matcher = SequenceMatcher(None, _words(left), _words(right))
    if matcher.ratio() < _ALIKE:
        return _holding(left, numbers), _holding(right, numbers)
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    removed = {k for _, start, stop, _, _ in edits for k in range(start, stop)}
    return removed, {k for _, _, _, start, stop in edits for k in range(start, stop)}


def _only_in(tokens: Sequence[Token], others: Sequence[Token], first: int) -> set[int]:
    known = set(others)
    return {k for k in range(first, len(tokens)) if known and tokens[k] not in known}


def _words(tokens: Sequence[Token]) -> list[str]:
    """Indentation, and the number of a line's own result, are no difference worth marking."""
    words = [" " if text.isspace() else text for text, _ in tokens]
    if "=" in words[:4]:
        start = words.index("=")
        words[:start] = ["%" if word.startswith("%") else word for word in words[:start]]
    return words


def _holding(tokens: Sequence[Token], numbers: Set[str]) -> set[int]:
    return {
        k
        for k, (text, kind) in enumerate(tokens)
        if kind in ("value", "number") and text.removeprefix("%c").partition("_")[0] in numbers
    }


def _html(tokens: Sequence[Token], marked: Container[int] = ()) -> Markup:
    runs = []
    for is_marked, group in groupby(enumerate(tokens), key=lambda entry: entry[0] in marked):
        run = Markup().join(
            Markup('<span class="t-{}">{}</span>').format(kind, text) if kind else text
            for _, (text, kind) in group
        )
        runs.append(Markup("<mark>{}</mark>").format(run) if is_marked else run)
    return Markup().join(runs)


def _rest(text: str, shown: int) -> Markup:
    if len(text) <= shown:
        return Markup()
    return Markup('<span class="quiet"> … {:,} more characters</span>').format(len(text) - shown)
