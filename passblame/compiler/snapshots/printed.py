"""Takes apart what the compiler printed: its diagnostics, the words of its tools, a backtrace."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from passblame.model.constructs import Mention

_HEAD = re.compile(
    r"(?:(?P<file>[^\s\"][^\n\"]*?):(?P<line>\d+)(?::(?P<column>\d+))?: |<unknown>: )?"
    r"(?P<severity>error|warning|note|remark): (?:<unknown>(?::0)+: )?(?P<text>.*)"
)
_OP = re.compile(r'(?:%\S+ = )?"(?P<name>[\w.]+)"\(.*')
_LEADS_TO_OP = re.compile(r'(?:^ *|: +| (?=%))(?=(?:%\S+ = )?"[\w.]+"\()')
_PLACE = re.compile(r'"((?:[^"\\]|\\.)+)":(\d+):(\d+)')
_CARET = re.compile(r"[ \t~]*\^~*")
_CURRENT_OP = "see current operation"
_CRASH_BANNER = re.compile(r"(Please report issues|PLEASE submit|Stack dump|\d\.\tProgram arg)")
_FRAME = re.compile(r" *#\d+ 0x[0-9a-f]+ ?(.*)|\d+ +\S+ +0x[0-9a-f]+ ?(.*)")
_FRAME_PLACE = re.compile(r" ?\(\S+\+0x[0-9a-f]+\)$| \S+:\d+:\d+$| \+ \d+$")
# The frames of dying, and of calling through a function_ref, say nothing about the fault.
_IDLE_FRAME = re.compile(
    r"llvm::sys::|.*SignalHandler|_*(pthread_kill|raise|abort|assert_fail|restore_rt|gsignal|mem)"
    r"|llvm::(report_fatal_error|llvm_unreachable|function_ref)|mlir::tracing::|.*executeAction"
)
_REWRITE_FRAME = re.compile(r"(\w+)(?:<[^()]*>)?::matchAndRewrite\([\w:]*?(\w+::\w+Op)[,)]")
_TARGET = re.compile(r'#hal\.executable\.target<("[^"]*").*')
_FOLDERS = re.compile(r"(?<![\w.])/(?:[^\s/:]+/)+")
_MOST_FRAMES = 10
_MOST_LINES = 12
_MOST_NOTES = 5
_WIDTH = 400


@dataclass
class Diagnostic:
    severity: str
    location: str | None
    text: str
    """Without the op that it may print."""
    op: Mention | None = None
    notes: list["Diagnostic"] = field(default_factory=list)

    @property
    def mentions(self) -> list[Mention]:
        """The op that it is about, and then those that its notes point at."""
        ops = (part.op for part in (self, *self.notes))
        return list({(op.name, op.text): op for op in ops if op}.values())

    @property
    def brief(self) -> str:
        """With the name of a target in the place of all its properties."""
        return _TARGET.sub(r"\1", self.text)

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        said = ": ".join(filter(None, (self.brief, self.op.text if self.op else "")))
        return f"{place}{self.severity}: {said}"


@dataclass(frozen=True)
class Printed:
    errors: tuple[Diagnostic, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    words: tuple[str, ...] = ()
    """The lines of LLVM and the linker, up to the first error of the compiler's own."""
    frames: tuple[str, ...] = ()
    """The functions of a backtrace, innermost first. Empty if the build has no symbols."""
    rewriting: tuple[str, str] | None = None
    """The innermost rewrite pattern among them, and the C++ class of the op that it takes."""

    def digest(self) -> str | None:
        """What a maintainer reads of it, without this machine's paths."""
        lines = _at_most(list(self.words), _MOST_LINES, "lines")
        for error in self.errors[:1]:
            notes = [f"  {note}" for note in error.notes if not error.op or note.op != error.op]
            lines += [str(error), *_at_most(notes, _MOST_NOTES, "notes")]
        # The later ones come from the enclosing passes, and print all that those hold.
        later = (f"error: {error.brief}" for error in self.errors[1:])
        lines += _at_most(list(dict.fromkeys(later)), 3, "errors")
        lines += [f"#{number} {frame}" for number, frame in enumerate(self.frames)]
        return "\n".join(short(_FOLDERS.sub("", line), _WIDTH) for line in lines) or None


def read_printed(text: str) -> Printed:
    diagnostics: list[Diagnostic] = []
    words, frames = [], []
    last: Diagnostic | None = None
    for line in _without_source_lines(text.splitlines()):
        if head := _HEAD.fullmatch(line):
            last = _diagnostic(head)
            if last.severity != "note":
                diagnostics.append(last)
            elif diagnostics and last.text != "called from":
                diagnostics[-1].notes.append(last)
        elif frame := _FRAME.fullmatch(line):
            frames.append(_function_of(frame[1] or frame[2] or ""))
        elif last and last.text == _CURRENT_OP and last.op is None:
            last.op = mention_of(line, last.location)
        elif _is_news(line, diagnostics):
            words.append(line.rstrip())
    inside_the_pass = takewhile(lambda name: "OpToOpPassAdaptor" not in name, frames)
    named = (name for name in inside_the_pass if name and not _IDLE_FRAME.match(name))
    rewrite = _REWRITE_FRAME.search(text)
    return Printed(
        tuple(one for one in diagnostics if one.severity == "error"),
        tuple(one for one in diagnostics if one.severity == "warning"),
        tuple(dict.fromkeys(words)),
        tuple(name for name, _ in groupby(named))[:_MOST_FRAMES],
        (rewrite[1], rewrite[2]) if rewrite else None,
    )


def mention_of(text: str, location: str | None = None) -> Mention | None:
    """For an op in generic form. Its own location outranks that of the message."""
    found = _OP.fullmatch(text.strip())
    if found is None:
        return None
    op, has_place, place = found[0].rpartition(" loc(")
    if has_place:
        own = _PLACE.search(place)
        location = own and _location(*own.groups())
    return Mention(found["name"], location, op if has_place else found[0])


def short(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def _without_source_lines(lines: list[str]) -> Iterator[str]:
    """A diagnostic repeats its line of the source, with a caret below it."""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if line.strip() and not _CARET.fullmatch(line) and not _CARET.fullmatch(following):
            yield line


def _diagnostic(head: re.Match[str]) -> Diagnostic:
    location = _location(head["file"], head["line"], head["column"]) if head["line"] else None
    text, *op = _LEADS_TO_OP.split(head["text"], maxsplit=1)
    mention = mention_of(op[0], location) if op else None
    return Diagnostic(head["severity"], location, text.rstrip(": "), mention)


def _location(file: str, line: str, column: str | None) -> str | None:
    return ":".join(filter(None, (file.rpartition("/")[2], line, column))) if line != "0" else None


def _is_news(line: str, diagnostics: list[Diagnostic]) -> bool:
    """Lines after an error are the rest of an op, and a warning has lines of advice."""
    if _CRASH_BANNER.match(line):
        return False
    stated = re.search(r"(?i)error\b|Assertion |UNREACHABLE|what\(\)|^>>> |^\d\.\t|link\w* ", line)
    if any(one.severity == "error" for one in diagnostics):
        return bool(stated) and not re.match(r'[\s%"}]', line)
    return bool(stated) or not diagnostics


def _function_of(frame: str) -> str:
    """Its name alone, without the result type, the template arguments and the parameters."""
    name = _FRAME_PLACE.sub("", frame).replace("(anonymous namespace)::", "")
    name = name.replace("operator()", "operator")
    while (simpler := re.sub(r"<[^<>()]*>|\([^<>()]*\)", "", name)) != name:
        name = simpler
    return name.removesuffix(" const").rpartition(" ")[2]


def _at_most(lines: list[str], most: int, what: str) -> list[str]:
    more = len(lines) - most
    return [*lines[:most], f"... and {more} more {what}"] if more > 1 else lines
