"""Takes one simplifying step after another, for as long as something keeps what matters."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
E = TypeVar("E")


@dataclass(frozen=True)
class Shrinking(Generic[T]):
    key: Hashable
    """A step that has failed is not tried again in the same round, whatever else has changed."""
    doing: str
    make: Callable[[], T | None]
    """None where it turns out not to apply."""


Strategy = Callable[[T], Iterable[Shrinking[T]]]
"""The steps that could simplify something, boldest first."""
FirstKept = Callable[[Iterator[Shrinking[T]]], tuple[Shrinking[T], T] | None]
"""Tries steps until one is kept, and gives it with its result. It may read ahead."""


def shrink(start: T, strategies: Sequence[Strategy[T]], first_kept: FirstKept[T]) -> T:
    """One round. Each strategy goes on until it has no new step to offer."""
    best = start
    tried: dict[Hashable, None] = {}

    def untried(steps: Iterable[Shrinking[T]]) -> Iterator[Shrinking[T]]:
        for step in steps:
            if step.key not in tried:
                tried[step.key] = None
                yield step

    for strategy in strategies:
        while kept := first_kept(untried(strategy(best))):
            step, best = kept
            # Those that were read ahead have not had their turn.
            while next(reversed(tried)) != step.key:
                tried.popitem()
    return best


def chunks(items: Sequence[E]) -> Iterator[tuple[E, ...]]:
    """All of them, then halves, quarters, and so on down to each one alone."""
    size = len(items)
    while size:
        yield from (tuple(items[at : at + size]) for at in range(0, len(items), size))
        size = (size + 1) // 2 if size > 1 else 0
