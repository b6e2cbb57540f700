"""Finds an official release, and installs it on first use."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from importlib.util import find_spec
from pathlib import Path

from passblame.compiler.toolchain.cache import (
    Lock,
    Slot,
    cache_dir,
    cache_limit,
    evict,
    folder_size,
)
from passblame.compiler.toolchain.index import index_url, resolve_version
from passblame.compiler.toolchain.versions import full_version
from passblame.errors import CancelledError, SetupError
from passblame.progress import Progress, Reporter, Stage, silent
from passblame.sandbox.settings import format_size
from passblame.sandbox.toolchain import TOOL_FOLDERS, Toolchain

INSTALL_SECONDS = 1800
PROGRESS_SECONDS = 3.0
_POLL_SECONDS = 0.1
_WHEELS = ("iree_base_compiler", "iree_base_runtime")


def release(
    version: str, report: Reporter = silent, cancel: threading.Event | None = None
) -> Toolchain:
    """Returns an official release. It stays in the cache for as long as the result lives."""
    if site := _beside_us(full_version(version)):
        return Toolchain(full_version(version), site)
    version = full_version(version) if is_installed(version) else resolve_version(version)
    slot = Slot.of(version)
    try:
        hold = _hold(slot)
        if not slot.folder.is_dir():
            _install_once(version, slot, report, cancel or threading.Event())
    except OSError as error:
        raise SetupError(
            f"IREE {version} cannot be installed in {cache_dir()}: {error.strerror or error}. "
            "PASSBLAME_CACHE_DIR names another folder."
        ) from error
    return Toolchain(version, slot.folder, hold=hold)


def is_installed(version: str) -> bool:
    version = full_version(version)
    return bool(_beside_us(version)) or os.path.isdir(Slot.of(version).folder)


def _beside_us(version: str) -> Path | None:
    """Our own site-packages, if the pinned dependency there is this release."""
    spec = find_spec("iree")
    for package in (spec and spec.submodule_search_locations) or ():
        site = Path(package).parent
        if all((site / f"{wheel}-{version}.dist-info").is_dir() for wheel in _WHEELS):
            return site
    return None


def _hold(slot: Slot) -> Lock | None:
    try:
        return slot.hold()
    except OSError:
        if slot.folder.is_dir():
            return None  # A read-only cache, such as one in an image: nothing evicts from it.
        raise


def _install_once(version: str, slot: Slot, report: Reporter, cancel: threading.Event) -> None:
    def say(message: str) -> None:
        report(Progress(Stage.INSTALL, message))

    limit = cache_limit()
    with contextlib.closing(slot.install_lock()) as lock:
        if not lock.try_alone():
            say(f"Waiting for another process to install IREE {version}")
            while not lock.try_alone():
                if cancel.wait(_POLL_SECONDS):
                    raise CancelledError
        if slot.folder.is_dir():
            return
        say(f"Installing IREE {version} into {slot.folder.parent} (a download of about 100 MB)")
        scratch = slot.scratch()
        try:
            _download(version, scratch, report, cancel)
            _check_complete(version, scratch / "site")
            (scratch / "site").rename(slot.folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    say(f"Installed IREE {version}")
    if removed := evict(slot.folder.parent, limit):
        say(f"Removed IREE {', '.join(removed)} to keep the cache under {format_size(limit)}")


def _download(version: str, scratch: Path, report: Reporter, cancel: threading.Event) -> None:
    from uv import find_uv_bin

    series = version.rpartition(".")[0]
    # uv's own cache would keep a second copy beyond the reach of our size limit.
    command = [find_uv_bin(), "pip", "install", "--quiet", "--no-config", "--color=never"]
    command += ["--no-deps", "--only-binary=:all:", f"--python={sys.executable}"]
    command += [f"--cache-dir={scratch / 'uv'}", f"--target={scratch / 'site'}"]
    command += ["--link-mode=hardlink", f"iree-base-compiler=={version}"]
    # A patch may be to the compiler alone, as 3.7.1 is.
    command += ["--prerelease=disallow", f"iree-base-runtime>={series}.0,<={version}"]
    log = scratch / "log"
    with log.open("wb") as output:
        installer = subprocess.Popen(
            command,
            # In the environment, so that a password in the URL stays out of the process list.
            env={**os.environ, "UV_DEFAULT_INDEX": index_url()},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    start = reported = time.monotonic()
    try:
        while installer.poll() is None:
            if cancel.wait(_POLL_SECONDS):
                raise CancelledError
            if time.monotonic() - start > INSTALL_SECONDS:
                raise SetupError(f"IREE {version} did not download in {INSTALL_SECONDS} seconds.")
            if time.monotonic() - reported > PROGRESS_SECONDS:
                reported = time.monotonic()
                done = f"{folder_size(scratch / 'uv') // 10**6} of about 400 MB unpacked"
                report(Progress(Stage.INSTALL, f"Installing IREE {version}: {done}"))
    finally:
        installer.kill()
        installer.wait()
    if installer.returncode:
        said = " ".join(log.read_text(errors="replace").split())
        # The message may reach the public, and the index's address is the operator's business.
        said = re.sub(r"https?://[^\s`)]+", "the package index", said)
        raise SetupError(f"IREE {version} could not be installed: {said[:600]}")


def _check_complete(version: str, site: Path) -> None:
    for name in TOOL_FOLDERS:
        if not Toolchain(version, site).tool(name).is_file():
            raise SetupError(f"The wheels of IREE {version} have no {name} where it is expected.")
