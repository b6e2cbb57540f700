"""Keeps a verdict's summary to one short sentence. What does not fit moves to its explanation."""

import re

from passblame.model.findings import Finding, Kind
from passblame.model.kernel_names import with_short_kernel_names
from passblame.verdict import LONGEST_SUMMARY, Verdict

_SENTENCE_END = re.compile(r"(?<=[^.\s][.!?])\s+(?=[A-Z])|\s*\n")
_ASIDE = re.compile(r" \([^()]*\)(?=[ ,.:;]|$)")


def breaks(pass_name: str, finding: Finding, how: str | None = None) -> str:
    """The sentence that accuses a pass. `how` stands in for the finding's own message."""
    program = f"@{finding.function}" if finding.function else "the module"
    deed = "makes a race" if finding.kind is Kind.RACE else f"breaks {program}"
    # A dispatch's name is long, and is listed right below the summary.
    message = finding.message.removeprefix(f"in dispatch {finding.dispatch}, ")
    return f"The pass {pass_name} {deed}: {how or message}."


def as_clause(sentence: str) -> str:
    """The sentence as it reads inside another. A name such as IREE keeps its capitals."""
    clause = sentence.removesuffix(".")
    return clause[0].lower() + clause[1:] if re.match(r"[A-Z][a-z]*\b", clause) else clause


def shortened(text: str) -> str:
    """The first sentence, less the ends of kernels' names, asides and last words, as needed."""
    sentence = _SENTENCE_END.split(text.strip(), maxsplit=1)[0].rstrip(".;:, ")
    if len(sentence) >= LONGEST_SUMMARY:
        sentence = with_short_kernel_names(sentence)
    while len(sentence) >= LONGEST_SUMMARY and (asides := list(_ASIDE.finditer(sentence))):
        sentence = (sentence[: asides[-1].start()] + sentence[asides[-1].end() :]).rstrip(".;:, ")
    if len(sentence) < LONGEST_SUMMARY:
        return sentence if sentence.endswith(("?", "!", "…")) else f"{sentence}."
    stop = max(sentence.rfind(mark, 0, LONGEST_SUMMARY) for mark in ("; ", ", with "))
    if stop > LONGEST_SUMMARY // 2:
        return shortened(sentence[:stop])
    stop = sentence.rfind(" ", 0, LONGEST_SUMMARY - 1)
    stop = stop if stop > LONGEST_SUMMARY // 2 else LONGEST_SUMMARY - 2
    return f"{sentence[:stop].rstrip('.;:, ')} …"


def first_that_fits(*sentences: str) -> str:
    """The first that is short enough, or else the last. For sentences that must not be cut."""
    return next((one for one in sentences if len(one) <= LONGEST_SUMMARY), sentences[-1])


def headed(verdict: Verdict, sentence: str, *displaced: str) -> Verdict:
    """Gives the verdict this summary. The explanation keeps what the summary does not say."""
    summary = shortened(sentence)
    shown = [finding.message for finding in verdict.findings[:1]]
    shown += [verdict.failure.message] if verdict.failure else []
    # The end of a long sentence is mostly one of these, and they are shown whole in any case.
    ends_in_one = any(
        one and _bare(sentence).endswith(_bare(one)[-LONGEST_SUMMARY // 4 :]) for one in shown
    )
    lines = (*displaced, *([] if ends_in_one else [sentence]), *verdict.explanation)
    explanation = tuple(line for line in dict.fromkeys(lines) if _bare(line) not in _bare(summary))
    return verdict.model_copy(update={"summary": summary, "explanation": explanation})


def _bare(sentence: str) -> str:
    return sentence.lower().rstrip(".;:,… ")
