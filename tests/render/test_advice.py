import pytest

from passblame.model.findings import Finding, Kind
from passblame.render import terminal
from passblame.verdict import (
    Culprit,
    Failure,
    Outcome,
    ReleaseResult,
    Releases,
    Reported,
    Source,
    Verdict,
    Workaround,
)

SOURCE = Source(path="compiler/Fold.cpp", url="https://example.test/Fold.cpp")
CULPRIT = Culprit(name="fold", phase="flow", run=1, confirmed=True, source=SOURCE)
BLAMING = {"outcome": Outcome.PASS_DIVERGED, "culprit": CULPRIT}
WORKAROUND = Workaround(flags=("--fold=false",), observed="it runs")
UNSEEN = {"side_finding": True, "reported": Reported(kind="crash", seen=False)}


GENERIC = Source(path="third_party/llvm-project/mlir/lib/Transforms/CSE.cpp", url="")
ERROR = Failure(stage="compile", kind="error", message="no", signature="")
FINDING = Finding(Kind.WRONG_VALUE, "result 0", 1, 2, "")
UNSURE = {"outcome": Outcome.INCONCLUSIVE}


def blaming(**changes):
    return BLAMING | {"culprit": CULPRIT.model_copy(update=changes)}


def next_line(**fields):
    return terminal(Verdict(summary="Said.", **fields)).splitlines()[1]


@pytest.mark.parametrize(
    ("fields", "start"),
    [
        (BLAMING, "Report this to IREE. To mend it, start in Fold.cpp."),
        (BLAMING | {"remedy": "Give a flag."}, "Give a flag."),
        (BLAMING | {"workarounds": (WORKAROUND,)}, "For now, give iree-compile --fold=false. Rep"),
        (BLAMING | {"releases": Releases(fixed_in="3.13.0")}, "Upgrade to IREE 3.13.0"),
        (BLAMING | {"releases": Releases(fixed_in="3.13.0")} | UNSEEN, "Check that the release"),
        ({"outcome": Outcome.INCONCLUSIVE, "suspects": ("fold",)}, "Start with the passes in"),
        (blaming(confirmed=False), "Report this to IREE. Take this pass as a lead only"),
        (blaming(source=GENERIC), "Report this to IREE. To mend it, start with how the ops"),
        (BLAMING | UNSEEN | {"reported": Reported(kind="crash", seen=True)}, "Treat these as two"),
        (BLAMING | UNSEEN | {"side_finding": False}, "The reported failure did not show, so"),
        (BLAMING | {"workarounds": (WORKAROUND,), "remedy": "Use --fold=false."}, "Use --fold"),
        (UNSURE | {"findings": (FINDING,)}, "Start from what is known below"),
        (UNSURE | {"reported": Reported(kind="hang", stage="run")}, "The reported failure needs a"),
    ],
)
def test_the_advice_follows_from_what_is_known(fields, start):
    assert next_line(**fields).startswith(start)


def test_a_pass_that_reports_an_error_is_not_called_the_one_to_mend():
    line = next_line(outcome=Outcome.PASS_FAILED, culprit=CULPRIT, failure=ERROR)
    assert line.endswith("The pass that stops is in Fold.cpp.")


def test_a_fix_that_did_not_last_is_not_called_a_fix():
    results = {"3.11.0": "bad", "3.12.0": "good", "3.14.0": "bad"}
    tried = tuple(ReleaseResult(release=name, result=result) for name, result in results.items())
    releases = Releases(fixed_in="3.12.0", tried=tried)
    text = terminal(Verdict(summary="Said.", iree="3.11.0", releases=releases, **BLAMING))
    assert text.splitlines()[1] == "Use IREE 3.12.0 for now. The fault is back in 3.14.0."
    assert "It was in 3.12.0, but the fault is back in 3.14.0" in text


def test_each_outcome_has_advice_of_its_own():
    lines = {next_line(outcome=one) for one in Outcome if one is not Outcome.PASS_FAILED}
    assert len(lines) == len(Outcome) - 1
