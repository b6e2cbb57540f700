"""What the compiler and its tools print, as text."""

import pytest

from passblame.compiler.snapshots import rerunning
from passblame.compiler.snapshots.diagnostics import (
    as_failed,
    compile_failure,
    obstacle,
    passing_complaints,
)
from passblame.compiler.snapshots.printed import read_printed
from passblame.model.constructs import Mention
from passblame.sandbox import Ending, Finished

ERFC = '%4 = "math.erfc"(%3) : (f32) -> f32'
PLACE = 'loc(callsite("a/m.mlir":5:10 at "a/m.mlir":1:1))'
ILLEGAL = f"""a/m.mlir:5:10: error: failed to legalize operation 'math.erfc'
    %m = math.erfc %a : f32 // error: only a comment
         ^
a/m.mlir:1:1: note: called from
func.func @main() {{
^
a/m.mlir:5:10: note: see current operation: {ERFC} {PLACE}
a/m.mlir:3:8: error: failed to run translation for backend #hal.executable.target<"cuda", "x", {{}}>
"""
LINK = """iree-lld: error: undefined symbol: sin
Linking failed; escaped command line returned exit code 256:

/opt/release/iree-lld -o ./a.so ./a.o

m.mlir:3:8: error: failed to link executable (check above for more specific error messages)
"""
SYMBOLISED = """iree-compile: /src/Casting.h:5: T cast(F): Assertion `isa<T>(value)' failed.
Please report issues to https://github.com/iree-org/iree/issues and include the crash backtrace.
Stack dump:
0.\tProgram arguments: /opt/release/iree-compile m.mlir
 #0 0x00007f01 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) Signals.cpp:0:0
 #1 0x00007f02 (/lib/libc.so.6+0x3c050)
 #2 0x00007f03 abort ./stdlib/abort.c:81:7
 #3 0x00007f04 llvm::Result<int> mlir::fold<mlir::Value>(int (*)(int)) const (/opt/lib.so+0x5a)
 #4 0x00007f05 (anonymous namespace)::Narrow::matchAndRewrite(mlir::vector::StoreOp, int) a.cpp:0:0
 #5 0x00007f06 mlir::detail::OpToOpPassAdaptor::run(mlir::Pass*) Pass.cpp:0:0
"""


def ended(stderr, ending=Ending.ERROR, status=1):
    return Finished((), ending, status, "", stderr, 0.0)


def test_a_diagnostic_keeps_its_op_and_loses_the_echo_of_the_source():
    first, second = read_printed(ILLEGAL).errors
    assert first.mentions == [Mention("math.erfc", "m.mlir:5:10", ERFC)]
    assert second.brief == 'failed to run translation for backend "cuda"'
    output = compile_failure(ended(ILLEGAL)).output
    assert ERFC in output
    assert "comment" not in output


def test_an_op_inside_the_message_does_not_change_the_signature():
    inline = ILLEGAL.replace("'math.erfc'\n", f"'math.erfc': {ERFC} {PLACE}\n")
    assert compile_failure(ended(inline)).signature == compile_failure(ended(ILLEGAL)).signature
    assert read_printed(inline).errors[0].op.text == ERFC


def test_the_linkers_words_are_in_the_message():
    failure = compile_failure(ended(LINK))
    assert failure.message == "m.mlir:3:8: failed to link executable: undefined symbol: sin"
    assert "/opt" not in failure.output
    assert obstacle(ended(LINK)) is None


@pytest.mark.parametrize(
    ("said", "is_the_machines"),
    [("ld: a.o: file in wrong format", True), ("ld: undefined reference to `sin'", False)],
)
def test_a_system_linker_may_be_the_wrong_one(said, is_the_machines):
    stderr = f"{said}\n{LINK.partition(chr(10))[2].replace('/opt/release/iree-lld', 'ld')}"
    assert bool(obstacle(ended(stderr))) == is_the_machines


def test_a_crash_has_its_assertion_and_the_frames_that_matter():
    failure = compile_failure(ended(SYMBOLISED, Ending.CRASH, -6))
    assert failure.message.endswith("SIGABRT: Assertion `isa<T>(value)' failed")
    assert failure.output.splitlines()[1:] == ["#0 mlir::fold", "#1 Narrow::matchAndRewrite"]
    assert read_printed(SYMBOLISED).rewriting == ("Narrow", "vector::StoreOp")


def test_frames_without_a_symbolizer():
    stderr = "0  lib.so 0x00007f01\n1  lib.so 0x00007f02 mlir::Type::getWidth() const + 40\n"
    assert compile_failure(ended(stderr, Ending.CRASH, -11)).message.endswith("Type::getWidth")


def test_only_a_backends_error_fails_a_compile_that_exits_with_0():
    backend = ended("error: <unknown>:0:0: stack frame size exceeds limit\n", Ending.OK, 0)
    assert compile_failure(as_failed(backend)).message == "stack frame size exceeds limit"
    got_over = as_failed(ended("m.mlir:2:1: error: one pattern gave up\n", Ending.OK, 0))
    assert passing_complaints(got_over) == [
        "The compile succeeds, but prints: m.mlir:2:1: error: one pattern gave up"
    ]


def test_the_last_rewrite_is_the_one_that_did_not_complete():
    def begins(pattern, op):
        return f"[thread t] begins (no breakpoint) Action `apply-pattern pattern: {pattern} ({op}"

    done = "[thread t] completed `apply-pattern`\n"
    log = f"{begins('a::Outer', ERFC)})`\n{begins('a::Inner', ERFC)})`\n{done}"
    assert rerunning._last_rewrite(log).pattern == "Outer"
    assert rerunning._last_rewrite(log + done) is None
    assert not rerunning._is_flushed(log.ljust(4096))
