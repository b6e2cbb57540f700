"""What backs a verdict up: its evidence, how it fails, and what was checked and assumed."""

import shlex
from collections.abc import Iterator

from passblame.model.findings import Finding, Kind
from passblame.render import extras
from passblame.render.document import (
    Block,
    Bullets,
    Code,
    Fact,
    Facts,
    Listing,
    Rank,
    Section,
    joined,
    said,
)
from passblame.render.elements import map_lines, values_compared
from passblame.render.facts import of_the_change
from passblame.render.wording import (
    KINDS,
    as_sentence,
    count,
    kind_of,
    other_findings,
    title_of_the_others,
)
from passblame.verdict import Outcome, Verdict

_OPEN_QUESTIONS = (Outcome.UNEXPLAINED, Outcome.INCONCLUSIVE)
_MOST_FUNCTIONS = 12


def sections(verdict: Verdict) -> list[Section]:
    """In the order in which to read them, without those that would be empty."""
    found = (
        *_of_the_fault(verdict),
        *_of_the_ir(verdict),
        *extras.sections(verdict),
        *_of_the_checks(verdict),
    )
    return [section for section in found if section.blocks]


def _bullets(sentences: tuple[str, ...]) -> list[Block]:
    return [Bullets([as_sentence(one) for one in sentences])] if sentences else []


def _of_the_fault(verdict: Verdict) -> Iterator[Section]:
    yield Section("output", "The failure", list(_printed(verdict)))
    if verdict.outcome is Outcome.NO_DIVERGENCE:
        title = "What was seen"
    else:
        title = "What is known" if verdict.outcome in _OPEN_QUESTIONS else "How it fails"
    yield Section("explanation", title, _bullets(verdict.explanation))
    if lines := map_lines(verdict.deciding):
        yield Section(
            "elements", "The wrong elements", [said(lines[0]), Listing("\n".join(lines[1:]))]
        )
    if others := other_findings(verdict):
        listed = Facts([_in_a_line(finding) for finding in others])
        rank = Rank.DETAIL if verdict.deciding else Rank.ANSWER
        yield Section("others", title_of_the_others(verdict), [listed], rank)


def _printed(verdict: Verdict) -> Iterator[Block]:
    if (failure := verdict.failure) is None:
        return
    deciding = verdict.deciding
    # The finding gives the same wrong element, unless only the run has a value for it.
    twice = failure.kind == "wrong_output" and deciding and _gives_a_value(deciding)
    output = (failure.output or "").replace("error: ", "")
    told = " ".join((verdict.summary, *verdict.explanation, output))
    if not twice and failure.message.rstrip(".") not in told:
        yield Listing(failure.message)
    if failure.output:
        yield Listing(failure.output)


def _gives_a_value(finding: Finding) -> bool:
    return finding.kind is Kind.WRONG_VALUE and finding.observed != "undefined"


def _in_a_line(finding: Finding) -> Fact:
    numbers = f"{finding.where}: expected {finding.expected}, observed {finding.observed}"
    place = (Code(finding.location),) if finding.location else ()
    return Fact(kind_of(finding), (finding.message or numbers,), place)


def _of_the_ir(verdict: Verdict) -> Iterator[Section]:
    evidence, change = verdict.evidence, of_the_change(verdict)
    blocks: list[Block] = [Facts(change)] if change else []
    is_diff = evidence is not None and evidence.excerpt.startswith(("@@", "--- ", "-", "+"))
    if evidence and evidence.why_no_diff:
        blocks.append(said(evidence.why_no_diff))
    if evidence and evidence.excerpt.strip():
        blocks.append(Listing(evidence.excerpt, "diff" if is_diff else "mlir"))
    if evidence and evidence.note:
        blocks.append(said(evidence.note))
    yield Section("evidence", "What the pass changed" if is_diff else "The IR", blocks)
    if evidence and evidence.command:
        where = said("Run this in the folder that holds the analysis's files.")
        command = Listing(evidence.command, "sh", "the command")
        yield Section("replay", "Replay the pass", [where, command], Rank.DETAIL)


def _of_the_checks(verdict: Verdict) -> Iterator[Section]:
    if verdict.ruled_out:
        cleared = Bullets([as_sentence(one) for one in verdict.ruled_out], "good")
        rank = Rank.SUPPORT if verdict.outcome is Outcome.UNEXPLAINED else Rank.DETAIL
        yield Section("ruled-out", "Ruled out", [cleared], rank)
    yield Section("coverage", "What was checked", list(_checked(verdict)), Rank.DETAIL)
    # What was left out qualifies an all-clear, and takes nothing from a fault that was found.
    rank = Rank.DETAIL if verdict.culprit or verdict.deciding else Rank.SUPPORT
    yield Section("unchecked", "Not checked", _bullets(verdict.coverage.reasons), rank)
    yield Section("assumptions", "Assumed", _bullets(verdict.assumptions))
    yield Section("notes", "Notes", _bullets(verdict.notes))
    yield Section("compiled", "What was analysed", list(_analysed(verdict)), Rank.DETAIL)


def _checked(verdict: Verdict) -> Iterator[Block]:
    coverage = verdict.coverage
    if not (coverage.checked or coverage.unknown):
        yield said("No size, range or count was checked.", " ", values_compared(coverage))
        return
    left = f", and {coverage.unknown:,} not possible" if coverage.unknown else ""
    yield said(f"{count(coverage.checked, 'check')} made{left}. {values_compared(coverage)}")
    tallies = [
        Fact(
            KINDS[kind],
            (f"{tally.checked:,}",),
            (f"{tally.unknown:,} not possible",) * bool(tally.unknown),
        )
        for kind, tally in coverage.by_kind.items()
        if (tally.checked or tally.unknown) and kind is not Kind.WRONG_VALUE
    ]
    if tallies:
        yield Facts(tallies)


def _analysed(verdict: Verdict) -> Iterator[Block]:
    if verdict.functions:
        names = joined([Code(f"@{name}") for name in verdict.functions[:_MOST_FUNCTIONS]])
        more = len(verdict.functions) - _MOST_FUNCTIONS
        aside = (f"and {more} more",) if more > 0 else ()
        yield Facts([Fact("Functions" if len(verdict.functions) > 1 else "Function", names, aside)])
    if verdict.flags:
        yield Listing(shlex.join(verdict.flags), "sh")
