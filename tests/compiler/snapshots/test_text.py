"""The parts that only read text."""

import pytest

from passblame.compiler.snapshots import embedded_pipeline
from passblame.compiler.snapshots.banners import Banner, parse_banner, read_log
from passblame.compiler.snapshots.diagnostics import compile_failure
from passblame.compiler.snapshots.options import parse_options
from passblame.compiler.snapshots.outline import PassEvent, run_number, unfinished
from passblame.sandbox import Ending, Finished


@pytest.mark.parametrize(
    ("title", "name", "failed", "options", "op"),
    [
        ("CSE (cse)", "cse", False, None, None),
        ("CSE Failed (cse)", "cse", True, None, None),
        ("CSEPass: cse", "cse", False, "", None),
        ("a::Tile Failed: tile{level=1  sizes={2,3} }", "tile", True, "level=1 sizes={2,3}", None),
        ("CSE (cse) ('func.func' operation: @f)", "cse", False, None, ("func.func", "f")),
        ("CSE: cse ('builtin.module' operation)", "cse", False, "", ("builtin.module", None)),
        ("Nameless ()", "Nameless", False, None, None),
    ],
)
def test_banners(title, name, failed, options, op):
    assert parse_banner(False, title) == Banner(name, False, failed, options, op)


def test_a_log_loses_its_diagnostics_and_a_dump_that_was_cut_short(tmp_path):
    banner = "// -----// IR Dump After CSE (cse) //----- //\n"
    dump = '"builtin.module"() ({\n}) : () -> ()\n\n{-#\n  resources\n#-}\n'
    log = tmp_path / "log"
    log.write_text(f'{banner}{dump}\nx.mlir:1:1: warning: odd\n\n{banner}"func.func"() ({{\n')
    assert [entry.read() for entry in read_log(log)] == [dump]


def failure(stderr, ending=Ending.ERROR, status=1):
    return compile_failure(Finished(("iree-compile",), ending, status, "", stderr, 1.0))


def test_a_signature_survives_other_paths_names_and_numbers():
    first = failure('/a/in.mlir:3:1: error: use of %12 in @f_0 at 0x7f00aa11: %1 = "a.b"() : i1')
    second = failure("warning: x\nb.mlir:9:2: error: use of %arg3 in @g at 0x55bb00cc")
    assert first.message == "in.mlir:3:1: use of %12 in @f_0 at 0x7f00aa11"
    assert first.signature == second.signature
    assert first.signature != failure("b.mlir:9:2: error: something else").signature


def test_a_crash_names_its_signal_and_reason():
    crash = failure("LLVM ERROR: Cannot select: 0x55aa00bb\n #0 0x7f", Ending.CRASH, -6)
    assert crash.message.startswith("the compiler crashed with SIGABRT: LLVM ERROR: Cannot select")
    assert crash.signature == "compile: crash: LLVM ERROR: Cannot select: N"


@pytest.mark.parametrize(
    ("text", "pipeline"),
    [
        ("module {}", None),
        ("// configuration: -pass-pipeline='func.func(cse)' -verify-each\n", "func.func(cse)"),
        (
            '{-#\n external_resources: {\n mlir_reproducer: {\n pipeline: "a{b=\\22c\\22}"\n}}#-}',
            'a{b="c"}',
        ),
    ],
)
def test_embedded_pipelines(text, pipeline):
    assert embedded_pipeline(text) == pipeline


def test_options_that_cannot_be_given_back_are_dropped():
    text = "path= target-registry=unknown list={a b} on"
    assert parse_options(text) == {"list": "{a b}", "on": "true"}


def events(*lines):
    """`+cse f` starts a pass on a function, `-cse` ends one on the module, and `!` fails one."""
    made = []
    for line in lines:
        name, _, symbol = line[1:].partition(" ")
        banner = Banner(name, line[0] == "+", line[0] == "!", None, None)
        op = "util.initializer" if symbol == "_" else "util.func" if symbol else "builtin.module"
        made.append(PassEvent(banner, op, symbol.strip("_") or None, "", int(bool(symbol))))
    return made


@pytest.mark.parametrize(
    ("lines", "run"),
    [
        (["+cse f", "+cse g"], 1),
        (["+cse f", "+dce f", "+cse f", "+cse g", "+dce g", "+cse g"], 2),
        (["+cse f", "+cse g", "+ipo", "+cse", "+cse f"], 3),
        (["+cse _", "+dce _", "+cse _", "+dce _", "+ipo", "+cse f"], 2),
        (["+inline", "+canonicalize f", "+canonicalize f", "-inline", "+canonicalize f"], 1),
        (["+inline", "+canonicalize f", "+canonicalize g", "+canonicalize f"], 1),
    ],
)
def test_run_numbers(lines, run):
    assert run_number(events(*lines), len(lines) - 1) == run


@pytest.mark.parametrize(
    ("lines", "stack"),
    [
        (["+outer", "+a f", "-a f", "+b f"], [0, 3]),
        (["+outer", "+a f", "-a f"], [0]),
        (["+outer", "+a f", "!a f", "!outer"], [0, 1]),
        (["+iree-consteval-jit-globals", "+a f"], [0]),
        (["+a", "-a"], []),
    ],
)
def test_passes_under_way(lines, stack):
    assert unfinished(events(*lines)) == stack
