"""Makes a request of the form. A field overrides pasted commands, and those a pasted report."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from passblame.compiler import flags, toolchain
from passblame.errors import RequestError
from passblame.reports import read_commands
from passblame.request import DEFAULT_RELEASE, DEFAULT_TIMEOUT, Request
from service.access import Caller
from service.lanes import Lane, lane_for
from service.reports import LIGHT_TEXT, read_report
from service.web.form import LARGEST_TEXT, Form, Uploads

_COMMAND_FIELDS = ("flags", "function", "inputs", "expected_outputs", "parameters", "pass_pipeline")
_COMMAND = re.compile(
    r"(?<![\w=-])iree-(compile|opt|run-mlir|(run|benchmark)-module)(?![\w-])"
    r"|(?<!\S)--(input|function|expected_output)\b"
)
_VALUE_FLAG = re.compile(r"--(?<![^\s\"']--)(?:input|expected[_-]output|parameters)=")
_PADDING = " \t\r\xa0\"'"
_MOST_VALUES = 20_000
# Lines that no module has.
_REPORT = re.compile(
    r"^ {0,3}(```|~~~|#{1,6} \w|(\$ )?iree-compile |(import|from) [a-z])", re.MULTILINE
)


@dataclass(frozen=True)
class Reading:
    request: Request
    notes: tuple[str, ...]
    sources: dict[str, str] = field(default_factory=dict)
    """For a part of the request that was not typed in its own field, the field it came from."""

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        """Puts a refusal beside the text that caused it."""
        try:
            yield
        except RequestError as error:
            error.field = self.sources.get(error.field or "", error.field)
            raise


def read(form: Form, uploads: Uploads, visitor: Caller) -> Reading:
    """For a maintainer, the files that a report links to are downloaded from GitHub."""
    module: str | bytes | None = form.module if form.module.strip() else None
    if uploads.module is not None:
        if module is not None:
            message = "There is both a pasted module and a file. Clear one of them."
            raise RequestError(message, "module")
        module = uploads.module
    report, report_field = form.report, "report"
    if not report.strip() and isinstance(module, str) and _REPORT.search(module, 0, LARGEST_TEXT):
        report, report_field, module = module, "module", None

    commands, notes = _commands(form.flags, lane_for(maintainer=visitor.maintainer))
    typed = _typed(form)
    notes += [
        f"The form's {name.replace('_', ' ')} replaced the command's."
        for name in typed
        if commands.get(name, typed[name]) != typed[name]
    ]
    given = commands | typed
    if module is not None:
        given["module"] = module
    if form.iree:
        given["iree"] = form.iree
    sources = dict.fromkeys(commands.keys() - typed.keys(), "flags")

    if report.strip():
        sources |= dict.fromkeys({"module", "iree", *_COMMAND_FIELDS} - given.keys(), report_field)
        request, guesses = _from_report(report, report_field, given, uploads, visitor)
        notes = [*guesses, *notes]
    elif module is None:
        raise RequestError("Paste a module, choose a file, or paste a bug report.", "module")
    else:
        request = Request(**given, files=uploads.files)

    _check_length(form.also_targets, "also_targets")
    request = replace(
        request,
        run=not form.no_run,
        timeout=_seconds(form.timeout),
        releases=form.releases,
        workarounds=form.workarounds,
        also_targets=tuple(form.also_targets.replace(",", " ").split()),
        control=form.control if form.control.strip() else None,
    )
    reading = Reading(request, tuple(notes), sources)
    with reading.placing_errors():
        return _targeted(reading, form.target) if form.target else reading


def _commands(text: str, lane: Lane) -> tuple[dict[str, Any], list[str]]:
    """Bare flags go on as they are, so that a wrong one is refused and not passed over."""
    _check_length(text, "flags")
    light = len(text) <= LIGHT_TEXT
    if not _COMMAND.search(text):
        words = lane.read(partial(_words, text), light=light)
        return {"flags": words} if words else {}, []
    commands = lane.read(partial(read_commands, text), light=light)
    found = {name: value for name in _COMMAND_FIELDS if (value := getattr(commands, name))}
    return found, list(commands.notes)


def _typed(form: Form) -> dict[str, Any]:
    values = {
        "function": form.function.strip(),
        "inputs": _values(form.inputs, "inputs"),
        "expected_outputs": _values(form.expected_outputs, "expected_outputs"),
        "parameters": _values(form.parameters, "parameters"),
        "pass_pipeline": form.pass_pipeline.strip(),
    }
    return {name: value for name, value in values.items() if value}


def _values(text: str, name: str) -> tuple[str, ...]:
    """One a line, bare or as it stood in a command: `--input="4xf32=1 2 3 4" \\`."""
    if max(text.count("\n"), text.count("--")) > _MOST_VALUES:
        raise RequestError(f"This has more than {_MOST_VALUES:,} lines or values.", name)
    values = []
    for line in text.split("\n"):
        line = line.strip().removesuffix("\\")
        for piece in _VALUE_FLAG.split(line):
            if value := piece.strip(_PADDING):
                values.append(value)
    return tuple(values)


def _words(text: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(re.sub(r"\\[ \t]*(\n|$)", " ", text)))
    except ValueError:
        raise RequestError("A quotation mark is not closed.", "flags") from None


def _from_report(
    text: str, name: str, given: dict[str, Any], uploads: Uploads, visitor: Caller
) -> tuple[Request, tuple[str, ...]]:
    _check_length(text, name)
    lane = lane_for(maintainer=visitor.maintainer)
    report = read_report(text, lane, fetch=visitor.maintainer)
    report = report.overridden(**given, files={**report.files, **uploads.files})
    try:
        return report.to_request(), report.notes
    except RequestError as error:
        raise RequestError(str(error), name) from None


def _targeted(reading: Reading, target: str) -> Reading:
    try:
        target = flags.check_target(target)
    except RequestError as error:
        raise RequestError(str(error), "target") from None
    request = reading.request
    given = flags.with_flags((), request.flags)
    named = flags.backends(given)
    if named == (target,):
        return reading
    release = toolchain.check_version(request.iree or DEFAULT_RELEASE)
    request = replace(request, flags=flags.retarget(given, target, release))
    note = [f"The form's target, {target}, replaced {', '.join(named)}."] if named else []
    return replace(reading, request=request, notes=(*reading.notes, *note))


def _seconds(text: str) -> float:
    try:
        return float(text) if text.strip() else DEFAULT_TIMEOUT
    except ValueError:
        raise RequestError("The timeout must be a number of seconds.", "timeout") from None


def _check_length(text: str, name: str) -> None:
    if len(text) > LARGEST_TEXT:
        message = "This is over 1 MB of text. Give the module and the data as files."
        raise RequestError(message, name)
