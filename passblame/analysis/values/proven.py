"""The ops whose handlers a test holds against IREE's real runs."""

PROVEN: frozenset[str] = frozenset()
