"""Finds where in its pipeline a compile crashed, got stuck or reported an error."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from passblame.compiler.snapshots.banners import between_dumps, read_log
from passblame.compiler.snapshots.diagnostics import BACKEND_ERROR, compile_failure, obstacle
from passblame.compiler.snapshots.irtext import EXECUTABLE
from passblame.compiler.snapshots.outline import PassEvent, outline, unfinished
from passblame.compiler.snapshots.printed import Printed, read_printed
from passblame.compiler.snapshots.segment import Execution, Log, Segment, patience
from passblame.sandbox import Ending, Finished
from passblame.verdict import Failure

ATTEMPTS = 5
"""How often to try for a failure that may come only some of the time."""
RATE_SECONDS = 10.0


@dataclass(frozen=True)
class Undecided:
    """The failure cannot be laid at one pass's door."""

    reason: str
    failure: Failure | None = None
    """None where it is this machine's, or passblame's own."""
    words: tuple[str, ...] = ()
    """The first lines that the tools printed of such a one."""


@dataclass(frozen=True)
class FailureSite:
    segment: Segment
    """It ends where the failing pass starts."""
    failure: Failure
    executable: str | None
    until_in_executable: Execution
    """The same start, counted over the passes of that executable only."""
    printed: Printed
    """By the failing pass itself."""


def find_site(
    finished: Finished, routes: Iterable[Segment], rerun: Callable[[], Finished]
) -> FailureSite | Undecided:
    """Tries each route until one fails as `finished` did. `rerun` repeats that very run."""
    if finished.ending is Ending.LIMIT:
        return _limit(finished)
    failure = compile_failure(finished)
    if lack := obstacle(finished):
        words = tuple((failure.output or "").splitlines()[:2])
        return Undecided(f"the compile cannot be done here, since {lack}", None, words)
    crash = finished.ending is Ending.CRASH
    for route in routes:
        segment = replace(route, may_hang=finished.ending is Ending.TIMEOUT)
        from_source = segment.source == segment.job.source
        for attempt in range(ATTEMPTS if crash or from_source else 1):
            events, log = outline(segment, changes_only=False)
            ending = log.finished.ending
            if ending is Ending.LIMIT:
                return _limit(log.finished)
            if segment.may_hang:
                return _stuck(segment, events, log)
            if ending is Ending.TIMEOUT:
                return Undecided("the time ran out in the search for the failing pass", failure)
            if ending is Ending.OK:
                continue
            # Another failure on a route that went astray is not the one that was reported. From
            # the source it is: threads only decide which of several failing kernels comes first.
            again = compile_failure(log.finished)
            if again.signature == failure.signature or from_source:
                failure = failure if again.signature == failure.signature else again
                rated = _rated(failure, rerun) if crash or attempt else failure
                return _site(segment, events, log, rated)
            break
    reason = "the compile does not fail again without threads, so no pass can be named"
    return Undecided(reason, _rated(failure, rerun))


def _rated(failure: Failure, rerun: Callable[[], Finished]) -> Failure:
    """Counts how often the failure comes, the first time included."""
    failed = attempts = 1
    deadline = time.monotonic() + RATE_SECONDS
    while attempts < ATTEMPTS and time.monotonic() < deadline:
        ending = rerun().ending
        if ending in (Ending.TIMEOUT, Ending.LIMIT):
            break
        attempts += 1
        failed += ending is not Ending.OK
    return failure.model_copy(update={"failed": failed, "attempts": attempts})


def _limit(finished: Finished) -> Undecided:
    return Undecided(f"the compile hit one of passblame's own limits: {finished.detail}")


def _stuck(segment: Segment, events: Sequence[PassEvent], log: Log) -> FailureSite | Undecided:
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
    return _site(segment, events, log, failure)


def _site(
    segment: Segment, events: Sequence[PassEvent], log: Log, failure: Failure
) -> FailureSite | Undecided:
    if log.finished.status == 0:
        events = events[: _dumps_before_the_error(log)]
    stack = unfinished(events)
    if not stack and failure.kind == "hang":
        return Undecided("the time ran out outside any pass, such as in reading the module")
    if not stack:
        return Undecided("the compiler fails outside any pass", failure)
    name = events[stack[-1]].banner.pass_name
    own = replace(log.finished, stderr=_printed_since(log, stack[-1]))
    # A replay has neither the errors of enclosing passes, nor those that earlier ones got over.
    alone = compile_failure(own) if failure.kind == "error" else failure
    printed = read_printed(own.stderr)
    if printed.errors:
        failure = failure.model_copy(update={"message": alone.message, "output": alone.output})

    def execution(first: int) -> Execution:
        banners = (event.banner for event in events[first : stack[-1] + 1])
        count = sum(banner.before and banner.pass_name == name for banner in banners)
        return Execution(name, count, alone)

    outer = next((start for start in stack if events[start].op_name == EXECUTABLE), None)
    executable = events[outer].symbol if outer is not None else None
    return FailureSite(
        replace(segment, until=execution(0)), failure, executable, execution(outer or 0), printed
    )


def _printed_since(log: Log, start: int) -> str:
    """From the start of a pass to the first failure."""
    entry = log.entries[start]
    later = [dump for dump in read_log(entry.log) if dump.start > entry.start]
    failed = next((n for n, dump in enumerate(later) if dump.banner.failed), None)
    if failed is None:
        return between_dumps(entry.log, later, entry.end)
    return between_dumps(entry.log, later[: failed + 1], entry.end, to_end=False)


def _dumps_before_the_error(log: Log) -> int:
    """For a compile that goes on after its error."""
    for number, (dump, following) in enumerate(pairwise(log.entries), 1):
        if BACKEND_ERROR.search(between_dumps(dump.log, [following], dump.end, to_end=False)):
            return number
    return len(log.entries)
