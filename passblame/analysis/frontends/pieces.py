"""Names the reporter's op that is lowered wrongly: each is lowered alone, on its real inputs."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from passblame.analysis.conclusion import Conclusion
from passblame.analysis.evidence import about_op
from passblame.analysis.facts import Facts
from passblame.analysis.frontends.lowering import FrontEnd
from passblame.compiler.flags import with_flags
from passblame.compiler.phases import CONVERSION
from passblame.compiler.snapshots.compilation import GENERIC, fresh_folder, local
from passblame.model.findings import Finding
from passblame.model.frontends import LoneOp, SplitOps
from passblame.model.scenario import Snapshot
from passblame.model.values import CompareValues, Program, Reference
from passblame.progress import Progress, Stage
from passblame.sandbox import Ending
from passblame.sandbox.reader import ReaderError

_IN_ONE_COMPILE = 32
_SHARE_OF_THE_TIMEOUT = 0.2


def with_the_wrong_op(facts: Facts, lowering: FrontEnd, conclusion: Conclusion) -> Conclusion:
    assert lowering.source
    facts.job.report(Progress(Stage.SEARCH, "lowering each op on its own"))
    search = _LoneOps(facts, lowering.source)
    try:
        found = next(search.wrong(), None)
    except ReaderError as error:
        note = f"The ops could not be lowered one by one: {error}."
        return replace(conclusion, notes=(*conclusion.notes, note))
    if found is None:
        note = (
            f"None of the {search.tried:,} ops that could be tried is lowered wrongly on its own, "
            "so it may take several together."
        )
        return replace(conclusion, notes=(*conclusion.notes, note))
    piece, finding = found
    place = f" at {piece.location}" if piece.location else ""
    # An op of PyTorch has its settings among its operands, and they have no names.
    settings = f" with {piece.attributes}" if "=" in piece.attributes else ""
    if not settings and piece.attributes.replace("tensor", "").strip(", "):
        settings = f" with the operands ({piece.attributes})"
    alone = (
        f"The op that is lowered wrongly is {piece.op}{place}{settings}. Lowered on its own, and "
        f"on the inputs that it gets in the program, it differs from {lowering.evaluator}: "
        f"{finding.message}."
    )
    first, *rest = conclusion.findings
    named = replace(first, op=piece.op, location=piece.location or first.location)
    who = f"The pass {conclusion.culprit.name}" if conclusion.culprit else "Input conversion"
    return replace(
        conclusion,
        summary=f"{who} lowers your {piece.op}{place} wrongly: {first.message}.",
        findings=(named, *rest),
        evidence=conclusion.evidence and about_op(conclusion.evidence, conclusion.files, named),
        explanation=(alone, *conclusion.explanation),
    )


class _LoneOps:
    def __init__(self, facts: Facts, source: Reference) -> None:
        self._job, self._reader, self._source = facts.job, facts.reader, source
        self._folder = fresh_folder(facts.job, "ops")
        self._deadline = time.monotonic() + facts.job.tools.timeout * _SHARE_OF_THE_TIMEOUT
        self.tried = 0

    def wrong(self) -> Iterator[tuple[LoneOp, Finding]]:
        pieces = self._reader.ask(SplitOps(self._source, self._folder))
        for start in range(0, len(pieces), _IN_ONE_COMPILE):
            yield from self._among(pieces[start : start + _IN_ONE_COMPILE])

    def _among(self, pieces: Sequence[LoneOp]) -> Iterator[tuple[LoneOp, Finding]]:
        """Compiles the ops together, and halves the batch if one of them does not compile."""
        if time.monotonic() > self._deadline:
            return
        functions = list(dict.fromkeys(piece.call.function for piece in pieces))
        source = fresh_folder(self._job, "ops") / "source.mlir"
        source.write_bytes(b"".join((self._folder / f"{f}.mlir").read_bytes() for f in functions))
        if (lowered := self._lowered(source)) is None:
            half = len(pieces) // 2
            for some in (pieces[:half], pieces[half:]) if len(functions) > 1 else ():
                yield from self._among(some)
            return
        for piece in pieces:
            own = Program(Snapshot(source))
            reference = Reference(own, piece.call, self._source.setting, rewritten=lowered)
            compared = self._reader.ask(CompareValues(reference, lowered))
            self.tried += bool(compared.compared)
            if compared.finding:
                yield piece, compared.finding

    def _lowered(self, source: Path) -> Program | None:
        job, output = self._job, source.with_name("lowered.mlir")
        flags = with_flags(job.flags, [f"--compile-to={CONVERSION}"])
        arguments = [local(job, source), *flags, *GENERIC, "-o", local(job, output)]
        finished = job.tools.run("iree-compile", arguments)
        return Program(Snapshot(output)) if finished.ending is Ending.OK else None
