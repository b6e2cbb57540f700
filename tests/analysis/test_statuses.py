"""Which phases are shown as good, over made-up results of the checks."""

from types import SimpleNamespace

import pytest

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.statuses import phase_statuses
from passblame.compiler.phases import PHASES, Phase
from passblame.model.checked import Checked, Weighed, Weight
from passblame.model.findings import Finding, Kind
from passblame.verdict import Culprit, Outcome, PassStatus, Status

CONTENTS = Finding(Kind.BINDING_CONTENTS, "input 0", 1, 2, "", rule="some-rule")
VALUE = Finding(Kind.WRONG_VALUE, "result 0", 1, 2, "", rule="wrong-value")
CULPRIT = Culprit(name="cse", phase="stream", run=1, confirmed=True)
SUSPECTS = {"stream": (PassStatus(name="cse", status=Status.UNKNOWN, mark="suspect"),)}
LETTERS = {Status.GOOD: "G", Status.BAD: "B", Status.UNKNOWN: "?", Status.NOT_EXAMINED: "."}


def shown(conclusion, **findings):
    phases = {phase: Checked(findings.get(phase.name.lower(), ())) for phase in PHASES}
    statuses = phase_statuses(conclusion, SimpleNamespace(phases=phases, kernels=Checked()))
    assert statuses[6].phase == Phase.STREAM
    return "".join(LETTERS[one.status] for one in statuses)


@pytest.mark.parametrize("weight", Weight)
def test_after_the_culprit_a_phase_is_bad_where_the_fault_is_seen_and_never_good(weight):
    conclusion = Conclusion(Outcome.PASS_DIVERGED, "", culprit=CULPRIT, findings=(CONTENTS,))
    assert shown(conclusion, vm=(Weighed(CONTENTS, weight),)) == "GGGGGGB....B"


def test_a_fault_with_only_suspects_leaves_no_later_phase_good():
    conclusion = Conclusion(Outcome.INCONCLUSIVE, "", findings=(VALUE,), passes=SUSPECTS)
    assert shown(conclusion) == "GGGGGG?....."


def test_wrong_values_that_were_not_placed_leave_no_phase_good():
    assert shown(Conclusion(Outcome.INCONCLUSIVE, "", findings=(VALUE,))) == "?" * 12


def test_a_flaw_that_decides_nothing_leaves_the_phases_good():
    harmless = (Weighed(CONTENTS, Weight.LATENT),)
    assert shown(Conclusion(Outcome.NO_DIVERGENCE, ""), vm=harmless) == "G" * 12
