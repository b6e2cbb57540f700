"""Real faults of the host program, and healthy modules, on the real compiler and runtime."""

import pytest

from passblame.verdict import Tally
from tests.analysis.support import assert_as_labelled, bisect, cases, label

# Any other release has to be installed first.
USUAL = ("3.8.0", "3.11.0", "3.14.0")
FOUND = [
    pytest.param(name, marks=[pytest.mark.slow] * (label(name)["iree"] not in USUAL))
    for name in cases("found")
]


@pytest.mark.parametrize("name", [*cases("sizes", "contents"), *FOUND])
def test_a_fault_gets_its_label(name):
    assert_as_labelled(name)


@pytest.mark.parametrize("name", cases("healthy"))
def test_a_healthy_module_is_checked_in_full(name):
    verdict = assert_as_labelled(name)
    assert verdict.coverage.checked > 40
    assert verdict.coverage.unknown == 0, verdict.coverage.reasons
    assert verdict.coverage.by_kind.get("wrong_value", Tally()).unknown == 0


def test_a_fault_is_found_without_a_run_or_expected_outputs():
    verdict = bisect("contents/elided-clone-shared-concat-prefix", run=False, expected_outputs=())
    assert verdict.culprit.name == "iree-stream-elide-async-copies"
    assert (verdict.culprit.run, verdict.reproduced) == (2, None)
    assert "dropped a copy" in verdict.culprit.change


def test_a_release_with_the_fix_raises_no_alarm():
    verdict = bisect("contents/two-loops-share-zeros", iree="3.14.0", expected_outputs=())
    assert verdict.outcome == "no_divergence"
