"""Keeps the tracebacks of passblame's own mistakes, which the reader sends with its next answer."""

import traceback

pending: list[str] = []


def noted(error: Exception) -> str:
    """Returns the reason to give for whatever the mistake leaves unknown."""
    pending.append("".join(traceback.format_exception(error, limit=-30)))
    return f"passblame has a bug here ({type(error).__name__}: {str(error)[:200]})"
