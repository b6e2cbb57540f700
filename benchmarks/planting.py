"""Changes the result of one pass in a real compile, and carries the change on to a module."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path
from unittest.mock import patch

from passblame import Verdict
from passblame.analysis import analyse_job
from passblame.compiler.flags import with_flags
from passblame.compiler.phases import PHASES, TRANSLATION, Phase
from passblame.compiler.snapshots import (
    Compilation,
    Dumps,
    PassList,
    Replay,
    compile_with_phases,
    replay,
)
from passblame.compiler.snapshots.compilation import fresh_folder
from passblame.compiler.snapshots.irtext import EXECUTABLE, ModuleText

_DRAWS = 12
_BARRIER = re.compile(r'"(?![\w.]*sched)[\w.]*[bB]arrier\w*"\(|s_barrier')
_PLACE = re.compile(r" loc\(.*\)$")

Mutation = Callable[[str], tuple[str, str] | None]
"""From a snapshot to the changed one and what was changed, if it has something to change."""


class Planted(PassList):
    """The healthy list, with other snapshots from some step on."""

    def __init__(self, healthy: PassList) -> None:
        super().__init__(healthy.job, healthy.snapshot(-1), healthy.places, healthy.starts_in_place)
        self.changed: dict[int, Path] = {}

    def snapshot(self, index: int) -> Path:
        return self.changed.get(index) or super().snapshot(index)


def replay_as_planted(passes: PassList, index: int) -> Replay:
    """The pass that has the fault makes it again, as a really faulty one would."""
    replayed = replay(passes, index)
    if isinstance(passes, Planted) and index == min(passes.changed):
        return replace(replayed, after=passes.changed[index], faithful=True)
    return replayed


def _edited_alike(healthy: PassList, planted: Planted, index: int) -> Path | None:
    """For a pass that iree-opt cannot run, and that changes a line here and there in place."""
    old, new, text = (
        passes.snapshot(at).read_text()
        for passes, at in ((healthy, index - 1), (healthy, index), (planted, index - 1))
    )
    if old.count("\n") != new.count("\n"):
        return None
    for lines in zip(old.splitlines(), new.splitlines(), strict=True):
        before, after = (_PLACE.sub("", line).strip() for line in lines)
        if before != after and text.count(before) != 1:
            return None
        text = text.replace(before, after)
    path = fresh_folder(healthy.job, "planted") / "edited.mlir"
    path.write_text(text)
    return path


def carried(healthy: PassList, index: int, text: str) -> Planted | None:
    planted = Planted(healthy)
    planted.changed[index] = fresh_folder(healthy.job, "planted") / "planted.mlir"
    planted.changed[index].write_text(text)
    for later in range(index + 1, len(healthy.steps)):
        try:
            after = replay(planted, later).after
        except IndexError:  # The op that the pass ran on is gone.
            return None
        if (after := after or _edited_alike(healthy, planted, later)) is None:
            return None
        planted.changed[later] = after
    return planted


def _loses_a_barrier_later(planted: Planted) -> bool:
    """Of two passes that each remove a barrier, either may be the one that makes a race."""
    counts = [len(_BARRIER.findall(path.read_text())) for path in planted.changed.values()]
    return any(after < before for before, after in pairwise(counts))


def finished(healthy: Compilation, phase: Phase, end: Path) -> Compilation | None:
    """The compile, with `end` as the snapshot after the phase."""
    job = healthy.job
    flags = with_flags(job.flags, [f"--compile-from={phase}"])
    watched = list({dump.pass_name: None for dump in healthy.watched})
    rest = compile_with_phases(replace(job, source=end, flags=flags), watch_after=watched)
    if rest.module is None:
        return None
    earlier = {name: healthy.phases[name] for name in PHASES[: PHASES.index(phase)]}
    translated = PHASES.index(phase) >= PHASES.index(Phase.EXECUTABLE_TARGETS)
    return replace(
        healthy,
        phases={**earlier, phase: end, **rest.phases},
        module=rest.module,
        ordinals=rest.ordinals or healthy.ordinals,
        watched=healthy.watched if translated else rest.watched,
        folder=rest.folder,
    )


def with_kernel(healthy: Compilation, name: str, passes: Planted) -> Compilation | None:
    whole = ModuleText(healthy.phases[Phase.EXECUTABLE_TARGETS].read_text())
    alone = ModuleText(passes.snapshot(len(passes.steps) - 1).read_text())
    kernel = next(op for op in alone.top.children if op.name == EXECUTABLE)
    position = [op.symbol for op in whole.top.children].index(name)
    whole.replace((position,), alone.expand(kernel.text))
    end = fresh_folder(healthy.job, "planted") / "end.mlir"
    end.write_text(whole.text)
    watched = [dump for dump in healthy.watched if dump.executable != name]
    for dump in (dump for dump in healthy.watched if dump.executable == name):
        steps = [i for i, step in enumerate(passes.steps) if step.pass_name == dump.pass_name]
        # A pass that changed nothing is no step, and has left the kernel as tiling would find it.
        configured = [i for i, s in enumerate(passes.steps) if s.phase == TRANSLATION[0]]
        module = ModuleText(passes.snapshot((steps or configured or [-1])[-1]).read_text())
        *_, innermost = (op for _, op in module.top.walk() if op.name == dump.op_name)
        watched.append(replace(dump, text=module.expand(innermost.text)))
    return finished(replace(healthy, watched=watched), Phase.EXECUTABLE_TARGETS, end)


@dataclass(frozen=True)
class Change:
    dumps: Dumps
    """Of the compile that has the change."""
    what: str
    blame: tuple[str, Phase, int]
    """The pass, its phase and its run."""

    def verdict(self) -> Verdict:
        with patch("passblame.analysis.timelines.replay", replay_as_planted):
            return analyse_job(self.dumps.compilation.job, self.dumps).verdict


def changes(
    healthy: Compilation, phases: tuple[Phase, ...], mutation: Mutation, rng: random.Random
) -> Iterator[Change]:
    """Each in one pass of one phase of the host, or of the phases that translate a kernel."""
    kernel = phases[0] in TRANSLATION
    executables = sorted({dump.executable for dump in healthy.watched if dump.executable})
    if kernel and not executables:
        return
    name = rng.choice(executables) if kernel else ""
    passes = Dumps(healthy).executable(name) if kernel else Dumps(healthy).phase(phases[0])
    steps = [index for index, step in enumerate(passes.steps) if step.phase in phases]
    rng.shuffle(steps)
    texts = ((index, mutation(passes.snapshot(index).read_text())) for index in steps)
    for index, (text, what) in islice(((i, made) for i, made in texts if made), _DRAWS):
        step, planted = passes.steps[index], carried(passes, index, text)
        if planted is None or (what.startswith("barrier") and _loses_a_barrier_later(planted)):
            continue
        end = planted.snapshot(len(passes.steps) - 1)
        faulty = (
            with_kernel(healthy, name, planted) if kernel else finished(healthy, step.phase, end)
        )
        # A later pass may fold the change away.
        if faulty is None or faulty.module.read_bytes() == healthy.module.read_bytes():
            continue
        dumps = Dumps(faulty)
        (dumps._executables if kernel else dumps._phases)[name or (step.phase, False)] = planted
        yield Change(dumps, what, (step.pass_name, step.phase, passes.run_of(index)))
