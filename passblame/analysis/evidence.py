"""The files and the excerpt that let a maintainer see a pass's work."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path

from passblame.analysis.changes import describe_change, starts_updates_in_place
from passblame.analysis.origins import Account, Inquiry
from passblame.compiler.snapshots import PassList, Replay
from passblame.compiler.snapshots.printed import short
from passblame.model.constructs import Excerpt
from passblame.model.findings import OVERWRITTEN, Finding
from passblame.model.questions import Print
from passblame.render.diff import Diff, unified
from passblame.render.excerpt import Focus, excerpt, lead_up
from passblame.render.listing import LONGEST_READ
from passblame.sandbox.reader import Reader, ReaderError
from passblame.verdict import Evidence

File = Path | str
"""A file of the bundle, or its text."""
_EXCERPT_LINES = 24
_NO_OP = "The failure points at no one op. These are among those that do the work:"
_MISSING_COPY = (
    "The diff is empty because the fault is a copy that the pass left out. From this pass on, an "
    "op whose result is tied to an operand writes into that operand's buffer, so data that is "
    "still needed has to be copied first."
)
_NOT_PRINTED = (
    "The diff is empty because the pass changed only what this form of the IR leaves out, such as "
    "the data of a large constant."
)


def readable(reader: Reader, snapshot: Path) -> str:
    """The custom form, or the generic one where the snapshot does not verify."""
    return _printed(reader, snapshot, None)[0]


def _printed(reader: Reader, snapshot: Path, finding: Finding | None) -> tuple[str, Sequence[bool]]:
    """With the answer to `Print` for the finding's op."""
    printed = snapshot.with_suffix(".custom")
    sought = (finding.op, finding.location) if finding else ()
    try:
        placed = reader.ask(Print(snapshot, printed, *sought))
    except ReaderError:
        printed, placed = snapshot, ()
    return printed.read_text(errors="replace"), placed


def of_change(
    reader: Reader, passes: PassList, index: int, replayed: Replay, findings: Sequence[Finding]
) -> tuple[Evidence, dict[str, File], str]:
    """The evidence, its files, and what the pass did in words."""
    finding = findings[0] if findings else None
    hints = [hint for part in ("op", "dispatch") for f in findings if (hint := getattr(f, part))]
    before = readable(reader, passes.snapshot(index - 1))
    after, placed = _printed(reader, passes.snapshot(index), finding)
    diff = Diff.of(before, after)
    focus = _focus(diff, finding, placed) if finding and finding.op else None
    if diff.changes:
        shown, why = excerpt(diff, hints, focus), None
    else:
        shown = lead_up(diff.new, focus) if focus else _around(after, hints)
        why = _MISSING_COPY if starts_updates_in_place(passes, index) else _NOT_PRINTED
    evidence = Evidence(
        excerpt=shown,
        command=replayed.command,
        note=replayed.note,
        why_no_diff=why,
        line=focus.line + 1 if focus else None,
    )
    files = {"before.mlir": before, "after.mlir": after, "pass.diff": unified(before, after)}
    change = describe_change(passes, index, diff, focus.line if focus else None)
    return evidence, {**files, "reproducer.mlir": replayed.reproducer}, change


def _focus(diff: Diff, finding: Finding, placed: Sequence[bool]) -> Focus | None:
    """The line of the finding's op. Of several that could be it, one that the pass changed."""
    listing, op = diff.new, finding.op or ""
    # Inside a function, its own dialect's ops are printed without the dialect's name.
    names = (op, op.removeprefix("func."))
    lines = [line for line in range(len(listing.lines)) if listing.op(line) in names]
    if len(lines) == len(placed) and any(placed):
        lines = list(compress(lines, placed))
    changed = {line for change in diff.changes for line in change.new}
    own = (f"@{finding.function}", f"@{finding.dispatch}")

    def fit(line: int) -> tuple[bool, ...]:
        named = f"@{finding.dispatch}" in listing.lines[line][:LONGEST_READ]
        return named, (listing.function(line) or "").removesuffix("$async") in own, line in changed

    if finding.rule == OVERWRITTEN:
        caption = f"This writes into your {finding.tensor}:"
    else:
        caption = "The fault shows here:"
    return Focus(max(lines, key=fit), caption) if lines else None


def about_op(evidence: Evidence, files: Mapping[str, File], finding: Finding) -> Evidence:
    """Turns the excerpt to an op of the reporter's that was singled out after the search."""
    op, before, after = finding.op or "", files.get("before.mlir"), files.get("after.mlir")
    if op in evidence.excerpt or not isinstance(before, str) or not isinstance(after, str):
        return evidence
    if op in before and op in (shown := excerpt(Diff.of(before, after), [op])):
        return evidence.model_copy(update={"excerpt": shown})
    yours = f"your {op}" + f" at {finding.location}" * bool(finding.location)
    fate = f"An earlier pass has already turned {yours} into other ops"
    if op in before:
        fate = f"This pass leaves {yours} as it is"
    return evidence.model_copy(update={"excerpt": f"{evidence.excerpt}\n // {fate}."})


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
