"""Values under the reporter's own list of passes. With no run, its last snapshot stands in."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from passblame.analysis.accusing import conclusion_of
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.frontends.checking import from_the_source
from passblame.analysis.plans import Plan
from passblame.analysis.timelines import Passes
from passblame.analysis.values import mistakes, reporting
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.gathering import against_the_expected, execute
from passblame.analysis.values.oracles import ExecutingOracle, deadline_for
from passblame.analysis.values.programs import has_front_end, setting_of
from passblame.analysis.values.searching import Bisection
from passblame.compiler.job import Job
from passblame.model.scenario import Call, Snapshot
from passblame.model.values import Compared, CompareValues, FindRace, Program, Reference, Seen
from passblame.sandbox.reader import Reader, ReaderError
from passblame.search.blame import Blamed, blame
from passblame.verdict import Outcome


@dataclass(frozen=True)
class Piped:
    job: Job
    reader: Reader
    passes: Passes
    packed_booleans: bool

    def references(self, call: Call) -> Iterator[Reference]:
        snapshots = list(map(self.passes.snapshot, range(-1, len(self.passes.steps))))
        first = list(islice((s for s in snapshots if not has_front_end(s.path)), 1))
        setting = setting_of(self.job, self.packed_booleans)
        yield Reference(_program((first or snapshots)[0]), call, setting)

    def evaluate(self, call: Call, plan: Plan) -> Evaluation:
        evaluation = from_the_source(self, _program(self.passes.snapshot(-1)), execute(self, call))
        if evaluation.executed.blocked:
            return evaluation
        evaluation = self._against_the_last(evaluation)
        if self.job.expected_outputs and call.function not in plan.invented:
            evaluation = against_the_expected(self.reader, evaluation, self.job.expected_outputs)
        return evaluation

    def conclude(self, evaluation: Evaluation) -> Conclusion | None:
        reference, last = evaluation.reference, evaluation.observed
        if not isinstance(last, Program):
            return None
        passes = self.passes.until(last.snapshot.step)
        if evaluation.race and evaluation.race.finding:
            oracle = ExecutingOracle(
                lambda program: self._race(reference, program), _program, deadline_for(self.job)
            )
            if isinstance(raced := blame(passes, oracle), Blamed):
                return conclusion_of(self.reader, raced)
        if evaluation.compared.finding:
            search = Bisection(self.reader, _program, reference, last, deadline_for(self.job))
            if found := search.blame(passes):
                return search.conclusion(found)
        if finding := evaluation.compared.finding or (evaluation.race or Seen()).finding:
            summary = f"The last IR is wrong, but no pass can be named: {finding.message}."
            return Conclusion(Outcome.INCONCLUSIVE, summary, findings=(finding,))
        own = reference.program.snapshot.step < 0
        return mistakes.missed(evaluation, own, []) if evaluation.met else None

    def sentence(self, evaluations: tuple[Evaluation, ...]) -> str:
        """Whether the values were compared, and up to which pass."""
        ends = [one.observed for one in evaluations if isinstance(one.observed, Program)]
        last = min((end.snapshot.step for end in ends), default=None)
        if last is None or last == len(self.passes.steps) - 1:
            return reporting.sentence(evaluations, ", after the last pass")
        name = self.passes.steps[last + 1].pass_name
        return reporting.sentence(evaluations, f", until {name} makes IR that cannot be executed")

    def _against_the_last(self, evaluation: Evaluation) -> Evaluation:
        reference, deadline = evaluation.reference, deadline_for(self.job)
        reasons: tuple[str, ...] = ()
        tried = None
        for index in range(len(self.passes.steps) - 1, reference.program.snapshot.step, -1):
            program = _program(self.passes.snapshot(index))
            if program.snapshot.path == tried or time.monotonic() > deadline:
                continue
            tried = program.snapshot.path
            try:
                compared = self.reader.ask(CompareValues(reference, program))
            except ReaderError as error:
                compared = Compared(reasons=(str(error),))
            if compared.compared or compared.finding:
                compared = replace(compared, reasons=(*reasons, *compared.reasons))
                race = self._race(reference, program)
                return replace(evaluation, observed=program, compared=compared, race=race)
            reasons = reasons or compared.reasons[:1]
        reasons = reasons or ("the passes left no changed IR that could be executed",)
        return replace(evaluation, compared=Compared(0, evaluation.executed.elements, reasons))

    def _race(self, reference: Reference, program: Program) -> Seen:
        try:
            return self.reader.ask(FindRace(reference, program))
        except ReaderError as error:
            return Seen(reason=str(error))


def _program(snapshot: Snapshot) -> Program:
    return Program(replace(snapshot, kernels=None))
