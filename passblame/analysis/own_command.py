"""Holds passblame's compile against the reporter's own command, if flags were dropped."""

from dataclasses import replace

from passblame.analysis.conclusion import Conclusion
from passblame.compiler.flags import name_of
from passblame.compiler.job import Job
from passblame.compiler.snapshots import Compilation
from passblame.compiler.snapshots.diagnostics import compile_failure, rejected_flags
from passblame.compiler.snapshots.site import ATTEMPTS
from passblame.sandbox import Ending
from passblame.verdict import Outcome

# These only make the compiler do less, and no snapshots can be taken under them.
_NEVER_KEPT = ("compile-to", "split-input-file")


def with_flags_that_fail(compilation: Compilation) -> Job | None:
    """The job with its dropped flags back, if it takes them to make the compile fail."""
    job = compilation.job
    flags = [flag for flag in job.withheld if name_of(flag) not in _NEVER_KEPT]
    if compilation.finished.ending is not Ending.OK or not flags:
        return None
    theirs = compilation.rerun(*flags)
    # A flag that only this release lacks did no harm when it was dropped.
    if theirs.ending not in (Ending.ERROR, Ending.CRASH) or rejected_flags(theirs):
        return None
    names = [f"--{name_of(flag)}" for flag in flags]
    notes = [note for note in job.notes if not any(f" {name}:" in note for name in names)]
    notes.append(f"The compile fails only with {', '.join(names)}. Its files are not kept.")
    return replace(job, flags=(*job.flags, *flags), withheld=(), notes=tuple(notes))


def our_own_failure(compilation: Compilation) -> Conclusion | None:
    """For a compile that fails only because passblame dropped a flag."""
    ending, withheld = compilation.finished.ending, compilation.job.withheld
    if ending is Ending.OK or not withheld:
        return None
    ours = compile_failure(compilation.finished)
    # A crash may stay away by luck.
    for _ in range(ATTEMPTS if ending is Ending.CRASH else 1):
        theirs = compilation.rerun(*withheld)
        if theirs.ending is not Ending.OK:
            break
    if theirs.ending is Ending.OK:
        result = "Your command compiles"
    elif compilation.phases or rejected_flags(theirs):
        return None
    elif compile_failure(theirs).signature != ours.signature:
        result = f"Your command fails in another way ({compile_failure(theirs).message})"
    else:
        return None
    names = ", ".join(f"--{name_of(flag)}" for flag in withheld)
    return Conclusion(
        Outcome.INCONCLUSIVE,
        f"{result}, and passblame cannot analyse it: without {names}, which it drops, "
        "the compile fails.",
        remedy=f"Give a module that goes through all phases without {names}.",
        explanation=(f"That failure is: {ours.message.rstrip('.')}.",),
    )
