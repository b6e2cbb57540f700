"""Starts IREE's processes, and owns their confinement and their limits."""

from passblame.process.child import Child, ChildError
from passblame.process.endings import Ending, Finished
from passblame.process.limits import Limits, memory_limit
from passblame.process.selftest import confinement_problem
from passblame.process.tools import Tools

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
