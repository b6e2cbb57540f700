import pytest

from passblame.model.fault import Fault

TOO_FEW = Fault("too-few-workgroups", "run: result 0 has wrong values", "tile")


@pytest.mark.parametrize(
    ("other", "same"),
    [
        (Fault("too-few-workgroups", "run: crash: memory", "tile"), True),
        (Fault("too-few-workgroups"), True),
        (Fault(signature="run: result 0 has wrong values"), True),
        (Fault("too-many-workgroups", "run: result 0 has wrong values", "tile"), False),
        (Fault("too-few-workgroups", "run: result 0 has wrong values", "cse"), False),
        (Fault(culprit="tile"), False),
    ],
)
def test_the_finding_decides_and_then_the_symptom(other, same):
    assert TOO_FEW.matches(other) == other.matches(TOO_FEW) == same


def test_a_crash_is_followed_wherever_it_moves_but_is_a_duplicate_only_in_one_place():
    here, there = (Fault(None, "compile: crash", "cse", place) for place in ("fold", "print"))
    assert here.matches(there)
    assert here.key != there.key


def test_no_fault_is_not_the_same_fault():
    assert not Fault().matches(Fault())
