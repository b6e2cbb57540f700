"""Two commands that may run at the same time do not conflict."""

from collections import defaultdict

from passblame.model.checked import Weight
from passblame.model.findings import CONFLICT, Finding, Kind, Picture, Span
from passblame.semantics.trace.checks.context import Context
from passblame.semantics.trace.events import Timing, Touch
from passblame.semantics.trace.values import Storage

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


def _check_pair(context: Context, earlier: Touch, later: Touch) -> None:
    first, second = earlier.moment, later.moment
    if earlier.launch is not None and earlier.launch is later.launch:
        # An elementwise kernel gets away with this, so it takes a failing run to count.
        if earlier.window is not later.window and earlier.write != later.write:
            context.report(later.op, _conflict(earlier, later, "in one dispatch"), Weight.SUSPECT)
    elif first.submission != second.submission:
        if not finished_before(first, second):
            why = "with no wait between their submissions"
            context.report(later.op, _conflict(earlier, later, why), Weight.LATENT)
    elif first.wave is not None and first.wave == second.wave and first.lane != second.lane:
        context.report(later.op, _conflict(earlier, later, "with no barrier between them"))


def _conflict(earlier: Touch, later: Touch, why: str) -> Finding:
    start, end = max(earlier.start, later.start), min(earlier.end, later.end)
    first, second = ("writes" if touch.write else "reads" for touch in (earlier, later))
    spans = (
        Span("needed", f"{earlier.what} {first}", earlier.start, earlier.end),
        Span("bound", f"{later.what} {second}", later.start, later.end),
    )
    return Finding(
        KIND,
        later.what,
        0,
        end - start,
        "accesses that may run at the same time share no bytes, unless both only read",
        f"{later.what} {second} bytes [{start}, {end}) of {later.buffer.name} while "
        f"{earlier.what} {first} them, {why}",
        unit="shared bytes",
        picture=Picture("buffer", later.buffer.size, "bytes", spans),
        rule=CONFLICT,
    )
