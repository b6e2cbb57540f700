"""What an analysis reports while it works."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum


class Stage(StrEnum):
    INSTALL = "install"
    COMPILE = "compile"
    RUN = "run"
    EVALUATE = "evaluate"
    SEARCH = "search"
    CONFIRM = "confirm"
    PROBE = "probe"
    COMPARE = "compare"
    RELEASES = "releases"
    WORKAROUNDS = "workarounds"
    REDUCE = "reduce"


@dataclass(frozen=True)
class Progress:
    stage: Stage
    message: str


Reporter = Callable[[Progress], None]


def silent(progress: Progress) -> None:
    """The reporter for callers that want no progress."""
