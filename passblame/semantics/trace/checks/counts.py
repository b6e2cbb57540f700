"""What each export's count region gives for the launches of the program."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from passblame.semantics.trace.events import Launch


@dataclass(frozen=True)
class Expected:
    count: tuple[int, ...] | None
    workload: tuple[int | None, ...]
    tiles: int | None
    tile_sizes: tuple[int, ...]
    derivation: str
    note: str | None
    """Why a count other than `tiles` is right."""


class Counts:
    def __init__(self) -> None:
        self._by_kernel: dict[str, dict[tuple[int | None, ...], dict[Expected, None]]]
        self._by_kernel = defaultdict(lambda: defaultdict(dict))

    def add(self, kernel: str, constants: Sequence[int | None], expected: Expected) -> None:
        self._by_kernel[kernel][as_words(constants)][expected] = None

    def of(self, launch: Launch) -> list[Expected]:
        """A host call has lost its workload, so its push constants tell which launch it is.

        There are several answers where variants, or workloads with equal constants, differ.
        """
        launches = self._by_kernel.get(launch.kernel, {})
        if found := launches.get(as_words(launch.constants)):
            return list(found)
        return list({expected: None for found in launches.values() for expected in found})


def as_words(values: Sequence[object]) -> tuple[int | None, ...]:
    return tuple(value & 0xFFFFFFFF if type(value) is int else None for value in values)
