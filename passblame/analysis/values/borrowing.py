"""Executes a large module's snapshots without compiling it again to get their weights.

The snapshot after input conversion takes its weights from the source, and the one with the
kernels' sources takes them from the compiled module. A pass may have changed a weight in between,
so such an execution counts only if it finds nothing wrong. Otherwise it is done again, on
snapshots that a second compile writes in full.
"""

from contextlib import suppress
from dataclasses import dataclass, field

from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.programs import Programs
from passblame.compiler.phases import CONVERSION, KERNEL_SOURCES, LAST
from passblame.model.scenario import Snapshot
from passblame.model.values import CompiledModule, HasConstants, Program
from passblame.sandbox.reader import ReaderError


@dataclass(frozen=True)
class Borrowing(Programs):
    _usable: dict[Program, bool] = field(default_factory=dict)

    @property
    def has_borrowed(self) -> bool:
        return any(self._usable.values())

    def restored(self, snapshot: Snapshot) -> Program:
        program = self._with_lender(snapshot)
        if program and program not in self._usable:
            usable = False
            with suppress(ReaderError):
                usable = self.reader.ask(HasConstants(program))
            self._usable[program] = usable
        return program if program and self._usable[program] else super().restored(snapshot)

    def _with_lender(self, snapshot: Snapshot) -> Program | None:
        compilation = self.dumps.compilation
        phases, module = compilation.phases, compilation.module
        if snapshot.path == phases.get(CONVERSION):
            return Program(snapshot, (self.job.source,), places=self.dumps.source())
        if snapshot.path == phases.get(KERNEL_SOURCES) and module and LAST in phases:
            return Program(snapshot, compiled=CompiledModule(module, phases[LAST]))
        return None


def is_all_well(evaluation: Evaluation) -> bool:
    """Whether values were compared, and nothing was seen that a wrong weight could have caused."""
    executed, lowering, race = evaluation.executed, evaluation.lowering, evaluation.race
    doubts = (
        executed.blocked,
        executed.undefined,
        executed.non_finite,
        evaluation.is_wrong,
        evaluation.notes,
        evaluation.met and evaluation.met.finding,
        race and (race.finding or race.reason),
        lowering and lowering.wrong,
    )
    return bool(evaluation.compared.compared) and not any(doubts)
