"""Finds the lines that call IREE's tools and splits them into words, for sh, cmd and PowerShell.

`shlex` will not do: it eats the backslashes of Windows paths, and a command that stands in a
sentence has no end that a shell would know.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from passblame.reports.page import Page

MAX_COMMANDS = 100
_MAX_EXPANSION = 20_000

TOOLS = r"iree-(?:compile|run-module|run-mlir|benchmark-module|check-module|opt)"
_TOOL = re.compile(
    rf"(?<![\w-])(?P<tool>{TOOLS})(?:\.exe)?[\"']?(?=\s)"
    r"|\$\{?(?P<variable>IREE_(?:COMPILE|RUN_MODULE))\}?\"?(?=\s)"
)
_PREFIX = re.compile(r"\s*+(?:(?://|#|;)\s*+RUN:|//|More\?|>>?(?=\s))?\s*+")
_CONTINUED = re.compile(r"(?:\\|\s\^|\s`)$")
_ASSIGNMENT = re.compile(
    r"""[\s$]*+(?:export\s++|set\s++)?(\w++)(?:=|\s=\s(?=["'@]))"""
    r"""(?:@?\(([^()]*+)\)|"([^"]*+)"|'([^']*+)'|(\S*+(?:\s++--\S++)*+))\s*+;?\s*+$"""
)
_OPENS_A_VALUE = re.compile(r"(?:export )?\w++=[\"'(]")
_DEFINITION = re.compile(r"\s*+// (?:RE)?DEFINE: %\{(\w++)\} = (.*+)")
_VARIABLE = re.compile(r'"\$\{(\w++)\[@\]\}"|[$%]\{(\w++)(?:\[[@*]\])?\}|\$(\w++)|%(\w++)%')
_PIECE = re.compile(
    r"""'(?P<single>[^']*+)'|"(?P<double>(?:[^"\\]++|\\.)*+)"|\\(?P<escaped>[ "'()\[\]])"""
    r"""|(?P<bare>(?:[^\s'"`|;&\\]++|&(?!&)|\\(?![ "'()\[\]]))++)""",
    re.DOTALL,
)
_SPACE = re.compile(r"(?:\s++|[\\^](?=\s))*+")
_TYPOGRAPHY = str.maketrans("\u201c\u201d\u201e\u2018\u2019", '"""\'\'')
_TYPOGRAPHIC_DASH = re.compile(r"(?<=\s)-?[\u2013\u2014\u2212]-?(?=[a-z])")
_ECHO = re.compile(r"Program arguments:|Invoked with:")
# How zsh, bash, fish and Python tell that a command has died.
_OBITUARY = re.compile(
    r"(?:\[\d++\][-+ ]|zsh: |\S{1,200}: line \d++: )[\s\d]*+"
    r"(?i:seg|bus|abort|killed|illegal|floating|trace|IOT|terminated|exit)"
    r"|fish: (?:Job|Process)|\S{0,40}CalledProcessError|(?:Segmentation fault|Aborted|Bus error)\s"
)


@dataclass(frozen=True)
class Word:
    text: str
    quoted: bool = False


@dataclass(frozen=True)
class Invocation:
    tool: str
    words: tuple[Word, ...]
    """All up to the next operator. In a sentence, the last ones may be English."""
    start: int
    end: int
    before: str = ""
    after: str = ""
    """The rest of its line, on either side."""
    in_prose: bool = False
    echoed: bool = False
    """Printed by a tool or a shell, not typed by the reporter."""


def find_invocations(page: Page) -> list[Invocation]:
    variables: dict[str, str] = {}
    found: list[Invocation] = []
    budget = 50 * _MAX_EXPANSION
    for start, end, line in _logical_lines(page):
        if budget > 0 and variables:
            expanded = _expanded(line, variables)
            budget -= len(expanded) - len(line)
            line = expanded
        if assignment := _ASSIGNMENT.match(line) or _DEFINITION.match(line):
            variables[assignment[1]] = assignment[assignment.lastindex or 1][:_MAX_EXPANSION]
            continue
        if not _names_a_tool(line):
            continue
        echoed = bool(_ECHO.search(line) or (start and _ECHO.search(page.lines[start - 1])))
        echoed = echoed or bool(_OBITUARY.match(line.lstrip()))
        position = 0
        while len(found) < MAX_COMMANDS and (call := _TOOL.search(line, position)):
            before = line[position : call.start()]
            words, position = split(line, call.end())
            if any(word.text.startswith("-") or "." in word.text[:-1] for word in words[:3]):
                tool = call["tool"] or call["variable"].lower().replace("_", "-")
                in_prose = page.blocks[start] is None and not line.startswith("`", position)
                after = line[position : position + 300]
                found.append(
                    Invocation(tool, words, start, end, before[-300:], after, in_prose, echoed)
                )
    return found


def split(line: str, position: int = 0) -> tuple[tuple[Word, ...], int]:
    """The words from `position` up to an operator, a comment or the next tool, and that place."""
    words: list[Word] = []
    while True:
        space = _SPACE.match(line, position)
        position = space.end() if space else position
        start, pieces, quoted = position, [], False
        while not line.startswith("#", start) and (piece := _PIECE.match(line, position)):
            kind = piece.lastgroup or ""
            if kind == "single" and position - start < 30 and line[start:position].isalpha():
                break  # An apostrophe.
            pieces.append(
                re.sub(r'\\(["$`])', r"\1", piece[kind]) if kind == "double" else piece[kind]
            )
            quoted = quoted or kind in ("single", "double")
            position = piece.end()
        text = "".join(pieces)
        if not pieces or re.search(rf"(?:^|[/\\]){TOOLS}(?:\.exe)?$", text[-40:]):
            return tuple(words), start
        words.append(Word(text, quoted))


def _logical_lines(page: Page) -> Iterator[tuple[int, int, str]]:
    start = 0
    while start < len(page.lines):
        parts, end = [_plain(page.lines[start])], start + 1
        is_command = _names_a_tool(parts[0])
        may_quote = is_command or bool(_OPENS_A_VALUE.match(parts[0]))
        may_go_on = may_quote or parts[0].endswith(("\\", "^", "`"))
        # Inside a code span, a last backtick closes the span and continues nothing.
        in_span = parts[0].count("`") % 2 == 0 and "`" in parts[0]
        while may_go_on and page.continues(end):
            following = _plain(page.lines[end])
            following = following[_prefix_length(following) :]
            if is_command and following.startswith("#") and parts[-1].endswith("\\"):
                end += 1  # A flag that is commented out.
                continue
            if _CONTINUED.search(parts[-1][-2:]) and not (in_span and parts[-1].endswith("`")):
                parts[-1] = parts[-1][:-1]
            elif not (is_command and re.match(r"--?[a-z]", following) and "`" not in parts[-1]):
                closing = _closing_line(page, end, parts[-1]) if may_quote else None
                if closing is None:
                    break
                following = " ".join(_plain(line).strip() for line in page.lines[end : closing + 1])
                parts[-1] += " " + following
                end = closing + 1
                continue
            is_command = is_command or _names_a_tool(following)
            parts.append(following)
            end += 1
        yield start, end, " ".join(parts)
        start = end


def _names_a_tool(line: str) -> bool:
    """Most lines of a log are told by the first test, which is many times quicker."""
    return ("iree-" in line or "IREE_" in line) and bool(_TOOL.search(line + " "))


def _closing_line(page: Page, index: int, line: str) -> int | None:
    """Where a quoted value or an array that `line` leaves open is closed."""
    if len(line) > _MAX_EXPANSION:
        return None
    opened = re.search(r"""[=\s](["'])|=(\()""", re.sub(r"\"[^\"]*+\"|'[^']*+'", "", line))
    if not opened:
        return None
    for closing in range(index, index + 40):
        if not page.continues(closing) or not page.lines[closing].strip():
            break
        if (opened[1] or ")") in page.lines[closing]:
            return closing
    return None


def _plain(line: str) -> str:
    line = line.rstrip()
    return line if line.isascii() else _TYPOGRAPHIC_DASH.sub("--", line.translate(_TYPOGRAPHY))


def _prefix_length(line: str) -> int:
    prefix = _PREFIX.match(line)
    return prefix.end() if prefix else 0


def _expanded(line: str, variables: dict[str, str]) -> str:
    def value(use: re.Match[str]) -> str:
        return variables.get(use[use.lastindex or 0], use[0])

    return _VARIABLE.sub(value, line, count=20)
