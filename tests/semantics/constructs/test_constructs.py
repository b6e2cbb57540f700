"""The reader's answers about ops, amounts and annotations, on snippets."""

from itertools import count

import pytest

from passblame.model import constructs as ask
from passblame.model.constructs import Directive, Mention, Resource
from passblame.semantics.constructs import ANSWERS
from passblame.semantics.ir import Module
from passblame.semantics.session import Session

SESSION = Session()
HERE, THERE = 'loc("m.mlir":1:1)', 'loc("m.mlir":2:1)'


def answer(question):
    return ANSWERS[type(question)](SESSION, question)


@pytest.fixture
def snapshot(tmp_path):
    numbers = count()

    def write(*lines, head="func.func @f(%x: f32, %n: i32, %i: index, %v: vector<4xf32>)"):
        top = Module("\n".join([f"{head} {{", *lines, "return", "}"])).top.raw
        path = tmp_path / f"{next(numbers)}.mlir"
        path.write_text(top.get_asm(print_generic_op_form=True, enable_debug_info=True))
        return path

    return write


def last_op(path, location="m.mlir:1:1"):
    return answer(ask.ListOps(path, (), location))[-1]


@pytest.mark.parametrize(
    ("location", "types", "same_types"),
    [
        ("m.mlir:1:1", "(f32) -> f32", True),
        (None, "(f32) -> f32", True),
        ("m.mlir:1:1", "(vector<2xf32>) -> vector<2xf32>", False),
        ("m.mlir:1:1", "(f16) -> f16", None),
        ("m.mlir:2:1", "(f32) -> f32", None),
        (None, "(vector<2xf32>) -> vector<2xf32>", None),
    ],
)
def test_a_printed_op_is_found_by_its_place_and_its_types(snapshot, location, types, same_types):
    mention = Mention("math.sin", location, f'%1 = "math.sin"(%0) : {types}')
    match = answer(ask.FindMention(snapshot(f"%a = math.sin %x : f32 {HERE}"), (), mention))
    assert (match and match.same_types) == same_types


def test_an_op_is_followed_only_into_one_that_the_pass_took_away(snapshot):
    scalar, vector = f"%a = math.sin %x : f32 {HERE}", f"%b = math.sin %v : vector<4xf32> {HERE}"
    before, changed, added = snapshot(scalar), snapshot(vector), snapshot(scalar, vector)
    assert answer(ask.FindForerunner(before, changed, last_op(changed))) == last_op(before)
    assert answer(ask.FindForerunner(before, added, last_op(added))) is None
    moved = snapshot(scalar.replace(HERE, THERE))
    assert answer(ask.FindForerunner(before, moved, last_op(moved, "m.mlir:2:1"))) == last_op(
        before
    )


def test_memory_adds_up_and_of_vectors_the_largest_counts(snapshot):
    path = snapshot(
        "%a = memref.alloca() alignment = 64 : memref<3xf32>",
        "%b = memref.alloc() : memref<2xvector<4xf16>, #gpu.address_space<private>>",
        "%c = memref.alloc() : memref<8x8xi8, #gpu.address_space<workgroup>>",
        "%d = memref.alloc(%i) : memref<?xi8, #gpu.address_space<workgroup>>",
        "%heap = memref.alloc() : memref<1000xf32>",
        "%two = llvm.mlir.constant(2 : i32) : i32",
        "%e = llvm.alloca %two x !llvm.array<3 x array<5 x f64>> : (i32) -> !llvm.ptr",
        "%f = vector.broadcast %x : f32 to vector<16x4xf32>",
        "%g = math.sin %v : vector<4xf32>",
    )
    usages = {u.resource: (u.amount, u.is_dynamic) for u in answer(ask.Measure(path))}
    assert usages == {
        Resource.STACK: (64 + 16 + 240, False),
        Resource.SHARED: (64, True),
        Resource.VECTOR: (256, False),
    }


def test_a_mapping_is_removed_and_found_by_its_kind(snapshot, tmp_path):
    def loop(mapping):
        return f"scf.forall (%j) in (4) {{}} {{mapping = [{mapping}]}}"

    workgroups, threads = loop("#iree_codegen.workgroup_mapping<x>"), loop("#gpu.thread<x>")
    both = snapshot(workgroups, threads)
    outer, inner = answer(ask.ListAnnotations(both))
    assert inner.directive is Directive.MAPPING
    assert answer(ask.FindAnnotation(snapshot(workgroups), inner)) is None
    assert answer(ask.FindAnnotation(snapshot(loop("#gpu.thread<y>")), inner))
    assert answer(ask.Strip(both, (inner,), tmp_path / "less.mlir"))
    assert [a.value for a in answer(ask.ListAnnotations(tmp_path / "less.mlir"))] == [outer.value]


def test_an_excerpt_has_the_op_and_its_feeders_and_says_what_it_leaves_out(snapshot):
    constants = [f"%c{n} = arith.constant {n}.0 : f32" for n in range(20)]
    fed = ["%a = arith.addf %x, %c19 : f32", f"%b = math.erfc %a : f32 {HERE}"]
    path = snapshot(*constants, *fed)
    assert answer(ask.Excerpt(path, (), (last_op(path).position,), "This:")).splitlines() == [
        "// In func.func @f:",
        "%cst_18 = arith.constant 1.900000e+01 : f32",
        "%0 = arith.addf %arg0, %cst_18 : f32",
        "// This:",
        "%1 = math.erfc %0 : f32",
        "// 20 more ops not shown: see before.mlir.",
    ]


def test_an_excerpt_shows_an_op_inside_another_only_once(snapshot):
    path = snapshot("scf.execute_region {", "%a = math.cos %x : f32", "scf.yield", "}")
    assert answer(ask.Excerpt(path, (), (2, 3), "")).count("math.cos") == 1


def test_an_excerpt_stays_in_the_function_that_the_pass_ran_on(snapshot):
    initializer = """util.initializer {
      %c = arith.constant 1.0 : f32
      %s = math.sin %c : f32
      util.return
    }"""
    path = snapshot("%a = math.cos %x : f32", head=f"{initializer}\nfunc.func @f(%x: f32)")
    assert "math.cos" in answer(ask.Excerpt(path, (1,), (), ""))
    shown = answer(ask.Excerpt(path, (0,), (), ""))
    assert "util.initializer" in shown
    assert ("math.sin" in shown, "math.cos" in shown) == (True, False)


@pytest.mark.parametrize(
    ("written", "place"),
    [
        ('"sum"', 'loc("sum")'),
        ('callsite("a at b" at "m.mlir":1:1)', 'loc("a at b")'),
        ('"sum"("dir/m.py":3:4)', "m.py:3:4"),
        ('callsite("m.py":3:4 at "main")', "m.py:3:4"),
    ],
)
def test_an_op_without_a_file_is_placed_by_its_name(snapshot, written, place):
    assert last_op(snapshot(f"%a = math.sin %x : f32 loc({written})"), place).title == "math.sin"


@pytest.mark.parametrize(
    ("symbol", "caller"),
    [
        ("__divti3", "llvm.sdiv"),
        ("__udivti3", None),
        ("__truncsfbf2", "llvm.fptrunc"),
        ("__truncsfhf2", None),
        ("__fixsfti", "llvm.fptosi"),
        ("fmodf", "llvm.frem"),
        ("sinf", "llvm.intr.sin"),
        ("cosf", None),
    ],
)
def test_a_routine_of_a_library_is_traced_to_the_op_that_needs_it(snapshot, symbol, caller):
    path = snapshot(
        "%w = llvm.fptosi %x : f32 to i128",
        "%q = llvm.sdiv %w, %w : i128",
        "%u = llvm.udiv %n, %n : i32",
        "%t = llvm.fptrunc %x : f32 to bf16",
        "%r = llvm.frem %x, %x : f32",
        "%s = llvm.intr.sin(%x) : (f32) -> f32",
    )
    found = answer(ask.FindCaller(path, (), symbol))
    assert (found and found.title) == caller


@pytest.mark.parametrize(
    ("location", "types", "source"),
    [
        ("m.mlir:1:1", "(f32) -> vector<4xf16>", "arith.truncf"),
        ("m.mlir:1:1", "(i32) -> i32", "arith.sitofp"),
        (None, "(f16) -> f16", "arith.truncf"),
        (None, "(i32) -> f32", None),
    ],
)
def test_a_new_op_is_traced_to_its_source_by_its_types(snapshot, location, types, source):
    path = snapshot(
        f"%a = arith.sitofp %n : i32 to f32 {HERE}", f"%b = arith.truncf %a : f32 to f16 {HERE}"
    )
    made = Mention("vm.cast", location, f'%1 = "vm.cast"(%0) : {types}')
    found = answer(ask.FindSource(path, (), made))
    assert (found and found.title) == source
