"""Executes every snapshot of a compile, and holds each against the real run.

A GPU kernel has no real run, and is held against the program as it was written.
"""

import re
from dataclasses import dataclass, field, replace

from passblame.analysis.facts import compile_once, gather
from passblame.analysis.timelines import Passes
from passblame.analysis.values.standing_in import last_forms
from passblame.compiler.phases import KernelStage
from passblame.compiler.snapshots.irtext import EXECUTABLE, ModuleText
from passblame.intake import prepare
from passblame.model.values import CompareValues, FindRace
from passblame.sandbox.reader import Reader


@dataclass
class Swept:
    snapshots: int = 0
    executed: set = field(default_factory=set)
    """The kinds of op in the snapshots that gave what the real run gave."""
    unknown: dict = field(default_factory=dict)
    wrong: dict = field(default_factory=dict)
    races: dict = field(default_factory=dict)


def sweep(request, folder, host=True, every=True):
    job, swept = prepare(request, folder), Swept()
    with Reader(job.tools) as reader:
        facts = gather(job, compile_once(job), reader)
        assert facts.evaluations, facts.compilation.finished.stderr
        for evaluation in facts.evaluations:
            assert evaluation.real is not None or "llvm-cpu" not in str(job.flags), facts.run
            assert not evaluation.executed.blocked, evaluation.executed.blocked
            assert not evaluation.compared.finding, evaluation.compared.finding.message
            assert not evaluation.compared.unknown, evaluation.compared.reasons
            for name, program in _programs(facts, evaluation.reference, host, every):
                _look(swept, reader, evaluation.reference, name, program)
    return swept


def _look(swept, reader, reference, name, program):
    compared = reader.ask(CompareValues(reference, program))
    seen = reader.ask(FindRace(reference, program))
    swept.snapshots += 1
    if seen.finding:
        swept.races[name] = seen.finding.message
    if compared.finding:
        swept.wrong[name] = compared.finding.message
    elif reasons := compared.reasons or (seen.reason and [seen.reason]):
        swept.unknown[name] = reasons[0]
    else:
        swept.executed.update(seen.executed)


def _programs(facts, reference, host, every):
    programs = facts.programs
    yield "the reference", reference.program
    phases = programs.until(KernelStage.SOURCES, reference)
    for index, phase in enumerate(phases.steps):
        yield f"the end of {phase}", programs.of(phases.snapshot(index))
        if host and index:
            yield from ((name, programs.of(one)) for name, one in _changes(phases.open(index)))
    sources, last = programs.sources, last_forms(programs)
    if not every:
        yield "the last snapshot", last
        return
    text = sources.snapshot.path.read_text(errors="replace")
    for executable in (op.symbol for op in ModuleText(text).top.children if op.name == EXECUTABLE):
        for name, one in _changes(Passes(facts.dumps.executable(executable))):
            # Kernels that share an encoded tensor take on its layout together.
            own = one.path.read_text()
            laid_out = "#iree_encoding." in text and not re.search(r"subspan.*#\w*encoding", own)
            kernels = (*last.kernels, one.path) if laid_out else (one.path,)
            yield f"{name} of {executable}", replace(sources, kernels=kernels)


def _changes(passes):
    before = None
    for index, step in enumerate(passes.steps):
        snapshot = passes.snapshot(index)
        if snapshot.path != before:
            yield f"{index} {step.pass_name}", snapshot
        before = snapshot.path
