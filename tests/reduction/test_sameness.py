import pytest

from passblame.analysis import Analysis
from passblame.model.findings import Finding, Kind
from passblame.reduction.sameness import keeps
from passblame.verdict import Culprit, Failure, Outcome, Trigger, Verdict

CULPRIT = Culprit(name="a", phase="flow", run=1, confirmed=True)
FAILURE = Failure(stage="run", kind="error", message="", signature="run: OUT_OF_RANGE")


def finding(rule):
    return Finding(Kind.BINDING_SIZE, "here", 8, 4, "", rule=rule)


def analysis(**changes):
    fields = {"culprit": CULPRIT, "findings": (finding("too-small"),), "failure": FAILURE}
    verdict = Verdict(**{"outcome": Outcome.PASS_DIVERGED, "summary": "", **fields, **changes})
    return Analysis(verdict, {}, None)


def test_another_run_of_the_same_pass_is_the_same_fault():
    assert keeps(analysis(), analysis(culprit=CULPRIT.model_copy(update={"run": 2})))


@pytest.mark.parametrize(
    "changes",
    [
        {"outcome": Outcome.INCONCLUSIVE},
        {"culprit": None},
        {"culprit": CULPRIT.model_copy(update={"name": "b"})},
        {"culprit": CULPRIT.model_copy(update={"phase": "stream"})},
        {"culprit": CULPRIT.model_copy(update={"confirmed": False})},
        {"trigger": Trigger(name="a", phase="flow", run=1)},
        {"findings": (finding("other"),)},
        {"findings": ()},
        {"failure": None},
        {"failure": FAILURE.model_copy(update={"signature": "run: crash"})},
    ],
)
def test_anything_else_is_another(changes):
    assert not keeps(analysis(), analysis(**changes))


def test_a_run_that_fails_by_luck_need_not_fail_again_if_a_finding_shows_the_fault():
    rare = FAILURE.model_copy(update={"failed": 1, "attempts": 3})
    race = (Finding(Kind.RACE, "here", None, None, "", rule="unordered"),)
    assert keeps(analysis(failure=rare), analysis(failure=None))
    assert keeps(analysis(findings=race), analysis(findings=race, failure=None))
    assert not keeps(analysis(failure=rare, findings=()), analysis(failure=None, findings=()))
