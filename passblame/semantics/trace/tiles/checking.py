"""Runs the checks on one kernel under one launch."""

from dataclasses import dataclass

from passblame.model.checked import Weight
from passblame.model.findings import Kind
from passblame.model.questions import Lowering
from passblame.semantics.trace.checks.context import Results
from passblame.semantics.trace.exports import Kernel
from passblame.semantics.trace.tiles.body import Body
from passblame.semantics.trace.tiles.counts import Tiles, count_of, tiles_of
from passblame.semantics.trace.tiles.cover import check_cover
from passblame.semantics.trace.tiles.launches import Work
from passblame.semantics.trace.tiles.limits import check_limits
from passblame.semantics.trace.tiles.point import Count, Given, UnknownError
from passblame.semantics.trace.tiles.reach import check_placeholder, check_reach
from passblame.semantics.trace.tiles.slices import check_fits, check_slices, count_gathers
from passblame.semantics.trace.tiles.subject import Subject


@dataclass(frozen=True)
class Counted:
    count: Count | None = None
    tiles: Tiles | None = None
    note: str | None = None


def check_kernel(
    kernel: Kernel, body: Body, form: Lowering, tiled: Body | None, work: Work, results: Results
) -> Counted:
    """`tiled` is the kernel while it had its workgroup loops, if they are gone from `body`."""
    given = Given(work.constants, work.workload)
    # A workgroup loop is right for any count, and so is a kernel that is yet to get one.
    counts = not body.foralls and (body.uses_ids or form is Lowering.DISTRIBUTED)
    try:
        count = count_of(kernel, body, given) if counts else None
        # Before 3.7, some pipelines tile by workgroup ids at once, and leave no loop to count.
        tiles = tiles_of(tiled, given) if tiled and not tiled.uses_ids else None
        subject = Subject(kernel, body, work, count, results)
        if count is None:
            check_placeholder(subject)
            if body.uses_ids:
                return Counted(tiles=tiles)
        if form is Lowering.TILED:
            check_fits(subject)
            check_cover(subject)
            count_gathers(subject)
        note = None
        if count is not None:
            check_limits(subject, count, tiles)
            note = check_reach(subject, count, tiles)
        # Later on, a slice may overhang on purpose and be read under a mask.
        check_slices(subject, Weight.FIRM if form is Lowering.TILED else Weight.SUSPECT)
    except UnknownError as error:
        results.unsure(Kind.WORKGROUP_COUNT, str(error))
        return Counted()
    return Counted(count, tiles, note)
