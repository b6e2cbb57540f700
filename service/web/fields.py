"""Reads the form's fields as those of a request."""

import re
import shlex
from functools import partial
from typing import Any

from passblame.errors import RequestError
from passblame.reports import Stated, read_commands
from passblame.request import (
    COMPARISON,
    DEFAULT_REDUCE_SECONDS,
    DEFAULT_TIMEOUT,
    ONE_CALL,
    THRESHOLDS,
)
from service.lanes import Lane
from service.reports import LIGHT_TEXT
from service.web.form import LARGEST_TEXT, Form, Uploads

_COMMAND = re.compile(
    r"(?<![\w=-])iree-(compile|opt|run-mlir|(run|benchmark)-module)(?![\w-])"
    rf"|(?<!\S)--(input|function|expected_output|{'|'.join(COMPARISON)})\b"
)
_VALUE_FLAG = re.compile(r"--(?<![^\s\"']--)(?:input|expected[_-]output|parameters)=")
_THRESHOLD = re.compile(rf"(?<!\S)-{{0,2}}({'|'.join(COMPARISON)})[= ][\"']?([^\s\"']*+)[\"']?")
_PADDING = " \t\r\xa0\"'"
_MOST_VALUES = 20_000


def commands_in(text: str, lane: Lane) -> Stated:
    """Bare flags go on as they are, so that a wrong one is refused and not passed over."""
    check_length(text, "flags")
    light = len(text) <= LIGHT_TEXT
    if not _COMMAND.search(text):
        words = lane.read(partial(_words, text), light=light)
        return Stated("form", {"flags": words} if words else {})
    commands = lane.read(partial(read_commands, text), light=light)
    if commands.slips:
        raise RequestError(commands.slips[0], "flags")
    return Stated("command", commands.found(), commands.compiles, commands.notes)


def typed_in(form: Form, uploads: Uploads) -> dict[str, Any]:
    """Every field that a report may have too, but for the flags. An empty one is () or None."""
    if uploads.module is not None and form.module.strip():
        raise RequestError("There is both a pasted module and a file. Clear one of them.", "module")
    if form.function.count("--function") > 1:
        raise RequestError(f"This names two functions. {ONE_CALL}", "function")
    check_length(form.candidates, "candidates")
    expected, pasted = form.expected_outputs, dict[str, float | str]()
    if "--" in expected:
        expected, pasted = _without_thresholds(expected, "expected_outputs")
    rest, thresholds = _without_thresholds(form.thresholds, "thresholds")
    if stray := rest.replace("\\", " ").split():
        known = ", ".join(f"--{name}" for name in COMPARISON)
        raise RequestError(f"{stray[0][:60]!r} is not one of {known}, with a value.", "thresholds")
    return {
        "module": form.module if form.module.strip() else uploads.module,
        "control": form.control if form.control.strip() else uploads.control,
        "iree": form.iree or None,
        "candidates": () if form.iree else tuple(form.candidates.replace(",", " ").split()),
        "function": form.function.strip() or None,
        "inputs": _values(form.inputs, "inputs"),
        "expected_outputs": _values(expected, "expected_outputs"),
        **dict.fromkeys(COMPARISON),
        **pasted,
        **thresholds,
        "symptom": form.symptom.strip() or None,
        "parameters": _values(form.parameters, "parameters"),
        "pass_pipeline": form.pass_pipeline.strip() or None,
    }


def choices_in(form: Form) -> dict[str, Any]:
    """What to do. A box that is left alone does not replace what the report says."""
    check_length(form.also_targets, "also_targets")
    if len(form.control_flags) > LIGHT_TEXT:
        raise RequestError("This is too long for the control's flags.", "control_flags")
    timeout = _seconds(form.timeout, "timeout", DEFAULT_TIMEOUT)
    return {
        **({"run": False} if form.no_run else {}),
        **({"timeout": timeout} if form.timeout.strip() else {}),
        "releases": form.releases,
        "workarounds": form.workarounds,
        "reduce": form.reduce,
        "sweep": form.sweep,
        "reduce_seconds": _seconds(form.reduce_seconds, "reduce_seconds", DEFAULT_REDUCE_SECONDS),
        "also_targets": tuple(form.also_targets.replace(",", " ").split()),
        "control_flags": _words(form.control_flags, "control_flags"),
        "control_iree": form.control_iree.strip() or None,
    }


def box_of(name: str) -> str:
    """The form's field that holds a request's."""
    return "thresholds" if name in COMPARISON else name


def check_length(text: str, name: str) -> None:
    if len(text) > LARGEST_TEXT:
        message = "This is over 1 MB of text. Give the module and the data as files."
        raise RequestError(message, name)


def _without_thresholds(text: str, field: str) -> tuple[str, dict[str, float | str]]:
    found: dict[str, float | str] = {}
    for name, value in _THRESHOLD.findall(text):
        try:
            found[name] = float(value) if name in THRESHOLDS else value
        except ValueError:
            raise RequestError(f"--{name} must be a number, not {value[:40]!r}.", field) from None
    return _THRESHOLD.sub("", text), found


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


def _words(text: str, field: str = "flags") -> tuple[str, ...]:
    try:
        return tuple(shlex.split(re.sub(r"\\[ \t]*(\n|$)", " ", text)))
    except ValueError:
        raise RequestError("A quotation mark is not closed.", field) from None


def _seconds(text: str, name: str, default: float) -> float:
    try:
        return float(text) if text.strip() else default
    except ValueError:
        what = "timeout" if name == "timeout" else "time for reducing"
        raise RequestError(f"The {what} must be a number of seconds.", name) from None
