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


def test_no_fault_is_not_the_same_fault():
    assert not Fault().matches(Fault())
