"""Which file implements a pass. `scripts/source_table.py` makes the table."""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from passblame.compiler.toolchain.versions import BUILDS, version_key
from passblame.verdict import Source

TABLE = Path(__file__).with_name("sources.json")
_IREE = "https://github.com/iree-org/iree"


@cache
def _table() -> Any:
    return json.loads(TABLE.read_text())


def source_of(name: str, release: str) -> Source | None:
    """The path is from the root of a checkout of IREE with its submodules."""
    if path := _own_path(name, release):
        return Source(path=path, url=f"{_IREE}/blob/{_tag(release)}/{path}")
    for repository, other in _table()["others"].items():
        if path := other["passes"].get(name):
            commit = _as_of(other["commits"], release) or other["commits"][0][1]
            url = f"https://github.com/{repository}/blob/{commit}/{path}"
            return Source(path=f"{other['place']}/{path}", url=url)
    return None


def history_of(name: str, good: str, bad: str) -> str | None:
    """A link to the commits that changed the file of one of IREE's passes between two releases."""
    path = _own_path(name, bad)
    # A patch release is cut from its own branch, which left the main one with the release before.
    since = BUILDS.get(re.sub(r"\.\d+$", ".0", good))
    if path is None or since is None:
        return None
    return f"{_IREE}/commits/{_tag(bad)}/{path}?since={since.day}"


def _own_path(name: str, release: str) -> str | None:
    return _as_of(_table()["iree"].get(name, ()), release)


def _as_of(changes: Sequence[tuple[str, str]], release: str) -> str | None:
    """`changes` pairs each value with the first release that has it, oldest first."""
    # A nightly is nearer to the release that it is named after than to the one before.
    key = version_key(release)[:2]
    values = [value for since, value in changes if version_key(since)[:2] <= key]
    return values[-1] if values else None


def _tag(release: str) -> str:
    if re.fullmatch(r"[1-9]\d*\.\d+\.\d+", release):
        return f"v{release}"
    return f"iree-{release}" if re.fullmatch(r"[1-9]\d*\.\d+\.\d+rc\d{8}", release) else "main"
