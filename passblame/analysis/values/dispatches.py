"""Finds the first dispatch that turns right inputs into wrong outputs, and the pass behind that."""

from dataclasses import replace

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.facts import Facts
from passblame.analysis.headline import breaks
from passblame.analysis.values.searching import Search
from passblame.analysis.values.serialising import blame_serialisation
from passblame.analysis.values.standing_in import by_dispatch, last_forms
from passblame.analysis.values.translating import Group
from passblame.compiler.runs.harnessed import Harnessed, HarnessError, harnessed
from passblame.compiler.snapshots.compilation import fresh_folder
from passblame.model.findings import Finding, Kind
from passblame.model.values import (
    CompareDispatches,
    CompareValues,
    Dispatches,
    Observed,
    Program,
    Reference,
    WriteHarness,
    WrongDispatch,
)
from passblame.progress import Progress, Stage
from passblame.sandbox.reader import ReaderError
from passblame.search.blame import Blamed
from passblame.verdict import Outcome


def blame_a_dispatch(whole: Search) -> tuple[Conclusion | None, bool]:
    """The conclusion, if any, and whether every dispatch was right when it really ran alone."""
    facts, evaluation = whole.facts, whole.evaluation
    sources, last = facts.programs.sources, last_forms(facts.programs)
    if sources is None or last is None:
        return None, False
    reference, all_right = by_dispatch(whole.reference, sources), False
    if evaluation.real is not None:
        facts.job.report(Progress(Stage.PROBE, "running each dispatch on its right inputs"))
        try:
            output = _harnessed(facts, reference).run()
            real = facts.reader.ask(CompareDispatches(reference, output))
            if real.wrong:
                alone = _harnessed(facts, replace(reference, dispatch=real.wrong.number))
                return _blame(whole, reference, real.wrong, alone.run(), alone), False
            all_right = not real.reasons
            facts.remarks.append(_all_right(real))
        except (HarnessError, ReaderError) as error:
            facts.remarks.append(f"The dispatches could not be run on their own: {error}.")
    try:
        executed = evaluation.dispatches or facts.reader.ask(CompareDispatches(reference, last))
    except ReaderError:
        return None, all_right
    wrong = executed.wrong
    return _blame(whole, reference, wrong, wrong.last or last) if wrong else None, all_right


def _harnessed(facts: Facts, reference: Reference) -> Harnessed:
    folder = fresh_folder(facts.job, "harness")
    harness = facts.reader.ask(WriteHarness(reference, folder))
    return harnessed(facts.compilation, harness, folder)


def _all_right(real: Dispatches) -> str:
    each = f"Each of {real.compared:,} dispatches" if real.compared != 1 else "The one dispatch"
    left = f" Others could not be tried ({real.reasons[0]})." if real.reasons else ""
    return f"{each} gives the right outputs when it really runs alone, on right inputs.{left}"


def _blame(
    whole: Search,
    reference: Reference,
    wrong: WrongDispatch,
    observed: Observed,
    alone: Harnessed | None = None,
) -> Conclusion:
    facts, name = whole.facts, wrong.executables[-1]
    facts.job.report(Progress(Stage.SEARCH, f"bisecting the passes of @{name}"))
    tiled = replace(reference.program, tiled=facts.checker.forms)
    own = replace(reference, dispatch=wrong.number, tiled=tiled)
    search = replace(whole, reference=own, observed=observed)
    group = Group(search, wrong)
    found, program_of = group.blame()
    if found is None:
        conclusion = blame_serialisation(search, wrong.finding, alone)
        return _in_the_programs_terms(conclusion, whole.evaluation.compared.finding)
    conclusion = search.conclusion(found, program_of)
    witness = whole.evaluation.compared.finding
    if isinstance(found, Blamed) and conclusion.findings[0].kind is Kind.WRONG_VALUE:
        reaches, own_witness = _reaches_a_result(
            whole, program_of(found.timeline.snapshot(found.index))
        )
        if not reaches:
            return _beside_the_point(conclusion)
        witness = witness or own_witness
    return _in_the_programs_terms(conclusion, witness)


def _reaches_a_result(whole: Search, program: Program) -> tuple[bool, Finding | None]:
    """False only if the program was seen to give the right results with that kernel in it."""
    if whole.facts.compilation.elided:
        return True, None
    try:
        compared = whole.facts.reader.ask(CompareValues(whole.reference, program))
    except ReaderError:
        return True, None
    return compared.finding is not None or not compared.compared, compared.finding


def _beside_the_point(conclusion: Conclusion) -> Conclusion:
    assert conclusion.culprit
    return Conclusion(
        Outcome.INCONCLUSIVE,
        "A kernel goes wrong, but that was not seen to change a result: "
        f"{conclusion.findings[0].message}.",
        findings=conclusion.findings,
        suspects=(conclusion.culprit.name,),
        evidence=conclusion.evidence,
        files=conclusion.files,
    )


def _in_the_programs_terms(conclusion: Conclusion, witness: Finding | None) -> Conclusion:
    inner = conclusion.findings[0]
    if witness is None or inner.kind is not Kind.WRONG_VALUE:
        return conclusion
    outer = replace(witness, dispatch=inner.dispatch, location=inner.location)
    same = (inner.expected, inner.observed, inner.elements and inner.elements.rows) == (
        outer.expected,
        outer.observed,
        outer.elements and outer.elements.rows,
    )
    summary = conclusion.summary
    if conclusion.culprit:
        summary = breaks(conclusion.culprit.name, outer)
    return replace(conclusion, summary=summary, findings=(outer,) if same else (outer, inner))
