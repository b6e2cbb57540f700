"""Names the pass that crashed, got stuck or reported an error."""

import re
from dataclasses import dataclass

from passblame.compiler.snapshots.passes import PassList
from passblame.compiler.snapshots.printed import Printed
from passblame.compiler.snapshots.site import FailureSite, Undecided
from passblame.verdict import Failure


@dataclass(frozen=True)
class FailingPass:
    passes: PassList
    index: int
    """The step that failed. `passes.snapshot(index - 1)` is the IR that it was given."""
    failure: Failure
    printed: Printed = Printed()  # noqa: RUF009
    """By the pass itself, and not by those around it."""

    @property
    def op(self) -> str | None:
        """The op that the error objects to. MLIR starts such an error with the op's name."""
        errors = self.printed.errors if self.failure.kind == "error" else ()
        named = re.match(r"'([\w.]+)' op ", errors[0].text) if errors else None
        return named[1] if named else None


def failing_step(passes: PassList, site: FailureSite) -> FailingPass | Undecided:
    if passes.steps and passes.steps[-1].failed:
        return FailingPass(passes, len(passes.steps) - 1, site.failure, site.printed)
    name = site.until_in_executable.pass_name
    reason = f"the compile failed in {name}, but a second run did not get as far to dump its input"
    return Undecided(reason, site.failure)
