"""The wrong lowerings that the sweep found. A whole analysis of each would take minutes."""

import pytest
from iree import compiler

from passblame.model.scenario import Call, Snapshot
from passblame.model.values import CompareValues, Program, Reference, Setting
from passblame.semantics.session import Session
from passblame.semantics.values.answering import compare
from tests.analysis.frontends.support import need_pytorch
from tests.analysis.support import CASES, cases, label

SESSION = Session()


@pytest.mark.slow
@pytest.mark.parametrize("name", cases("lowerings"))
def test_the_lowered_program_differs_from_the_framework(name, tmp_path):
    if name.startswith("lowerings/torch"):
        need_pytorch()
    case, source, path = label(name), CASES / name / "input.mlir", tmp_path / "lowered.mlir"
    flags = [*case["flags"], "--compile-to=input"]
    path.write_bytes(compiler.compile_file(str(source), extra_args=flags))
    lowered, call = Program(Snapshot(path)), Call("main", tuple(case["inputs"]))
    reference = Reference(Program(Snapshot(source)), call, Setting(), rewritten=lowered)
    finding = compare(SESSION, CompareValues(reference, lowered)).finding
    assert finding.message == case["symptom"]
