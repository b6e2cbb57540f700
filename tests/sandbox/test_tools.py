import os
import resource
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from passblame.compiler.toolchain import release
from passblame.errors import CancelledError, KilledError, SetupError
from passblame.sandbox import Ending, Limits, Tools, memory_limit
from passblame.sandbox.endings import limit_behind
from passblame.sandbox.limits import Limit
from tests.sandbox.support import is_alive, wait_until

FAMILY = "(sleep 600 & echo $! $$ $PPID > pids.tmp; mv pids.tmp pids; wait) & sleep 600"
WORKER = """
import sys
from pathlib import Path
from passblame.sandbox import Tools
from passblame.compiler.toolchain import Toolchain
Tools(Toolchain("3.0.0", Path(sys.argv[1])), Path(sys.argv[2])).run("iree-opt", sys.argv[3:])
"""


def family(tools):
    """The ids of a grandchild, the tool and its supervisor."""
    wait_until((tools.folder / "pids").exists)
    return [int(pid) for pid in (tools.folder / "pids").read_text().split()]


@pytest.mark.parametrize("confined", [True, False])
@pytest.mark.parametrize(
    ("script", "ending", "status"),
    [
        ("true", Ending.OK, 0),
        ("exit 3", Ending.ERROR, 3),
        ("kill -SEGV $$", Ending.CRASH, -signal.SIGSEGV),
    ],
)
def test_endings(tools, confined, script, ending, status):
    done = replace(tools, confined=confined).run("iree-opt", [f"echo out; echo err >&2; {script}"])
    assert (done.ending, done.status, done.stdout, done.stderr) == (
        ending,
        status,
        "out\n",
        "err\n",
    )


def test_long_streams_keep_their_head_and_tail(tools):
    flood = "(echo first; yes | head -c 9000000; echo last)"
    done = tools.run("iree-opt", [f"{flood}; {flood} >&2"])
    logged = tools.run("iree-opt", [f"{flood} >&2"], stderr_to=tools.folder / "log")
    for text in (done.stdout, done.stderr):
        assert text.startswith("first\n") and text.endswith("last\n")
        assert "bytes left out" in text and len(text) < 5_000_000
    assert logged.stderr == done.stderr
    assert (tools.folder / "log").stat().st_size == 9_000_011


def test_a_timeout_keeps_what_was_printed(tools):
    done = tools.run("iree-opt", ["echo so far; sleep 600"], timeout=1)
    assert (done.ending, done.stdout) == (Ending.TIMEOUT, "so far\n")


def test_stop_when_ends_the_whole_family(tools):
    done = tools.run("iree-opt", [FAMILY], stop_when=(tools.folder / "pids").exists)
    assert done.ending is Ending.TIMEOUT
    assert not any(map(is_alive, family(tools)))


def test_a_tool_that_exits_takes_its_children_along(tools):
    done = tools.run("iree-opt", ["sleep 600 & echo $!"])
    assert done.ending is Ending.OK
    assert not is_alive(int(done.stdout))


def test_cancelling(tools):
    threading.Thread(target=lambda: family(tools) and tools.cancel.set()).start()
    with pytest.raises(CancelledError):
        tools.run("iree-opt", [FAMILY])
    assert not any(map(is_alive, family(tools)))
    with pytest.raises(CancelledError):
        tools.python("obey")


def test_nothing_outlives_a_killed_parent(tools):
    command = [sys.executable, "-c", WORKER, tools.toolchain.site, tools.folder, FAMILY]
    with subprocess.Popen(command, start_new_session=True) as worker:
        pids = family(tools)
        assert all(map(is_alive, pids))
        os.killpg(worker.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, pids)))


def test_a_kill_from_outside_is_the_machines_fault(tools):
    with pytest.raises(KilledError, match="killed from outside"):
        tools.run("iree-opt", ["kill -KILL $$"])


def test_nothing_outlives_a_killed_supervisor(tools):
    threading.Thread(target=lambda: os.kill(family(tools)[2], signal.SIGKILL)).start()
    with pytest.raises(KilledError):
        tools.run("iree-opt", [FAMILY])
    wait_until(lambda: not any(map(is_alive, family(tools))))


def test_a_missing_tool_is_a_setup_error(tools):
    with pytest.raises(SetupError, match=r"iree-compile could not be started.*No such file"):
        tools.run("iree-compile", [])


@pytest.mark.parametrize(
    ("limits", "script", "setting"),
    [
        (
            Limits(memory=20 << 20),
            "yes | head -c 99000000 | tail -c 99000000 | sleep 600",
            "MEMORY",
        ),
        (Limits(disk=1 << 20), "exec yes > large", "DISK"),
        (
            Limits(disk=1 << 20),
            "mkdir d; for n in 1 2 3; do yes | head -c 500000 > d/$n; done; sleep 600",
            "DISK",
        ),
        (
            Limits(disk=1 << 20),
            "exec 3>a 4>b; rm a b; for n in 3 4; do yes | head -c 900000 >&$n; done; sleep 600",
            "DISK",
        ),
        (Limits(processes=4), "for n in 1 2 3 4 5 6; do sleep 600 & done; wait", "PROCESS"),
    ],
)
def test_a_limit_names_its_setting(tools, limits, script, setting):
    done = replace(tools, limits=limits).run("iree-opt", [script])
    assert done.ending is Ending.LIMIT
    assert f"PASSBLAME_{setting}_LIMIT" in done.detail


def test_the_real_compiler_at_a_limit_has_not_crashed(tmp_path, monkeypatch):
    (tmp_path / "empty.mlir").write_text("func.func @main() { return }")
    monkeypatch.setenv("PASSBLAME_DISK_LIMIT", "100")
    arguments = ["empty.mlir", "--iree-hal-target-backends=vmvx", "-o=out"]
    assert Tools(release("3.14.0"), tmp_path).run("iree-compile", arguments).ending is Ending.LIMIT


@pytest.mark.parametrize(
    ("stderr", "limit"),
    [
        ("LLVM ERROR: out of memory\nAllocation failed\nPlease report issues", Limit.MEMORY),
        (
            "a.mlir:1:1: error: runtime error in consteval: allocator_libc.c:57: "
            "RESOURCE_EXHAUSTED; libc allocator failed the request",
            Limit.MEMORY,
        ),
        ("LLVM ERROR: IO failure on output stream: No space left on device", Limit.DISK),
        ("LLVM ERROR: pthread_create failed: Resource temporarily unavailable", Limit.PROCESSES),
        ('a.mlir:2:1: error: bad op\n  cf.assert %ok, "LLVM ERROR: out of memory"', None),
    ],
)
def test_shortages_are_told_from_the_modules_own_words(stderr, limit, tmp_path):
    assert limit_behind(-signal.SIGABRT, stderr, tmp_path) is limit


def test_the_memory_limit_follows_its_setting_and_an_inherited_one(monkeypatch):
    monkeypatch.setenv("PASSBLAME_MEMORY_LIMIT", "3G")
    assert memory_limit() == 3 << 30
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (1 << 30, 1 << 30))
    assert memory_limit() == 1 << 30


def test_a_deadlock_is_told_from_slow_work(tools):
    asleep = tools.run("iree-opt", ["exec sleep 1000"], may_deadlock=True)
    busy = tools.run("iree-opt", ["while :; do :; done"], may_deadlock=True, timeout=3)
    assert (asleep.ending, busy.ending) == (Ending.DEADLOCK, Ending.TIMEOUT)
