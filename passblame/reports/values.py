"""Inputs and expected outputs that stand in the text or in `CHECK` lines, outside any command."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from passblame.errors import RequestError
from passblame.model.data import ValueReader
from passblame.reports.commands import RunCommand
from passblame.reports.page import Page
from passblame.reports.prose import Paragraph
from passblame.reports.report import Commands
from passblame.reports.signatures import Signature, accepts

_NUMBER = r"-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?"
_IN_A_LIST = r"-?\d++(?:\.\d*+)?(?:[eE][-+]?\d++)?"
_ABOUT_SHAPES = re.compile(r"(?i)\b(?:shapes?|sizes?|dims?|dimensions?|counts?|tiles?|bytes)\b")
_RESULT = re.compile(r"result\[(\d++)\]: (?:hal\.buffer_view)?(.*+)")
_TOKEN = re.compile(
    rf"""(?<![\w.])(?P<value>(?P<shape>(?:\d{{1,9}}x){{0,12}})(?:[su]?i|b?f)\d{{1,2}}=
        (?P<numbers>\[*+{_NUMBER}(?:[][ ,]++{_NUMBER})*+\]*+)(?!\w|[ ]?\.\.|[ ]?\u2026))
    | (?<![\w=\]<])(?P<list>\[[\[ ]*+{_IN_A_LIST}(?:[][ ,]++{_IN_A_LIST})*+[ ]*+\]++)(?!\w)
    | (?:(?<=`)|(?<=be[ ])|(?<=:[ ])|^)(?P<bare>{_NUMBER}(?:[ ,]++{_NUMBER})*+)
        (?=`|[.;]?$|[.;][ ]|,?[ ](?:but|not|instead)\b)
    | --function[= ]["']?(?P<function>[\w$.]*\w)
    | (?P<doubt>(?:\bnot|n't|\bas|\bthan)[ ](?:\w++[ ]){{0,2}}?(?:correct|expect\w*)
        | \bshould(?:[ ]not|n't) | (?<=[a-z])[.;][ ])
    | (?P<expected>\b(?:expect\w*|should|correct|instead[ ]of|CHECK(?:-NEXT)?(?=:))(?:[ ]outputs?)?)
    | (?P<inputs>\binputs?\b|\barguments?\b)
    | (?P<other>\b(?:actual\w*|got|get|observed|but|gives|prints|returns|outputs?|CHECK-\w+)\b)
    """,
    re.VERBOSE | re.IGNORECASE,
)


def with_loose_values(
    commands: Commands, paragraphs: Sequence[Paragraph], functions: dict[str, Signature]
) -> Commands:
    """Fills in what the commands lack, but only with values that fit the function exactly."""
    found: dict[str, list[str]] = {"function": [], "inputs": [], "expected": [], "other": []}
    for role, text in islice(_labelled(paragraphs), 500):
        found[role].append(text)
    notes: list[str] = []
    function = commands.function
    if function is None and (named := [name for name in found["function"] if name in functions]):
        function = named[0]
        notes.append(f"Took the function {function} from the text, outside any command.")
    only = next(iter(functions.values())) if len(functions) == 1 else None
    signature = functions.get(function) if function else only
    inputs, expected = commands.inputs, commands.expected_outputs
    if signature and signature.arguments is not None:
        if not inputs and found["inputs"] and accepts(signature.arguments, found["inputs"]):
            inputs = tuple(found["inputs"])
            notes.append("Took the inputs from the text, outside any command.")
        if not expected and found["expected"] and (inputs or not signature.arguments):
            values = [*dict.fromkeys(found["expected"])] if len(signature.results) == 1 else None
            values = _typed(values or found["expected"], signature, found["other"])
            values = values if len(values) == len(signature.results) else [*dict.fromkeys(values)]
            if values and accepts(signature.results, values):
                expected = tuple(values)
                notes.append("Took the expected outputs from the text, outside any command.")
    notes[:0] = commands.notes
    return replace(
        commands, function=function, inputs=inputs, expected_outputs=expected, notes=tuple(notes)
    )


def with_good_outputs(commands: Commands, page: Page, working: Sequence[RunCommand]) -> Commands:
    """What the same call printed where it is said to work is what the failing one should give."""
    outputs = next(
        filter(None, (run.expected_outputs or _printed(page, run) for run in working)), ()
    )
    if commands.expected_outputs or not outputs:
        return commands
    note = "Took the expected outputs from the run that is said to work."
    return replace(commands, expected_outputs=tuple(outputs), notes=(*commands.notes, note))


def _printed(page: Page, run: RunCommand) -> list[str]:
    """The results below a command. Empty unless every one is there in full."""
    below = page.lines[run.call.end : run.call.end + 200]
    lines = (text for line in below if (text := line.strip()) and not text.startswith("EXEC @"))
    values: list[str] = []
    while header := _RESULT.fullmatch(next(lines, "")):
        value = _TOKEN.fullmatch(header[2] or next(lines, ""))
        if int(header[1]) != len(values) or not (value and value["value"]):
            return []
        if not _is_complete(value, may_splat=False):
            return []
        values.append(value[0])
    return values


def _typed(values: list[str], signature: Signature, printed: list[str]) -> list[str]:
    """Gives bare numbers their result's type. Empty if some do not fill it exactly."""
    if any("=" in value for value in values):
        return [value for value in values if "=" in value]
    if len(values) != len(signature.results):
        return []
    typed = []
    for index, numbers in enumerate(values):
        extents, element = signature.results[index] or (), signature.elements[index]
        count, type_ = len(numbers.split()), "x".join([*extents, element or "?"])
        if "?" in type_ and len(printed) == len(values):
            type_ = printed[index].partition("=")[0]
        elif extents == ("?",):
            type_ = f"{count}x{element}"
        typed.append(f"{type_}={numbers}")
        try:
            (value,) = ValueReader(str.encode).read(typed[-1])
        except RequestError:
            return []
        if value.count != count:
            return []
    return typed


def _labelled(paragraphs: Sequence[Paragraph]) -> Iterator[tuple[str, str]]:
    """Each value, with the role that the last such word before it gives it."""
    role, below_a_comment = "other", None
    for paragraph in paragraphs:
        # A comment on a command is not about its output, which may be that of other inputs.
        if below_a_comment not in (None, paragraph.start):
            role = "other"
        below_a_comment = (
            paragraph.start + 1 if paragraph.is_code and paragraph.text[0] == "#" else None
        )
        # A label holds for the lines of output below it, and ends with the next sentence.
        if not re.match(r"[\W\d]*+(?:EXEC @|result\[|[\dx]*+[a-z]{1,2}\d+=|$)", paragraph.text):
            role = "other"
        for token in _TOKEN.finditer(paragraph.text):
            if token["function"]:
                yield "function", token["function"]
            elif numbers := token["list"] or token["bare"]:
                if role == "expected" and not _ABOUT_SHAPES.search(paragraph.text):
                    yield role, " ".join(n.rstrip(".") for n in re.findall(_IN_A_LIST, numbers))
            elif not token["value"]:
                role = token.lastgroup if token.lastgroup in ("inputs", "expected") else "other"
            elif _is_complete(token, may_splat=role == "inputs"):
                yield role, token["value"]


def _is_complete(value: re.Match[str], may_splat: bool) -> bool:
    """A `CHECK` line, or a hasty reporter, may give only the first few numbers."""
    count = len(re.findall(_NUMBER, value["numbers"]))
    size = math.prod(int(extent) for extent in value["shape"].lower().split("x")[:-1])
    return count == size or (may_splat and count == 1)
