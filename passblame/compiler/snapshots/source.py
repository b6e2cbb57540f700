"""The job's own module, printed as the other snapshots are."""

import mmap
from dataclasses import replace
from pathlib import Path

from passblame.compiler.job import Job
from passblame.compiler.snapshots.compilation import (
    ELIDE_RESOURCES_OVER,
    Compilation,
    fresh_folder,
    local,
    print_source,
)
from passblame.compiler.snapshots.diagnostics import first_error
from passblame.errors import SetupError
from passblame.model import resources
from passblame.sandbox import Ending


def source_snapshot(compilation: Compilation) -> Path:
    """The job's module in generic form."""
    job, path = compilation.job, compilation.folder / "source.mlir"
    if not path.exists() and not (compilation.elided and _print_without_weights(job, path)):
        path, finished = print_source(job, compilation.folder)
        if finished.ending is not Ending.OK:
            raise SetupError(f"iree-opt could not print the module: {first_error(finished)}")
    return path


def _print_without_weights(job: Job, to: Path) -> bool:
    """Parsing a model is mostly decoding its weights, and the snapshot leaves those out anyway."""
    if (text := _without_large_resources(job.source)) is None:
        return False
    folder = fresh_folder(job, "source")
    light = folder / f"light-{job.source.name}"
    light.write_bytes(text)
    printed, finished = print_source(replace(job, source=light), folder)
    if finished.ending is Ending.OK:
        ours, theirs = (f'"{local(job, path)}":'.encode() for path in (light, job.source))
        to.write_bytes(printed.read_bytes().replace(ours, theirs))
    # A name with characters that the printer escapes was not replaced.
    return finished.ending is Ending.OK and f"{folder.name}/".encode() not in to.read_bytes()


def _without_large_resources(source: Path) -> bytes | None:
    """None unless the module is text with a section of resources."""
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        if not (entries := resources.entries(text)):
            return None
        small = (one for one in entries if one.end - one.digits <= ELIDE_RESOURCES_OVER)
        kept = b",".join(text[one.start : one.end] for one in small)
        return text[: entries[0].start] + kept + text[entries[-1].end :]
