"""The ways to run one phase of a compile again, cheapest first."""

from collections.abc import Iterator
from dataclasses import replace

from passblame.compiler.flags import with_flags
from passblame.compiler.phases import EXECUTABLE_PHASES, Phase, starting_phase
from passblame.compiler.snapshots.compilation import Compilation, is_elided
from passblame.compiler.snapshots.segment import Segment, resumed
from passblame.compiler.snapshots.source import source_snapshot


def routes(compilation: Compilation, phase: Phase) -> Iterator[Segment]:
    """Resuming from text loses elided data and the order of uses, so a route may go astray.

    The last one starts from the source, as the compile did.
    """
    job, flags = compilation.job, compilation.flags
    earlier = [name for name in compilation.phases if phase.comes_after(name)]
    start = compilation.phases[earlier[-1]] if earlier else source_snapshot(compilation)
    if earlier:
        segment = resumed(job, flags, phase, earlier[-1], start)
        yield segment
        if compilation.elided and is_elided(start):
            yield replace(segment, source=compilation.exact(earlier[-1], bytecode=True))
    # A compile that starts inside HAL also dumps the executable phases that it skips.
    first = starting_phase(flags)
    skipped = EXECUTABLE_PHASES.index(first) + 1 if first in EXECUTABLE_PHASES else 0
    bounded = with_flags(flags, [f"--compile-to={phase}"])
    dumped = len(earlier) + skipped if earlier else 0
    yield Segment(job, phase, "iree-compile", job.source, bounded, start, dumped)
