"""An IREE of the user's own: a Python environment, or a build tree with its bindings."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from passblame.errors import RequestError
from passblame.sandbox.toolchain import TOOL_FOLDERS, Environment, Toolchain

_BUILD_BINDINGS = (
    "compiler/bindings/python",
    "runtime/bindings/python",
    "python_packages/iree_compiler",
    "python_packages/iree_runtime",
    ".",
)
# Runs in the user's Python, of whatever version.
_DESCRIBE_ITSELF = """
import json, site, sys
from importlib.util import find_spec
packages = []
for name in ("iree.compiler", "iree.runtime"):
    try:
        packages += [folder + "/.." for folder in find_spec(name).submodule_search_locations]
    except (ImportError, AttributeError):
        pass
print(json.dumps({"python": sys.version_info[:2], "base": sys.base_prefix, "prefix": sys.prefix,
                  "libraries": site.getsitepackages(), "packages": packages}))
"""


@dataclass(frozen=True)
class _Interpreter:
    python: list[int]
    base: str
    prefix: str
    libraries: list[str]
    packages: list[str]


def from_environment(folder: str | Path) -> Toolchain:
    """Takes a virtual environment, a CMake build folder or a folder made by `pip --target`."""
    root = Path(folder).expanduser().absolute()
    if not root.is_dir():
        raise _refusal(root, "it is not a folder")
    built = [root / place / "iree" for place in _BUILD_BINDINGS if _has_bindings(root / place)]
    python = _python_of(root, has_bindings=bool(built))
    interpreter = _interpreter(root, python)
    packages = _unique(Path(os.path.normpath(package)) for package in built or interpreter.packages)
    compiler = next((package for package in packages if (package / "compiler").is_dir()), None)
    if compiler is None:
        raise _refusal(root, "it has no iree.compiler. Install iree-base-compiler there")
    tools = {name: _find_tool(root, packages, name) for name in TOOL_FOLDERS}
    readable = (
        *(
            Path(interpreter.base, "lib"),
            Path(interpreter.base, "lib64"),
            Path(interpreter.prefix, "pyvenv.cfg"),
        ),
        *(tool.resolve() for tool in tools.values()),
        *(tool.resolve().parents[1] / "lib" for tool in tools.values()),
        *(tool.resolve().with_name("iree-lld") for tool in tools.values()),
        *(root / "lib", root / "llvm-project/bin", root / "llvm-project/lib"),
        *_link_targets(packages),
    )
    environment = Environment(
        packages, tuple(tools.items()), tuple(map(Path, interpreter.libraries)), _unique(readable)
    )
    return Toolchain(_version(compiler), compiler.parent, python, environment)


def _has_bindings(folder: Path) -> bool:
    return any(
        (folder / "iree" / part / "__init__.py").exists() for part in ("compiler", "runtime")
    )


def _python_of(root: Path, *, has_bindings: bool) -> Path:
    candidates = [root / "bin/python", root / "bin/python3"]
    if (cache := root / "CMakeCache.txt").is_file():
        named = re.findall(
            r"^_?Python3?_EXECUTABLE:\w+=(.+)$", cache.read_text(errors="replace"), re.MULTILINE
        )
        candidates += map(Path, named)
    if has_bindings:
        candidates.append(Path(sys.executable))
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    raise _refusal(root, "it has neither bin/python nor IREE's Python bindings")


def _interpreter(root: Path, python: Path) -> _Interpreter:
    try:
        done = subprocess.run(
            [python, "-I", "-c", _DESCRIBE_ITSELF],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        interpreter = _Interpreter(**json.loads(done.stdout.strip().rpartition(b"\n")[2]))
    except (OSError, subprocess.TimeoutExpired, ValueError, TypeError) as error:
        raise _refusal(root, f"its Python, {python}, does not run") from error
    if interpreter.python < [3, 11]:
        raise _refusal(root, "its Python is {}.{}, and 3.11 is needed".format(*interpreter.python))
    return interpreter


def _find_tool(root: Path, packages: Iterable[Path], name: str) -> Path:
    places = [package / TOOL_FOLDERS[name] for package in packages]
    # A build tree is BUILD/compiler/bindings/python/iree, with its tools in BUILD/tools.
    places += [root / "tools", *(package / "../../../../tools" for package in packages)]
    for place in places:
        if (place / name).is_file():
            return Path(os.path.normpath(place / name))
    wheel = "iree-base-runtime" if name == "iree-run-module" else "iree-base-compiler"
    raise _refusal(root, f"it has no {name}. Install {wheel} there, or build that target")


def _link_targets(packages: Iterable[Path]) -> set[Path]:
    """A build tree's bindings are symbolic links into the sources and into its `lib`."""
    links = (path for package in packages for path in package.rglob("*") if path.is_symlink())
    targets = {link.resolve() for link in links}
    return {target if target.is_dir() else target.parent for target in targets}


def _version(package: Path) -> str:
    # A release's version.py names its last candidate, so the wheel's own name comes first.
    for wheel in package.parent.glob("iree_base_compiler-*.dist-info"):
        return wheel.name.removesuffix(".dist-info").partition("-")[2]
    if (file := package / "compiler/version.py").is_file():
        stated = re.search(r'^VERSION = "([\w.+]+)"', file.read_text(errors="replace"), re.M)
        if stated:
            return stated[1]
    return "local"


def _unique(paths: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(paths))


def _refusal(root: Path, reason: str) -> RequestError:
    return RequestError(f"The IREE in {root} cannot be used: {reason}.", field="iree_env")
