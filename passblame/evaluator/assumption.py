"""The one assumption about tensor data. The parent states it, so this imports no bindings."""

ASSUMPTION = "1 twice and then 0, so that a loop on it runs twice"


def assumed(visit: int) -> int:
    """The value at the op's nth read of data that cannot be known, from 0."""
    return int(visit % 3 < 2)
