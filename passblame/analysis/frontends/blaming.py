"""Which pass of input conversion lowers the reporter's ops wrongly."""

from dataclasses import replace

from passblame.analysis.accusing import conclusion_of
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import FIRM
from passblame.analysis.facts import Facts
from passblame.analysis.frontends.creating import creator
from passblame.analysis.frontends.lowering import FrontEnd
from passblame.analysis.frontends.pieces import with_the_wrong_op
from passblame.analysis.headline import breaks
from passblame.analysis.timelines import Passes
from passblame.analysis.values.evaluation import Evaluation
from passblame.analysis.values.searching import Search
from passblame.compiler.phases import CONVERSION
from passblame.model.findings import Finding, Kind
from passblame.model.frontends import ONNX, TORCH
from passblame.model.judgements import Bad
from passblame.model.values import Execute
from passblame.sandbox.bytecode import precompile_framework
from passblame.sandbox.reader import Reader, ReaderError
from passblame.search.blame import Blamed, Doubt, Suspects
from passblame.verdict import Outcome


def is_the_front_end_lowered_wrongly(facts: Facts) -> Conclusion | None:
    for evaluation in facts.evaluations:
        lowering = evaluation.lowering
        if lowering is None or lowering.source is None:
            continue
        if evaluation.reference == lowering.source and evaluation.is_wrong:
            if conclusion := _by_values(facts, evaluation, lowering):
                return with_the_wrong_op(facts, lowering, conclusion)
        elif conclusion := _by_shapes(facts, evaluation, lowering):
            return conclusion
    return None


def _by_values(facts: Facts, evaluation: Evaluation, lowering: FrontEnd) -> Conclusion | None:
    observed, witness = evaluation.observed, evaluation.compared.finding
    assert observed is not None and witness
    passes = Passes(facts.dumps.phase(CONVERSION), evaluation.reference.program.snapshot)
    if lowering.wrong and lowering.wrong.snapshot.step >= 0:
        passes = passes.until(lowering.wrong.snapshot.step)
    if lowering.framework is ONNX:  # It is lowered by way of the torch dialect.
        precompile_framework(facts.job.tools.toolchain, TORCH.modules)
    search = Search.of(facts, evaluation, observed)
    found = search.blame(passes)
    if found is None:
        doubt = Conclusion(Outcome.INCONCLUSIVE, _unnamed(lowering, witness), findings=(witness,))
        return doubt if lowering.wrong else None
    conclusion = None
    if isinstance(found, Suspects) and found.doubt is Doubt.HIDDEN:
        conclusion = _of_an_access(search, passes, found)
    conclusion = conclusion or search.conclusion(found)
    first, *rest = conclusion.findings
    return replace(conclusion, findings=(replace(first, derivation=witness.derivation), *rest))


def _of_an_access(search: Search, passes: Passes, found: Suspects) -> Conclusion | None:
    """Where the IR before cannot be executed, blames the pass that made the invalid access."""
    last = found.indices[-1]
    program = search.program_of(passes.snapshot(last))
    try:
        question = Execute(replace(search.reference, program=program, rewritten=None))
        trouble = search.reader.ask(question).undefined
    except ReaderError:
        return None
    if trouble is None or (trouble.from_data and not trouble.strays):
        return None
    created = creator(search.reader, passes.until(last), trouble.op, trouble.location)
    if created is None or created.index not in found.indices:
        return None
    blamed = replace(created, bad=found.bad, judgements=found.judgements)
    return _creation(search.reader, blamed, trouble.with_its_reach, search.evaluation.lowering)


def _by_shapes(facts: Facts, evaluation: Evaluation, lowering: FrontEnd) -> Conclusion | None:
    """Blames the pass that made a slice out of range, on inputs that the framework accepts."""
    first = facts.phases.get(CONVERSION)
    if first is None or evaluation.call.function in first.assuming or facts.run.matched:
        return None
    own = (f for f in FIRM.findings(first) if f.function == evaluation.call.function)
    finding = next(own, None)
    if finding is None or not finding.op:
        return None
    passes = Passes(facts.dumps.phase(CONVERSION))
    created = creator(facts.reader, passes, finding.op, finding.location)
    if created is None:
        return None
    blamed = replace(created, bad=Bad((finding,)), judgements={})
    conclusion = _creation(facts.reader, blamed, finding.message, lowering)
    if finding.kind is Kind.BINDING_RANGE:
        return conclusion
    assert conclusion.culprit
    return Conclusion(
        Outcome.INCONCLUSIVE,
        _unnamed(lowering, finding),
        findings=(finding,),
        explanation=conclusion.explanation,
        suspects=(conclusion.culprit.name,),
    )


def _unnamed(lowering: FrontEnd, finding: Finding) -> str:
    wrong = f"The lowering from {lowering.dialect} goes wrong"
    return f"{wrong}, but no single pass can be named: {finding.message}."


def _creation(reader: Reader, blamed: Blamed, deed: str, lowering: FrontEnd | None) -> Conclusion:
    conclusion = conclusion_of(reader, blamed)
    assert conclusion.culprit and lowering
    because = (
        f"The program is valid on these inputs, since {lowering.evaluator} executes it. This pass "
        "creates the op that goes wrong, and a replay of the pass creates it again."
    )
    summary = breaks(conclusion.culprit.name, conclusion.findings[0], deed)
    return replace(conclusion, summary=summary, explanation=(f"{deed}.", because))
