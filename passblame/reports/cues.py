"""Whether a sentence says that something fails or that it works."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from passblame.model.symptom import STATUS_CODES

LONGEST_SENTENCE = 600


class Cue(IntEnum):
    WORKS = -1
    NONE = 0
    FAILS = 1


_TROUBLE = r"(?:crash|error|abort|failure|problem|issue|bug|hang)\w*"
_EXIT = r"exit(?:s|ed)?(?:[ ]with)?(?:[ ](?:code|status))?[ =:]{1,2}"
_WORD = re.compile(
    rf"""
    (?P<negated>(?:\bnot|n['\u2019]t|\bnever|\bcannot|\bno[ ]longer|\bstop(?:s|ped))
                [ ](?:\w+[ ]){{0,2}}?
              | \b(?:no|without)[ ](?:any[ ]|an?[ ]|the[ ])?)?
    (?:(?P<control>\b(?:control(?![ -](?:flow|func))|for[ ](?:comparison|contrast|reference)
                      |work[ -]?around|works[ ]around|baseline|last[ ](?:known[ -])?good
                      |(?:{_TROUBLE}[ ])?(?:goes|go|went)[ ]away
                      |(?:{_TROUBLE}[ ])?disappear\w*
                      |(?:avoid(?:s|ed)?|fixes|hides)(?:[ ](?:the|this)[ ]{_TROUBLE})?
                      |fixed[ ](?:in|on|by)|(?:is|was|already)[ ]fixed)\b)
      |(?P<works>\b(?:work(?:s|ed|ing)?|fine|ok|okay|good|correct(?:ly)?|succe(?:ss|ed)\w*
                    |(?<!the[ ])(?<!of[ ])(?<!compiler[ ])pass(?:es|ed|ing)|(?-i:PASS)
                    |as[ ]expected|what[ ](?:I|we)[ ]expect(?:ed)?|clean(?:ly)?
                    |healthy|unaffected|helps|(?:is|are)[ ]right
                    |{_EXIT}0|right[ ](?:answer|result|value|output)s?)\b|[\u2705\u2714\u2713])
      |(?P<fails>\b(?:fail\w*|broken?|breaks?|bad|buggy|crash\w*|abort\w*|error\w*|wrong\w*
                    |incorrect\w*|hangs?|hung|segfault\w*|segmentation|miscompil\w+|mismatch\w*
                    |garbage|corrupt\w*|affected|dies|blows[ ]up|triggers|happens|occurs
                    |boom|(?-i:SIG[A-Z]{{3,4}})|{_EXIT}[1-9]\d*
                    |reproduc(?:es|ed|ible)|regress(?:es|ed)|{STATUS_CODES})\b|[\u274c\u2717\u2718])
      |(?P<hint>\b(?:repro|reproduce|reproducer|reproduction|bug|problem\w*|issues?
                   |minimal(?:[ ]working)?|minimi[sz]ed|reduced)\b))
    |(?P<contrary>(?:\bnot|n['\u2019]t)(?=[ ]*+(?:$|[.,;:)])|[ ](?:on|in|with|for)\b))
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CONTRAST = re.compile(r";|\b(?:but|while|whereas|however|although|though|unlike)\b", re.I)
_PAUSE = re.compile(r",|\band\b|\)|[ ][-\u2013\u2014][ ]|\u2014")
_ONLY_A_LIST = re.compile(r"[\s,/`*@\u2013-]*+(?:(?:and|or|to|through|without)\b)?[\s`*]*+")
_PREPOSITION = re.compile(r"(?: \w++)? (?:on|in|with) (?:IREE )?[`*]*+", re.IGNORECASE)
_POINTS_AHEAD = re.compile(r"\b(?:this|following|below|here)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)[*_)]{0,2}+\s++")
_APART = 10
_LOOSE = 2

Span = tuple[int, int]


@dataclass(frozen=True)
class _Mark:
    start: int
    end: int
    cue: Cue
    kind: str


def sentences(text: str) -> list[str]:
    """Long ones are cut, which bounds the work that each takes."""
    return [
        sentence[start : start + LONGEST_SENTENCE]
        for sentence in _SENTENCE_END.split(text.strip())
        for start in range(0, len(sentence), LONGEST_SENTENCE)
    ]


def of_label(sentence: str) -> Cue:
    """What a sentence says of the code that it introduces."""
    clauses = _CONTRAST.split(sentence)
    pointing = [clause for clause in clauses if _POINTS_AHEAD.search(clause)]
    # In "this compiles, but aborts", the second clause has no subject of its own.
    if len(pointing) == 1 and re.search(r"\b(?:while|whereas|unlike)\b", sentence, re.I):
        sentence = pointing[0]
    marks = _marks(sentence)
    firm = [mark for mark in marks if mark.kind != "hint"] or marks
    return firm[-1].cue if firm else Cue.NONE


def of_name(name: str) -> Cue:
    """What the name of a file or a variable says, such as `bad.mlir` or `WORKING_IR`."""
    return of_label(re.sub(r"[\W_\d]+", " ", name[:100]))


def of_mentions(sentence: str, mentions: Sequence[Span]) -> list[Cue]:
    """What a sentence says of each thing in it: "fine on 3.9 and 3.10, but 3.11 aborts"."""
    marks = [mark for mark in _marks(sentence) if mark.kind != "hint"][:12]
    if not marks or len(mentions) > 12:
        return [Cue.NONE] * len(mentions)
    costs = [[_distance(sentence, span, mark, mentions) for mark in marks] for span in mentions]
    # A word speaks of the thing that is nearest to it, and of those listed with that thing.
    reach = [min(min(column) + _LOOSE, _APART) for column in zip(*costs, strict=True)]
    cues = []
    for span, row in zip(mentions, costs, strict=True):
        free = [n for n, cost in enumerate(row) if cost < reach[n]]
        nearest = min(free, key=row.__getitem__, default=None)
        cue = Cue.NONE if nearest is None else marks[nearest].cue
        # "On 3.12 it compiles fine, but then it aborts."
        if nearest is not None and len(mentions) == 1 and marks[nearest].kind == "works":
            others = (m for n, m in enumerate(marks) if n > nearest or row[n] < _APART)
            cue = Cue.FAILS if any(mark.cue is Cue.FAILS for mark in others) else cue
        cues.append(cue or _of_whole(sentence, span, marks))
    return cues


def _of_whole(sentence: str, span: Span, marks: Sequence[_Mark]) -> Cue:
    """What is said of a table's row, or of a thing with an aside, holds for all that is in it."""
    opened = sentence.rfind("(", 0, span[0]) > sentence.rfind(")", 0, span[0])
    is_aside = opened and (after := sentence.find(")", span[1])) >= 0
    if is_aside and not re.match(r" (?:is|are|was|works?|fails?)\b", sentence[after + 1 :]):
        return Cue.NONE
    agreed = len({mark.cue for mark in marks}) == 1
    return marks[0].cue if agreed and (is_aside or sentence.startswith("|")) else Cue.NONE


def _marks(sentence: str) -> list[_Mark]:
    marks: list[_Mark] = []
    for word in _WORD.finditer(sentence[:LONGEST_SENTENCE]):
        kind = word.lastgroup or ""
        if kind == "contrary":
            cue = Cue(-marks[-1].cue) if marks else Cue.FAILS
        else:
            cue = Cue.WORKS if kind in ("control", "works") else Cue.FAILS
            if word["negated"]:
                cue, kind = Cue(-cue), "negated"
        marks.append(_Mark(word.start(), word.end(), cue, kind))
    return marks


def _distance(sentence: str, span: Span, mark: _Mark, mentions: Sequence[Span]) -> float:
    """Counts the breaks between a thing and a word. Commas inside a list of things are cheap."""
    start, end = min(span[1], mark.end), max(span[0], mark.start)
    inside = [edge for s, e in mentions if start <= s and e <= end for edge in (s, e)]
    edges = [start, *inside, end]
    cost = (end - start) / (10 * LONGEST_SENTENCE)
    for left, right in zip(edges[::2], edges[1::2], strict=True):
        between = sentence[left:right]
        by_the_word = left == mark.end or right == mark.start
        if not by_the_word and _ONLY_A_LIST.fullmatch(between):
            cost += 0.2
        else:
            pauses = max(len(_PAUSE.findall(between)), not by_the_word)
            cost += _APART * len(_CONTRAST.findall(between)) + 3 * pauses
    # In "3.12 (works on 3.11)", the word has an object of its own.
    lead = _PREPOSITION.match(sentence, mark.end)
    if lead and span[0] < mark.start and any(lead.end() == start for start, _ in mentions):
        cost += 3
    return cost
