import pytest

from passblame import Request
from passblame.errors import CancelledError
from passblame.intake import prepare
from passblame.model.questions import ListFunctions
from passblame.model.scenario import Call, Snapshot
from passblame.model.values import Execute, Program, Reference, Setting
from passblame.sandbox.reader import Reader

NEGATE = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %r = arith.negf %x : tensor<4xf32>
  return %r : tensor<4xf32>
}"""


def test_values_go_to_a_reader_of_their_own_and_neither_outlives_the_analysis(tmp_path):
    job = prepare(Request(module=NEGATE), tmp_path)
    execute = Execute(
        Reference(Program(Snapshot(job.source)), Call("main", ("4xf32=1",)), Setting())
    )
    with Reader(job.tools, values_apart=True) as reader:
        assert list(reader.ask(ListFunctions(job.source))) == ["main"]
        reader._child.close()
        assert reader.ask(execute).elements == 4
    for question in (execute, ListFunctions(job.source)):
        with pytest.raises(CancelledError):
            reader.ask(question)
