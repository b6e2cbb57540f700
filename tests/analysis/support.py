import json
import re
from pathlib import Path

import passblame
from tests.analysis.consistency import assert_agrees_with_itself

CASES = Path(__file__).parents[1] / "cases"
_REQUEST_KEYS = (
    "iree",
    "flags",
    "function",
    "inputs",
    "expected_outputs",
    "run",
    "timeout",
    "pass_pipeline",
)


def cases(*groups):
    return [f"{g}/{path.name}" for g in groups for path in sorted((CASES / g).iterdir())]


def label(name):
    return json.loads((CASES / name / "case.json").read_text())


def bisect(name, **changes):
    case = label(name)
    fields = {key: case[key] for key in _REQUEST_KEYS if key in case}
    return passblame.bisect(
        passblame.Request(**{"module": CASES / name / "input.mlir", **fields, **changes})
    )


def assert_as_labelled(name, **changes):
    verdict = bisect(name, **changes)
    said = {
        "outcome": verdict.outcome,
        "pass": verdict.culprit and verdict.culprit.name,
        "phase": verdict.culprit and verdict.culprit.phase,
        "trigger": verdict.trigger and verdict.trigger.name,
    }
    accepted = [{"pass": None, **accept} for accept in label(name)["accept"]]
    assert any(accept.items() <= said.items() for accept in accepted), verdict.summary
    if verdict.outcome == "pass_diverged":
        assert verdict.culprit.confirmed, verdict.evidence.note
    if "expected_outputs" not in changes:
        assert not [note for note in verdict.notes if note.startswith("Besides, even")]
    assert_reads_well(verdict)
    assert_agrees_with_itself(verdict)
    return verdict


def assert_reads_well(verdict):
    assert len(verdict.summary) <= 200, verdict.summary
    assert not re.search(r"\. [A-Z]|\n", verdict.summary), verdict.summary
    if verdict.culprit:
        assert verdict.culprit.name in verdict.summary
    ours = " ".join((verdict.summary, *verdict.explanation, *verdict.notes, *verdict.ruled_out))
    ours += " " + " ".join(verdict.coverage.reasons)
    assert not re.findall(
        r"\b(?:identity|probe[sd]?|latent|silent|snapshots?)\b(?!-)", ours, re.IGNORECASE
    )
