"""One search for the pass after which values are wrong, and the conclusion that it comes to."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from passblame.analysis.accusing import conclusion_of
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.facts import Facts
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.oracles import ExecutingOracle, deadline_for
from passblame.analysis.values.proven import PROVEN
from passblame.model.findings import Kind
from passblame.model.scenario import Snapshot
from passblame.model.values import Explain, JudgeValues, Observed, Program, Reference, Seen, Why
from passblame.sandbox.reader import Reader, ReaderError
from passblame.search.blame import Blamed, Doubt, Suspects, Timeline, blame

ProgramOf = Callable[[Snapshot], Program]
_BY_A_FRAMEWORK = ("stablehlo.", "chlo.", "torch.", "torch_c.", "builtin.")


def _is_proven(name: str) -> bool:
    """Whether this op's execution was tested against real runs, or is its own framework's."""
    own = name.replace("tm_tensor.", "iree_linalg_ext.")
    return own in PROVEN or name.startswith(_BY_A_FRAMEWORK)


@dataclass(frozen=True)
class Bisection:
    reader: Reader
    program_of: ProgramOf
    reference: Reference
    """That of a call, or of one of its dispatches."""
    observed: Observed
    deadline: float

    @cached_property
    def oracle(self) -> ExecutingOracle:
        def look(program: Program) -> Seen:
            return self.reader.ask(JudgeValues(self.reference, self.observed, program))

        return ExecutingOracle(look, self.program_of, self.deadline)

    def blame(
        self, timeline: Timeline, program_of: ProgramOf | None = None
    ) -> Blamed | Suspects | None:
        oracle = self.oracle.on(program_of or self.program_of)
        found = blame(timeline, oracle)
        return self.safeguarded(found, oracle) if isinstance(found, Blamed) else found

    def safeguarded(self, found: Blamed, oracle: ExecutingOracle) -> Blamed | Suspects:
        """Makes the pass only a suspect if it brings in ops whose execution is not tested.

        With no real run to agree with, a mistake of ours in such an op would look like a fault.
        """
        timeline, index = found.timeline, found.index
        before, after = (oracle.seen(timeline.snapshot(i)) for i in (index - 1, index))
        if after.undistributed and not before.undistributed:
            every = range(index + 1)
            return Suspects(timeline, every, found.bad, found.judgements, Doubt.UNDISTRIBUTED)
        new = [n for n in after.executed if n not in before.executed and not _is_proven(n)]
        if not new or not isinstance(self.observed, Program):
            return found
        only = range(index, index + 1)
        return Suspects(timeline, only, found.bad, found.judgements, Doubt.UNPROVEN, ", ".join(new))

    def conclusion(
        self, found: Blamed | Suspects, program_of: ProgramOf | None = None
    ) -> Conclusion:
        conclusion = conclusion_of(self.reader, found)
        if isinstance(found, Suspects):
            return conclusion
        before, after = (
            (program_of or self.program_of)(found.timeline.snapshot(index))
            for index in (found.index - 1, found.index)
        )
        why = Why()
        with suppress(ReaderError):
            why = self.reader.ask(Explain(self.reference, self.observed, before, after))
        first, *rest = conclusion.findings
        location = why.location if first.kind is Kind.WRONG_VALUE else None
        placed = replace(first, location=location or first.location)
        return replace(
            conclusion,
            findings=(placed, *rest),
            explanation=(*why.sentences, *conclusion.explanation),
        )


@dataclass(frozen=True)
class Search(Bisection):
    """Over the snapshots of a whole compile."""

    facts: Facts
    evaluation: Evaluation

    @classmethod
    def of(cls, facts: Facts, evaluation: Evaluation, observed: Observed) -> "Search":
        own = facts.reader, facts.programs.of, evaluation.reference, observed
        return cls(*own, deadline_for(facts.job), facts, evaluation)
