"""What one line of reasoning arrives at."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from passblame.model.findings import Finding
from passblame.verdict import Culprit, Evidence, Failure, Outcome, PassStatus, Trigger


@dataclass(frozen=True)
class Conclusion:
    outcome: Outcome
    summary: str
    """One sentence. It is cut if it is too long, so what matters most comes first."""
    remedy: str | None = None
    culprit: Culprit | None = None
    trigger: Trigger | None = None
    findings: tuple[Finding, ...] = ()
    """Those that decide. The verdict lists the others after them."""
    failure: Failure | None = None
    """Of the compile. That of the run is among the facts."""
    explanation: tuple[str, ...] = ()
    suspects: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    evidence: Evidence | None = None
    files: Mapping[str, Path | str] = field(default_factory=dict)
    passes: Mapping[str, tuple[PassStatus, ...]] = field(default_factory=dict)
    """For each phase that was opened."""


def wrong_from_the_start(
    problem: str, findings: tuple[Finding, ...], *explanation: str
) -> Conclusion:
    summary = f"The module or its inputs are wrong before any pass runs: {problem}."
    return Conclusion(Outcome.INPUT_AT_FAULT, summary, findings=findings, explanation=explanation)
