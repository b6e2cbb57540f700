"""The wrong lowerings that `benchmarks/front_ends.py` finds."""

import pytest
from iree import compiler

from passblame.model.scenario import Call, Snapshot
from passblame.model.values import CompareValues, Program, Reference, Setting
from passblame.semantics.session import Session
from passblame.semantics.values.answering import compare
from tests.analysis.frontends.support import need_pytorch
from tests.analysis.support import CASES, assert_as_labelled, cases, label

SESSION = Session()
pytestmark = pytest.mark.slow


@pytest.fixture(params=cases("lowerings"))
def name(request):
    if request.param.startswith("lowerings/torch"):
        need_pytorch()
    return request.param


def test_a_wrong_lowering_gets_its_label(name):
    assert_as_labelled(name)


def test_the_lowered_program_differs_from_the_framework(name, tmp_path):
    case, source, path = label(name), CASES / name / "input.mlir", tmp_path / "lowered.mlir"
    flags = [*case["flags"], "--compile-to=input"]
    path.write_bytes(compiler.compile_file(str(source), extra_args=flags))
    lowered, call = Program(Snapshot(path)), Call("main", tuple(case["inputs"]))
    reference = Reference(Program(Snapshot(source)), call, Setting(), rewritten=lowered)
    finding = compare(SESSION, CompareValues(reference, lowered)).finding
    assert finding.message == case["symptom"]
