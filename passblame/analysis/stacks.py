"""A buffer that can fit no stack, in a compile where nothing complains of it."""

import re
from dataclasses import dataclass
from pathlib import Path

from passblame.analysis.accusing import conclusion_of
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import FIRM
from passblame.analysis.facts import Facts
from passblame.analysis.origins.limits import Excess, finding_of
from passblame.analysis.timelines import Passes
from passblame.compiler.phases import KERNEL_SOURCES, TRANSLATION
from passblame.compiler.runs.running import MEMORY_CRASH
from passblame.model.constructs import NO_STACK_FITS, Measure, Resource, Usage
from passblame.model.judgements import Bad, Good, Judgement, Unknown
from passblame.model.scenario import Snapshot
from passblame.sandbox.reader import Reader, ReaderError
from passblame.search.blame import Doubt, Suspects, blame
from passblame.verdict import Outcome

_LARGE_COUNT = re.compile(rb'(%\w+) = "llvm\.mlir\.constant"\(\) <\{value = \d{8,} ')
_LOWERED_FUNCTION = b'"llvm.func"('


@dataclass(frozen=True)
class StackOracle:
    reader: Reader

    def usages(self, path: Path) -> list[Usage]:
        """Those that are too large. Few snapshots need to be parsed to tell."""
        if not _may_have_one(path.read_bytes()):
            return []
        stacks = (u for u in self.reader.ask(Measure(path)) if u.resource is Resource.STACK)
        return [usage for usage in stacks if usage.amount > NO_STACK_FITS]

    def judge(self, snapshot: Snapshot) -> Judgement:
        try:
            usages = self.usages(snapshot.path)
        except ReaderError as error:
            return Unknown(str(error))
        findings = tuple(finding_of(Excess(usage, NO_STACK_FITS)) for usage in usages)
        return Bad(findings) if findings else Good()


def _may_have_one(text: bytes) -> bool:
    return (
        b'"memref.alloca"' in text
        or b'"memref.alloc"' in text
        or any(
            b'"llvm.alloca"(%b)' % count in function
            for function in text.split(_LOWERED_FUNCTION)
            if b'"llvm.alloca"' in function
            for count in _LARGE_COUNT.findall(function)
        )
    )


def does_a_buffer_come_first(facts: Facts) -> Conclusion | None:
    """Blames a stack buffer that is too large, if the run crashes and the host has no fault."""
    failure = facts.run.failure
    related = failure is None or failure.signature == MEMORY_CRASH
    first = not any(map(FIRM.findings, facts.phases.values()))
    return does_a_buffer_fit_no_stack(facts) if related and first else None


def does_a_buffer_fit_no_stack(facts: Facts) -> Conclusion | None:
    phases = facts.checker.phases
    if facts.run.matched or not {KERNEL_SOURCES, TRANSLATION[-1]} <= phases.keys():
        return None
    try:
        usages = StackOracle(facts.reader).usages(phases[TRANSLATION[-1]])
    except ReaderError as error:
        facts.remarks.append(f"The kernels' stacks could not be measured: {error}.")
        return None
    executable = next((usage.holder.executable for usage in usages), None)
    if executable is None:
        return None
    return blame_for_the_stack(facts.reader, Passes(facts.dumps.executable(executable)))


def blame_for_the_stack(reader: Reader, timeline: Passes) -> Conclusion | None:
    found = blame(timeline, StackOracle(reader))
    if isinstance(found, Suspects) and found.doubt is Doubt.FROM_THE_START:
        summary = f"Your input itself asks for too much: {found.bad.findings[0].message}."
        return Conclusion(Outcome.INPUT_AT_FAULT, summary, findings=found.bad.findings)
    return conclusion_of(reader, found) if found else None
