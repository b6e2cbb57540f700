"""Release numbers. Nothing here touches the disk or the network."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from passblame.errors import RequestError


class Build(NamedTuple):
    """What `iree-compile --version` says of a release: the day in its `rc`, and its commit."""

    day: date
    commit: str


BUILDS = {
    "3.0.0": Build(date(2024, 11, 18), "29c451b"),
    "3.1.0": Build(date(2025, 1, 7), "d224220"),
    "3.2.0": Build(date(2025, 2, 6), "f3bef2d"),
    "3.3.0": Build(date(2025, 3, 20), "9f4212c"),
    "3.4.0": Build(date(2025, 4, 30), "aacf93a"),
    "3.5.0": Build(date(2025, 6, 9), "2e8738e"),
    "3.6.0": Build(date(2025, 7, 18), "af56a47"),
    "3.7.0": Build(date(2025, 9, 4), "b4da7b2"),
    "3.8.0": Build(date(2025, 10, 10), "afe01bd"),
    "3.9.0": Build(date(2025, 11, 25), "1a66819"),
    "3.10.0": Build(date(2026, 1, 7), "ae97779"),
    "3.11.0": Build(date(2026, 3, 16), "e4a3b04"),
    "3.12.0": Build(date(2026, 9, 17), "2b05c5d"),
    "3.13.0": Build(date(2026, 10, 16), "89ece87"),
    "3.14.0": Build(date(2026, 11, 15), "5332c68"),
}
"""The releases that were cut from the main branch, oldest first."""
_PATCHES = ("3.7.1",)
_NUMBER = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})(?:\.([0-9]{1,4}))?", re.IGNORECASE)


def known_releases() -> tuple[str, ...]:
    """The releases that existed when this was written, oldest first."""
    return tuple(sorted((*BUILDS, *_PATCHES), key=version_key))


def version_key(version: str) -> tuple[int, ...]:
    """Sorts versions. A nightly comes just before its release, and an unnumbered build last."""
    match = _NUMBER.match(version)
    if not match or match[1] == "0":
        return (10_000,)
    return (*(int(part or 0) for part in match.groups()), int(match.end() == len(version)))


def full_version(text: str) -> str:
    """Spells `3.12` or `v3.12.0` as `3.12.0`, whether or not there is such a release."""
    match = _NUMBER.fullmatch(text.strip())
    if not match:
        raise no_such_release(text, known_releases())
    return ".".join(str(int(part or 0)) for part in match.groups())


def check_version(text: str) -> str:
    """Returns the version in full, or raises a `RequestError` that lists the releases.

    A version newer than all the known ones passes: only the package index can judge it.
    """
    version = full_version(text)
    if version not in known_releases() and not is_newer_than_known(version):
        raise no_such_release(text, known_releases())
    return version


def is_newer_than_known(version: str) -> bool:
    return not version.startswith("0.") and version_key(version) > version_key(known_releases()[-1])


def no_such_release(text: str, releases: Sequence[str]) -> RequestError:
    message = f"There is no IREE release {text[:40]!r} to use. The releases are "
    message += ", ".join(releases) + "."
    if re.match(r"v?\d+\.\d+\.\d+(rc|\.dev|\+)", text.strip()):
        message += (
            " For a nightly or a local build, name the releases on either side as candidates, "
            "or use --iree-env on the command line."
        )
    return RequestError(message, field="iree")
