"""Typesets a verdict for a terminal. Lines are not wrapped, so they can be searched and pasted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from passblame.render import facts
from passblame.render.advice import advice
from passblame.render.dispatches import dispatch_lines
from passblame.render.document import (
    Block,
    Bullets,
    Fact,
    Facts,
    Line,
    Link,
    Listing,
    Paragraph,
    Rank,
    Span,
)
from passblame.render.sections import sections
from passblame.render.style import Ink, neutral, one_line, painted
from passblame.render.wording import count, reading
from passblame.verdict import Verdict

_TONES = {"good": Ink.GREEN, "bad": Ink.RED}
_DIFF_INKS = {"-": Ink.RED, "+": Ink.GREEN, "@": Ink.CYAN}
_MOST_ITEMS = 12
_MOST_LINES = 24
_MOST_LINES_OF_CODE = 40
_WIDEST = 2000
_MORE = "--verbose shows more, such as what was checked."


def terminal(
    verdict: Verdict, colour: bool = False, verbose: bool = False, out: Path | None = None
) -> str:
    """Unless `verbose`, the answer takes about one screen. `out` holds the analysis's files."""
    setter = _Setter(colour, verbose)
    outcome = painted(verdict.outcome, _TONES.get(reading(verdict).tone, Ink.YELLOW), colour)
    parts = [
        [f"{outcome}: {setter.bold(verdict.summary)}", _line(advice(verdict))],
        _indented(setter.facts(facts.under_the_summary(verdict))),
    ]
    for section in sections(verdict):
        if verbose or section.rank is not Rank.DETAIL:
            lines = (line for block in section.blocks for line in setter.block(block))
            parts.append([setter.bold(section.title), *_indented(lines)])
    if table := dispatch_lines(verdict, every=verbose):
        parts.append([setter.bold("Dispatches"), *_indented(map(one_line, table))])
    if not verbose and (verdict.coverage.checked or verdict.evidence):
        files = f"are in {out}" if out else "go to a folder with --out DIR"
        more = one_line(f"{_MORE} The analysis's files {files}.")
        parts.append([painted(more, Ink.DIM, colour)])
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


@dataclass(frozen=True)
class _Setter:
    colour: bool
    verbose: bool

    def bold(self, text: str) -> str:
        return painted(one_line(text), Ink.BOLD, self.colour)

    def block(self, block: Block) -> Iterator[str]:
        match block:
            case Facts():
                yield from self._some(list(self.facts(block.facts)))
            case Paragraph():
                yield _line(block.line)
            case Bullets():
                yield from self._some([f"- {one_line(sentence)}" for sentence in block.sentences])
            case Listing():
                yield from self._listing(block)

    def facts(self, listed: Sequence[Fact]) -> Iterator[str]:
        labels = [one_line(fact.label) for fact in listed]
        width = max(map(len, labels), default=0)
        for label, fact in zip(labels, listed, strict=True):
            aside = f" ({_line(fact.aside)})" if fact.aside else ""
            yield f"{painted(label.ljust(width), Ink.DIM, self.colour)}  {_line(fact.value)}{aside}"

    def _some(self, lines: list[str]) -> list[str]:
        if self.verbose or (left := len(lines) - _MOST_ITEMS) <= 1:
            return lines
        return [*lines[:_MOST_ITEMS], f"... and {left:,} more, which --verbose shows"]

    def _listing(self, listing: Listing) -> Iterator[str]:
        lines = neutral(listing.text).rstrip().split("\n")
        most = _MOST_LINES if listing.language == "text" else _MOST_LINES_OF_CODE
        shown = lines if self.verbose or len(lines) <= most + 1 else lines[:most]
        for line in shown:
            cut = line if self.verbose or len(line) <= _WIDEST else f"{line[:_WIDEST]} ..."
            ink = _DIFF_INKS.get(line[:1]) if listing.language == "diff" else None
            yield painted(cut, ink, self.colour)
        if left := len(lines) - len(shown):
            yield f"... and {count(left, 'more line')}, which --verbose shows"


def _indented(lines: Iterator[str]) -> list[str]:
    return [f"  {line}".rstrip() for line in lines]


def _line(line: Line) -> str:
    return one_line("".join(map(_span, line)))


def _span(span: Span) -> str:
    if isinstance(span, Link):
        return span.url if span.url.endswith(span.text) else f"{span.text}: {span.url}"
    return span if isinstance(span, str) else span.text
