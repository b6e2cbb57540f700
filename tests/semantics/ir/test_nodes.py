import io

import pytest

from passblame.semantics.ir import Module, ParseError
from passblame.semantics.ir.affine import parse_map

PROGRAM = """
module { module @inner {
  func.func @"a name"(%flag: i1, %n: index) -> index attributes {
    t.one = -3 : i64, t.array = array<i32: 1, 2>, t.splat = dense<7> : vector<3xi32>,
    t.reference = @outer::@"in ner", t.references = [@a::@b, @c::@d]
  } {
    cf.cond_br %flag, ^last(%n : index), ^middle loc(callsite("dir/model.py":4:2 at "main.py":9:1))
  ^middle:
    return %n : index
  ^last(%m: index):
    return %m : index
  }
} }"""


@pytest.fixture
def function():
    return Module(PROGRAM).symbols["a name"]


def test_attributes(function):
    assert function.integer("t.one") == -3
    assert function.integers("t.array") == [1, 2]
    assert function.integers("t.splat") == [7, 7, 7]
    assert function.references("t.reference") == ["outer", "in ner"]
    assert function.references("t.references") == ["a", "b"]
    assert (function.text("t.absent"), function.integers("t.absent")) == (None, [])


def test_a_branch_knows_its_blocks_operands_and_source(function):
    branch = function.children[0]
    flag, n = function.regions[0][0].arguments
    assert branch.successors == [2, 1]
    assert branch.groups(branch.operands) == [[flag], [n], []]
    assert branch.location == "model.py:4:2"


def test_bytecode_loads_like_text(tmp_path):
    data = io.BytesIO()
    Module(PROGRAM).top.raw.write_bytecode(data)
    (tmp_path / "m").write_bytes(data.getvalue())
    assert list(Module.load(tmp_path / "m").symbols) == ["a name"]


@pytest.mark.parametrize("text", ["func.func @f(", "func.func @f() -> i32 { return }"])
def test_what_does_not_parse_or_verify_is_one_line_of_error(text):
    with pytest.raises(ParseError, match=r"\A.*error.*\Z"):
        Module(text)


def test_a_map_that_only_the_printer_takes_is_read():
    module = Module("""
        func.func @f(%a: index, %b: index, %c: index) {
          %0 = "affine.apply"(%a, %b, %c) <{map = affine_map<(d0, d1)[s0] -> (d0 * d1 - s0)>}>
            : (index, index, index) -> index
          return
        }""")
    assert parse_map(module.body[0].children[0].text("map"))([2, 3, 4]) == [2]
