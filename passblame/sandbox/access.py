"""What a confined process may reach."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from passblame.sandbox import landlock, seccomp
from passblame.sandbox.landlock import Access
from passblame.sandbox.toolchain import Toolchain

PACKAGE = Path(__file__).parents[1]

# Every llvm-cpu link goes through the shell. Not all of /usr: images keep their apps in /usr/src.
_PROGRAMS = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec"),
    "/usr/local/lib",
)
_FACTS = (
    *("/etc/ld.so.cache", "/proc/cpuinfo", "/sys/devices/system/cpu", "/sys/devices/system/node"),
    "/dev/urandom",
)


def missing_support() -> str | None:
    """Why this machine cannot confine anything, as far as that shows without trying."""
    if sys.platform != "linux":
        return "it needs Linux"
    if os.uname().machine not in seccomp.MACHINES:
        return f"it needs an x86_64 or aarch64 processor, and this is {os.uname().machine}"
    try:
        landlock.version()
    except OSError as error:
        return f"it needs Landlock (Linux 5.13), which this kernel lacks ({error.strerror})"
    return None


def rules(toolchain: Toolchain, folder: Path, *, python: bool) -> Iterator[tuple[Path, Access]]:
    yield folder, Access.WORK
    yield Path("/dev/null"), Access.READ_FILE | Access.WRITE_FILE | Access.TRUNCATE
    yield from ((Path(path), Access.READ) for path in _FACTS)
    yield from ((Path(path), Access.RUN) for path in _PROGRAMS)
    if toolchain.environment:
        yield from ((path, Access.RUN) for path in toolchain.environment.readable)
    for package in toolchain.packages:
        yield package, Access.RUN
        # The shared libraries that a wheel brings along.
        yield from ((path, Access.READ) for path in _bundled_libraries(package.parent))
    if python:
        yield toolchain.python, Access.RUN
        # The package, not the checkout around it, where a .env or a data folder may be.
        yield PACKAGE, Access.READ
        yield Path(sys.prefix, "pyvenv.cfg"), Access.READ
        yield from ((Path(sys.base_prefix, name), Access.READ) for name in ("lib", "lib64"))
        yield from ((path, Access.READ) for path in import_path(toolchain))


def import_path(toolchain: Toolchain) -> tuple[Path, ...]:
    """Where a Python child looks for packages, after the standard library."""
    theirs = toolchain.environment.libraries if toolchain.environment else (toolchain.site,)
    return tuple(dict.fromkeys((*theirs, *_our_libraries())))


def _bundled_libraries(site: Path) -> list[Path]:
    return [site / f"iree_base_{part}.libs" for part in ("compiler", "runtime")]


@cache
def _our_libraries() -> tuple[Path, ...]:
    specs = (find_spec(name) for name in ("numpy", "ml_dtypes"))
    return tuple(Path(spec.origin).parents[1] for spec in specs if spec and spec.origin)
