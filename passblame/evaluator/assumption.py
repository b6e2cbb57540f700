"""What the host is told about tensor data. The parent uses this, so it imports no bindings."""

from dataclasses import dataclass, field

ASSUMPTION = "1 twice and then 0, so that a loop on it runs twice"


@dataclass(frozen=True)
class Answer:
    """The value of data that cannot be worked out. Snapshots that get equal ones run alike."""

    value: int
    """Unsigned; for a float, its bits."""
    bits: int = field(default=64, compare=False)
    location: str | None = field(default=None, compare=False)
    """Of the read, which passes keep even where they reorder reads."""


def assumed(visit: int) -> int:
    """The value at the op's nth read of data that cannot be known, from 0."""
    return int(visit % 3 < 2)
