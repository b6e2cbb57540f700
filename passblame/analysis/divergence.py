"""Whether the host program goes wrong for good, and in which pass."""

from dataclasses import replace

from passblame.analysis.accusing import conclusion_of
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.criteria import Criterion, can_explain, criterion_for
from passblame.analysis.facts import Facts
from passblame.analysis.oracles import ChecksOracle
from passblame.analysis.timelines import Passes
from passblame.analysis.values.miscomputing import culprit_before
from passblame.compiler.phases import Phase
from passblame.model.checked import Weighed
from passblame.model.findings import CONFLICT, Kind
from passblame.search.blame import Blamed, Suspects, blame, locate


def does_the_host_explain_the_run(facts: Facts) -> Conclusion | None:
    _, seen = first_bad_phase(facts, criterion_for(facts.run))
    explains = any(can_explain(weighed.finding, facts.run) for weighed in seen)
    return does_the_host_go_wrong(facts) if explains else None


def does_the_host_go_wrong(facts: Facts) -> Conclusion | None:
    return blame_host(facts, criterion_for(facts.run))


def first_bad_phase(facts: Facts, criterion: Criterion) -> tuple[Phase | None, list[Weighed]]:
    """Where the fault that reaches the last snapshot first shows, and as what."""
    if not facts.phases:
        return None, []
    boundary, _ = locate(facts.timeline, ChecksOracle(facts.checker.check, criterion))
    if boundary is None:
        return None, []
    phase = list(facts.phases)[boundary.first_bad + 1]
    return phase, criterion.counted(facts.phases[phase])


def blame_host(facts: Facts, criterion: Criterion) -> Conclusion | None:
    phase, seen = first_bad_phase(facts, criterion)
    if phase is None:
        return None
    oracle = ChecksOracle(facts.checker.check, criterion, seen[0])
    found = blame(facts.timeline, oracle)
    assert found, "a phase is bad"
    found = _lost_dependency(found, oracle) or found
    later = f"By the end of the {phase} phase, {seen[0].finding.message}."
    before = found.timeline.snapshot(found.index - 1) if isinstance(found, Blamed) else None
    if before and (earlier := culprit_before(facts, before)):
        return replace(earlier, notes=(*earlier.notes, f"{later} That may be a second fault."))
    conclusion = conclusion_of(facts.reader, found)
    if conclusion.findings[0].message == seen[0].finding.message:
        return conclusion
    return replace(conclusion, explanation=(*conclusion.explanation, later))


def _lost_dependency(found: Blamed | Suspects, oracle: ChecksOracle) -> Blamed | Suspects | None:
    """Looks for an earlier pass that removed a dependency on an update.

    The pass that then lets two commands race, or removes the update as unused, is right. The loss
    does not show while buffers are updated in place, so the earlier passes are checked with each
    value as a copy.
    """
    if not isinstance(found, Blamed) or not isinstance(found.timeline, Passes) or found.index < 1:
        return None
    earlier = replace(found.timeline.until(found.index - 1), by_value=True)
    before, after = earlier.snapshot(found.index - 1), found.timeline.snapshot(found.index)
    if any(finding.rule == CONFLICT for finding in found.bad.findings):
        # Commands that are concurrent already may update parts of one value side by side.
        lost = b".concurrent" not in before.path.read_bytes()
    else:
        # The pass that gives the values their places has to keep every update in place.
        lost = (
            found.bad.findings[0].kind is Kind.BINDING_CONTENTS
            and found.timeline.snapshot(found.index - 1).in_place
            and b"stream.async." in after.path.read_bytes()
            and found.bad.came_back_in(oracle.judge(before))
        )
    return blame(earlier, oracle) if lost else None
