"""Runs one pass alone under `iree-opt`, on the snapshot before it."""

import math
import re
import shlex
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from passblame.compiler.flags import name_of, steers_passes
from passblame.compiler.snapshots.compilation import GENERIC, fresh_folder, local
from passblame.compiler.snapshots.diagnostics import as_failed, compile_failure, rejected_flags
from passblame.compiler.snapshots.irtext import (
    EXECUTABLE,
    MODULE,
    VARIANT,
    Address,
    ModuleText,
    canonical,
)
from passblame.compiler.snapshots.options import (
    Options,
    format_options,
    option_choices,
    options_in_pipeline,
    parse_options,
)
from passblame.compiler.snapshots.passes import PassList
from passblame.compiler.snapshots.segment import patience
from passblame.compiler.snapshots.site import ATTEMPTS
from passblame.sandbox import Ending, Finished

REPRODUCER = "reproducer.mlir"
SEARCH_SECONDS = 15.0
"""How long to go on guessing options that no dump states."""

_UNKNOWN_PASS = "does not refer to a registered pass"


@dataclass(frozen=True)
class Replay:
    command: str
    """For a shell, in the folder that holds the reproducer."""
    reproducer: Path
    after: Path | None
    """The whole module after the replay, if the pass succeeded."""
    finished: Finished | None
    note: str | None
    """Why the replay could not be done."""
    faithful: bool = False
    """It left the IR that the compiler's run of the pass left, or failed as that run did."""


@dataclass(frozen=True)
class _Attempt:
    options: Options
    flags: tuple[str, ...]
    finished: Finished
    after: str | None
    distance: float
    """How many lines differ from what the compiler made."""


def replay(passes: PassList, index: int) -> Replay:
    """Replays a step with the fewest flags that make it do what it did in the compiler."""
    return _Replayer(passes, index).replay()


class _Replayer:
    def __init__(self, passes: PassList, index: int) -> None:
        self._job = passes.job
        self._place = passes.places[index]
        self._step = self._place.step
        self._before = passes.snapshot(index - 1).read_text(errors="replace")
        self._addresses = [address for address, _ in self._place.targets]
        self._folder = fresh_folder(self._job, "replay")
        self._reproducer = self._folder / REPRODUCER
        self._reproducer.write_text(self._reduced())
        self._expected = self._lines(passes.snapshot(index).read_text(errors="replace"))
        until = self._place.recording.segment.until
        self._failure = until.failure if until and self._step.failed else None

    def replay(self) -> Replay:
        best = self._search()
        words = ["iree-opt", *best.flags, REPRODUCER]
        pipeline = f"--pass-pipeline={shlex.quote(self._pipeline(best.options))}"
        command = " ".join([words[0], pipeline, *map(shlex.quote, words[1:])])
        after = None
        if best.after is not None:
            after = self._folder / "after.mlir"
            after.write_text(best.after)
        note = self._note(best)
        return Replay(command, self._reproducer, after, best.finished, note, best.distance == 0)

    def _search(self) -> _Attempt:
        attempts = []
        for attempt in self._stated_attempts():
            attempts.append(attempt)
            if not attempt.distance or _is_final(attempt.finished):
                return attempt
        best = min(attempts, key=lambda attempt: attempt.distance)
        if self._step.options is None:
            best = self._guess_options(best)
        if self._failure and self._failure.kind == "crash":
            for _ in range(ATTEMPTS):
                best = self._attempt(best.options, best.flags) if best.distance else best
        return best

    def _stated_attempts(self) -> Iterator[_Attempt]:
        segment = self._place.recording.segment
        flags = tuple(flag for flag in segment.flags if steers_passes(flag))
        for options in self._stated_options():
            yield self._attempt(options, ())
            if flags:
                attempt = self._attempt(options, flags)
                flags = attempt.flags
                yield attempt if attempt.distance else self._without_needless_flags(attempt)

    def _stated_options(self) -> Iterator[Options]:
        if self._step.options is not None:
            yield parse_options(self._step.options)
        else:
            yield {}
            segment = self._place.recording.segment
            yield from filter(None, options_in_pipeline(segment, self._step.pass_name))

    def _without_needless_flags(self, attempt: _Attempt) -> _Attempt:
        if attempt.finished.ending is Ending.TIMEOUT:
            return attempt
        for flag in attempt.flags:
            fewer = self._attempt(attempt.options, [one for one in attempt.flags if one != flag])
            attempt = attempt if fewer.distance else fewer
        return attempt

    def _guess_options(self, best: _Attempt) -> _Attempt:
        """Changes one option at a time, and keeps what brings the result nearer the compiler's."""
        deadline = time.monotonic() + SEARCH_SECONDS
        choices = option_choices(self._job, self._step.pass_name, self._before)
        improved = True
        while improved:
            improved = False
            for name, value in ((name, one) for name, values in choices.items() for one in values):
                if not best.distance or time.monotonic() > deadline:
                    return best
                attempt = self._attempt({**best.options, name: value}, best.flags)
                if attempt.distance < best.distance:
                    best, improved = attempt, True
        return best

    def _attempt(self, options: Options, flags: Sequence[str]) -> _Attempt:
        output = self._folder / "output.mlir"
        arguments = [
            f"--pass-pipeline={self._pipeline(options)}",
            *flags,
            local(self._job, self._reproducer),
            *GENERIC,
            *(["--mlir-print-local-scope"] if self._addresses != [()] else []),
            *("-o", local(self._job, output)),
        ]
        hang = self._failure is not None and self._failure.kind == "hang"
        timeout = patience(self._job) if hang else None
        finished = as_failed(self._job.tools.run("iree-opt", arguments, timeout=timeout))
        refused = rejected_flags(finished)
        accepted = [flag for flag in flags if f"--{name_of(flag)}" not in refused]
        if len(accepted) < len(flags):
            return self._attempt(options, accepted)
        after = None
        if finished.ending is Ending.OK:
            after = self._put_back(output.read_text(errors="replace"))
        return _Attempt(options, tuple(flags), finished, after, self._distance(finished, after))

    def _distance(self, finished: Finished, after: str | None) -> float:
        if self._step.failed:
            if after is not None or not self._failure or finished.ending is Ending.LIMIT:
                return math.inf
            return 0 if compile_failure(finished).signature == self._failure.signature else math.inf
        if after is None:
            return math.inf
        lines = self._lines(after)
        if lines == self._expected:
            return 0
        # One new value renumbers all later ones, so names are left out of the measure.
        ours, theirs = (
            Counter(re.sub(r"%\d+", "", line) for line in text) for text in (lines, self._expected)
        )
        return 1 + (ours - theirs).total() + (theirs - ours).total()

    def _lines(self, text: str) -> list[str]:
        module = ModuleText(text)
        try:
            ops = [module.chain(address)[-1] for address in self._addresses]
        except IndexError:
            return []
        return [line for op in ops for line in canonical(module, op).splitlines()]

    def _pipeline(self, options: Options) -> str:
        nests = []
        for _, chain in self._place.targets:
            text = self._step.pass_name + format_options(options)
            for name, _ in reversed(chain[1:]):
                text = f"{name}({text})"
            nests.append(text)
        return f"{MODULE}({','.join(dict.fromkeys(nests))})"

    @property
    def _kernel(self) -> Address | None:
        """The executable or the variant that holds the op, if one does."""
        address, chain = self._place.targets[0]
        names = [name for name, _ in chain[1:3]]
        if names[:1] != [EXECUTABLE] or len(self._addresses) > 1:
            return None
        return address[:2] if names == [EXECUTABLE, VARIANT] else address[:1]

    def _reduced(self) -> str:
        """Other executables and variants are at other stages, where the pass need not work."""
        if self._kernel is None:
            return self._before
        module = ModuleText(self._before)
        _, executable, *variant = module.chain(self._kernel)
        if variant:
            executable.children[:] = [
                op for op in executable.children if op.name != VARIANT or op is variant[0]
            ]
        return module.isolate(executable)

    def _put_back(self, output: str) -> str:
        """The replay also ran on the op's siblings, which the step left alone."""
        if self._addresses == [()]:
            return output
        module, result = ModuleText(self._before), ModuleText(output)
        if self._kernel is None:
            for address in self._addresses:
                module.replace(address, result.chain(address)[-1].text)
        else:
            name = EXECUTABLE if len(self._kernel) == 1 else VARIANT
            kernel = next(op for _, op in result.top.walk() if op.name == name)
            module.replace(self._kernel, kernel.text)
        return module.text

    def _note(self, best: _Attempt) -> str | None:
        finished = best.finished
        if not best.distance or (best.after is not None and not self._step.failed):
            return None
        if _UNKNOWN_PASS in finished.stderr:
            return "iree-opt cannot run this pass, or one that it runs, by name"
        if finished.ending is Ending.OK:
            return "the pass does not fail when it runs alone under iree-opt"
        ending = compile_failure(finished).message
        return f"alone under iree-opt, the pass ends in another way: {ending}"


def _is_final(finished: Finished) -> bool:
    """Whether another attempt would be in vain, or take as long again."""
    return finished.ending in (Ending.TIMEOUT, Ending.LIMIT) or _UNKNOWN_PASS in finished.stderr
