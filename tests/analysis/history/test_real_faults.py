"""The real releases, with a judge that only compiles and runs."""

import json
import shutil
from pathlib import Path

import pytest

from passblame.analysis.history import find_releases, find_workarounds
from passblame.compiler.job import Job
from passblame.compiler.runs import build, run_module
from passblame.compiler.toolchain import release
from passblame.sandbox import Tools
from passblame.verdict import Culprit, Failure, Outcome, ReleaseResult, Trigger, Verdict

CASES = Path(__file__).parents[2] / "cases"


def failure_of(job):
    module = build(job)
    if isinstance(module, Failure):
        return module
    run = run_module(job, module, job.function, job.inputs)
    assert not run.skipped
    return run.failure


def reported(name, folder):
    case = json.loads((CASES / name / "case.json").read_text())
    job = Job(
        Tools(release(case["iree"]), folder),
        Path(shutil.copy(CASES / name / "input.mlir", folder)),
        tuple(case["flags"]),
        case["function"],
        tuple(case["inputs"]),
        tuple(case.get("expected_outputs", ())),
    )
    signature = failure_of(job).signature

    def judge(variant):
        failure = failure_of(variant)
        result = "good" if not failure else "bad" if failure.signature == signature else "different"
        return ReleaseResult(release=variant.tools.toolchain.version, result=result)

    return job, judge


@pytest.mark.slow
def test_a_runtime_fault_has_its_releases_its_side_and_a_workaround(tmp_path):
    job, judge = reported("runtime/prng-one-lane", tmp_path)
    found = find_releases(job, judge)
    assert (found.last_good, found.first_bad) == ("3.10.0", "3.11.0")
    assert (found.fixed_in, found.fixed_side) == ("3.13.0", "runtime")

    trigger = Trigger(name="iree-hal-outline-memoize-regions", phase="hal", run=1)
    verdict = Verdict(outcome=Outcome.RUNTIME_DIVERGED, summary="", trigger=trigger)
    assert [workaround.flags for workaround in find_workarounds(job, verdict, judge)] == [
        ("--iree-hal-memoization=false",),
        ("--iree-hal-indirect-command-buffers=false",),
    ]


def test_a_pass_that_was_fixed_is_on_the_compilers_side(tmp_path):
    found = find_releases(*reported("sizes/emplace-dynamic-wrong-operand", tmp_path))
    assert (found.last_good, found.first_bad) == ("3.4.0", "3.5.0")
    assert (found.fixed_in, found.fixed_side) == ("3.6.0", "compiler")


def test_a_culprit_is_switched_off_by_the_flag_named_after_it(tmp_path):
    job, judge = reported("sizes/f64-result-half-size", tmp_path)
    name = "iree-input-conversion-demote-f64-to-f32"
    culprit = Culprit(name=name, phase="input", run=1, confirmed=True)
    verdict = Verdict(outcome=Outcome.PASS_DIVERGED, summary="", culprit=culprit)
    (workaround,) = find_workarounds(job, verdict, judge)
    assert workaround.flags == ("--iree-input-demote-f64-to-f32=false",)
