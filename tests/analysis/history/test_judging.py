"""What the searches do with a scripted judge."""

import pytest

from passblame.analysis.history import find_releases, find_workarounds, judging, releases
from passblame.compiler.flags import offered_flags
from passblame.compiler.flags.switches import switches_for
from passblame.compiler.job import Job
from passblame.compiler.toolchain import known_releases, release
from passblame.errors import CancelledError, RequestError, SetupError
from passblame.sandbox import Tools
from passblame.sandbox.toolchain import Toolchain
from passblame.verdict import Culprit, Failure, Outcome, ReleaseResult, Verdict

CPU = ("--iree-hal-target-backends=llvm-cpu",)


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.setattr(releases, "available_releases", known_releases)
    monkeypatch.setattr(releases, "is_installed", lambda version: version == "3.14.0")
    monkeypatch.setattr(releases, "fixed_side", lambda *_: (None, ""))
    monkeypatch.setattr(judging, "release", lambda version, *_: Toolchain(version, tmp_path))
    return Job(Tools(release("3.14.0"), tmp_path), tmp_path / "input.mlir", CPU)


def bad_if(condition):
    return lambda job: ReleaseResult(release="", result="bad" if condition(job) else "good")


def blaming(name, **fields):
    culprit = Culprit(name=name, phase="input", run=1, confirmed=True)
    return Verdict(outcome=Outcome.PASS_DIVERGED, summary="", culprit=culprit, **fields)


def test_a_fault_that_came_back_is_noted(job):
    judge = bad_if(lambda job: job.tools.toolchain.version in ("3.5.0", "3.14.0"))
    found = find_releases(judging.on_release(job, "3.5.0"), judge)
    assert (found.last_good, found.first_bad, found.fixed_in) == ("3.4.0", "3.5.0", "3.6.0")
    assert "back in 3.14.0" in found.note


def test_a_judge_that_never_sees_the_fault_proves_nothing(job):
    blind = bad_if(lambda job: False)
    found = find_releases(job, blind)
    assert (found.last_good, found.first_bad, found.fixed_in) == (None, None, None)
    assert find_workarounds(job, blaming("iree-hal-outline-memoize-regions"), blind) == ()


def test_offline_no_release_is_good_and_installing_is_given_up(job, monkeypatch):
    asked = []

    def offline(version, *_):
        asked.append(version)
        raise SetupError("no network")

    monkeypatch.setattr(judging, "release", offline)
    found = find_releases(job, bad_if(lambda job: True))
    assert (found.last_good, found.first_bad, len(asked)) == (None, "3.14.0", 2)
    assert "could not be judged" in found.note


def test_a_release_that_lacks_a_flag_is_unknown(job):
    def judge(job):
        raise RequestError("no such flag")

    assert {seen.result for seen in find_releases(job, judge).tried[:-1]} == {"unknown"}


def test_cancelling_reaches_the_judge(job):
    def judge(variant):
        job.tools.cancel.set()
        assert variant.tools.cancel.wait(20)
        raise CancelledError

    with pytest.raises(CancelledError):
        find_releases(job, judge)


def test_the_second_backend_is_tried_for_any_pass(job):
    judge = bad_if(lambda job: job.flags == CPU)
    (found,) = find_workarounds(job, blaming("cse"), judge)
    assert found.flags == ("--iree-hal-target-backends=vmvx",)


def test_one_lucky_run_of_an_intermittent_failure_is_no_workaround(job):
    failure = Failure(stage="run", kind="crash", message="", signature="", failed=2, attempts=5)
    luck = iter([False, True])
    judge = bad_if(lambda job: next(luck, True))
    assert find_workarounds(job, blaming("cse", failure=failure), judge) == ()


@pytest.mark.parametrize(
    ("name", "flags", "switches"),
    [
        ("cse", [], []),
        ("cse", ["--iree-opt-level=O3"], ["--iree-opt-level=O0"]),
        ("iree-input-conversion-demote-i64-to-i32", [], ["--iree-input-demote-i64-to-i32=false"]),
        ("iree-stream-fuse-dispatch-bindings", [], ["--iree-scheduling-optimize-bindings=false"]),
        ("iree-stream-fuse-dispatch-bindings", ["--iree-scheduling-optimize-bindings=false"], []),
        ("iree-codegen-specialize-exports", [], []),
    ],
)
def test_switches_are_those_that_the_release_and_the_target_have(job, name, flags, switches):
    offered = offered_flags(job.tools.run("iree-compile", ["--help-hidden"]).stdout)
    assert switches_for(name, flags, offered, ["llvm-cpu"]) == [(flag,) for flag in switches]
