"""The files and the excerpt that let a maintainer see a pass's work."""

import re
from collections.abc import Sequence
from pathlib import Path

from passblame.compiler.snapshots import PassList, Replay
from passblame.model.findings import Finding
from passblame.model.questions import Print
from passblame.render.diff import excerpt, unified
from passblame.sandbox.reader import Reader, ReaderError
from passblame.verdict import Evidence

File = Path | str
"""A file of the bundle, or its text."""
_EXCERPT_LINES = 24


def readable(reader: Reader, snapshot: Path) -> str:
    """The custom form, or the generic one where the snapshot does not verify."""
    printed = snapshot.with_suffix(".custom")
    try:
        reader.ask(Print(snapshot, printed))
    except ReaderError:
        printed = snapshot
    return printed.read_text(errors="replace")


def of_change(
    reader: Reader, passes: PassList, index: int, replayed: Replay, findings: Sequence[Finding]
) -> tuple[Evidence, dict[str, File]]:
    hints = [hint for part in ("op", "dispatch") for f in findings if (hint := getattr(f, part))]
    before, after = (readable(reader, passes.snapshot(i)) for i in (index - 1, index))
    shown = excerpt(before, after, hints) or _around(after, hints)
    files = {"before.mlir": before, "after.mlir": after, "pass.diff": unified(before, after)}
    evidence = Evidence(excerpt=shown, command=replayed.command, note=replayed.note)
    return evidence, {**files, "reproducer.mlir": replayed.reproducer}


def of_failure(
    reader: Reader, passes: PassList, index: int, replayed: Replay, message: str
) -> tuple[Evidence, dict[str, File]]:
    before = readable(reader, passes.snapshot(index - 1))
    symbol = passes.steps[index].scope.chain[-1][1]
    hints = [*re.findall(r"'(\w+\.[\w.]+)'", message), *([f"@{symbol}("] if symbol else [])]
    evidence = Evidence(
        excerpt=_around(before, [*hints, "func "]), command=replayed.command, note=replayed.note
    )
    return evidence, {"before.mlir": before, "reproducer.mlir": replayed.reproducer}


def _around(text: str, hints: Sequence[str]) -> str:
    lines = text.splitlines()
    found = (n for hint in hints for n, line in enumerate(lines) if hint in line)
    hit = next(found, 0)
    start = hit if "func " in "".join(lines[hit : hit + 1]) else max(hit - 4, 0)
    shown = lines[start : start + _EXCERPT_LINES // 2]
    return "\n".join(line if len(line) <= 200 else f"{line[:197]}..." for line in shown)
