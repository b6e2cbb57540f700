"""Bisects the passes of a kernel, together with those of the kernels that encode its operands."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from passblame.analysis.timelines import Passes
from passblame.analysis.values.searching import ProgramOf, Search
from passblame.model.judgements import Bad, Good, Judgement, Unknown
from passblame.model.scenario import Snapshot
from passblame.model.values import Program, WrongDispatch
from passblame.search.blame import Blamed, Doubt, Suspects

Found = tuple[Blamed | Suspects | None, ProgramOf]
_ENCODED = re.compile(rb'"hal\.interface\.binding\.subspan".*(#iree_encoding\.|#encoding\d*>)')


class Group:
    """Kernels that share a tensor must take on its layout at the same moment.

    Before that step and after it, each can go through its passes while the others wait.
    """

    def __init__(self, search: Search, wrong: WrongDispatch) -> None:
        self._search, self._wrong = search, wrong
        stop = None if wrong.step is None else wrong.step + 1
        dumped = search.facts.dumps.executable
        self._passes = {name: Passes(dumped(name), stop=stop) for name in wrong.executables}
        several = len(self._passes) > 1
        self._layouts = {
            name: _laid_out_at(own) if several else -1 for name, own in self._passes.items()
        }

    def blame(self) -> Found:
        """Nothing is found if every last snapshot is good."""
        if len(self._passes) > 1 and (found := self._up_to_the_layouts()):
            return found
        hidden: Found | None = None
        for name, passes in reversed(self._passes.items()):
            program_of = partial(self._program, name, self._at(0), self._layouts[name])
            if blamed := self._search.blame(passes, program_of):
                return blamed, program_of
            hidden = hidden or self._unknown_end(passes, program_of)
        return hidden or (None, self._search.oracle.program_of)

    def _up_to_the_layouts(self) -> Found | None:
        before, after = self._at(-1), self._at(0)
        if not isinstance(bad := self._judge(after), Bad):
            return None
        earlier = self._judge(before)
        for name, passes in self._passes.items() if isinstance(earlier, Bad) else ():
            starts = {other: own.snapshot(-1).path for other, own in self._passes.items()}
            program_of = partial(self._program, name, starts, -1)
            if found := self._search.blame(passes.until(self._layouts[name] - 1), program_of):
                return found, program_of
        # No one of them can be told from the others, so the one that computes most is shown.
        name = max(before, key=lambda own: before[own].read_bytes().count(b'"arith.'))
        passes, index = self._passes[name], self._layouts[name]

        def together(snapshot: Snapshot) -> Program:
            return self._program(name, before if snapshot.step < index else after, -1, snapshot)

        judgements, only = {index - 1: earlier, index: bad}, range(index, index + 1)
        if not isinstance(earlier, Good):
            reason = earlier.reason if isinstance(earlier, Unknown) else ""
            return Suspects(
                passes, range(index + 1), bad, judgements, Doubt.HIDDEN, reason
            ), together
        replays = {other: own.replay(self._layouts[other]) for other, own in self._passes.items()}
        paths = {other: one.path for other, one in replays.items() if isinstance(one, Snapshot)}
        names = {own.steps[self._layouts[other]].pass_name for other, own in self._passes.items()}
        if len(paths) < len(replays) or len(names) > 1 or not bad.came_back_in(self._judge(paths)):
            return Suspects(passes, only, bad, judgements, Doubt.UNCONFIRMED), together
        oracle = self._search.oracle.on(together)
        return self._search.safeguarded(Blamed(passes, index, bad, judgements), oracle), together

    def _unknown_end(self, passes: Passes, program_of: ProgramOf) -> Found | None:
        oracle, last = self._search.oracle.on(program_of), len(passes.steps) - 1
        judgements: dict[int, Judgement] = {}
        for index in range(last, -2, -1):
            judgements[index] = oracle.judge(passes.snapshot(index))
            if isinstance(judgements[index], Good):
                break
        if index == last:
            return None
        first = judgements.get(index + 1, judgements[index])
        reason = first.reason if isinstance(first, Unknown) else ""
        bad, hidden = Bad((self._wrong.finding,)), range(index + 1, last + 1)
        return Suspects(passes, hidden, bad, judgements, Doubt.UNSEEN, reason), program_of

    def _at(self, shift: int) -> dict[str, Path]:
        steps = ((name, max(self._layouts[name] + shift, -1)) for name in self._passes)
        return {name: self._passes[name].snapshot(step).path for name, step in steps}

    def _judge(self, kernels: Mapping[str, Path]) -> Judgement:
        program = replace(self._search.reference.program, kernels=tuple(kernels.values()))
        return self._search.oracle.on(lambda _: program).judge(program.snapshot)

    def _program(
        self, name: str, others: Mapping[str, Path], earliest: int, snapshot: Snapshot
    ) -> Program:
        own = others[name] if snapshot.step < earliest else snapshot.path
        kernels = (*(path for other, path in others.items() if other != name), own)
        return replace(self._search.reference.program, kernels=kernels)


def _laid_out_at(passes: Passes) -> int:
    """The step after which none of its bindings has an encoding."""
    steps = range(len(passes.steps))
    return next((i for i in steps if not _ENCODED.search(passes.snapshot(i).path.read_bytes())), -1)
