"""Undoes what viewers, renderers and mail do to MLIR on its way into a report."""

import html
import re
from collections.abc import Iterator
from itertools import groupby

from passblame.reports.page import Page

_FUNCTION = re.compile(r"\b(?:func|util)\.func (?:\w++ )?@")
_NUMBERED = re.compile(r" *+(\d{1,6})(?:\t| ?[|\u2502] ?|: | |$)")
_ENTITY = re.compile(r"&(?:lt|gt|quot|amp|#34|#39);")
_BACKSLASH = re.compile(r"\\([<>_#*!\[\]])")
_ITEM = r"(?<!\S)(?:[#!]\w++ = |module (?=[@{]|attributes)|(?:func|util)\.func (?=(?:\w++ )?@))"
_LEXEME = re.compile(
    rf'(?P<item>{_ITEM})|"(?:[^"\\]++|\\.)*+"?|(?P<open>[({{])|(?P<close>[)}}])'
    r"|(?P<after>(?<=[)}] )(?:[A-Z]|iree-))"
)
_SIGNS_OF_CODE = (" = ", "module ", ".func ", "}")
_STRUCK_OUT = re.compile(r"(?<!~)~~[^~\s][^~]{0,200}+~~(?!~)")
_SENTENCE_THEN_CODE = re.compile(rf"([A-Z][^`\"%{{}}]{{0,600}}?[:.]) ++(?={_ITEM})(.*+)")
_CODE_THEN_SENTENCE = re.compile(
    r"(\s*+\}(?: loc\(#\w++\))?|#loc\d*+ = loc\(.{0,600}\)) ([A-Za-z']++,? [^%{}()\"]*+)"
)


def restored(page: Page) -> Page:
    lines = _without_margins(_unescaped(page.lines))
    result = Page()
    for line, block in zip(lines, page.blocks, strict=True):
        if block is None and "~~" in line:
            line = _STRUCK_OUT.sub("", line)
        may_hold_code = block is None and any(map(line.__contains__, _SIGNS_OF_CODE))
        for part in _parted(line) if may_hold_code else [line]:
            result.add(part, block)
    return result


def _unescaped(lines: list[str]) -> list[str]:
    """MLIR itself never writes a type like this, so the whole text has been escaped."""
    if any("tensor&lt;" in line for line in lines):
        return [_ENTITY.sub(lambda entity: html.unescape(entity[0]), line) for line in lines]
    if any("tensor\\<" in line for line in lines):
        return [_BACKSLASH.sub(r"\1", line) for line in lines]
    return lines


def _without_margins(lines: list[str]) -> list[str]:
    """Takes off line numbers, and the plus signs of a patch that adds a file."""
    adds_a_file = "--- /dev/null" in lines

    def margin(index: int) -> tuple[int | str | None, int]:
        """What the lines of one listing have in common, and the margin's width."""
        if number := _NUMBERED.match(lines[index]):
            return int(number[1]) - index, number.end()
        return ("+", 1) if adds_a_file and lines[index].startswith("+") else (None, 0)

    margins = [margin(index) for index in range(len(lines))]
    result = list(lines)
    for key, group in groupby(range(len(lines)), key=lambda index: margins[index][0]):
        run = [] if key is None else list(group)
        if len(run) > 2 and any(_FUNCTION.search(lines[n]) for n in run):
            for index in run:
                result[index] = lines[index][margins[index][1] :]
    return result


def _parted(line: str) -> Iterator[str]:
    """Markdown joins unfenced lines. This gives each top-level item a line of its own again."""
    joined = _FUNCTION.search(line) and "return" in line and not re.search(r"//|`|\\n|'''", line)
    first = re.search(_ITEM, line) if joined else None
    glued = _SENTENCE_THEN_CODE.match(line) or _CODE_THEN_SENTENCE.fullmatch(line)
    if glued and not first:
        yield from glued.groups()
        return
    start = depth = 0
    if first and not re.search("['\"]\\s*+$", line[max(first.start() - 4, 0) : first.start()]):
        for lexeme in _LEXEME.finditer(line, first.start()):
            depth += bool(lexeme["open"]) - bool(lexeme["close"])
            if depth == 0 and (lexeme["item"] or lexeme["after"]):
                if line[start : lexeme.start()].strip():
                    yield line[start : lexeme.start()].rstrip()
                    start = lexeme.start()
                if lexeme["after"]:
                    break
    yield line[start:]
