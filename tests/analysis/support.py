import json
from pathlib import Path

import passblame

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
    return verdict
