"""Finds where in its pipeline a compile crashed, got stuck or reported an error."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from passblame.process import Ending, Finished
from passblame.snapshots.diagnostics import compile_failure
from passblame.snapshots.irtext import EXECUTABLE
from passblame.snapshots.outline import Event, outline, unfinished
from passblame.snapshots.segment import Execution, Log, Segment, patience
from passblame.verdict import Failure

CRASH_ATTEMPTS = 5


@dataclass(frozen=True)
class Undecided:
    """The failure cannot be laid at one pass's door."""

    reason: str
    failure: Failure | None = None


@dataclass(frozen=True)
class Site:
    segment: Segment
    """It ends where the failing pass starts."""
    failure: Failure
    executable: str | None
    until_in_executable: Execution
    """The same start, counted over the passes of that executable only."""


def find_site(finished: Finished, routes: Iterable[Segment]) -> Site | Undecided:
    """Tries each route until one fails as `finished` did."""
    if finished.ending is Ending.LIMIT:
        return _limit(finished)
    failure = compile_failure(finished)
    failed = attempts = 1
    for segment in routes:
        for _ in range(CRASH_ATTEMPTS if finished.ending is Ending.CRASH else 1):
            events, log = outline(segment, changes_only=False)
            if log.finished.ending is Ending.LIMIT:
                return _limit(log.finished)
            if log.finished.ending is Ending.TIMEOUT or finished.ending is Ending.TIMEOUT:
                return _stuck(segment, events, log)
            attempts += 1
            if log.finished.ending is Ending.OK:
                continue
            failed += 1
            # An error on a route that went astray is not the error that was reported.
            if finished.ending is log.finished.ending or segment.source == segment.job.source:
                return _site(segment, events, _rated(failure, failed, attempts))
    reason = "the compile does not fail again without threads, so no pass can be named"
    return Undecided(reason, _rated(failure, failed, attempts))


def _rated(failure: Failure, failed: int, attempts: int) -> Failure:
    if failure.kind != "crash":
        return failure
    return failure.model_copy(update={"failed": failed, "attempts": attempts})


def _limit(finished: Finished) -> Undecided:
    return Undecided(f"the compile hit one of passblame's own limits: {finished.detail}")


def _stuck(segment: Segment, events: Sequence[Event], log: Log) -> Site | Undecided:
    timeout = segment.job.tools.timeout
    if not log.stalled:
        return Undecided(
            f"the compile was still making progress when its {timeout:g} s ran out, "
            f"in the {segment.phase} phase; a longer timeout may let it finish"
        )
    message = (
        f"the compiler did not finish in {timeout:g} s, "
        f"and in a second run one pass had not ended after {patience(segment.job):g} s"
    )
    failure = compile_failure(log.finished).model_copy(update={"message": message})
    return _site(segment, events, failure)


def _site(segment: Segment, events: Sequence[Event], failure: Failure) -> Site | Undecided:
    stack = unfinished(events)
    if not stack:
        return Undecided("the compiler fails outside any pass", failure)
    name = events[stack[-1]].banner.pass_name

    def execution(first: int) -> Execution:
        banners = (event.banner for event in events[first : stack[-1] + 1])
        count = sum(banner.before and banner.pass_name == name for banner in banners)
        return Execution(name, count, failure)

    outer = next((start for start in stack if events[start].op_name == EXECUTABLE), None)
    executable = events[outer].symbol if outer is not None else None
    return Site(replace(segment, until=execution(0)), failure, executable, execution(outer or 0))
