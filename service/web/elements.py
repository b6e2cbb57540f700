"""Lays the map of a tensor's wrong elements out as two SVG paths."""

from dataclasses import dataclass

from passblame.model.findings import ElementMap

_WIDEST, _HIGHEST, _LARGEST_CELL, _SMALLEST_CELL = 520, 300, 24, 5


@dataclass(frozen=True)
class Grid:
    width: int
    height: int
    right: str
    wrong: str


def lay_out(elements: ElementMap) -> Grid:
    rows, across = elements.rows, max(map(len, elements.rows))
    size = max(min(_WIDEST // across, _HIGHEST // len(rows), _LARGEST_CELL), _SMALLEST_CELL)
    side = size - 1

    def path(state: str) -> str:
        cells = ((x, y) for y, row in enumerate(rows) for x, own in enumerate(row) if own == state)
        return "".join(f"M{x * size} {y * size}h{side}v{side}h-{side}z" for x, y in cells)

    return Grid(across * size, len(rows) * size, path("."), path("x"))
