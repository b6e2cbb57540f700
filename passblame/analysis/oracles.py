"""The oracles that judge a snapshot by its trace, or by its text."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from passblame.analysis.criteria import Criterion
from passblame.model.checked import Checked, Weighed
from passblame.model.judgements import Bad, Good, Judgement
from passblame.model.scenario import Snapshot


@dataclass(frozen=True)
class ChecksOracle:
    """Sizes, ranges, contents, tiles and counts."""

    check: Callable[[Snapshot], Checked]
    criterion: Criterion
    sought: Weighed | None = None
    """The finding that the search is after, as it showed at the end."""

    def judge(self, snapshot: Snapshot) -> Judgement:
        return self.criterion.judge(self.check(snapshot), self.sought)


@dataclass(frozen=True)
class ConstructOracle:
    """A snapshot is bad once the construct is there."""

    pattern: re.Pattern[bytes]

    def judge(self, snapshot: Snapshot) -> Judgement:
        return Bad() if self.pattern.search(snapshot.path.read_bytes()) else Good()
