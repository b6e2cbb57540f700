"""A request that was taken, laid out in its job folder."""

from dataclasses import dataclass
from pathlib import Path

from passblame.model.comparison import USUAL, Thresholds
from passblame.model.symptom import Symptom
from passblame.progress import Reporter, silent
from passblame.sandbox import Tools


@dataclass(frozen=True)
class Job:
    tools: Tools
    source: Path
    """The module, as UTF-8 text with LF line ends or as bytecode, inside the job folder."""
    flags: tuple[str, ...]
    """What `iree-compile` gets: normalised to `--name=value`, vetted, with a target."""
    function: str | None = None
    inputs: tuple[str, ...] = ()
    expected_outputs: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    """In these three, files are named by their paths relative to the job folder."""
    thresholds: Thresholds = USUAL
    slack: tuple[str, ...] = ()
    """Where the expected outputs are the reference's: a file of tolerances for each."""
    run: bool = True
    pass_pipeline: str | None = None
    symptom: Symptom | None = None
    """What the reporter saw."""
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    report: Reporter = silent
    control: "Job | None" = None
    """What is said to work."""
    twin: "Job | None" = None
    """The control, if that is the same module with other flags or on another release."""
    is_beside: bool = False
    """It is the control or a further target, whose results are held against the main run's."""
    withheld: tuple[str, ...] = ()
    """As in `VettedFlags`."""
