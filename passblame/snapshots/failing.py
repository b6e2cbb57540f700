"""Names the pass that crashed, got stuck or reported an error."""

from dataclasses import dataclass

from passblame.process import Ending
from passblame.snapshots.dumping import EXECUTABLE_PHASES, dump_executable, dump_phase, failure_site
from passblame.snapshots.passes import PassList
from passblame.snapshots.phases import Compilation
from passblame.snapshots.site import Site, Undecided
from passblame.verdict import Failure


@dataclass(frozen=True)
class FailingPass:
    passes: PassList
    index: int
    """The step that failed. `passes.snapshot(index - 1)` is the IR that it was given."""
    failure: Failure


def find_failing_pass(compilation: Compilation) -> FailingPass | Undecided:
    """The innermost pass of the module's own pipeline in which the compile failed."""
    if compilation.finished.ending is Ending.OK:
        raise ValueError("the compile did not fail")
    site = failure_site(compilation)
    if isinstance(site, Undecided):
        return site
    phase = site.segment.phase
    if site.executable and phase in EXECUTABLE_PHASES[1:]:
        failing = failing_step(dump_executable(compilation, site.executable), site)
        if isinstance(failing, FailingPass):
            return failing
    return failing_step(dump_phase(compilation, phase), site)


def failing_step(passes: PassList, site: Site) -> FailingPass | Undecided:
    if passes.steps and passes.steps[-1].failed:
        return FailingPass(passes, len(passes.steps) - 1, site.failure)
    name = site.until_in_executable.pass_name
    reason = f"the compile failed in {name}, but a second run did not get as far to dump its input"
    return Undecided(reason, site.failure)
