"""Executes the reporter's own ops by their framework, and holds the lowered program against that.

Where the lowering is right, the lowered program stays the reference, since more is known of how
it rounds. Where it is wrong, or says less, the framework takes its place.
"""

from dataclasses import replace

from passblame.analysis.frontends.lowering import FrontEnd
from passblame.analysis.frontends.sources import front_end_of, source_of
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.programs import Programs, Referenced
from passblame.compiler.flags import is_on
from passblame.compiler.phases import CONVERSION
from passblame.compiler.snapshots.compilation import fresh_folder
from passblame.model.values import (
    Compared,
    CompareExpected,
    CompareValues,
    Execute,
    Executed,
    Observed,
    Program,
    Reference,
)
from passblame.progress import Progress, Stage
from passblame.sandbox.bytecode import precompile_framework
from passblame.sandbox.reader import ReaderError


def against_the_framework(
    programs: Programs, evaluation: Evaluation, expected: tuple[str, ...], matched: bool
) -> Evaluation:
    """`matched` if the real run gave the expected outputs."""
    if CONVERSION not in programs.dumps.compilation.phases:
        return evaluation
    lowering = front_end_of(programs.dumps.source())
    if lowering is None or lowering.framework is None:
        return replace(evaluation, lowering=lowering)
    if is_on(programs.job.flags, "iree-input-demote-i64-to-i32", False):
        return _unchecked(evaluation, lowering, "a flag narrows the program's integers")
    own = _executed(programs, lowering, source_of(programs), evaluation)
    if isinstance(own, str):
        return _unchecked(evaluation, lowering, own)
    try:
        check, real = _Check(programs, evaluation, own), evaluation.real
        evaluation = check.without_a_run() if real is None else check.with_a_run(real, matched)
    except ReaderError as error:
        return _unchecked(evaluation, lowering, str(error))
    return (
        _against_the_expected(programs, evaluation, own.reference, expected)
        if expected
        else evaluation
    )


def from_the_source(piped: Referenced, source: Program, lowered: Evaluation) -> Evaluation:
    """A pass pipeline need not lower all of a front end, so the framework is its reference."""
    lowering = front_end_of(source.snapshot.path)
    if lowering is None or lowering.framework is None:
        return replace(lowered, lowering=lowering)
    own = _executed(piped, lowering, source, lowered)
    return _unchecked(lowered, lowering, own) if isinstance(own, str) else own


def _executed(
    programs: Referenced, lowering: FrontEnd, source: Program, lowered: Evaluation
) -> Evaluation | str:
    """Or why the framework gives no reference."""
    assert lowering.framework
    job, later = programs.job, lowered.reference
    job.report(Progress(Stage.EVALUATE, f"executing @{later.call.function} by its framework"))
    precompile_framework(job.tools.toolchain, lowering.framework.modules)
    rewritten = None if lowered.executed.blocked or later.program == source else later.program
    reference = Reference(source, later.call, later.setting, rewritten=rewritten)
    try:
        executed = programs.reader.ask(Execute(reference))
    except ReaderError as error:
        return str(error)
    reason = executed.blocked or (executed.undefined and executed.undefined.clause)
    return reason or Evaluation(reference, executed, lowering=replace(lowering, source=reference))


def _unchecked(evaluation: Evaluation, lowering: FrontEnd, reason: str) -> Evaluation:
    return replace(evaluation, lowering=replace(lowering, unchecked=reason))


class _Check:
    def __init__(self, programs: Programs, lowered: Evaluation, own: Evaluation) -> None:
        assert own.lowering
        self._programs, self._source, self._executed = programs, own.reference, own.executed
        self._lowering, self._kept = own.lowering, replace(lowered, lowering=own.lowering)

    def without_a_run(self) -> Evaluation:
        kept, lowered = self._kept, self._source.rewritten
        if lowered is None:
            return _unchecked(kept, self._lowering, "the lowered program could not be executed")
        compared = self._compare(lowered)
        if compared.finding:
            return self._swapped(lowered, compared, is_wrong=True)
        # Whatever the lowered program leaves undefined, the specification then leaves open.
        is_open = kept.executed.undefined and compared.unknown
        return self._confirmed(compared, self._executed if is_open else kept.executed)

    def with_a_run(self, real: tuple[str, ...], matched: bool) -> Evaluation:
        """A lowering is wrong only if the run bears it out, or if it reads or writes astray."""
        kept, lowered, trouble = self._kept, self._source.rewritten, self._kept.executed.undefined
        of_the_run = self._compare(real)
        if of_the_run.finding and matched and not kept.is_wrong:
            return self._doubted(of_the_run, "the run gives the expected outputs")
        if lowered is None:
            return self._swapped(real, of_the_run)
        if not (of_the_run.finding or kept.is_wrong or trouble):
            return self._confirmed(of_the_run, kept.executed)
        compared = self._compare(lowered)
        if not compared.finding:
            # The lowered program says less where it leaves values open, such as the order of ties.
            if kept.compared.unknown and not kept.is_wrong:
                return self._swapped(real, of_the_run)
            return self._confirmed(compared, kept.executed)
        if of_the_run.finding:
            if kept.is_wrong:
                return self._doubted(compared, "the run agrees with neither")
            return self._swapped(real, of_the_run, is_wrong=True)
        if trouble and trouble.strays and not matched:
            return self._swapped(lowered, compared, is_wrong=True)
        return self._swapped(real, of_the_run) if kept.is_wrong else kept

    def _compare(self, observed: Observed) -> Compared:
        to = fresh_folder(self._programs.job, "reference")
        compared = self._programs.reader.ask(CompareValues(self._source, observed, to))
        if compared.finding is None:
            return compared
        derivation = f"{self._lowering.evaluator} gives the expected value for the ops as written"
        return replace(compared, finding=replace(compared.finding, derivation=derivation))

    def _confirmed(self, compared: Compared, executed: Executed) -> Evaluation:
        kept = replace(self._kept, executed=executed)
        if compared.reasons and not compared.compared:
            return _unchecked(kept, self._lowering, compared.reasons[0])
        said = (f"the lowering was checked only in part: {reason}" for reason in compared.reasons)
        reasons = (*kept.compared.reasons, *said)
        return replace(kept, compared=replace(kept.compared, reasons=reasons))

    def _doubted(self, compared: Compared, why: str) -> Evaluation:
        assert compared.finding
        differs = f"{self._lowering.evaluator} gives other results ({compared.finding.message})"
        return _unchecked(self._kept, self._lowering, f"{differs}, but {why}")

    def _swapped(
        self, observed: Observed, compared: Compared, is_wrong: bool = False
    ) -> Evaluation:
        lowering = replace(self._lowering, wrong=self._source.rewritten if is_wrong else None)
        race = self._kept.race
        return Evaluation(
            self._source, self._executed, observed, compared, race=race, lowering=lowering
        )


def _against_the_expected(
    programs: Programs, evaluation: Evaluation, source: Reference, expected: tuple[str, ...]
) -> Evaluation:
    assert evaluation.lowering
    try:
        met = programs.reader.ask(CompareExpected(source, expected, source.program))
    except ReaderError as error:
        note = f"The expected outputs were not held against the framework: {error}."
        return replace(evaluation, notes=(*evaluation.notes, note))
    lowering, notes = replace(evaluation.lowering, met=met), evaluation.notes
    if met.finding and not met.by_rounding and (evaluation.is_wrong or evaluation.met is None):
        notes += (
            f"The expected outputs are not those of {lowering.evaluator}: {met.finding.message}.",
        )
    own = met if evaluation.reference == source else evaluation.met
    return replace(evaluation, lowering=lowering, met=own, notes=notes)
