"""Affine maps, from their printed form.

The bindings' own are not used: they cannot be evaluated, and they miss the maps inside IREE's
attributes and types.
"""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from passblame.semantics.ir.types import split_list

Expression = int | str | tuple[str, "Expression", "Expression"]
"""A constant, the name of a dim or symbol, or an operator with its two operands."""

_MAP = re.compile(r"affine_map<\(([^)]*)\)(?:\[([^\]]*)\])? -> \((.*)\)>", re.S)
_EACH_MAP = re.compile(r"affine_map<\(([^)]*)\)(?:\[([^\]]*)\])? -> \(([^>]*)\)>")
_PRODUCT = re.compile(r" (?:\*|floordiv|ceildiv|mod) -?[(ds]")
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "mod": operator.mod,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
}


@dataclass(frozen=True)
class AffineMap:
    names: tuple[str, ...]
    """The dims, then the symbols."""
    results: tuple[Expression, ...]

    def __call__(self, values: Sequence[int]) -> list[int]:
        bound = dict(zip(self.names, values, strict=True))
        return [_value(result, bound) for result in self.results]

    @property
    def is_identity(self) -> bool:
        return self.results == self.names


def _value(expression: Expression, bound: dict[str, int]) -> int:
    if isinstance(expression, int):
        return expression
    if isinstance(expression, str):
        return bound[expression]
    name, left, right = expression
    return _OPERATORS[name](_value(left, bound), _value(right, bound))


@lru_cache(maxsize=4096)
def parse_map(text: str) -> AffineMap:
    found = _MAP.fullmatch(text)
    if not found:
        raise ValueError(f"not an affine map: {text}")
    names = split_list(found[1]) + split_list(found[2] or "")
    tokens = (re.findall(r"\w+|\S", result)[::-1] for result in split_list(found[3]))
    return AffineMap(tuple(names), tuple(_sum(result) for result in tokens))


def with_symbols_for_dims(text: str) -> str:
    """The compiler prints maps that multiply two dims, which its own parser refuses.

    It takes a product of symbols, and those follow the dims among an op's operands.
    """

    def rewrite(found: re.Match[str]) -> str:
        if not _PRODUCT.search(found[3]):
            return found[0]
        return f"affine_map<()[{', '.join(filter(None, found.groups()[:2]))}] -> ({found[3]})>"

    return _EACH_MAP.sub(rewrite, text)


@lru_cache(maxsize=4096)
def parse_maps(text: str) -> tuple[AffineMap, ...]:
    return tuple(parse_map(part) for part in split_list(text[1:-1]))


def _sum(tokens: list[str]) -> Expression:
    left = _product(tokens)
    while tokens and tokens[-1] in ("+", "-"):
        left = (tokens.pop(), left, _product(tokens))
    return left


def _product(tokens: list[str]) -> Expression:
    left = _atom(tokens)
    while tokens and tokens[-1] in ("*", "mod", "floordiv", "ceildiv"):
        left = (tokens.pop(), left, _atom(tokens))
    return left


def _atom(tokens: list[str]) -> Expression:
    token = tokens.pop()
    if token == "-":
        return ("-", 0, _atom(tokens))
    if token == "(":
        inner = _sum(tokens)
        tokens.pop()
        return inner
    return int(token) if token.isdigit() else token
