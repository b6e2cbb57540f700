"""A rough reading of a module's entry points, good enough to tell which command belongs to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

Shape = tuple[str, ...] | None
"""Extents, with `?` for a dynamic one. None where the argument is not a ranked tensor."""

_FUNCTION = re.compile(r'\bfunc(?:\s++(public|private))?\s++@"?([\w$.-]++)"?\s*+\(')
_GENERIC_NAME = re.compile(r'\bsym_name = "([^"\n]{1,200})"')
_TYPE = r"(?:tensor<(?P<builtin>(?:[\d?]++x)*+)|!torch\.v?tensor<\[(?P<torch>[\d?, ]*+)\])"
_ARGUMENT = re.compile(rf"%[\w$.]++\s*+:\s*+{_TYPE}?")
_RESULT = re.compile(rf"{_TYPE}|(?<=[(> ])(?:[if]\d++|index)\b")
_ELEMENT = re.compile(r"[, ]*+((?:[su]?i|b?f)\d++)\b")
_END = re.compile(r"\)\s*+(?:->(?P<results>[^\n]*+)|\{|attributes)")
_INPUT = re.compile(r"&?((?:\d++x)*+)[a-z]")


@dataclass(frozen=True)
class Signature:
    arguments: list[Shape] | None = None
    """None where they cannot be told."""
    results: Sequence[Shape] = ()
    elements: Sequence[str | None] = ()
    """The results' element types."""


def entry_points(module: str | bytes) -> dict[str, Signature]:
    if isinstance(module, bytes):
        return {}
    found = dict.fromkeys(_GENERIC_NAME.findall(module), Signature())
    public = (header for header in _FUNCTION.finditer(module) if header[1] != "private")
    for header in islice(public, 1000):
        found[header[2]] = Signature()
        if end := _END.search(module, header.end(), header.end() + 4000):
            arguments = _ARGUMENT.finditer(module, header.end(), end.start())
            results = [*_RESULT.finditer(re.sub(r"\{[^{}]*+\}?", "", end["results"] or ""))]
            found[header[2]] = Signature(
                [*map(_shape, arguments)], [*map(_shape, results)], [*map(_element, results)]
            )
    return found


def accepts(arguments: Sequence[Shape], inputs: Sequence[str]) -> bool:
    return len(arguments) == len(inputs) and all(map(_fits, arguments, inputs))


def _shape(argument: re.Match[str]) -> Shape:
    extents = argument[argument.lastgroup] if argument.lastgroup else None
    return None if extents is None else tuple(re.findall(r"\d+|\?", extents))


def _element(result: re.Match[str]) -> str | None:
    named = _ELEMENT.match(result.string, result.end() if result.lastgroup else result.start())
    return named[1] if named else None


def _fits(shape: Shape, value: str) -> bool:
    typed = _INPUT.match(value)
    if shape is None or not typed:
        return True
    extents = typed[1].split("x")[:-1]
    return len(shape) == len(extents) and all(
        wanted in ("?", given) for wanted, given in zip(shape, extents, strict=True)
    )
