"""A kernel whose last IR is right, and whose machine code is wrong."""

from passblame.analysis import evidence
from passblame.analysis.accusing import pass_statuses
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.headline import breaks
from passblame.analysis.values.searching import Search
from passblame.compiler.phases import SERIALISATION
from passblame.compiler.runs.harnessed import Harnessed, HarnessError
from passblame.model.findings import Finding
from passblame.model.values import CompareValues
from passblame.sandbox.reader import ReaderError
from passblame.verdict import Culprit, Evidence, Outcome

_NO_DIFF = "There is no diff, because the pass gives machine code. Its input is in before.mlir."
_RUNS = 3
_BINARY = b'"hal.executable.binary"('


def blame_serialisation(search: Search, finding: Finding, alone: Harnessed | None) -> Conclusion:
    """Blames the making of machine code, if the kernel is wrong each time that it runs alone.

    That no other pass was found at fault is not enough.
    """
    facts = search.facts
    index = None
    if alone and _is_wrong_every_time(search, finding, alone):
        passes = facts.dumps.phase(SERIALISATION)
        steps = range(len(passes.steps))
        index = next((i for i in steps if _BINARY in passes.snapshot(i).read_bytes()), None)
    if alone is None or index is None:
        summary = f"A kernel goes wrong, but none of its IR shows why: {finding.message}."
        return Conclusion(Outcome.INCONCLUSIVE, summary, findings=(finding,))
    step = passes.steps[index]
    culprit = Culprit(
        name=step.pass_name,
        phase=step.phase,
        run=1,
        confirmed=True,
        scope=str(step.scope),
        change="turned the kernel's last IR into machine code",
    )
    why = (
        f"The kernel's last IR gives the right values. Its machine code, run alone on right "
        f"inputs, gave the same wrong ones {_RUNS} times out of {_RUNS}. So the fault is in "
        "LLVM, or in code that the pass links in."
    )
    return Conclusion(
        Outcome.PASS_DIVERGED,
        breaks(culprit.name, finding),
        remedy="Look in LLVM and in the libraries that IREE links in: the kernel's IR is right.",
        culprit=culprit,
        findings=(finding,),
        explanation=(why,),
        evidence=Evidence(excerpt="", command=alone.command, why_no_diff=_NO_DIFF),
        files={**alone.files, "before.mlir": evidence.readable(facts.reader, alone.job.source)},
        passes=pass_statuses(passes, {}, {index: "culprit"}),
    )


def _is_wrong_every_time(search: Search, finding: Finding, alone: Harnessed) -> bool:
    try:
        for _ in range(_RUNS):
            again = search.facts.reader.ask(CompareValues(search.reference, alone.run())).finding
            if again is None or not again.same_as(finding):
                return False
    except (HarnessError, ReaderError):
        return False
    return True
