"""The one rule for setting typed fields over a report: the command's, the form's and the bot's.

What is typed replaces what the report says, but flags and files are added. What belonged to the
part that was replaced goes with it. A note tells of each such loss.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from passblame.compiler import flags
from passblame.compiler.flags.targets import BACKENDS, DEVICE, LOCAL_BACKENDS
from passblame.reports.page import decode
from passblame.reports.report import Report, named_files
from passblame.reports.signatures import entry_points
from passblame.request import Request

_LARGEST_COMPARED = 1 << 20
_LONGEST_QUOTED = 200
_NAMES = {"iree": "release", "run": "--no-run", "control": "working twin"}
_TARGET = (BACKENDS, DEVICE, LOCAL_BACKENDS)


@dataclass(frozen=True)
class Stated:
    """Fields of a `Request` from one source. An empty one takes the report's away."""

    source: str
    """What the notes call it, such as "form"."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    whole_flags: bool = False
    """The flags are those of a whole compile command, so they are not added to others."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Merged:
    report: Report
    """With the typed fields in place of its own. It may lack a module."""
    others: Mapping[str, Any]
    """The typed fields that no report has."""

    @property
    def notes(self) -> tuple[str, ...]:
        return self.report.notes

    def to_request(self) -> Request:
        return replace(self.report.to_request(), **self.others)


def merge(report: Report, *layers: Stated) -> Merged:
    """Each layer goes over those before it. Raises `RequestError` for flags that are none."""
    sources: dict[str, str] = {}
    others: dict[str, Any] = {}
    report = _with_spare_files(report, layers)
    for layer in layers:
        theirs = report.fields()
        given = {name: value for name, value in layer.fields.items() if name in theirs}
        others |= {name: value for name, value in layer.fields.items() if name not in theirs}
        notes = [
            _replaced(name, value, layer.source, sources.get(name, "report"))
            for name, value in given.items()
            if name not in ("flags", "files") and _differs(name, theirs[name], value)
        ]
        lost = _lost(report, given, notes)
        if "flags" in given:
            given["flags"] = _flags(report.flags, layer, notes)
        if "files" in given:
            given["files"] = {**report.files, **given["files"]}
        report = report.overridden(**lost, **given)
        report = replace(report, notes=(*report.notes, *layer.notes, *notes))
        sources |= dict.fromkeys(given, layer.source)
    return Merged(replace(report, notes=tuple(dict.fromkeys(report.notes))), others)


def _with_spare_files(report: Report, layers: Sequence[Stated]) -> Report:
    every = (report.fields(), *(layer.fields for layer in layers))
    named = {name for fields in every for name in named_files(fields)}
    found = {name: data for name, data in report.spare.items() if name in named}
    return report.overridden(files={**report.files, **found}) if found else report


def _replaced(name: str, value: object, source: str, earlier: str) -> str:
    what = _NAMES.get(name, name.replace("_", " "))
    if value is None or value == ():
        return f"The {source} leaves out the {earlier}'s {what}."
    return f"The {source}'s {what} replaced the {earlier}'s."


def _differs(name: str, theirs: Any, given: Any) -> bool:
    if theirs is None or theirs == ():
        return False
    if name in ("module", "control"):
        return given is None or (theirs != given and _code(theirs) != (_code(given) or ""))
    if isinstance(theirs, tuple):
        return [*map(_words, theirs)] != [*map(_words, given)]
    if name == "iree" and given:
        return theirs not in (given, f"{given}.0")
    return bool(theirs != (given.removeprefix("@") if isinstance(given, str) else given))


def _lost(report: Report, given: Mapping[str, Any], notes: list[str]) -> dict[str, Any]:
    """The report's fields that do not hold for what was given in place of others."""
    theirs = report.fields()
    changed = [name for name, value in given.items() if _differs(name, theirs[name], value)]
    lost: dict[str, Any] = {}
    if given.get("iree"):
        lost["candidates"] = ()
    elif "candidates" in given:
        lost["iree"] = None
    if "module" in changed and not _takes_the_same_call(report, given["module"]):
        called = {"function": None, "inputs": ()}
        lost |= {name: none for name, none in called.items() if theirs[name] and name not in given}
        if gone := [name for name in called if name in lost]:
            notes.append(f"Left out the report's {' and '.join(gone)}, meant for its own module.")
    if report.function not in entry_points(_text(report.module) or ""):
        changed = [name for name in changed if name != "function"]  # A name was put right.
    causes = [name for name in ("module", "function", "inputs", "parameters") if name in changed]
    if causes and report.expected_outputs and "expected_outputs" not in given:
        lost["expected_outputs"] = ()
        values = " and ".join(report.expected_outputs)
        again = f" If they still hold, give them again: {values}."
        notes.append(
            f"The report's expected outputs belong to its own {causes[0]}, so they are not "
            f"compared.{again if len(values) <= _LONGEST_QUOTED else ''}"
        )
    return {name: value for name, value in lost.items() if name not in given}


def _takes_the_same_call(report: Report, module: str | bytes | Path | None) -> bool:
    """Where that cannot be told, the analysis will say whether the inputs fit."""
    old, new = (entry_points(_text(each) or "") for each in (report.module, module))
    if not (old and new):
        return True
    called = [report.function] if report.function else list(old)
    return all(
        name in new and (name not in old or old[name].arguments == new[name].arguments)
        for name in called
    )


def _flags(theirs: Sequence[str], layer: Stated, notes: list[str]) -> Sequence[str]:
    """A flag replaces the flag of its name, and a target replaces the target."""
    given: Sequence[str] = layer.fields["flags"]
    if not theirs:
        return given
    base, given = flags.with_flags((), theirs), flags.with_flags((), given)
    kept = [flag for flag in base if not layer.whole_flags or flags.name_of(flag) in _TARGET]
    if flags.backends(given):
        kept = [flag for flag in kept if flags.name_of(flag) not in _TARGET]
    elif flags.value_of(given, LOCAL_BACKENDS):
        kept = [flag for flag in kept if flags.name_of(flag) != BACKENDS]
    if layer.whole_flags and kept:
        notes.append(f"The {layer.source}'s flags name no target, so {' '.join(kept)[:200]} stays.")
    merged = flags.with_flags(kept, given)
    if gone := [flag for flag in base if flag not in merged]:
        notes.append(f"The {layer.source}'s flags replaced {' '.join(gone)[:400]}.")
    return merged


def _words(value: str) -> list[str]:
    return re.findall(r"[^\s,\[\]=]++", value)


def _text(module: str | bytes | Path | None) -> str | None:
    """None for bytecode, and for a module too large to have been retyped."""
    try:
        if isinstance(module, Path):
            module = module.read_bytes() if module.stat().st_size <= _LARGEST_COMPARED else None
    except OSError:
        return None  # The request's own check names the cause.
    if module is None or len(module) > _LARGEST_COMPARED or module[:2] in (b"ML", b"PK"):
        return None
    return decode(module)


def _code(module: str | bytes | Path) -> str | None:
    text = _text(module)
    return text and re.sub(r"//.*|\s", "", text)
