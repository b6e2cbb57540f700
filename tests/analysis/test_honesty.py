"""What a verdict claims of its own checks, and whose fault it is when passblame cannot go on."""

import os
import signal

import pytest

from passblame import Request, bisect
from passblame.analysis import extras
from passblame.analysis.history import releases
from passblame.api import analyse
from passblame.errors import InternalError, KilledError, SetupError
from passblame.intake import prepare
from passblame.model.findings import Kind
from passblame.model.questions import ListFunctions, Print
from passblame.sandbox.reader import Reader, ReaderError
from passblame.verdict import Failure, Outcome, ReleaseResult, Verdict
from tests.analysis.support import assert_as_labelled

VMVX = ("--iree-hal-target-backends=vmvx",)
VECTOR = "tensor<4xf32>"
GATHER = """
func.func @main(%table: tensor<8xf32>, %rows: tensor<4xi32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %0 = linalg.generic {
    indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]
  } ins(%rows : tensor<4xi32>) outs(%empty : tensor<4xf32>) {
  ^bb0(%row: i32, %unused: f32):
    %i = arith.index_cast %row : i32 to index
    %value = tensor.extract %table[%i] : tensor<8xf32>
    linalg.yield %value : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}"""


def function(name, body):
    return f"func.func {name}(%a: {VECTOR}) -> {VECTOR} {{ %r = {body}\n return %r : {VECTOR} }}\n"


NEGATE = function("@main", f"arith.negf %a : {VECTOR}")


def test_reads_that_data_places_are_unknown_and_not_ruled_out():
    verdict = bisect(Request(module=GATHER, run=False))
    assert verdict.coverage.by_kind[Kind.BINDING_RANGE].unknown == 1
    assert "tensor.extract" in verdict.coverage.reasons[0]
    (ranges,) = (line for line in verdict.ruled_out if "inside" in line)
    assert "1 more could not be made" in ranges


def test_calls_may_nest_deeply():
    calls = (f"call @f{n + 1}(%a) : ({VECTOR}) -> {VECTOR}" for n in range(400))
    names = ["@main", *(f"private @f{n + 1}" for n in range(400))]
    module = "".join(map(function, names, [*calls, f"arith.negf %a : {VECTOR}"]))
    verdict = bisect(Request(module=module, flags=VMVX))
    assert (verdict.outcome, verdict.coverage.unknown) == ("no_divergence", 0)


@pytest.fixture
def reader(tmp_path):
    job = prepare(Request(module=NEGATE), tmp_path)
    with Reader(job.tools) as reader:
        reader.source = job.source
        yield reader


def test_a_bug_of_ours_is_called_one(reader, monkeypatch, capsys):
    nonsense = Print(reader.source, None)
    with pytest.raises(InternalError, match="Traceback"):
        reader.ask(nonsense)
    monkeypatch.delenv("PASSBLAME_STRICT")
    monkeypatch.setenv("PASSBLAME_DEBUG", "1")
    with pytest.raises(ReaderError, match="passblame has a bug"):
        reader.ask(nonsense)
    assert "in _print" in capsys.readouterr().err


def kill(child):
    os.kill(child._process.pid, signal.SIGKILL)


def test_a_killed_reader_is_started_again_and_then_the_machine_is_blamed(reader, monkeypatch):
    question = ListFunctions(reader.source)
    functions = reader.ask(question)
    kill(reader._child)
    assert reader.ask(question) == functions

    with Reader(reader._tools) as spare:
        spare.ask(question)
        kill(spare._child)
        monkeypatch.setattr(reader, "_start", lambda: spare._child)
        kill(reader._child)
        with pytest.raises(KilledError, match="killed from outside"):
            reader.ask(question)


@pytest.mark.parametrize("error", [SetupError("the disk is full"), ZeroDivisionError()])
def test_the_verdict_outlives_its_extras(monkeypatch, error):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(extras, "on_target", fail)
    monkeypatch.setattr(extras, "compare_with_control", fail)
    monkeypatch.delenv("PASSBLAME_STRICT")
    early = []
    request = Request(module=NEGATE, flags=VMVX, also_targets=["cuda"], control=NEGATE)
    verdict = analyse(request, on_verdict=early.append)
    assert verdict.outcome == early[0].outcome == "no_divergence"
    assert [note.partition(" could not be done")[0] for note in verdict.notes] == [
        "The analysis for cuda",
        "The analysis of the control",
    ]


def test_a_bug_in_an_extra_fails_a_test():
    verdict = Verdict(outcome=Outcome.UNEXPLAINED, summary="")
    with pytest.raises(ZeroDivisionError):
        extras.with_extra(verdict, extras.Extra("A sum", lambda *_: 1 / 0), None)


def test_one_lucky_run_does_not_make_a_release_good(tmp_path, monkeypatch):
    failure = Failure(stage="run", kind="crash", message="", signature="x", failed=2, attempts=5)
    verdict = Verdict(outcome=Outcome.UNEXPLAINED, summary="", failure=failure)
    luck = iter(["good", "bad"] * 2)
    monkeypatch.setattr(releases, "available_releases", lambda: ["3.14.0", "3.15.0"])
    monkeypatch.setattr(releases, "on_release", lambda job, version: job)
    monkeypatch.setattr(
        extras, "judge_of", lambda _: lambda job: ReleaseResult(release="", result=next(luck))
    )
    request = Request(module=NEGATE, releases=True)
    job = prepare(request, tmp_path)
    (search,) = extras.extras_for(request, job)
    found = extras.with_extra(verdict, search, extras.Analysis(verdict, {}, job)).releases
    assert (found.fixed_in, found.tried[-1].result) == (None, "bad")


def test_a_module_whose_kernel_cannot_be_loaded_gets_no_all_clear():
    verdict = assert_as_labelled("unsettled/kernel-calls-a-missing-function")
    assert "the runtime cannot load it" in verdict.summary


def test_an_assertion_that_made_up_inputs_fail_is_nobodys_fault():
    verdict = assert_as_labelled("unsettled/assertion-fails-on-made-up-inputs")
    assert (
        "made up: the assertion at input.mlir:6:3 fails: 1001 elements are needed"
        in verdict.summary
    )
    assert {phase.status for phase in verdict.pipeline} == {"unknown", "not_examined"}
