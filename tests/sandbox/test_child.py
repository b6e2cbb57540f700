import gc
import threading
from dataclasses import replace

import pytest

from passblame.compiler.toolchain import release
from passblame.errors import CancelledError
from passblame.sandbox import ChildError, Ending, Limits, Tools
from passblame.sandbox import child as child_module
from passblame.sandbox.bytecode import _wants_compiling
from tests.sandbox.support import ask, is_alive, wait_until


def test_questions_and_answers_larger_than_a_pipe(tools):
    text = "é" * 300_000
    with tools.python("obey") as child:
        assert ask(child, f"import sys; sys.stderr.write('x' * 999_999); answer = {text!r}") == text
        pid = ask(child, "import os; answer = os.getpid()")
    assert not is_alive(pid)


def test_a_forgotten_child_ends(tools):
    with pytest.warns(ResourceWarning):
        pid = ask(tools.python("obey"), "import os; answer = os.getpid()")
        gc.collect()
    wait_until(lambda: not is_alive(pid))


@pytest.mark.parametrize(
    ("code", "ending", "words"),
    [
        ("raise ValueError('the cause')", Ending.ERROR, "status 1: ValueError: the cause"),
        ("import os; os.abort()", Ending.CRASH, "SIGABRT"),
        ("raise SystemExit", Ending.ERROR, "status 0"),
        ("import time; kept = b'x' * (200 << 20); time.sleep(600)", Ending.LIMIT, "memory"),
        ("bytearray(1 << 40)", Ending.LIMIT, "memory"),
        ("answer = 'x' * (3 << 20)", Ending.LIMIT, "longer than 1 MiB"),
    ],
)
def test_a_failure_says_what_happened(tools, code, ending, words, monkeypatch):
    monkeypatch.setattr(child_module, "MAX_ANSWER_BYTES", 1 << 20)
    child = replace(tools, limits=Limits(memory=100 << 20)).python("obey")
    with pytest.raises(ChildError, match=words) as failure:
        ask(child, code)
    assert failure.value.ending is ending
    with pytest.raises(ChildError, match="already ended"):
        ask(child, "")


def test_an_answer_is_bounded_by_the_timeout(tools):
    with pytest.raises(ChildError) as failure:
        ask(tools.python("obey"), "while True: pass", timeout=0.2)
    assert failure.value.ending is Ending.TIMEOUT


def test_cancelling_interrupts_a_question(tools):
    child = tools.python("obey")
    threading.Timer(0.1, tools.cancel.set).start()
    with pytest.raises(CancelledError):
        ask(child, "import time; time.sleep(600)")


def test_a_child_has_our_packages_but_only_its_own_iree(tools):
    with tools.python("obey") as child:
        assert ask(child, "import numpy, passblame.model.findings") == "done"
        with pytest.raises(ChildError, match=r"No module named 'iree\.runtime'"):
            ask(child, "import iree.runtime")


def test_a_child_finds_the_bindings_compiled(tmp_path):
    toolchain = release("3.11.0")
    Tools(toolchain, tmp_path).python("passblame.sandbox.canary").close()
    assert not _wants_compiling(toolchain.site / "iree/compiler/ir.py")
