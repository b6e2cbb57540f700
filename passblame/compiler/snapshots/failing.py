"""Names the pass that crashed, got stuck or reported an error."""

from dataclasses import dataclass

from passblame.compiler.snapshots.passes import PassList
from passblame.compiler.snapshots.site import FailureSite, Undecided
from passblame.verdict import Failure


@dataclass(frozen=True)
class FailingPass:
    passes: PassList
    index: int
    """The step that failed. `passes.snapshot(index - 1)` is the IR that it was given."""
    failure: Failure
    op: str | None = None
    """The op that the diagnostic objects to, if it names one."""


def failing_step(passes: PassList, site: FailureSite) -> FailingPass | Undecided:
    if passes.steps and passes.steps[-1].failed:
        return FailingPass(passes, len(passes.steps) - 1, site.failure, site.op)
    name = site.until_in_executable.pass_name
    reason = f"the compile failed in {name}, but a second run did not get as far to dump its input"
    return Undecided(reason, site.failure)
