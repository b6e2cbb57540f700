"""Gets IR snapshots out of the real compiler. IR is only ever text here."""

from passblame.snapshots.diagnostics import compile_failure
from passblame.snapshots.dumping import dump_executable, dump_phase, executable_of
from passblame.snapshots.failing import FailingPass, find_failing_pass
from passblame.snapshots.options import embedded_pipeline
from passblame.snapshots.passes import PassList, Scope, Step
from passblame.snapshots.phases import PHASES, Compilation, Dump, compile_with_phases, input_error
from passblame.snapshots.pipeline import PipelineRun, run_pipeline
from passblame.snapshots.replaying import Replay, replay
from passblame.snapshots.site import Undecided

__all__ = [
    "PHASES",
    "Compilation",
    "Dump",
    "FailingPass",
    "PassList",
    "PipelineRun",
    "Replay",
    "Scope",
    "Step",
    "Undecided",
    "compile_failure",
    "compile_with_phases",
    "dump_executable",
    "dump_phase",
    "embedded_pipeline",
    "executable_of",
    "find_failing_pass",
    "input_error",
    "replay",
    "run_pipeline",
]
