"""What the text says of modules from afar: "only the second one fails", "@small is fine"."""

import re
from collections import Counter
from collections.abc import Sequence

from passblame.reports import cues
from passblame.reports.modules import FoundModule
from passblame.reports.prose import Surroundings
from passblame.reports.signatures import entry_points

_PLACES = (
    ("first", "former", "a", "1"),
    ("second", "latter", "b", "2"),
    ("third", "c", "3"),
)
_NOUN = r"(?:module|program|case|example|snippet|variant)"
# Without such a noun or verb, "the first" is more often an element or a run.
_REFERENCE = re.compile(
    rf"""\b(?:former|latter)\b
    | \b(?:first|second|third)(?=[ ](?:{_NOUN}|one|version|file|IR|function)\b
        | [ ](?:works|fails|crashes|aborts|runs|does|compiles|passes|gives|is[ ]fine))
    | \b{_NOUN}[ ](?-i:[ABC123])\b(?!\.\d)
    | (?<![\w.])@[\w$]++ | (?<=`)\w++(?=`)""",
    re.VERBOSE | re.IGNORECASE,
)
# More than a label, since "the first works, the second fails" also stands just above the first.
_SAID = 8
_NAMED = 2


def reference_scores(modules: Sequence[FoundModule], around: Surroundings) -> list[int]:
    """For each module: above zero it is said to fail, below zero to work."""
    if len(modules) < 2:
        return [0] * len(modules)
    said = {text.lower(): cue for text, cue in reversed(around.said_of(_REFERENCE)) if cue}
    # A bare "a" or "1" is a code span, and no module's label.
    by_place = {text.split()[-1]: cue for text, cue in said.items() if len(text) > 1}
    functions = [[name.lower() for name in entry_points(module.content)] for module in modules]
    uses = Counter(name for names in functions for name in names)
    scores = []
    for index, names in enumerate(functions):
        own = [name for name in names[:20] if uses[name] == 1 and name != "main"]
        heard = [by_place.get(word) for word in (_PLACES[index] if index < len(_PLACES) else ())]
        heard += [said.get(f"@{name}") or said.get(name) for name in own]
        named = cues.of_name(own[0]) if len(own) == 1 else 0
        scores.append(_SAID * next(filter(None, heard), 0) + _NAMED * named)
    return scores
