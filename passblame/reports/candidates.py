"""The releases to try for a report whose build is no release: those on either side of it."""

import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING

from passblame.compiler.toolchain.builds import (
    Neighbours,
    place_of_candidate,
    place_of_commit,
    place_of_day,
)
from passblame.compiler.toolchain.versions import BUILDS, version_key
from passblame.reports.releases import Version

if TYPE_CHECKING:
    import httpx

_COMMITS = "https://api.github.com/repos/iree-org/iree/commits"
_MOST_LOOKUPS = 2

Dater = Callable[[str], date | None]


@dataclass(frozen=True)
class Settled:
    iree: str | None
    candidates: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def settle(version: Version, filed: date | None, day_of: Dater | None) -> Settled:
    """`filed` is the report's own date, and `day_of` dates a commit that the table lacks."""
    if version.release:
        return Settled(version.release, notes=version.notes)
    place, why = _place(version, filed, day_of)
    if place and place.release:
        return Settled(place.release, notes=(f"{why} is release {place.release}.", *version.notes))
    candidates = _less_the_good(_sides(place, version), version.good, placed=place is not None)
    note = f"{why} lies {place}" if place else why
    are = "s to try are" if len(candidates) > 1 else " to try is"
    note += f", so the release{are} {' and '.join(candidates)}."
    if place is None:
        note += " If you know one that fails, add it, as in 'IREE 3.12.0'."
    named = version.nightly and version.nightly.release
    return Settled(named if named in candidates else None, candidates, (*version.notes, note))


def on_github(commit: str, transport: "httpx.BaseTransport | None") -> date | None:
    """None where GitHub cannot be reached, or does not have the commit."""
    from passblame.reports.download import Downloader, DownloadError

    try:
        with closing(Downloader(transport)) as downloader:
            reply = json.loads(downloader.get(f"{_COMMITS}/{commit}?per_page=1", tries=1))
        return datetime.fromisoformat(reply["commit"]["committer"]["date"]).date()
    except (DownloadError, ValueError, LookupError, TypeError, RecursionError):
        return None


def _place(
    version: Version, filed: date | None, day_of: Dater | None
) -> tuple[Neighbours | None, str]:
    """With the start of a sentence that says how it is known."""
    nightly = version.nightly
    for commit in () if nightly and nightly.day else version.commits:
        if place := place_of_commit(commit):
            return place, f"The report's commit ({commit[:10]})"
    if nightly:
        place = place_of_candidate(nightly.release, nightly.day)
        return place, f"The report's build ({nightly.spelling})"
    for commit in version.commits[:_MOST_LOOKUPS]:
        if day_of and (day := day_of(commit)):
            return place_of_day(day), f"The report's commit ({commit[:10]}, of {day})"
    why = "The report names no IREE release"
    if version.commits:
        why = f"The report's commit ({version.commits[0][:10]}) could not be dated"
    elif version.branch:
        why = f"The report names a build ({version.branch}) that is no release"
    elif version.good:
        why = f"The report names only releases that work ({', '.join(version.good[:5])})"
    return (place_of_day(filed), f"{why}. Its own date, {filed},") if filed else (None, why)


def _sides(place: Neighbours | None, version: Version) -> list[str]:
    """The likelier one comes first."""
    if place is None:
        return list(BUILDS)[:-3:-1]
    sides = [side for side in (place.newer, place.older) if side]
    # Who names no build at all has most likely installed the release of the day.
    return sides if version.commits or version.nightly or version.branch else sides[::-1]


def _less_the_good(sides: list[str], good: tuple[str, ...], *, placed: bool) -> tuple[str, ...]:
    left = [side for side in sides if side not in good]
    later = [name for name in BUILDS if good and version_key(name) > max(map(version_key, good))]
    if later and not placed:
        # A report that sets a good release against its own build was written soon after that one.
        return tuple(dict.fromkeys((later[-1], later[0])))
    return tuple(left or later[:1] or sides)
