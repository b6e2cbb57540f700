"""Gets IR snapshots out of the real compiler. IR is only ever text here."""

from passblame.snapshots.diagnostics import compile_failure
from passblame.snapshots.phases import PHASES, Compilation, Dump, compile_with_phases, input_error

__all__ = ["PHASES", "Compilation", "Dump", "compile_failure", "compile_with_phases", "input_error"]
