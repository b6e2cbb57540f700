"""Real faults in kernels, in the runtime and in passes that fail."""

import pytest

from tests.analysis.support import assert_as_labelled, cases


@pytest.mark.parametrize("name", cases("workgroups", "values", "runtime", "crashes"))
def test_a_fault_gets_its_label(name):
    assert_as_labelled(name)
