"""Compiles a module for real, runs it on the real runtime, and says what happened."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from passblame.execution.compiling import build
    from passblame.execution.running import Run, run_module

__all__ = ["Run", "build", "run_module"]

# Loaded on first use, so that the children that read IR get `values` without pydantic.
_HOMES = {"Run": "running", "build": "compiling", "run_module": "running"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
