import subprocess
import sys
import threading

import pytest

import passblame
from passblame.compiler.toolchain import is_installed, release
from passblame.errors import CancelledError, RequestError, SetupError
from passblame.request import DEFAULT_RELEASE

INSTALL = """
from passblame.compiler.toolchain import release
toolchain = release("3.1", lambda progress: print(progress.message, flush=True))
print(toolchain.tool("iree-opt").stat().st_size)
"""


def contents(cache):
    return sorted(path.name.partition("-")[0] for path in (cache / "releases").iterdir())


def installer():
    return subprocess.Popen([sys.executable, "-c", INSTALL], stdout=subprocess.PIPE, text=True)


def test_the_default_release_needs_no_cache(cache):
    assert release(DEFAULT_RELEASE).tool("iree-compile").is_file()
    assert not cache.exists()


def test_a_release_is_installed_once_with_progress(index):
    index.publish("3.1.0")
    messages = []
    assert release("3.1", messages.append).tool("iree-run-module").is_file()
    assert "Installing IREE 3.1.0" in messages[0].message
    index.requests.clear()
    assert release("3.1.0").version == "3.1.0"
    assert not index.requests


def test_a_patch_to_the_compiler_alone_takes_the_runtime_before_it(index):
    index.publish("3.7.0")
    index.publish("3.7.1", runtime=False)
    index.publish("3.8.0")
    assert (release("3.7.1").site / "iree_base_runtime-3.7.0.dist-info").is_dir()


def test_of_two_processes_one_installs_and_the_other_waits(index, cache):
    index.publish("3.1.0")
    index.open.clear()
    with installer() as first:
        assert first.stdout.readline().startswith("Installing")
        with installer() as second:
            assert second.stdout.readline().startswith("Waiting")
            index.open.set()
            assert second.stdout.read() == "100000\n"
        assert first.stdout.read().endswith("100000\n")
    assert contents(cache) == [".locks", "3.1.0"]


def test_a_cancelled_install_leaves_nothing(index, cache):
    index.publish("3.1.0")
    index.open.clear()
    cancel = threading.Event()
    with pytest.raises(CancelledError):
        release("3.1.0", lambda progress: cancel.set(), cancel)
    assert contents(cache) == [".locks"]


def test_what_a_killed_installer_left_is_swept(index, cache):
    index.publish("3.1.0")
    (cache / "releases" / ".3.2.0-cpython-311.abc" / "site").mkdir(parents=True)
    release("3.1.0")
    assert contents(cache) == [".locks", "3.1.0"]


def test_a_failed_download_is_a_setup_error_without_the_address(index, cache):
    with pytest.raises(SetupError, match=r"3\.1\.0 could not be installed") as failure:
        release("3.1.0")
    assert "127.0.0.1" not in str(failure.value)
    assert not is_installed("3.1.0")


def test_the_index_settles_a_version_newer_than_the_known_ones(index):
    index.publish("3.15.0")
    assert release("3.15").version == "3.15.0"
    with pytest.raises(RequestError, match=r"3\.15\.0"):
        release("3.16")


def test_a_cache_that_cannot_be_made_names_the_setting(cache):
    cache.touch()
    with pytest.raises(SetupError, match="PASSBLAME_CACHE_DIR"):
        release("3.1.0")


def test_the_least_recently_used_goes_but_never_one_in_use(index, cache, monkeypatch):
    monkeypatch.setenv("PASSBLAME_CACHE_LIMIT", "1000K")
    for minor in range(1, 6):
        index.publish(f"3.{minor}.0")
    held = release("3.1.0")
    for version in ("3.2.0", "3.3.0", "3.2.0", "3.4.0"):
        release(version)
    assert contents(cache) == [".locks", "3.1.0", "3.2.0", "3.4.0"]
    del held
    monkeypatch.setenv("PASSBLAME_CACHE_LIMIT", "1K")
    release("3.5.0")
    assert contents(cache) == [".locks", "3.5.0"]


@pytest.mark.parametrize("fault", ["500", "cut", "garbage"])
def test_an_index_that_fails_leaves_nothing_and_a_later_try_works(index, cache, fault, monkeypatch):
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    index.publish("3.1.0")
    index.fault = fault
    with pytest.raises(SetupError, match=r"3\.1\.0 could not be installed") as failure:
        release("3.1.0")
    assert "127.0.0.1" not in str(failure.value)
    assert contents(cache) == [".locks"]
    index.fault = None
    assert release("3.1.0").tool("iree-compile").is_file()


def test_a_candidate_that_will_not_install_makes_no_all_clear(index, monkeypatch):
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    index.publish("3.1.0")
    index.fault = "500"
    module = "func.func @main(%x: i32) -> i32 {\n  return %x : i32\n}\n"
    verdict = passblame.bisect(
        passblame.Request(module=module, candidates=["3.1", DEFAULT_RELEASE])
    )
    assert (verdict.outcome, verdict.iree) == ("inconclusive", DEFAULT_RELEASE)
    assert "IREE 3.1.0 could not be installed" in verdict.summary
    with pytest.raises(SetupError, match="could not be installed"):
        passblame.bisect(passblame.Request(module=module, candidates=["3.1"]))
