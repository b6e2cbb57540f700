"""The order of the method's questions, on compiles that are only scripts."""

import pytest

from tests.analysis.fakes import ABORTS, MATCHED, WRONG, scripted

SIZE_IN_STREAM = {"stream": {"first": "", "guilty": "size", "last": "size"}}
BAD_COUNT = {"configure": "", "tile": "count", "lower": "count"}


@pytest.fixture
def verdict_of(tmp_path, monkeypatch):
    return scripted(tmp_path, monkeypatch)


def said(verdict):
    return verdict.outcome, verdict.culprit and verdict.culprit.name


def test_a_healthy_compile_is_clear(verdict_of):
    assert said(verdict_of()) == ("no_divergence", None)


def test_a_firm_finding_decides_even_if_the_run_is_silent(verdict_of):
    verdict = verdict_of(SIZE_IN_STREAM)
    assert said(verdict) == ("pass_diverged", "guilty")
    assert (verdict.culprit.phase, verdict.culprit.confirmed) == ("stream", True)


def test_matched_outputs_leave_a_finding_latent(verdict_of):
    verdict = verdict_of(SIZE_IN_STREAM, run=MATCHED)
    assert said(verdict) == ("no_divergence", None)
    assert [finding.latent for finding in verdict.findings] == [True]


def test_a_fault_that_heals_is_not_blamed(verdict_of):
    host = {"abi": {"sloppy": "size"}, "stream": {"heals": ""}, "vm": {"guilty": "size"}}
    assert said(verdict_of(host)) == ("pass_diverged", "guilty")


def test_a_fault_of_the_source_is_the_reporters(verdict_of):
    assert said(verdict_of(source="size")) == ("input_at_fault", None)


def test_a_fault_of_input_conversion_is_not_the_reporters(verdict_of):
    assert said(verdict_of({"input": {"guilty": "size"}})) == ("pass_diverged", "guilty")


@pytest.mark.parametrize(("phase", "culprit"), [("stream", "host"), ("hal", "tile")])
def test_of_a_host_and_a_kernel_fault_the_earlier_comes_first(verdict_of, phase, culprit):
    verdict = verdict_of({phase: {"host": "size"}}, kernel=BAD_COUNT)
    assert said(verdict) == ("pass_diverged", culprit)


def test_a_kernel_cannot_explain_an_abort(verdict_of):
    verdict = verdict_of({"hal": {"host": "size"}}, kernel=BAD_COUNT, run=ABORTS)
    assert said(verdict) == ("pass_diverged", "host")


def test_a_kernels_fault_is_still_named_where_nothing_explains_the_abort(verdict_of):
    assert said(verdict_of(kernel=BAD_COUNT, run=ABORTS)) == ("pass_diverged", "tile")


def test_a_suspect_finding_takes_wrong_values(verdict_of):
    host = {"stream": {"guilty": "suspect"}}
    assert said(verdict_of(host)) == ("no_divergence", None)
    assert said(verdict_of(host, run=ABORTS)) == ("unexplained", None)
    assert said(verdict_of(host, run=WRONG)) == ("pass_diverged", "guilty")


def test_an_overwritten_input_explains_no_failure(verdict_of):
    host = {"stream": {"guilty": "overwritten"}}
    assert said(verdict_of(host)) == ("pass_diverged", "guilty")
    assert said(verdict_of(host, run=WRONG)) == ("unexplained", None)


def test_what_the_probes_could_not_do_is_said(verdict_of):
    assert "could not be logged" in verdict_of(run=ABORTS).explanation[0]


@pytest.mark.parametrize(
    ("before", "fault"), [("unknown", "size"), ("cut", "size"), ("uncompared", "contents")]
)
def test_a_snapshot_that_could_hide_the_fault_is_not_good(verdict_of, before, fault):
    verdict = verdict_of({"stream": {"first": "", "hides": before, "shows": fault}})
    assert (*said(verdict), verdict.suspects) == ("inconclusive", None, ("hides", "shows"))
    assert "older" not in " ".join(verdict.explanation)


def test_passes_in_doubt_are_not_said_to_be_all_if_an_earlier_phase_is_unknown(verdict_of):
    verdict = verdict_of({"flow": {"hides": "unknown"}, "stream": {"shows": "size"}})
    assert (*said(verdict), verdict.suspects) == ("inconclusive", None, ("shows",))
    assert "the fault may also be older" in verdict.explanation[-1]


@pytest.mark.parametrize(("before", "fault"), [("cut", "cut early"), ("uncompared", "size")])
def test_one_that_could_not_hide_it_is_good(verdict_of, before, fault):
    verdict = verdict_of({"stream": {"first": before, "guilty": fault}})
    assert said(verdict) == ("pass_diverged", "guilty")


@pytest.mark.parametrize("state", ["unknown", "cut"])
def test_an_unknown_snapshot_is_no_all_clear(verdict_of, state):
    assert said(verdict_of({"hal": {"any": state}})) == ("inconclusive", None)


@pytest.mark.parametrize("replayed", ["", "contents"])
def test_a_replay_has_to_give_the_same_finding(verdict_of, replayed):
    verdict = verdict_of(SIZE_IN_STREAM, replays_as=replayed)
    assert (*said(verdict), verdict.suspects) == ("inconclusive", None, ("guilty",))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("objects-to-an-op", ("pass_diverged", "guilty")), ("verify", ("pass_failed", "verify"))],
)
def test_an_error_about_an_op_may_come_from_an_earlier_pass(verdict_of, name, expected):
    assert said(verdict_of({"stream": {"guilty": "size", name: "fails"}})) == expected


def test_an_uncompared_snapshot_before_an_error_clears_no_pass(verdict_of):
    passes = {"hides": "uncompared", "shows": "contents", "objects-to-an-op": "fails"}
    assert said(verdict_of({"stream": passes})) == ("pass_failed", "objects-to-an-op")
