"""Runs the checks on one kernel under one launch."""

from dataclasses import dataclass

from passblame.checks.context import Results
from passblame.evaluator.exports import Kernel
from passblame.findings import Kind
from passblame.kernels.body import Body
from passblame.kernels.counts import Tiles, count_of, tiles_of
from passblame.kernels.cover import check_cover
from passblame.kernels.launches import Work
from passblame.kernels.limits import check_limits
from passblame.kernels.point import Count, Given, UnknownError
from passblame.kernels.questions import Form
from passblame.kernels.reach import check_placeholder, check_reach
from passblame.kernels.slices import check_fits, check_slices
from passblame.kernels.subject import Subject
from passblame.reader.questions import Weight


@dataclass(frozen=True)
class Judged:
    count: Count | None = None
    tiles: Tiles | None = None
    note: str | None = None


def judge(
    kernel: Kernel, body: Body, form: Form, tiled: Body | None, work: Work, results: Results
) -> Judged:
    """`tiled` is the kernel while it had its workgroup loops, if they are gone from `body`."""
    given = Given(work.constants, work.workload)
    # A workgroup loop is right for any count, and so is a kernel that is yet to get one.
    counts = not body.foralls and (body.uses_ids or form is Form.DISTRIBUTED)
    try:
        count = count_of(kernel, body, given) if counts else None
        # Before 3.7, some pipelines tile by workgroup ids at once, and leave no loop to count.
        tiles = tiles_of(tiled, given) if tiled and not tiled.uses_ids else None
        subject = Subject(kernel, body, work, count, results)
        if count is None:
            check_placeholder(subject)
            if body.uses_ids:
                return Judged(tiles=tiles)
        if form is Form.TILED:
            check_fits(subject)
            check_cover(subject)
        note = None
        if count is not None:
            check_limits(subject, count, tiles)
            note = check_reach(subject, count, tiles)
        # Later on, a slice may overhang on purpose and be read under a mask.
        check_slices(subject, Weight.FIRM if form is Form.TILED else Weight.SUSPECT)
    except UnknownError as error:
        results.unsure(Kind.WORKGROUP_COUNT, str(error))
        return Judged()
    return Judged(count, tiles, note)
