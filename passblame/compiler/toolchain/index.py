"""Asks the package index which releases there are."""

import contextlib
import os
import re
import sys
import tempfile
import time

from passblame.compiler.toolchain.cache import cache_dir
from passblame.compiler.toolchain.versions import (
    full_version,
    is_newer_than_known,
    known_releases,
    no_such_release,
    version_key,
)

FRESH_SECONDS = 3600
RETRY_SECONDS = 60
TIMEOUT_SECONDS = 5

_WHEEL = re.compile(r"iree_base_compiler-(\d+\.\d+\.\d+)-cp3(\d+)-(\w+)-[\w.]+\.whl")
_failed_at: dict[str, float] = {}


def index_url() -> str:
    """The index that uv would use, or else the one that pip's variable names."""
    named = (os.environ.get(name) for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"))
    return next(filter(None, named), "https://pypi.org/simple")


def available_releases() -> tuple[str, ...]:
    """Every official release from 3.0.0, oldest first. Offline, the ones last heard of."""
    listed, age = _remembered()
    if age > FRESH_SECONDS and (fetched := _fetch()):
        listed = fetched
        _remember(listed)
    return tuple(sorted({*known_releases(), *listed}, key=version_key))


def resolve_version(text: str) -> str:
    """Like `check_version`, but asks the index about a version that is not known offline."""
    version = full_version(text)
    if version in known_releases():
        return version
    maybe_a_patch = version.rpartition(".")[0] + ".0" in known_releases()
    worth_asking = maybe_a_patch or is_newer_than_known(version)
    releases = available_releases() if worth_asking else known_releases()
    if version not in releases:
        raise no_such_release(text, releases)
    return version


def _fetch() -> list[str]:
    import httpx  # Slow to import, and most analyses never come here.

    url = index_url().rstrip("/") + "/iree-base-compiler/"
    if url in _failed_at and time.monotonic() - _failed_at[url] < RETRY_SECONDS:
        return []
    try:
        response = httpx.get(
            url, headers={"Accept": "text/html"}, timeout=TIMEOUT_SECONDS, follow_redirects=True
        )
        return _releases_in(response.raise_for_status().text)
    except (httpx.HTTPError, httpx.InvalidURL, OSError):
        _failed_at[url] = time.monotonic()
        return []


def _releases_in(page: str) -> list[str]:
    """The final releases that are not yanked and have a wheel for this Python."""
    found = set()
    for link in re.split(r"<a\s", page):
        wheel = _WHEEL.search(link)
        if not wheel or "data-yanked" in link:
            continue
        version, minor, abi = wheel[1], int(wheel[2]), wheel[3]
        ours = sys.version_info.minor
        if (minor <= ours if abi == "abi3" else minor == ours) and _is_supported(version):
            found.add(version)
    return sorted(found, key=version_key)


def _is_supported(version: str) -> bool:
    return bool(re.fullmatch(r"([3-9]|[1-9][0-9])\.[0-9]{1,4}\.[0-9]{1,4}", version))


def _list_name() -> str:
    return f"index-{sys.implementation.cache_tag}.txt"


def _remembered() -> tuple[list[str], float]:
    file = cache_dir() / _list_name()
    try:
        words = file.read_text(errors="replace").split()
        return list(filter(_is_supported, words)), time.time() - file.stat().st_mtime
    except OSError:
        return [], float("inf")


def _remember(releases: list[str]) -> None:
    # A cache that cannot be written only costs another request.
    with contextlib.suppress(OSError):
        cache_dir().mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=cache_dir(), delete=False) as draft:
            draft.write("\n".join(releases) + "\n")
        os.replace(draft.name, cache_dir() / _list_name())
