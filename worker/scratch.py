"""A worker's temporary folder. What a killed worker left is removed by the next to start."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "passblame-worker-"


@contextmanager
def scratch_folder() -> Iterator[None]:
    """Makes all of this process's temporary files go into one folder, which it holds locked."""
    root = Path(tempfile.gettempdir())
    for folder in root.glob(f"{_PREFIX}*"):
        # OSError means that it is in use, is another user's, or has just gone.
        with suppress(OSError), _locked(folder):
            just_made = not any(folder.iterdir()) and time.time() - folder.stat().st_mtime < 60
            if not just_made:
                shutil.rmtree(folder)

    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as ours,
        _locked(Path(ours), wait=True),
    ):
        tempfile.tempdir = ours
        try:
            yield
        finally:
            tempfile.tempdir = str(root)


@contextmanager
def _locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
