"""Release numbers. Nothing here touches the disk or the network."""

import re
from collections.abc import Sequence

from passblame.errors import RequestError

_KNOWN = (
    *("3.0.0", "3.1.0", "3.2.0", "3.3.0", "3.4.0", "3.5.0", "3.6.0", "3.7.0", "3.7.1"),
    *("3.8.0", "3.9.0", "3.10.0", "3.11.0", "3.12.0", "3.13.0", "3.14.0"),
)
_NUMBER = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})(?:\.([0-9]{1,4}))?", re.IGNORECASE)


def known_releases() -> tuple[str, ...]:
    """The releases that existed when this was written, oldest first."""
    return _KNOWN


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
        raise no_such_release(text, _KNOWN)
    return ".".join(str(int(part or 0)) for part in match.groups())


def check_version(text: str) -> str:
    """Returns the version in full, or raises a `RequestError` that lists the releases.

    A version newer than all the known ones passes: only the package index can judge it.
    """
    version = full_version(text)
    if version not in _KNOWN and not is_newer_than_known(version):
        raise no_such_release(text, _KNOWN)
    return version


def is_newer_than_known(version: str) -> bool:
    return not version.startswith("0.") and version_key(version) > version_key(_KNOWN[-1])


def no_such_release(text: str, releases: Sequence[str]) -> RequestError:
    message = f"There is no IREE release {text[:40]!r} to use. The releases are "
    message += ", ".join(releases) + "."
    if re.match(r"v?\d+\.\d+\.\d+(rc|\.dev|\+)", text.strip()):
        message += " For a nightly or a local build, use --iree-env on the command line."
    return RequestError(message, field="iree")
