"""The text between a report's modules and commands, and what it says of each."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable
from dataclasses import dataclass

from passblame.model.symptom import STATUS_CODES
from passblame.reports import cues
from passblame.reports.commands import MODULE_FILE
from passblame.reports.cues import Cue
from passblame.reports.page import Page

_HEADING = re.compile(
    r"#{1,6} \S.*|\*\*[^*]{1,60}\*\*:?"
    r"|(?i:version information|versions?|environment|what happened\?|additional context"
    r"|steps to reproduce(?: your issue)?):?"
)
_ERROR_OUTPUT = re.compile(
    rf"\b(?:{STATUS_CODES})|error:|Error\b|\[FAILED\]|Segmentation fault|Stack dump"
    r"|Assertion|Aborted|Traceback|core dumped|Please report issues"
    r"|(?i:segmentation fault|bus error)"
)
_POINTS_BACK = re.compile(r"(?i)\W*(?:that|which|it|and|this (?!one)|gives|prints)\b|.*\babove\b")
_GOES_ON = re.compile(r"[a-z\d`]")
_URL = re.compile(r"https?://\S++")
_FLAG = re.compile(r"""(?<![\w-])--iree-[a-z0-9-]*[a-z0-9](?:=[^\s`'"|;]*[^\s`'"|;.,:)*])?""")
_NEARBY = 40


@dataclass(frozen=True)
class Paragraph:
    """Wrapped lines of prose, joined; or one line of a list, a table or a code block."""

    text: str
    start: int
    is_code: bool
    heading: str
    above: str
    """The line before it; for a table's row, the table's header."""


def paragraphs_of(page: Page, skip: Container[int]) -> list[Paragraph]:
    runs: list[tuple[int, list[str]]] = []
    previous = ""
    for index, line in enumerate(page.lines):
        text = "" if index in skip else line.strip()
        wrapped = len(previous) > 50 and page.blocks[index] is None and _GOES_ON.match(text)
        if wrapped and page.continues(index):
            runs[-1][1].append(text)
        elif text:
            runs.append((index, [text]))
        previous = text
    paragraphs: list[Paragraph] = []
    heading = above = ""
    for start, lines in runs:
        text, is_code = " ".join(lines), page.blocks[start] is not None
        if not is_code and _HEADING.fullmatch(text):
            heading = text[:200]
        paragraphs.append(Paragraph(text, start, is_code, heading, above))
        if not (text.startswith("|") and above.startswith("|")):
            above = text[:300]
    return paragraphs


class Surroundings:
    """Scores each piece of a report: above zero it is said to fail, below zero to work."""

    def __init__(self, page: Page, paragraphs: list[Paragraph], pieces: Iterable[cues.Span]):
        self._page = page
        self._paragraphs = paragraphs
        self._starts = [paragraph.start for paragraph in paragraphs]
        pieces = list(pieces)
        self._piece_starts = sorted({start for start, _ in pieces})
        self._piece_ends = sorted({end for _, end in pieces})
        self._files = dict(self.said_of(MODULE_FILE))

    def score(self, start: int, end: int) -> int:
        before, after = self._before(start), self._after(end)
        label = _label(before, follows_a_piece=start > self._piece_starts[0])
        heading = cues.of_label(before[-1].heading) if before else Cue.NONE
        is_last = end > self._piece_starts[-1]
        return 4 * label + heading + _outcome(after, is_last)

    def file_score(self, name: str | None) -> int:
        return 3 * cues.of_name(name) + 4 * self._files.get(name, 0) if name else 0

    def file_name(self, start: int) -> str | None:
        """The file that the text just before a module calls it."""
        for paragraph in reversed(self._before(start)[-2:]):
            text = paragraph.text[-cues.LONGEST_SENTENCE :]
            if (names := MODULE_FILE.findall(text)) and "iree-" not in text:
                return str(names[-1])
        return None

    def calls_it_a_dump(self, start: int) -> bool:
        text = " ".join(paragraph.text[-300:] for paragraph in self._before(start)[-1:])
        return bool(re.search(r"(?i)\bdump|\bIR (?:\w+ )?(?:after|before)\b|lowers to", text))

    def loose_flags(self) -> list[tuple[str, Cue]]:
        """Compiler flags that stand outside any command."""
        return self.said_of(_FLAG)

    def said_of(self, pattern: re.Pattern[str]) -> list[tuple[str, Cue]]:
        """Each match in the text, with what its sentence says of it."""
        said: list[tuple[str, Cue]] = []
        for paragraph in self._paragraphs:
            if len(said) > 500 or not pattern.search(paragraph.text):
                continue
            for sentence in cues.sentences(_URL.sub("", paragraph.text))[:100]:
                found = list(pattern.finditer(sentence))
                # A name such as fails.mlir must not speak for its neighbours.
                blanked = pattern.sub(lambda match: "_" * len(match[0]), sentence)
                cued = cues.of_mentions(blanked, [match.span() for match in found]) if found else []
                for match, cue in zip(found, cued, strict=True):
                    without = re.search(
                        r"(?i)(?:without|unless|remov\w+|drop\w*)[\w ]{0,16}\W*$",
                        sentence[: match.start()],
                    )
                    # "A without B is fine" describes one path, and does not say that B breaks it.
                    if without and match is not found[0] and cued[0] is not Cue.FAILS:
                        said.append((match[0], Cue.WORKS))
                    else:
                        said.append((match[0], Cue(-cue) if without else cue))
        return (
            sorted(said, key=lambda pair: pair[1] is not Cue.NONE)
            if pattern is MODULE_FILE
            else said
        )

    def _before(self, start: int) -> list[Paragraph]:
        earlier = bisect_left(self._piece_ends, start + 1)
        floor = self._piece_ends[earlier - 1] if earlier else 0
        return self._between(floor, start)[-_NEARBY:]

    def _after(self, end: int) -> list[Paragraph]:
        later = bisect_left(self._piece_starts, end)
        ceiling = self._piece_starts[later] if later < len(self._piece_starts) else None
        return self._between(end, ceiling or len(self._page.lines))[:_NEARBY]

    def _between(self, start: int, end: int) -> list[Paragraph]:
        return self._paragraphs[bisect_left(self._starts, start) : bisect_left(self._starts, end)]


def of_remark(text: str) -> Cue:
    """What a label or a comment says, apart from the names of files in it."""
    text = _URL.sub("", text[-cues.LONGEST_SENTENCE :])
    return cues.of_label(_FLAG.sub("_", MODULE_FILE.sub("_", text)))


def _is_comment(paragraph: Paragraph) -> bool:
    return paragraph.text.startswith(("#", "//", "REM ", "rem ", "::"))


def _label(before: list[Paragraph], follows_a_piece: bool) -> Cue:
    """The last word on the matter in the two paragraphs that lead up to a piece."""
    # Lines such as `cat > a.mlir <<EOF` and the output of the command before say nothing.
    talk = [
        paragraph
        for paragraph in before
        if _is_comment(paragraph) or not (paragraph.is_code or _is_output(paragraph))
    ]
    said = [sentence for paragraph in talk[-2:] for sentence in cues.sentences(paragraph.text)]
    if follows_a_piece and said and len(talk) <= 2 and _is_about_the_last(said, is_last=False):
        said = said[1:]
    if len(talk) > 1 and not _is_comment(talk[-1]) and len(talk[-1].text) > 60:
        said = cues.sentences(talk[-1].text)
    return next(filter(None, map(of_remark, reversed(said[-3:]))), Cue.NONE)


def _is_output(paragraph: Paragraph) -> bool:
    return bool(re.match(r"EXEC @|result\[|\S+:\d+: |(?:[A-Z_]{7,}); ", paragraph.text))


def _is_about_the_last(said: list[str], is_last: bool) -> bool:
    if is_last:
        return bool(_POINTS_BACK.match(said[0]))
    introduces = len(said) == 1 and said[0].rstrip("*").endswith(":")
    alone = len(said) == 1 and said[0].lower().startswith("this")
    return bool(_POINTS_BACK.match(said[0])) and not introduces and not alone


def _outcome(after: list[Paragraph], is_last: bool) -> int:
    """What the output that follows a piece shows, or the sentence that looks back at it."""
    talk = [p for p in after if not p.is_code and not _is_output(p)]
    for paragraph in after:
        if paragraph in talk[1:] or (paragraph in talk and _HEADING.fullmatch(paragraph.text)):
            break
        if paragraph not in talk and not _is_comment(paragraph):
            if _ERROR_OUTPUT.search(paragraph.text):
                return 3
            if "[SUCCESS]" in paragraph.text:
                return -3
            if paragraph.above.endswith("echo $?") and paragraph.text.isdecimal():
                return -3 if paragraph.text == "0" else 3
    said = [sentence for paragraph in talk[:2] for sentence in cues.sentences(paragraph.text)]
    # "It works with --flag" is about another command than the one above it.
    if not said or _FLAG.search(said[0]) or not _is_about_the_last(said, is_last):
        return 0
    return 3 * of_remark(said[0])
