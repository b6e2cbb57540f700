"""Finds the pass that creates an op. No snapshot has to be executed for that."""

from dataclasses import dataclass

from passblame.analysis.timelines import Passes
from passblame.model.frontends import HasOp
from passblame.model.judgements import Bad, Good, Judgement, Unknown
from passblame.model.scenario import Snapshot
from passblame.sandbox.reader import Reader, ReaderError
from passblame.search.blame import Blamed, blame


def creator(reader: Reader, passes: Passes, op: str, location: str | None) -> Blamed | None:
    """The pass that creates this op, if a replay of that pass creates it again."""
    found = blame(passes, _OpPresence(reader, op, location))
    return found if isinstance(found, Blamed) else None


@dataclass(frozen=True)
class _OpPresence:
    reader: Reader
    op: str
    location: str | None

    def judge(self, snapshot: Snapshot) -> Judgement:
        try:
            there = self.reader.ask(HasOp(snapshot.path, self.op, self.location))
        except ReaderError as error:
            return Unknown(str(error))
        return Bad() if there else Good()
