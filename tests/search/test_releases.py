import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passblame.analysis.history.sides import side_from
from passblame.render import terminal
from passblame.render.comment import comment
from passblame.search.releases import boundaries, walk
from passblame.verdict import ReleaseResult, Verdict

RESULTS = {"g": "good", "b": "bad", "B": "bad", "d": "different", "u": "unknown"}


def search(history):
    """Release N is the Nth letter, and the capital is the reported one."""

    def attempt(version):
        return ReleaseResult(release=version, result=RESULTS[history[int(version)]])

    at, versions = history.index("B"), [str(number) for number in range(len(history))]
    older, newer = walk(versions[:at][::-1], attempt), walk(versions[at + 1 :], attempt)
    return boundaries(attempt(str(at)), older, newer)


@pytest.mark.parametrize(
    ("history", "last_good", "first_bad", "fixed_in", "note"),
    [
        ("ggBbgg", "1", "2", "4", None),
        ("bgbBgb", "1", "2", "4", None),
        ("gbdB", "0", "1", None, None),
        ("bbB", None, "0", None, "0 is the oldest"),
        ("gduB", "0", "3", None, "may be older than 3: it fails in another way on 1, and it could"),
        ("gBdd", "0", "1", None, "not known to be fixed after 1"),
        ("gBug", "0", "1", "3", "fix may be older than 3"),
    ],
)
def test_boundaries(history, last_good, first_bad, fixed_in, note):
    found = search(history)
    assert (found.last_good, found.first_bad, found.fixed_in) == (last_good, first_bad, fixed_in)
    assert note in found.note if note else found.note is None


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("gbdu", max_size=8), st.text("gbdu", max_size=8))
def test_it_agrees_with_reading_the_whole_history_and_tries_no_more(before, after):
    history = f"{before}B{after}"
    found = search(history)
    good, fixed = before.rfind("g"), history.find("g", len(before))
    assert found.last_good == (str(good) if good >= 0 else None)
    assert found.fixed_in == (str(fixed) if fixed >= 0 else None)
    assert found.first_bad == str(history.lower().index("b", good + 1))
    stretch = range(max(good, 0), fixed + 1 if fixed >= 0 else len(history))
    assert [int(seen.release) for seen in found.tried] == list(stretch)


@pytest.mark.parametrize(
    ("new_runtime_helps", "new_compiler_helps", "side"),
    [
        (True, False, "runtime"),
        (True, None, "runtime"),
        (None, False, "runtime"),
        (False, True, "compiler"),
        (None, True, "compiler"),
        (False, None, "compiler"),
        (None, None, None),
        (True, True, None),
        (False, False, None),
    ],
)
def test_sides(new_runtime_helps, new_compiler_helps, side):
    assert side_from(new_runtime_helps, new_compiler_helps) == side


@pytest.mark.parametrize(
    ("history", "or_earlier"),
    [("gB", False), ("gbdB", False), ("bB", True), ("guB", True), ("gdB", True)],
)
def test_the_first_bad_release_is_a_claim_only_after_a_good_one(history, or_earlier):
    found = search(history)
    assert found.model_dump()["or_earlier"] is or_earlier
    verdict = Verdict(outcome="unexplained", summary="", releases=found)
    for text in (comment(verdict), terminal(verdict)):
        assert (f"{found.first_bad} or earlier" in text) is or_earlier
