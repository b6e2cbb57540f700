"""Starts IREE's processes, and owns their confinement and their limits."""

from passblame.sandbox.child import Child, ChildError
from passblame.sandbox.endings import Ending, Finished
from passblame.sandbox.limits import Limits, memory_limit
from passblame.sandbox.selftest import confinement_problem
from passblame.sandbox.tools import Tools

__all__ = [
    "Child",
    "ChildError",
    "Ending",
    "Finished",
    "Limits",
    "Tools",
    "confinement_problem",
    "memory_limit",
]
