"""The oracle that judges a snapshot by executing it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from passblame.compiler.job import Job
from passblame.errors import SetupError
from passblame.model.judgements import Bad, Good, Judgement, Unknown
from passblame.model.scenario import Snapshot
from passblame.model.values import Program, Seen
from passblame.sandbox.reader import ReaderError


def deadline_for(job: Job) -> float:
    return time.monotonic() + job.tools.timeout / 2


@dataclass(frozen=True)
class ExecutingOracle:
    look: Callable[[Program], Seen]
    program_of: Callable[[Snapshot], Program]
    deadline: float
    """Past it, what has not been executed yet is unknown."""
    _seen: dict[Program, Seen] = field(default_factory=dict)

    def on(self, program_of: Callable[[Snapshot], Program]) -> "ExecutingOracle":
        return replace(self, program_of=program_of)

    def seen(self, snapshot: Snapshot) -> Seen:
        try:
            program = self.program_of(snapshot)
            if program not in self._seen:
                if time.monotonic() > self.deadline:
                    return Seen(reason="the time for executing the IR ran out")
                self._seen[program] = self.look(program)
        except (ReaderError, SetupError) as error:
            return Seen(reason=str(error))
        return self._seen[program]

    def judge(self, snapshot: Snapshot) -> Judgement:
        seen = self.seen(snapshot)
        if seen.finding:
            return Bad((seen.finding,))
        return Unknown(seen.reason) if seen.reason else Good()
