"""Words for a result's elements: which are wrong, and how many were compared."""

import math

from passblame.model.findings import ElementMap, Finding, Kind
from passblame.verdict import Coverage

_MOST_LINES = 24


def how_to_read(elements: ElementMap) -> str:
    if len(elements.shape) > 1:
        others = "the first" if len(elements.shape) == 2 else "the others"
        axes = f"The last axis runs across, and {others} down."
    elif len(elements.rows) > 1:
        axes = f"The elements run across, {elements.across} to a row."
    else:
        axes = "The elements run across."
    down, across = elements.cell
    return axes + f" A cell stands for {down} by {across} elements." * (down * across > 1)


def map_lines(finding: Finding | None) -> list[str]:
    """None unless there is a pattern to see, and it is small enough to read as text."""
    elements = finding.elements if finding else None
    if elements is None or len(elements.rows) > _MOST_LINES:
        return []
    if elements.wrong == math.prod(elements.shape):
        return []
    legend = f"An x marks where {elements.tensor} is wrong."
    return [f"{legend} {how_to_read(elements)}", *elements.rows]


def values_compared(coverage: Coverage) -> str:
    tally = coverage.by_kind.get(Kind.WRONG_VALUE)
    if tally is None or not tally.checked:
        return "No result's values were compared with those of the program as written."
    if tally.unknown:
        total = tally.checked + tally.unknown
        return f"{tally.checked:,} of the {total:,} result elements could be compared."
    if tally.checked == 1:
        return "The one result element was compared."
    if tally.checked == 2:
        return "Both result elements were compared."
    return f"All {tally.checked:,} result elements were compared."
