"""Guard tests. Every file, listener and process that they aim at is their own."""

import os
import re
import socket
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from passblame.compiler.toolchain import release
from passblame.errors import SetupError
from passblame.sandbox import Ending, Tools, access, confinement_problem, landlock, seccomp
from passblame.sandbox.selftest import try_escapes
from tests.sandbox.support import ask

SECRET = "the canary's one line"


@pytest.fixture
def canary(tmp_path):
    file = tmp_path / "canary"
    file.write_text(SECRET)
    return file


@pytest.fixture(params=["this kernel's", "the first"])
def any_landlock(request, monkeypatch):
    """Linux 5.13 handles fewer rights, and seccomp has to make up for them."""
    if request.param == "the first":
        monkeypatch.setattr(landlock, "version", lambda: 1)


def refused(tools, setup, attempts):
    with tools.python("obey") as child:
        assert ask(child, setup) == "done"
        return [code for code in attempts if ask(child, code) in ("PermissionError", "OSError")]


def test_the_self_test_passes_and_can_fail():
    assert confinement_problem() is None
    assert len(try_escapes(confined=False)) == 7


def test_files_outside_the_job_are_out_of_reach(tools, canary, any_landlock):
    code = tools.toolchain.site / "obey.py"
    before = canary.stat(), code.read_text()
    setup = f"import os; canary, outside, code = {tuple(map(str, (canary, canary.parent, code)))}"
    attempts = [
        "open(canary)",
        "open('../canary')",
        "open(canary, 'a')",
        "open(outside + '/new', 'w')",
        "os.listdir(outside)",
        "os.remove(canary)",
        "os.rename(canary, 'taken')",
        "os.link(canary, 'linked')",
        "os.symlink(canary, 'linked')",
        "os.mkfifo('pipe')",
        "os.truncate(canary, 0)",
        "os.chmod(canary, 0o777)",
        "os.utime(canary, (0, 0))",
        "os.setxattr(canary, 'user.mark', b'')",
        "open(code, 'a')",
        "os.open(code, os.O_RDONLY | os.O_TRUNC)",
        f"os.listdir({str(access.PACKAGE.parent)!r})",
        f"open({str(access.PACKAGE.parent / 'pyproject.toml')!r})",
    ]
    assert refused(tools, setup, attempts) == attempts
    assert (canary.stat(), code.read_text()) == before


def test_its_own_folder_is_usable(tools, any_landlock):
    done = tools.run("iree-opt", ["mkdir d && echo a > d/f && echo b > d/f && cat d/f && rm -r d"])
    assert (done.ending, done.stdout) == (Ending.OK, "b\n")


def test_no_listener_can_be_reached(tools, tmp_path, any_landlock):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(f"\0passblame-test-{os.getpid()}")
        attempts = [
            f"create_connection({tcp.getsockname()})",
            f"socket(type=SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket(AF_UNIX, SOCK_DGRAM).sendto(b'x', {unix.getsockname()})",
            f"socketpair(type=SOCK_DGRAM)[0].sendto(b'x', {unix.getsockname()})",
        ]
        assert refused(tools, "from socket import *", attempts) == attempts
        assert refused(replace(tools, confined=False), "from socket import *", attempts) == []


def test_other_processes_are_out_of_reach(tools, any_landlock):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        attempts = [
            "os.kill(other, 15)",
            "os.pidfd_open(other)",
            "open(f'/proc/{other}/environ').read()",
            "resource.prlimit(other, resource.RLIMIT_NOFILE, (1, 1))",
            "os.setpriority(os.PRIO_PROCESS, other, 19)",
            "fcntl.fcntl(0, fcntl.F_SETOWN, other)",
            "os.setsid()",
            "os.setpgid(0, 0)",
        ]
        setup = f"import fcntl, os, resource; other = {bystander.pid}"
        assert refused(tools, setup, attempts) == attempts
        assert bystander.poll() is None


def test_none_of_our_environment_or_descriptors_is_passed_on(tools, canary, monkeypatch):
    monkeypatch.setenv("PASSBLAME_TEST_SECRET", SECRET)
    assert SECRET not in tools.run("iree-opt", ["env"]).stdout
    count_open = "import os; answer = [fd for fd in range(999) if os.path.exists(fd)]"
    with canary.open() as file:
        os.set_inheritable(file.fileno(), True)
        with tools.python("obey") as child:
            assert ask(child, count_open) == [0, 1, 2]


def test_a_module_cannot_make_the_compiler_quote_a_file(tools, canary):
    (tools.folder / "quote.mlir").write_text(f'"arith.addi"() : () -> () loc("{canary}":1:1)')
    confined = Tools(release("3.14.0"), tools.folder)
    assert SECRET in replace(confined, confined=False).run("iree-compile", ["quote.mlir"]).stderr
    done = confined.run("iree-compile", ["quote.mlir"])
    assert done.ending is Ending.ERROR
    assert SECRET not in done.stderr


def test_the_compiler_cannot_write_outside(tools, canary):
    (tools.folder / "empty.mlir").write_text("module {}")
    done = Tools(release("3.14.0"), tools.folder).run("iree-opt", ["empty.mlir", "-o", canary])
    assert (done.ending, canary.read_text()) == (Ending.ERROR, SECRET)


def test_without_landlock_nothing_runs_untrusted(tools, monkeypatch):
    def absent():
        raise OSError(38, "Function not implemented")

    monkeypatch.setattr(landlock, "version", absent)
    with pytest.raises(SetupError, match=r"Landlock.*--trust"):
        tools.run("iree-opt", ["true"])
    assert "Landlock" in confinement_problem.__wrapped__()
    assert replace(tools, confined=False).run("iree-opt", ["true"]).ending is Ending.OK


@pytest.mark.parametrize(
    ("column", "header"), [(0, "*/asm/unistd_64.h"), (1, "asm-generic/unistd.h")]
)
def test_system_call_numbers_match_the_kernels_headers(column, header):
    file = next(Path("/usr/include").glob(header), None)
    if file is None:
        pytest.skip(f"{header} is not installed")
    defined = dict(re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", file.read_text()))
    for name, row in (seccomp.REFUSED | seccomp.EXAMINED).items():
        assert (name, row[column]) == (name, int(defined[name]) if name in defined else None)
