"""Precompiles what Python children import, since they may not write caches themselves.

Installers such as uv leave that to the first import. Without it, every child would spend most
of a second compiling the same sources. Where nothing can be written, children are only slower.
"""

import contextlib
import os
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path

from passblame.sandbox.access import PACKAGE, import_path
from passblame.sandbox.toolchain import Toolchain

_IMPORTED = ("iree.compiler.ir", "numpy")
_WARM_UP = """
import importlib, sys
sys.path += sys.argv[1].split("\\n")
import argparse, dataclasses, decimal, fractions, json, runpy, traceback
for name in sys.argv[2:]:
    try:
        importlib.import_module(name)
    except Exception:
        pass
"""
_turn = threading.Lock()


def precompile(toolchain: Toolchain) -> None:
    with _turn:
        _our_package()
        if not toolchain.environment:
            _libraries(toolchain.python, import_path(toolchain), _IMPORTED)


def precompile_framework(toolchain: Toolchain, modules: tuple[str, ...]) -> None:
    """Only for a module in its dialect, since most never need it."""
    with _turn:
        if not toolchain.environment:
            _libraries(toolchain.python, import_path(toolchain), modules)


@cache
def _our_package() -> None:
    for source in PACKAGE.rglob("*.py"):
        if _wants_compiling(source):
            import py_compile

            with contextlib.suppress(OSError):
                py_compile.compile(str(source), str(_compiled(source)), optimize=0, quiet=2)


@cache
def _libraries(python: Path, path: tuple[Path, ...], modules: tuple[str, ...]) -> None:
    """Imports them once, with no input of the job's: that compiles only the files in use."""
    sources = filter(None, (_source_of(name, path) for name in modules))
    if any(map(_wants_compiling, sources)):
        command = [str(python), "-IS", "-c", _WARM_UP, "\n".join(map(str, path)), *modules]
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)


def _source_of(module: str, path: tuple[Path, ...]) -> Path | None:
    stem = module.replace(".", "/")
    files = (folder / name for folder in path for name in (f"{stem}.py", f"{stem}/__init__.py"))
    return next((file for file in files if file.exists()), None)


def _compiled(source: Path) -> Path:
    return source.parent / "__pycache__" / f"{source.stem}.{sys.implementation.cache_tag}.pyc"


def _wants_compiling(source: Path) -> bool:
    try:
        fresh = _compiled(source).stat().st_mtime >= source.stat().st_mtime
    except OSError:
        fresh = False
    return not fresh and os.access(source.parent, os.W_OK)
