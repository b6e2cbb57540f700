"""Typesets a verdict as a GitHub comment."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from passblame.render import facts
from passblame.render.advice import advice
from passblame.render.document import (
    Amount,
    Block,
    Bullets,
    Code,
    Fact,
    Facts,
    Line,
    Link,
    Listing,
    Paragraph,
    Rank,
    Section,
    Span,
    Strong,
)
from passblame.render.markdown import BLOCK_BYTES, code, fenced, folded, prose
from passblame.render.sections import sections
from passblame.verdict import Verdict

FOOTER = "This comment is automated: passblame wrote it, and no person has checked it."

_SUMMARY_BYTES = 1_000
_DIFF_BYTES = 12_000
_BYTES_TO_COPY = 5_000
_SECTIONS_BYTES = 36_000
_LIST_ITEMS = 12
_SOURCE_URL = re.compile(
    r"https://github\.com/(?:iree-org/iree|llvm/llvm-project|llvm/torch-mlir|openxla/stablehlo"
    r"|iree-org/llvm-project)"
    r"/(?:blob|commits)(?:/\w[\w.+-]{0,99}){1,20}(?:\?since=[\d-]{10})?",
    re.ASCII,
)


def comment(
    verdict: Verdict,
    *,
    link: str | None = None,
    duplicates: Sequence[int] = (),
    disputed: bool = False,
) -> str:
    """Returns Markdown. `link` is the job's page; `duplicates` are the repository's issues."""
    listed = list(map(_fact, facts.under_the_summary(verdict, disputed)))
    if duplicates:
        issues = ", ".join(f"#{number:d}" for number in duplicates[:_LIST_ITEMS])
        listed.append(f"- **Likely duplicates:** {issues}")
    shown = _within_the_limit(sections(verdict))
    parts = [
        "**A maintainer has marked this verdict as wrong.**" if disputed else "",
        f"**passblame:** {prose(verdict.summary, _SUMMARY_BYTES)}",
        "" if disputed else f"**Next step:** {_line(advice(verdict, filed=True))}",
        "\n".join(listed),
        *shown[Rank.ANSWER],
        f"[See the full analysis]({quote(link[:1000], safe=':/?#=&%')})" if link else "",
        *shown[Rank.SUPPORT],
        folded("More details", shown[Rank.DETAIL]),
        f"<sub>{FOOTER}</sub>",
    ]
    return "\n\n".join(part for part in parts if part) + "\n"


def _within_the_limit(every: Sequence[Section]) -> dict[Rank, list[str]]:
    """GitHub refuses a long comment, so the last sections may have to go."""
    shown: dict[Rank, list[str]] = {rank: [] for rank in Rank}
    room = _SECTIONS_BYTES
    for section in sorted(every, key=lambda section: section.rank):
        body = "\n\n".join(text for block in section.blocks for text in _block(block))
        if (size := len(body.encode())) > room:
            body, size = "This is too long for a comment. The analysis's files have it.", 0
        room -= size
        if section.rank is Rank.SUPPORT:
            shown[section.rank].append(folded(section.title, [body]))
        else:
            shown[section.rank].append(f"**{section.title}**\n\n{body}")
    return shown


def _block(block: Block) -> Iterator[str]:
    match block:
        case Facts():
            yield _list([_fact(fact) for fact in block.facts[:_LIST_ITEMS]], len(block.facts))
        case Bullets():
            items = [f"- {prose(sentence)}" for sentence in block.sentences[:_LIST_ITEMS]]
            yield _list(items, len(block.sentences))
        case Paragraph():
            yield _line(block.line)
        case Listing(copy=str(name)) if len(block.text.encode(errors="replace")) > _BYTES_TO_COPY:
            yield f"{name.capitalize()} would be too long for a comment. See the analysis's files."
        case Listing():
            limit = _BYTES_TO_COPY if block.copy else BLOCK_BYTES
            yield fenced(
                block.text, block.language, _DIFF_BYTES if block.language == "diff" else limit
            )


def _list(items: list[str], total: int) -> str:
    return "\n".join([*items, *[f"- and {total - len(items)} more"] * (total > len(items))])


def _fact(fact: Fact) -> str:
    aside = f" ({_line(fact.aside)})" if fact.aside else ""
    return f"- **{prose(fact.label)}:** {_line(fact.value)}{aside}"


def _line(line: Line) -> str:
    # Two pieces of code side by side would close and open each other.
    return "".join(map(_span, line)).replace("``", "` `")


def _span(span: Span) -> str:
    match span:
        case Code():
            return code(span.text)
        case Strong():
            return f"**{prose(span.text)}**"
        case Amount():
            return prose(span.text)
        case Link():
            # In the Action, the verdict comes from a step that ran a stranger's module.
            trusted = _SOURCE_URL.fullmatch(span.url)
            return f"[{prose(span.text)}]({span.url})" if trusted else prose(span.text)
    punctuation = re.match(r"[.,]?\s*", span)
    assert punctuation
    rest = span[punctuation.end() :]
    return re.sub(r"\s+", " ", punctuation[0]) + prose(rest) + " " * rest[-1:].isspace()
