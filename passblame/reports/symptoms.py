"""What the reporter saw: an error's text, a crash, a hang or wrong values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from passblame.model.symptom import Symptom, in_log, in_words
from passblame.reports import cues
from passblame.reports.prose import Paragraph

_LONGEST_LINE = 2000
_MOST_SIGNS = 50


def find_symptom(paragraphs: Sequence[Paragraph]) -> Symptom | None:
    """Reporters begin with what matters, so the first sign decides. A log may say it better."""
    signs = list(islice(_signs(paragraphs), _MOST_SIGNS))
    if not signs:
        return None
    first, logged = signs[0][0], [symptom for symptom, in_a_log in signs if in_a_log]
    # People say "it crashes" of any error.
    if first.kind == "crash" and not signs[0][1] and logged:
        first = next((symptom for symptom in logged if symptom.kind == "crash"), logged[0])
    alike = [symptom for symptom, _ in signs if symptom.kind == first.kind]
    if first.kind == "error":
        # A title often has only the status code.
        return max(
            (symptom for symptom in alike if symptom.text.startswith(first.text)),
            key=lambda symptom: len(symptom.text),
        )
    return replace(first, stage=first.stage or next((s.stage for s in alike if s.stage), None))


def _signs(paragraphs: Sequence[Paragraph]) -> Iterator[tuple[Symptom, bool]]:
    for paragraph in paragraphs:
        text = paragraph.text[:_LONGEST_LINE]
        if text.startswith("//"):  # A module's own comments, and `CHECK` lines.
            continue
        if symptom := in_log(text):
            is_after_a_call = symptom.stage is None and paragraph.above.startswith("EXEC @")
            yield replace(symptom, stage="run") if is_after_a_call else symptom, True
        elif not paragraph.is_code or text.startswith("# "):
            said = (in_words(sentence) for sentence in cues.sentences(text))
            yield from ((symptom, False) for symptom in said if symptom)
