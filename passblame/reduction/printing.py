"""Lets the release's own `iree-opt` verify a module, and print it in one form or the other."""

import os
from pathlib import Path

from passblame.compiler.job import Job
from passblame.compiler.snapshots.compilation import fresh_folder
from passblame.reduction.ir.parsing import UnreadableError, parse
from passblame.reduction.ir.tree import Tree
from passblame.sandbox import Ending

GENERIC = "--mlir-print-op-generic"
INLINE = "--pass-pipeline=builtin.module(inline{default-pipeline=},symbol-dce)"


def printed(job: Job, module: Path | str, *flags: str) -> str | None:
    """In the custom form and without locations, unless the flags say otherwise."""
    folder = fresh_folder(job, "print")
    source, result = folder / "module.mlir", folder / "printed.mlir"
    if isinstance(module, str):
        source.write_text(module)
    paths = (source if isinstance(module, str) else module, result)
    given, to = (os.path.relpath(path, job.tools.folder) for path in paths)
    try:
        finished = job.tools.run("iree-opt", [given, *flags, "-o", to])
        if finished.ending is not Ending.OK or result.is_symlink():
            return None
        # Some ops are printed with a space at the end, which no pasted report would keep.
        lines = result.read_text(errors="replace").rstrip().split("\n")
        return "".join(f"{line.rstrip()}\n" for line in lines)
    finally:
        for path in (source, result):
            path.unlink(missing_ok=True)


def tree_of(job: Job, module: Path | str, *flags: str) -> Tree | None:
    text = printed(job, module, GENERIC, "--mlir-print-debuginfo", *flags)
    try:
        return parse(text) if text else None
    except UnreadableError:
        return None
