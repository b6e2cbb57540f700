"""The budget of steps belongs to the job: one snapshot that uses it up spares the others."""

from dataclasses import replace

import pytest

from passblame.analysis.checker import Checker
from passblame.analysis.facts import Facts, check_phases, further_into_loops
from passblame.analysis.plans import Plan
from passblame.analysis.reproduction import Reproduction
from passblame.model.scenario import FEW_TRIPS, Scenario
from tests.analysis.fakes import ABORTS, CALL, RIGHT, Script

BEFORE = ["input", "abi", "preprocessing", "global-optimization", "dispatch-creation", "flow"]
AFTER = ["executable-sources", "hal", "vm"]


def followed(folder, from_stream_on, run):
    """Each check of a phase, with its limit on trips."""
    script, asked = Script(folder, {"stream": {"any": from_stream_on}}, {}, "", None), []
    answer = script.check

    def check(question):
        asked.append((question.snapshot.phase, question.scenario.most_trips))
        return answer(question)

    script.check = check
    checker = Checker(script, script.compilation.phases, Scenario((CALL,)))
    facts = check_phases(Facts(job=script.job, plan=Plan((CALL,)), dumps=script, checker=checker))
    further_into_loops(replace(facts, reproduction=Reproduction(CALL, run)))
    return [(phase, trips) for phase, trips in asked if phase not in BEFORE]


def test_snapshots_that_end_are_followed_in_full(tmp_path):
    assert followed(tmp_path, "", RIGHT) == [(phase, None) for phase in ["stream", *AFTER]]


@pytest.mark.parametrize(("state", "run"), [("cut", RIGHT), ("cut early", ABORTS)])
def test_one_snapshot_spends_the_budget_for_all(tmp_path, state, run):
    assert followed(tmp_path, state, run) == [("stream", None), *((p, FEW_TRIPS) for p in AFTER)]


@pytest.mark.parametrize(("state", "run"), [("cut", ABORTS), ("cut size", RIGHT)])
def test_a_fault_that_the_first_trips_do_not_show_gets_all_the_steps(tmp_path, state, run):
    assert followed(tmp_path, state, run)[4:] == [(phase, None) for phase in ["stream", *AFTER]]
