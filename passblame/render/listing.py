"""Printed IR as lines, with the op of each, its function, and the values that it mentions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

LONGEST_READ = 4000
"""Only the start of a line is read. A longer one holds weights."""
VALUE = re.compile(r"%[\w$.-]+")
MAP = re.compile(r"#map\d*\b")

_RESULTS = re.compile(r"\s*%[^=(]*=")
_ARGUMENTS = re.compile(
    r"[(,] ?%[\w$.-]+(?::| =(?!>))|(?: as|\.for) %[\w$.-]+|\(%[^()]*\) (?:=|in) \("
)
_CONSTANT = re.compile(r'\s*%\S+ = "?(?:arith\.constant|vm\.const\b)')
_FUNCTION = re.compile(r'( *)(?:\w+\.func (?:\w+ )*(@[\w$.-]+|@"[^"]*")|(\w+\.initializer))')
_OP = re.compile(r'\s*(?:%[^=(]*= )?"?([a-z_]\w*(?:\.\w+)+|return\b|call\b)(?: @([\w$.]+)\()?')


@dataclass(frozen=True, eq=False, slots=True)
class Value:
    """The printer gives one name to many values, in different regions and functions."""

    name: str
    line: int | None
    """Where it is defined, if that was seen."""
    constant: str | None = None
    """The text of its op, for a constant."""

    @property
    def is_plain(self) -> bool:
        """Whether it is a constant whose name gives its value, as `%c4` does."""
        return self.constant is not None and not self.name.startswith("%cst")


def _defined_names(line: str, *, opens_region: bool) -> list[str]:
    results = _RESULTS.match(line)
    start = results.end() if results else 0
    names = VALUE.findall(line, 0, start)
    if opens_region or "^" in line:
        names += VALUE.findall(" ".join(_ARGUMENTS.findall(line, start)))
    return names


class Listing:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.values: list[list[Value]] = []
        """For each line, one for each name on it, from left to right."""
        latest: dict[str, Value] = {}
        for index, whole in enumerate(lines):
            line = whole[:LONGEST_READ]
            names = VALUE.findall(line)
            if names:
                constant = whole.partition(" = ")[2] if _CONSTANT.match(line) else None
                for name in _defined_names(line, opens_region=whole.endswith("{")):
                    latest[name] = Value(name, index, constant)
            self.values.append(
                [latest.get(n) or latest.setdefault(n, Value(n, None)) for n in names]
            )

    def defined(self, index: int) -> list[Value]:
        return [value for value in self.values[index] if value.line == index]

    def is_constant(self, index: int) -> bool:
        return any(value.constant for value in self.defined(index))

    def op(self, index: int) -> str | None:
        """In the VM nearly everything is a call, so there the callee stands for the op."""
        found = _OP.match(self.lines[index], 0, LONGEST_READ)
        if found is None:
            return None
        return found[2] if found[2] and found[1].startswith("vm.call") else found[1]

    def indent(self, index: int) -> int:
        line = self.lines[index][:LONGEST_READ]
        return len(line) - len(line.lstrip())

    @cached_property
    def heads(self) -> list[int | None]:
        """For each line, the first line of the function that it is in."""
        heads: list[int | None] = []
        head, outer = None, ""
        for index, line in enumerate(self.lines):
            if found := _FUNCTION.match(line, 0, LONGEST_READ):
                head, outer = index, found[1]
            elif not line.startswith((outer + " ", outer + "^", outer + "}")):
                head = None
            heads.append(head)
        return heads

    def function(self, index: int) -> str | None:
        head = self.heads[index] if 0 <= index < len(self.lines) else None
        found = None if head is None else _FUNCTION.match(self.lines[head], 0, LONGEST_READ)
        return found and (found[2] or found[3])

    @cached_property
    def maps(self) -> dict[str, str]:
        """What each alias of an affine map stands for."""
        parts = (line.partition(" = ") for line in self.lines if line.startswith("#map"))
        return {name: meaning for name, _, meaning in parts}
