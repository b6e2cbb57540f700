import pytest

from passblame.semantics import bugs


@pytest.fixture(autouse=True)
def no_bugs_of_ours():
    yield
    met, bugs.pending[:] = list(bugs.pending), []
    assert not met, met[0]
