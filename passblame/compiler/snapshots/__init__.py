"""Gets IR snapshots out of the real compiler. IR is only ever text here."""

from passblame.compiler.snapshots.compilation import Compilation, compile_with_phases, input_error
from passblame.compiler.snapshots.dumping import Dumps
from passblame.compiler.snapshots.failing import FailingPass
from passblame.compiler.snapshots.options import embedded_pipeline
from passblame.compiler.snapshots.passes import PassList, Step
from passblame.compiler.snapshots.pipeline import PipelineRun, run_pipeline
from passblame.compiler.snapshots.replaying import Replay, replay
from passblame.compiler.snapshots.site import Undecided

__all__ = [
    "Compilation",
    "Dumps",
    "FailingPass",
    "PassList",
    "PipelineRun",
    "Replay",
    "Step",
    "Undecided",
    "compile_with_phases",
    "embedded_pipeline",
    "input_error",
    "replay",
    "run_pipeline",
]
