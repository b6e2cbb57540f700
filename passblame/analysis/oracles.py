"""The oracles that judge a snapshot by its trace, or by its text."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from passblame.analysis.criteria import Criterion
from passblame.model.checked import Checked, Weighed
from passblame.model.judgements import Bad, Good, Judgement, Unknown
from passblame.model.scenario import Snapshot
from passblame.search.blame import Oracle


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
class BackedOracle:
    """Where the first cannot judge a snapshot, the second may find it bad, but never good."""

    first: Oracle
    second: Oracle

    def judge(self, snapshot: Snapshot) -> Judgement:
        judgement = self.first.judge(snapshot)
        other = self.second.judge(snapshot) if isinstance(judgement, Unknown) else None
        return other if isinstance(other, Bad) else judgement


@dataclass(frozen=True)
class ConstructOracle:
    """A snapshot is bad once the construct is there."""

    pattern: re.Pattern[bytes]

    def judge(self, snapshot: Snapshot) -> Judgement:
        return Bad() if self.pattern.search(snapshot.path.read_bytes()) else Good()
