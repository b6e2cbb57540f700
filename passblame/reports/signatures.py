"""A rough reading of a module's entry points, good enough to tell which command belongs to it."""

import re
from collections.abc import Sequence
from itertools import islice

Shape = tuple[str, ...] | None
"""Extents, with `?` for a dynamic one. None where the argument is not a ranked tensor."""

_FUNCTION = re.compile(r'\bfunc(?:\s++(public|private))?\s++@"?([\w$.-]++)"?\s*+\(')
_GENERIC_NAME = re.compile(r'\bsym_name = "([^"\n]{1,200})"')
_ARGUMENT = re.compile(
    r"%[\w$.]++\s*+:\s*+"
    r"(?:tensor<(?P<builtin>(?:[\d?]++x)*+)|!torch\.v?tensor<\[(?P<torch>[\d?, ]*+)\])?"
)
_END = re.compile(r"\)\s*+(?:->|\{|attributes)")
_INPUT = re.compile(r"&?((?:\d++x)*+)[a-z]")


def entry_points(module: str | bytes) -> dict[str, list[Shape] | None]:
    """Each public function's arguments; None where they cannot be told."""
    if isinstance(module, bytes):
        return {}
    found: dict[str, list[Shape] | None] = dict.fromkeys(_GENERIC_NAME.findall(module))
    public = (header for header in _FUNCTION.finditer(module) if header[1] != "private")
    for header in islice(public, 1000):
        end = _END.search(module, header.end(), header.end() + 4000)
        arguments = _ARGUMENT.finditer(module, header.end(), end.start()) if end else None
        found[header[2]] = None if arguments is None else [_shape(a) for a in arguments]
    return found


def accepts(arguments: Sequence[Shape], inputs: Sequence[str]) -> bool:
    return len(arguments) == len(inputs) and all(map(_fits, arguments, inputs))


def _shape(argument: re.Match[str]) -> Shape:
    extents = argument[argument.lastgroup] if argument.lastgroup else None
    return None if extents is None else tuple(re.findall(r"\d+|\?", extents))


def _fits(shape: Shape, value: str) -> bool:
    typed = _INPUT.match(value)
    if shape is None or not typed:
        return True
    extents = typed[1].split("x")[:-1]
    return len(shape) == len(extents) and all(
        wanted in ("?", given) for wanted, given in zip(shape, extents, strict=True)
    )
