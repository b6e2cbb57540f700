"""Edits of real modules, each verified and printed by the real `iree-opt`."""

from dataclasses import replace

import numpy as np
import pytest

import passblame
from passblame.intake import prepare
from passblame.model.data import ValueReader, are_equal
from passblame.reduction import cuts, data, printing, strategies
from passblame.reduction.case import Case
from passblame.reduction.ir import shapes
from passblame.reduction.real_values import RealValues
from tests.analysis.support import CASES

CHAIN = """\
func.func @main(%x: tensor<6xi32> {a.first}, %y: tensor<6xi32> {a.second})
    -> (tensor<6xi32> {a.sum}, tensor<6xi32> {a.last}) {
  %sum = arith.addi %x, %y : tensor<6xi32>
  %square = arith.muli %sum, %sum : tensor<6xi32>
  %last = arith.subi %square, %y : tensor<6xi32>
  return %sum, %last : tensor<6xi32>, tensor<6xi32>
}
"""


def read(text, files=None):
    return ValueReader((files or {}).__getitem__).read(text)[0]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return prepare(passblame.Request(module=CHAIN), tmp_path_factory.mktemp("job"))


@pytest.fixture(scope="module")
def case(job):
    inputs = (read("6xi32=1 2 3 4 5 6"), read("6xi32=10"))
    return Case(printing.tree_of(job, job.source), job.flags, "main", inputs)


@pytest.mark.parametrize(
    "name",
    [
        "runtime/prng-one-lane",
        "values/subspan-offset-ignored",
        "runtime/vm-branch-moves-live-ref",
        "frontends/nearest-resize-reads-before-start",
    ],
)
def test_a_module_comes_back_as_it_was(job, name):
    source = (CASES / name / "input.mlir").read_text()
    text = printing.printed(job, printing.tree_of(job, source).text)
    assert text == printing.printed(job, source)
    assert "loc(" not in text
    assert " \n" not in text


def test_a_cut_passes_in_the_real_operands(job, case):
    step = next(cuts.around(["input.mlir:4:13"], RealValues(job), case))
    cut = step.make()
    assert [op.name for op in cut.body] == ["arith.muli"]
    assert [data.inline(datum) for datum in cut.inputs] == ["6xi32=11 12 13 14 15 16"]
    assert "@main(%arg0: tensor<6xi32>) -> tensor<6xi32>" in printing.printed(job, cut.tree.text)


def test_a_dropped_result_takes_its_ops_and_its_expected_output_along(job, case):
    bound = replace(case, expected=(read("6xi32=1"), read("6xi32=2")))
    smaller = bound.returning(bound.results[:1])
    assert [op.name for op in smaller.body] == ["arith.addi"]
    assert smaller.expected == bound.expected[:1]
    assert "-> (tensor<6xi32> {a.sum}) {" in printing.printed(job, smaller.tree.text)


def test_sizes_and_types_change_in_the_module_and_in_its_inputs(job, case):
    smaller = next(strategies.sizes(case)).make()
    assert [data.inline(datum) for datum in smaller.inputs] == ["2xi32=1 2", "2xi32=10"]
    narrow = shapes.retyped(smaller.tree, "i32", "i8")
    assert "arith.muli %0, %0 : tensor<2xi8>" in printing.printed(job, narrow.text)


def test_a_loop_gets_fewer_trips(job):
    tree = printing.tree_of(job, (CASES / "runtime/rotating-tables/input.mlir").read_text())
    steps = list(strategies.trips(Case(tree, (), "main", None)))
    assert "to %c2 step" in printing.printed(job, steps[-1].make().tree.text)


def test_no_op_gives_way_to_memory_that_nothing_wrote(job):
    tree = printing.tree_of(
        job, (CASES / "origins/cuda-matmul-shared-memory/input.mlir").read_text()
    )
    for step in strategies.ops(Case(tree, (), "main", None)):
        assert "linalg.fill" in [op.name for op in step.make().body]


def test_a_pack_keeps_its_number_of_tiles(job):
    source = (CASES / "found/padding-of-a-dynamic-pack-is-dropped/input.mlir").read_text()
    source = source.replace(
        "return %packed", "%sum = arith.addi %packed, %packed : !t\nreturn %sum"
    )
    tree = printing.tree_of(job, f"!t = tensor<?x?x3x3xi32>\n{source}")
    steps = list(strategies.ops(Case(tree, (), "main", None)))
    assert steps
    for step in steps:
        assert [op.name for op in step.make().body].count("arith.ceildivui") == 2


def test_weights_go_with_their_op(job):
    source = """\
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %w = arith.constant dense_resource<blob> : tensor<2xf32>
  %r = arith.mulf %x, %w : tensor<2xf32>
  return %r : tensor<2xf32>
}
{-# dialect_resources: {builtin: {blob: "0x040000000000803F00000040"}} #-}
"""
    case = Case(printing.tree_of(job, source), job.flags, "main", (read("2xf32=3"),))
    light = case.with_arguments_for(case.body[:1], RealValues(job))
    assert "blob" not in printing.printed(job, light.tree.text)
    assert data.inline(light.inputs[1]) == "2xf32=1 2"


@pytest.mark.parametrize(
    "text",
    [
        "3xf32=0.1 -inf 1e-30",
        "2xbf16=1.5 -3",
        "2xf64=0.1 1e300",
        "3xi1=1 0 1",
        "4xi4=1 -2 3 7",
        "4xi4=3",
        "2xui32=4294967295 1",
        "2xcomplex<f32>=1+2j 0",
        "0xf32=",
        "&2xi8=0",
        "-7",
        "2.0",
    ],
)
def test_a_value_is_spelled_without_loss(text):
    assert are_equal([read(data.inline(read(text)))], [read(text)])


def test_a_value_too_long_for_a_command_goes_to_a_file():
    large = data.datum_of(np.arange(100_000), read("1xi32=0").element_type)
    (text,), files = data.spelled([large], "x")
    assert text == "100000xi32=@x-0.bin"
    assert are_equal([read(text, files)], [large])
