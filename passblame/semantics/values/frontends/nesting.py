"""Tensors inside lists, as operators take and give them."""

from collections.abc import Iterable, Iterator
from typing import Any

from passblame.semantics.machine import Value


def leaves(value: Value, kind: type) -> list[Any]:
    if isinstance(value, kind):
        return [value]
    is_nested = isinstance(value, list | tuple)
    return [leaf for item in value for leaf in leaves(item, kind)] if is_nested else []


def with_leaves(value: Value, kind: type, others: Iterable[Any]) -> Value:
    """The same lists, with the others in the places of those of that kind."""

    def rebuilt(item: Value, rest: Iterator[Any]) -> Value:
        if isinstance(item, kind):
            return next(rest)
        return [rebuilt(one, rest) for one in item] if isinstance(item, list | tuple) else item

    return rebuilt(value, iter(others))
