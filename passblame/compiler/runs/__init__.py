"""Compiles a module for real, runs it on the real runtime, and says what happened."""

from passblame.compiler.runs.compiling import build
from passblame.compiler.runs.running import Run, run_module

__all__ = ["Run", "build", "run_module"]
