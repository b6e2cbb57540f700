"""What a reporter saw, read from a line of a log or from their own words."""

import re
from dataclasses import dataclass
from typing import Literal

FailureKind = Literal["error", "crash", "hang", "wrong_output"]
Time = Literal["compile", "run"]

LONGEST = 400

STATUS_CODES = (
    r"OUT_OF_RANGE|INVALID_ARGUMENT|FAILED_PRECONDITION|RESOURCE_EXHAUSTED|PERMISSION_DENIED"
    r"|UNIMPLEMENTED|DATA_LOSS|ABORTED|(?:INTERNAL|NOT_FOUND|UNAVAILABLE|DEADLINE_EXCEEDED)(?=;)"
)
_STATUS = re.compile(rf"\b(?:{STATUS_CODES})\b(?:; [^`\n]*+)?")
_DIAGNOSTIC = re.compile(
    r"(?:^[\s`]*+|:\d++: |<unknown>: |\)\): |lld: )(error: [^\n]++)", re.MULTILINE
)
_COMPILER_DIES = re.compile(
    r"Stack dump|Please report issues to|PLEASE submit a bug|LLVM ERROR|UNREACHABLE executed"
    r"|(?:mlir|llvm|iree-compile|iree-opt).{0,400}Assertion [`'].{0,400}failed"
)
_DIES = re.compile(
    r"(?i:segmentation fault|bus error|core dumped|floating point exception|illegal instruction)"
    r"|\bSIG(?:SEGV|BUS|ABRT|FPE|ILL)\b|Assertion [`'].{0,400}failed|double free"
)
_MISMATCH = re.compile(r"\[FAILED\] result\[|Mismatched elements:|Not equal to tolerance")
_RESULTS = r"(?:results?|values?|outputs?|answers?|numerics|numbers|elements?|sums?)"
_WORDS: dict[FailureKind, re.Pattern[str]] = {
    "wrong_output": re.compile(
        rf"\b(?:(?:wrong|incorrect|bad|garbage|corrupt\w*|mismatch\w*)[ _](?:\w++ )?{_RESULTS}"
        rf"|{_RESULTS} (?:\w++ ){{0,2}}(?:wrong|incorrect|garbage|corrupt\w*|mismatch\w*)"
        r"|miscompil\w++|numeric\w* (?:error|issue|mismatch)\w*|(?:returns?|gives?) garbage)\b",
        re.IGNORECASE,
    ),
    "hang": re.compile(
        r"\b(?:hangs?|hanging|hung|deadlock\w*|(?:infinite|endless) loop|(?:spin|loop|run)s? "
        r"for ?ever|(?:never|does not|doesn't) (?:finish|terminate|end)\w*)\b",
        re.IGNORECASE,
    ),
    "crash": re.compile(r"\b(?:crash\w*|seg ?fault\w*|assertion fail\w*)\b", re.IGNORECASE),
}
_DENIED = re.compile(
    r"(?i)(?:(?:\bnot|n['\u2019]t|\bnever|\bno|\bwithout|\bnor)(?: \w++){0,2}"
    r"|\b(?:earlier|previous|unrelated)) $"
)
# A file or a function may well be called `crash`.
_NAME = re.compile(
    r"(?<![\w/-])[\w/-]++\.(?:mlir\w*+|py|sh|zip|txt|log|vmfb|npy)\b|(?<!EXEC )@\w++"
)
_TIMES: dict[Time, re.Pattern[str]] = {
    "compile": re.compile(r"(?i)\b(?:(?<!base-)compil(?:e|er|ing|ation)|iree-opt)\b(?![-=]|\W*\d)"),
    "run": re.compile(
        r"(?i)\b(?:run|(?<!base-)runtime|running|invoked|called|local-(?:task|sync))\b|EXEC @"
    ),
}


@dataclass(frozen=True)
class Symptom:
    kind: FailureKind
    stage: Time | None = None
    text: str = ""
    """Of an error."""

    def __str__(self) -> str:
        """A spelling that `read_symptom` reads back."""
        if self.kind == "wrong_output":
            return "wrong values"
        return self.text or " ".join(filter(None, (self.stage, self.kind)))


def read_symptom(text: str) -> Symptom:
    """Whatever is neither a known kind of log nor a known word is taken as an error's text."""
    text = text.strip()
    if named := re.fullmatch(r"(?i)(?:(?:an?|compile|run|runtime|compiler) )*error", text):
        return Symptom("error", _time_of(named[0]))
    return in_log(text) or in_words(text) or Symptom("error", None, _clipped(text))


def in_log(text: str) -> Symptom | None:
    if _COMPILER_DIES.search(text):
        return Symptom("crash", "compile")
    if status := _STATUS.search(text):
        return Symptom("error", "run", _clipped(status[0]))
    if diagnostic := _DIAGNOSTIC.search(text):
        return Symptom("error", "compile", _clipped(diagnostic[1]))
    if _MISMATCH.search(text):
        return Symptom("wrong_output", "run")
    return Symptom("crash", _time_of(text)) if _DIES.search(text) else None


def in_words(sentence: str) -> Symptom | None:
    sentence = _NAME.sub("it", sentence)
    said = [
        (word.start(), kind)
        for kind, words in _WORDS.items()
        for word in words.finditer(sentence)
        if not _DENIED.search(sentence, max(word.start() - 40, 0), word.start())
        and not re.search(r"(?i)\bnot (?:wrong|incorrect)", word[0])
    ]
    if not said:
        return None
    start, kind = min(said)
    # In "the compile is fine, but it hangs", the first clause says nothing of the hang.
    clause = re.split(r"[,;]|\b(?:but|then|and)\b", sentence[:start])[-1] + sentence[start:]
    return Symptom(kind, "run" if kind == "wrong_output" else _time_of(clause))


def _time_of(text: str) -> Time | None:
    named = [time for time, words in _TIMES.items() if words.search(text)]
    return named[0] if len(named) == 1 else None


def _clipped(text: str) -> str:
    return " ".join(text[: 2 * LONGEST].split())[:LONGEST].rstrip("`")
