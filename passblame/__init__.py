"""`git blame` for IREE's compiler passes. The names in `__all__` are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from passblame.api import bisect
    from passblame.errors import RequestError
    from passblame.progress import Progress
    from passblame.request import Request
    from passblame.verdict import Outcome, Verdict

__all__ = ["Outcome", "Progress", "Request", "RequestError", "Verdict", "bisect"]

# Loaded on first use, so that the children that read IR start without pydantic.
_HOMES = {
    "Outcome": "verdict",
    "Progress": "progress",
    "Request": "request",
    "RequestError": "errors",
    "Verdict": "verdict",
    "bisect": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'passblame' has no attribute {name!r}")
    return getattr(import_module(f"passblame.{_HOMES[name]}"), name)
