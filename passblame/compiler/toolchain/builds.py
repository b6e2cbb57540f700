"""Where a build that is no release lies among the releases."""

from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from passblame.compiler.toolchain.versions import BUILDS, version_key

DIGITS = 7
TABLE = Path(__file__).with_name("commits.txt")
"""The commits of IREE's main branch from 3.0.0 on, oldest first, each cut to `DIGITS`."""


@dataclass(frozen=True)
class Neighbours:
    """The releases on either side. One is None beyond the ends, and a release has itself twice."""

    older: str | None
    newer: str | None

    @property
    def release(self) -> str | None:
        return self.older if self.older == self.newer else None

    def __str__(self) -> str:
        if self.older and self.newer:
            return f"between {self.older} and {self.newer}"
        return f"after {self.older}" if self.older else f"before {self.newer}"


def place_of_day(day: date) -> Neighbours:
    return _after([release for release, build in BUILDS.items() if build.day <= day])


def place_of_commit(commit: str) -> Neighbours | None:
    """None for a commit that the table lacks: a newer one, a fork's, or another project's."""
    prefix = commit[:DIGITS].lower()
    if own := next((name for name, build in BUILDS.items() if build.commit == prefix), None):
        return Neighbours(own, own)
    positions = _positions()
    if prefix not in positions:
        return None
    # A release whose commit the table lacks was made after the table.
    made = {name: positions.get(build.commit, len(positions)) for name, build in BUILDS.items()}
    return _after([name for name, position in made.items() if position < positions[prefix]])


def place_of_candidate(release: str, day: date | None) -> Neighbours:
    """A nightly carries the number of the next release, until that one is published."""
    if day is None:
        return _after([name for name in BUILDS if version_key(name) < version_key(release)])
    if release in BUILDS and BUILDS[release].day == day:
        return Neighbours(release, release)
    return place_of_day(day)


def _after(earlier: list[str]) -> Neighbours:
    later = list(BUILDS)[len(earlier) :]
    return Neighbours(earlier[-1] if earlier else None, later[0] if later else None)


@cache
def _positions() -> dict[str, int]:
    return {commit: position for position, commit in enumerate(TABLE.read_text().split())}
