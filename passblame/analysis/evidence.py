"""The files and the excerpt that let a maintainer see a pass's work."""

from collections.abc import Sequence
from pathlib import Path

from passblame.analysis.origins import Account, Inquiry
from passblame.compiler.snapshots import PassList, Replay
from passblame.compiler.snapshots.printed import short
from passblame.model.constructs import Excerpt
from passblame.model.findings import Finding
from passblame.model.questions import Print
from passblame.render.diff import excerpt, unified
from passblame.sandbox.reader import Reader, ReaderError
from passblame.verdict import Evidence

File = Path | str
"""A file of the bundle, or its text."""
_EXCERPT_LINES = 24
_NO_OP = "The failure points at no one op. These are among those that do the work:"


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


def of_failure(inquiry: Inquiry, account: Account) -> tuple[Evidence, dict[str, File]]:
    reader, replayed = inquiry.reader, inquiry.replayed
    files: dict[str, File] = {"reproducer.mlir": replayed.reproducer}
    files["before.mlir"] = given = readable(reader, inquiry.given)
    if maker := account.maker:
        sides = (readable(reader, moment.snapshot) for moment in (maker.previous, maker))
        files["trigger.diff"] = unified(*sides)
    positions = tuple(op.position for op in account.ops)
    caption = account.caption if positions else _NO_OP
    try:
        shown = reader.ask(Excerpt(inquiry.given, inquiry.step.scope.address, positions, caption))
    except ReaderError:
        mentions = (op for error in inquiry.failing.printed.errors for op in error.mentions)
        symbol = inquiry.step.scope.chain[-1][1]
        shown = _around(given, [*(f'"{op.name}"' for op in mentions), f'"{symbol}"'])
    if account.new_op:
        shown += f"\n// The pass left this, and fails on it:\n{short(account.new_op.text, 420)}"
    return Evidence(excerpt=shown, command=replayed.command, note=replayed.note), files


def of_the_end(reader: Reader, last: Path, account: Account) -> Evidence | None:
    """For a failure after the last pass, which cannot be replayed."""
    positions = tuple(op.position for op in account.ops)
    if not positions:
        return None
    try:
        return Evidence(excerpt=reader.ask(Excerpt(last, (), positions, account.caption)))
    except ReaderError:
        return None


def _around(text: str, hints: Sequence[str]) -> str:
    lines = text.splitlines()
    found = (n for hint in hints for n, line in enumerate(lines) if hint in line)
    hit = next(found, 0)
    start = hit if "func " in "".join(lines[hit : hit + 1]) else max(hit - 4, 0)
    shown = lines[start : start + _EXCERPT_LINES // 2]
    left = len(lines) - len(shown)
    rest = [f"// {left:,} more lines are not shown."] if left else []
    return "\n".join([*(short(line, 200) for line in shown), *rest])
