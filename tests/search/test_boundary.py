import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passblame.model.judgements import Bad, Good, Unknown
from passblame.search.boundary import Boundary, find_boundary

STATUS = {"g": Good(), "b": Bad(), "?": Unknown("")}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
any_statuses = st.text("gb?", max_size=24)
one_fault = st.builds(str.__add__, st.text("g?", max_size=20), st.text("b?", max_size=20))


def search(statuses, first=0, asked=None):
    def status(index):
        assert first <= index < first + len(statuses)
        if asked is not None:
            asked.append(index)
        return STATUS[statuses[index - first]]

    return find_boundary(first, first + len(statuses) - 1, status)


def scan(statuses, first):
    if "b" not in statuses:
        return None
    last_good = first + statuses.rindex("g") if "g" in statuses else None
    return Boundary(last_good, first + statuses.index("b"))


@seeded
@given(one_fault, st.integers(-1, 3))
def test_one_fault_is_where_a_linear_scan_finds_it(statuses, first):
    assert search(statuses, first) == scan(statuses, first)


@seeded
@given(any_statuses)
def test_a_boundary_has_good_before_it_bad_after_it_and_unknowns_inside(statuses):
    boundary = search(statuses)
    if not statuses.rstrip("?").endswith("b"):
        assert boundary is None
        return
    start = -1 if boundary.last_good is None else boundary.last_good
    assert statuses[boundary.first_bad] == "b"
    assert start < 0 or statuses[start] == "g"
    assert set(statuses[start + 1 : boundary.first_bad]) <= {"?"}
    assert boundary.exact == (statuses[max(boundary.first_bad - 1, 0) :].startswith("gb"))
    assert "g" not in statuses[boundary.first_bad :][:3]


@seeded
@given(any_statuses)
def test_no_snapshot_is_judged_twice(statuses):
    asked = []
    search(statuses, asked=asked)
    assert len(asked) == len(set(asked))


@pytest.mark.parametrize("good", [0, 1, 333, 998, 999])
def test_the_search_is_logarithmic(good):
    asked = []
    assert search("g" * good + "b" * (1000 - good), asked=asked).first_bad == good
    assert len(asked) <= math.ceil(math.log2(1000)) + 3


@pytest.mark.parametrize(
    ("statuses", "expected", "exact"),
    [
        ("gb", Boundary(0, 1), True),
        ("g??b", Boundary(0, 3), False),
        ("??b", Boundary(None, 2), False),
        ("bbb", Boundary(None, 0), False),
        ("ggb??", Boundary(1, 2), True),
        pytest.param("gbbgbb", Boundary(3, 4), True, id="a fault that heals is passed over"),
        pytest.param("gbbbbbbgb", Boundary(7, 8), True, id="however late it heals"),
    ],
)
def test_examples(statuses, expected, exact):
    assert search(statuses) == expected
    assert expected.exact == exact


@pytest.mark.parametrize("statuses", ["", "???", "ggg", "gbg", "gbg??"])
def test_there_is_no_boundary_unless_the_end_is_bad(statuses):
    assert search(statuses) is None
