"""A verdict as text. The first lines say it all; the rest backs them up."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence

from passblame.model.findings import Finding, Kind
from passblame.render.elements import map_lines, values_compared
from passblame.render.reduced import bisect_words, clipped, how_reduced
from passblame.render.style import Ink, neutral, one_line, painted
from passblame.render.tables import dispatch_lines, release_lines, target_lines
from passblame.render.wording import control_build, for_tool, no_workaround, reported
from passblame.verdict import Failure, Outcome, PassRun, Reduced, Verdict

Fact = tuple[str, str | None]

_MOST_LISTED = 12
_MOST_MODULE_LINES = 40
_OUTCOME_INKS = {
    Outcome.NO_DIVERGENCE: Ink.GREEN,
    Outcome.INCONCLUSIVE: Ink.YELLOW,
    Outcome.UNEXPLAINED: Ink.YELLOW,
}
_DIFF_INKS = {"-": Ink.RED, "+": Ink.GREEN, "@": Ink.CYAN}


def terminal(verdict: Verdict, colour: bool = False) -> str:
    """Lines are not wrapped, so that they can be searched and pasted."""
    outcome = painted(verdict.outcome, _OUTCOME_INKS.get(verdict.outcome, Ink.RED), colour)
    blocks = [
        [f"{outcome}: {painted(one_line(verdict.summary), Ink.BOLD, colour)}"],
        _aligned(_facts(verdict), colour),
        *_evidence(verdict, colour),
        _output(verdict.failure, colour),
    ]
    for title, lines in _sections(verdict):
        if lines:
            blocks.append([painted(title, Ink.BOLD, colour), *("  " + one_line(s) for s in lines)])
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _facts(verdict: Verdict) -> Iterator[Fact]:
    if culprit := verdict.culprit:
        proof = "confirmed by replay" if culprit.confirmed else "not confirmed"
        yield "pass", f"{_pass_run(culprit)}, {proof}"
        yield "its file", culprit.source.url if culprit.source else None
    if trigger := verdict.trigger:
        role = "made what that pass rejects" if culprit else "is itself correct"
        yield "trigger", f"{_pass_run(trigger)}, which {role}"
        yield "its file", trigger.source.url if trigger.source else None
        if all(finding.derivation != trigger.introduced for finding in verdict.findings):
            yield "introduced", trigger.introduced
    if verdict.failure and verdict.failure.op:
        yield "your op", " at ".join(filter(None, (verdict.failure.op, verdict.failure.location)))
    if verdict.suspects:
        yield "suspects", ", ".join(_limited(verdict.suspects))
    if finding := _deciding(verdict):
        yield "where", _place(finding)
        yield "dispatch", None if (finding.dispatch or "") in finding.where else finding.dispatch
        yield "expected", _quantity(finding.expected, finding.unit)
        yield "observed", _quantity(finding.observed, finding.unit)
        yield "because", finding.derivation
        if finding.message not in verdict.summary:
            yield "finding", f"{finding.message} [{finding.kind}]"
        yield "needs", finding.condition
    if culprit:
        yield "change", culprit.change
        yield "pass ran on", culprit.scope
    if verdict.failure:
        if not (finding and finding.elements and finding.message in verdict.failure.message):
            yield "symptom", _symptom(verdict.failure)
    elif verdict.reproduced is False and verdict.outcome is not Outcome.NO_DIVERGENCE:
        yield "symptom", "none: the run ended without an error"
    yield "history", verdict.releases.file_history if verdict.releases else None
    yield "reported", reported(verdict)
    functions = ", ".join("@" + name for name in _limited(verdict.functions))
    yield "IREE", verdict.iree and verdict.iree + (f", function {functions}" if functions else "")
    yield "chosen", verdict.choice.reason if verdict.choice else None


def _aligned(facts: Iterable[Fact], colour: bool) -> list[str]:
    known = [(label, text) for label, text in facts if text]
    width = max((len(label) for label, _ in known), default=0)
    lines = []
    for label, text in known:
        # A compiler's diagnostic keeps its lines: the caret points into the one above.
        first, *rest = _limited(neutral(text).rstrip().split("\n"))
        lines.append(f"  {painted(label.ljust(width), Ink.DIM, colour)}  {first}")
        lines += [" " * (width + 4) + line for line in rest]
    return lines


def _evidence(verdict: Verdict, colour: bool) -> Iterator[list[str]]:
    evidence = verdict.evidence
    if evidence is None:
        return
    if evidence.excerpt.strip():
        lines = neutral(evidence.excerpt).rstrip().split("\n")
        is_diff = lines[0].startswith(("@@", "--- "))
        title = "What the pass changed" if is_diff else "The IR"
        inked = (painted(s, _DIFF_INKS.get(s[:1]) if is_diff else None, colour) for s in lines)
        yield [painted(title, Ink.BOLD, colour), *("  " + line for line in inked)]
    if evidence.command or evidence.note:
        title = "Replay (--out DIR writes the files)" if evidence.command else "Replay"
        lines = neutral("\n".join(filter(None, [evidence.command, evidence.note]))).split("\n")
        yield [painted(title, Ink.BOLD, colour), *("  " + line for line in lines)]


def _output(failure: Failure | None, colour: bool) -> list[str]:
    if failure is None or not failure.output:
        return []
    lines = neutral(failure.output).rstrip().split("\n")
    return [painted("What the compiler printed", Ink.BOLD, colour), *("  " + s for s in lines)]


def _sections(verdict: Verdict) -> Iterator[tuple[str, list[str]]]:
    deciding = _deciding(verdict)
    others = [_finding_line(finding) for finding in verdict.findings if finding is not deciding]
    yield "Explanation", _bullets(verdict.explanation)
    yield "Wrong elements", map_lines(deciding)
    yield "Ruled out", _bullets(verdict.ruled_out)
    yield "Other findings" if deciding else "Findings", _bullets(_limited(others))
    yield "Releases", release_lines(verdict.releases)
    yield "Workarounds", _workaround_lines(verdict)
    yield "Reduced", _reduced_lines(verdict.reduced)
    yield "Sweep", re.split(r"(?<=\.) ", verdict.sweep_summary) if verdict.sweep_summary else []
    yield "Other targets", target_lines(verdict)
    yield "Control", _control_lines(verdict)
    yield "Dispatches", dispatch_lines(verdict)
    yield "Coverage", _coverage_lines(verdict)
    yield "Assumptions", _bullets(verdict.assumptions)
    yield "Notes", _bullets(verdict.notes)


def _deciding(verdict: Verdict) -> Finding | None:
    return next((finding for finding in verdict.findings[:1] if not finding.latent), None)


def _pass_run(run: PassRun) -> str:
    return f"{run.name} (run {run.run} in phase {run.phase})"


def _place(finding: Finding) -> str:
    op = f" ({finding.op})" if finding.op and finding.op not in finding.where else ""
    return finding.where + op + (f" at {finding.location}" if finding.location else "")


def _quantity(value: int | str | None, unit: str) -> str | None:
    unit = unit.removesuffix("s") if value == 1 else unit
    return f"{value} {unit}".rstrip() if isinstance(value, int) else value


def _symptom(failure: Failure) -> str:
    first, *rest = failure.message.rstrip().split("\n")
    if failure.failed < failure.attempts:
        first += f" (fails {failure.failed} of {failure.attempts} {failure.stage}s)"
    return "\n".join([first, *rest])


def _finding_line(finding: Finding) -> str:
    numbers = f"expected {finding.expected}, observed {finding.observed} ({finding.derivation})"
    kind = f"{finding.kind}, latent" if finding.latent else finding.kind
    if finding.message and finding.where in finding.message:
        return f"[{kind}] {finding.message}" + (
            f" ({finding.location})" if finding.location else ""
        )
    return f"[{kind}] {_place(finding)}: {finding.message or numbers}"


def _workaround_lines(verdict: Verdict) -> list[str]:
    if verdict.workarounds is None:
        return []
    lines = [
        f"{shlex.join(found.flags)}{for_tool(found)}: {found.observed}"
        for found in verdict.workarounds
    ]
    return lines or [no_workaround(verdict)]


def _reduced_lines(reduced: Reduced | None) -> list[str]:
    if reduced is None:
        return []
    lines = reduced.module.rstrip().split("\n")
    shown = [clipped(line) for line in lines[:_MOST_MODULE_LINES]]
    if len(lines) > len(shown):
        shown.append(f"... and {len(lines) - len(shown):,} more lines (--out DIR writes them)")
    return [how_reduced(reduced), *shown, clipped(shlex.join(bisect_words(reduced)), 2000)]


def _control_lines(verdict: Verdict) -> list[str]:
    control = verdict.control
    if control is None:
        return []
    said = [f"{control.outcome}: {control.summary}", control.results and control.results.detail]
    lines = [line for line in (control_build(verdict), *said) if line]
    if control.difference:
        phase = f" in phase {control.phase}" if control.phase else ""
        lines.append(f"First difference{phase}: {control.difference}")
    return lines


def _coverage_lines(verdict: Verdict) -> list[str]:
    coverage = verdict.coverage
    if not (coverage.checked or coverage.unknown or coverage.reasons):
        return []
    kinds = ", ".join(
        f"{kind} {tally.checked}" + (f" and {tally.unknown} unknown" if tally.unknown else "")
        for kind, tally in coverage.by_kind.items()
        if (tally.checked or tally.unknown) and kind is not Kind.WRONG_VALUE
    )
    total = f"{coverage.checked} checked, {coverage.unknown} unknown"
    first = f"{total} ({kinds})" if kinds else total
    return [first, values_compared(coverage), *_bullets(_limited(coverage.reasons))]


def _bullets(sentences: Sequence[str]) -> list[str]:
    return [f"- {sentence}" for sentence in sentences]


def _limited(items: Sequence[str]) -> list[str]:
    more = len(items) - _MOST_LISTED
    return [*items[:_MOST_LISTED], f"... and {more} more"] if more > 1 else list(items)
