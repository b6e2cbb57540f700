"""Reads what `iree-opt` prints in the generic form, where each op starts a line."""

import re
from collections.abc import Iterator
from dataclasses import replace

from passblame.reduction.ir.tree import TextBlock, TextOp, Tree, Value

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_START = re.compile(r'(?:(%[^=]*) = )?"([^"]+)"\(([^)]*)\)(.*)', re.DOTALL)
_LABEL = re.compile(r"(\^\w+)(?:\((.*)\))?:\s*(?://.*)?")
_PLACE = re.compile(r'"((?:[^"\\]|\\.)+)":(\d+):(\d+)|(#loc\d*)')
_LOCATION_ALIAS = re.compile(r"(#loc\d*) = (.*)")


class UnreadableError(Exception):
    """The text is not laid out as the generic form is."""


def split(text: str, separator: str) -> list[str]:
    """At each separator outside brackets and strings."""
    parts, start, depth = [], 0, 0
    for token in re.finditer(rf"{_STRING}|{re.escape(separator)}|->|[<>]=|[][(){{}}<>]", text):
        if token[0] == separator and depth == 0:
            parts.append(text[start : token.start()])
            start = token.end()
        elif token[0] == separator or len(token[0]) == 1:
            depth += sum((mark in "[({<") - (mark in "])}>") for mark in token[0].replace("->", ""))
    return [*parts, text[start:]] if text else []


def parse(text: str) -> Tree:
    body, opening, resources = text.partition("\n{-#")
    lines = [line.strip() for line in body.split("\n") if line.strip()]
    aliases = [line for line in lines if line[0] in "#!"]
    locations = {found[1]: found[2] for found in map(_LOCATION_ALIAS.match, aliases) if found}
    parser = _Parser(iter(line for line in lines if line[0] not in "#!"), locations)
    try:
        top = parser.op(next(parser.lines))
    except (StopIteration, ValueError, RecursionError):
        raise UnreadableError from None
    # An attribute may hold a location, so the aliases of those stay too.
    return Tree(top, "\n".join(aliases), opening + resources)


class _Parser:
    def __init__(self, lines: Iterator[str], locations: dict[str, str]) -> None:
        self.lines, self._locations = lines, locations

    def op(self, line: str) -> TextOp:
        start = _START.fullmatch(line)
        if start is None:
            raise ValueError(line)
        defined, name, used, rest = start.groups()
        head, regions = "", []
        if has_regions := rest.endswith(" ({"):
            head, rest = rest.removesuffix(" ({"), "}, {"
            while rest == "}, {":
                region, rest = self._region()
                regions.append(region)
            rest = rest.removeprefix("})")
        *attributes, signature = split(rest, " : ")
        signature, *location = split(signature, " loc(")
        takes, gives = split(signature, " -> ")
        tail = " : ".join(attributes)
        return TextOp(
            name,
            _values(list(_defined(defined or "")), gives),
            _values([_plain(value) for value in split(used, ", ")], takes),
            head if has_regions else tail,
            tuple(regions),
            tail if has_regions else "",
            self._place("".join(location)),
        )

    def _region(self) -> tuple[tuple[TextBlock, ...], str]:
        """Also the line that ends it."""
        blocks: list[tuple[TextBlock, list[TextOp]]] = []
        while not (line := next(self.lines)).startswith("}"):
            if label := _LABEL.fullmatch(line):
                arguments = tuple(map(_argument, split(label[2] or "", ", ")))
                blocks.append((TextBlock(label[1], arguments, ()), []))
                continue
            blocks = blocks or [(TextBlock("^bb0", (), ()), [])]
            blocks[-1][1].append(self.op(line))
        return tuple(replace(block, ops=tuple(ops)) for block, ops in blocks), line

    def _place(self, location: str) -> str | None:
        for found in _PLACE.finditer(location):
            if not found[4]:
                return f"{found[1].rpartition('/')[2]}:{found[2]}:{found[3]}"
            if place := self._place(self._locations.get(found[4], "")):
                return place
        return None


def _plain(name: str) -> str:
    """Each of an op's results gets a name of its own, so that it can become an argument."""
    return f"%v{name[1:].replace('#', '_')}"


def _defined(text: str) -> Iterator[str]:
    for group in split(text, ", "):
        name, _, many = group.partition(":")
        yield from (_plain(f"{name}#{n}") for n in range(int(many))) if many else [_plain(name)]


def _values(names: list[str], types: str) -> tuple[Value, ...]:
    listed = split(types[1:-1], ", ") if types.startswith("(") else [types]
    return tuple(Value(name, type_) for name, type_ in zip(names, listed, strict=True))


def _argument(text: str) -> Value:
    name, _, rest = text.partition(": ")
    return Value(_plain(name), split(rest, " loc(")[0])
