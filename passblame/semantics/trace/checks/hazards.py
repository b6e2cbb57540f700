"""Two commands that may run at the same time do not conflict, and results are waited for."""

from collections import defaultdict

from passblame.model.checked import Weight
from passblame.model.findings import CONFLICT, Finding, Kind, Picture, Span
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.events import Output, Timing, Touch
from passblame.semantics.trace.values import Storage
from passblame.semantics.trace.words import counted

KIND = Kind.BINDING_CONTENTS
# How many earlier accesses of a buffer each one is compared with, which keeps the check linear.
_LOOK_BACK = 64


def finished_before(earlier: Timing, later: Timing) -> bool:
    """For moments in program order that are not in one submission."""
    return earlier.submission is None or bool(later.after >> earlier.submission & 1)


def check(context: Context) -> None:
    reads: dict[Storage, list[Touch]] = defaultdict(list)
    writes: dict[Storage, list[Touch]] = defaultdict(list)
    for touch in context.trace.memory:
        if not isinstance(touch, Touch) or not touch.exact:
            continue
        rivals = writes[touch.buffer][-_LOOK_BACK:]
        if touch.write:
            rivals += reads[touch.buffer][-_LOOK_BACK:]
        for earlier in rivals:
            if earlier.start < touch.end and touch.start < earlier.end:
                _check_pair(context, earlier, touch)
        (writes if touch.write else reads)[touch.buffer].append(touch)
    for output in context.trace.outputs.values():
        if isinstance(output, Output):
            _check_result(context, output, writes)


def _check_result(context: Context, output: Output, writes: dict[Storage, list[Touch]]) -> None:
    view, moment = output.view, output.returned
    if view is None or moment is None or context.trace.blind:
        return
    for write in reversed(writes[view.buffer][-_LOOK_BACK:]):
        overlaps = write.start < view.offset + view.size and view.offset < write.end
        if overlaps and not finished_before(write.moment, moment):
            # A queue that keeps its order makes a wait for a later submission good enough.
            later = moment.after >> (write.moment.submission or 0)
            weight = Weight.LATENT if later else Weight.FIRM
            context.report(output.export or output.op, _unawaited(output, write), weight)
            return


def _unawaited(output: Output, write: Touch) -> Finding:
    return Finding(
        KIND,
        output.what,
        f"a wait for {write.actor}",
        "no wait",
        "a result is read as soon as the function returns, or signals its fence",
        f"{output.what} is returned while {write.actor} may still be writing it",
        rule="result-not-awaited",
    )


def _check_pair(context: Context, earlier: Touch, later: Touch) -> None:
    first, second = earlier.moment, later.moment
    if earlier.launch is not None and earlier.launch is later.launch:
        # An elementwise kernel gets away with this, so it takes a failing run to count.
        if earlier.window is not later.window and earlier.write != later.write:
            why = "the workgroups of a dispatch run in any order"
            context.report(later.op, _conflict(earlier, later, why), Weight.SUSPECT)
    elif first.submission != second.submission:
        if not finished_before(first, second):
            why = "the later submission does not wait for the earlier one"
            context.report(later.op, _conflict(earlier, later, why), Weight.LATENT)
    elif first.wave is not None and first.wave == second.wave and first.lane != second.lane:
        context.report(later.op, _conflict(earlier, later, "no barrier lies between them"))


def _conflict(earlier: Touch, later: Touch, why: str) -> Finding:
    start, end = max(earlier.start, later.start), min(earlier.end, later.end)
    first, second = ("writes" if touch.write else "reads" for touch in (earlier, later))
    spans = (
        Span("needed", f"{earlier.actor} {first}", earlier.start, earlier.end),
        Span("bound", f"{later.actor} {second}", later.start, later.end),
    )
    window = later.window or earlier.window
    count = 8 * (end - start) // window.type.bits if window and window.type.bits else 0
    shared = counted(count, "element") if count else counted(end - start, "byte")
    if earlier.launch and earlier.launch is later.launch and earlier.window:
        rival = f"it also {first} through binding {earlier.window.binding}"
    else:
        other = earlier.actor if earlier.actor != later.actor else "another one"
        rival = f"{other} may be {'writing' if earlier.write else 'reading'} at the same time"
    return Finding(
        KIND,
        later.what,
        0,
        end - start,
        f"{earlier.what} and {later.what} share bytes [{start}, {end}) of {later.buffer.name}, "
        f"and {why}",
        f"{later.actor} {second} {shared} that {rival}",
        unit="shared bytes",
        picture=Picture("buffer", later.buffer.size, "bytes", spans, wrong=(start, end)),
        rule=CONFLICT,
    )
