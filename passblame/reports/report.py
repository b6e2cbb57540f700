"""What was read from a report."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from passblame.errors import RequestError
from passblame.request import COMPARISON, Request

_IN_A_REQUEST = {each.name for each in fields(Request)}


@dataclass(frozen=True, kw_only=True)
class Commands:
    """What `iree-compile` and `iree-run-module` were given."""

    flags: tuple[str, ...] = ()
    function: str | None = None
    inputs: tuple[str, ...] = ()
    expected_outputs: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    pass_pipeline: str | None = None
    comparison: Mapping[str, float | str | None] = field(default_factory=dict)
    """The thresholds for the expected outputs, by their names in a request."""
    compiles: bool = False
    """Whether there is a compile command, as opposed to loose flags."""
    notes: tuple[str, ...] = ()
    """Every guess, and what to add where something is missing."""
    slips: tuple[str, ...] = ()
    """The notes that tell of a mistake in a command."""

    def fields(self) -> dict[str, Any]:
        """By their names in a request."""
        own = {name: value for name, value in vars(self).items() if name in _IN_A_REQUEST}
        return own | {name: self.comparison.get(name) for name in COMPARISON}

    def found(self) -> dict[str, Any]:
        return {name: v for name, v in self.fields().items() if v not in (None, (), {})}


@dataclass(frozen=True)
class Unfetched:
    """A linked file that could not be had."""

    note: str
    retry_after: float | None = None
    """The fewest seconds until another try may work. None where waiting will not help."""


@dataclass(frozen=True, kw_only=True)
class Report(Commands):
    module: str | bytes | Path | None = None
    """Bytes for attached bytecode."""
    control: str | bytes | Path | None = None
    """A twin of the module that the report says works."""
    iree: str | None = None
    candidates: tuple[str, ...] = ()
    """The releases to try, where the report's own build is none."""
    symptom: str | None = None
    run: bool | None = None
    timeout: float | None = None
    """Only a report that passblame wrote states these two."""
    files: Mapping[str, bytes | Path] = field(default_factory=dict)
    """The attached files that inputs, expected outputs and parameters name."""
    spare: Mapping[str, bytes] = field(default_factory=dict)
    """The other attached files, which a typed value may name."""
    missing: str | None = None
    """What to add, when there is no module."""
    unfetched: tuple[Unfetched, ...] = ()

    topics: Mapping[str, str] = field(default_factory=dict)
    """For a note that is about one field only, that field's name."""
    typed: frozenset[str] = frozenset()
    """The fields that were overridden. Nothing stands in for a file that one of them names."""

    def overridden(self, **given: Any) -> Self:
        """A copy with these fields replaced, and with the notes that apply then."""
        settled = {*given, "files"} | ({"iree"} if "candidates" in given else set())
        comparison = {name: given.pop(name) for name in COMPARISON if name in given}
        report = replace(
            self,
            notes=tuple(note for note in self.notes if self.topics.get(note) not in settled),
            comparison={**self.comparison, **comparison},
            typed=self.typed | given.keys(),
            **given,
        )
        return report.with_file_note()

    def with_file_note(self) -> Self:
        usable = self.usable()
        left_out = [name for name, values in usable.items() if values != getattr(self, name)]
        if not left_out:
            return self
        lacking = ", ".join([file for name in usable for file in self._lacking(name)][:5])
        effects = {
            "inputs": "defaults stand in for the inputs",
            "parameters": "those parameters are left out",
            "expected_outputs": "the expected outputs are not compared",
        }
        note = (
            f"The run command reads {lacking}, which the report does not hold, so "
            f"{' and '.join(effects[name] for name in left_out)}. "
            "Attach the files (on GitHub, in a .zip), or write the values in the command."
        )
        return replace(self, notes=(*self.notes, note), topics={**self.topics, note: "files"})

    def usable(self) -> dict[str, tuple[str, ...]]:
        """The values, less the report's own that need a file which is not there."""
        inputs = () if self._lacking("inputs") else self.inputs
        parameters = self.parameters
        if lacking := self._lacking("parameters"):
            parameters = tuple(p for p in parameters if p.rpartition("=")[2] not in lacking)
        # Expected outputs hold only for the very inputs and weights that they came from.
        whole = not any(map(self._lacking, ("inputs", "parameters", "expected_outputs")))
        expected = self.expected_outputs if whole or "expected_outputs" in self.typed else ()
        return {"inputs": inputs, "parameters": parameters, "expected_outputs": expected}

    def as_json(self) -> dict[str, object]:
        """The fields of an API request, and the notes. What the report lacks is null."""
        return {
            "module": self.module if isinstance(self.module, str) else None,
            "iree": self.iree,
            "candidates": list(self.candidates) or None,
            "flags": list(self.flags) or None,
            "function": self.function,
            "inputs": list(self.inputs) or None,
            "expected_outputs": list(self.expected_outputs) or None,
            **self.comparison,
            "symptom": self.symptom,
            "run": self.run is not False,
            **({"timeout": self.timeout} if self.timeout else {}),
            "releases": False,
            "workarounds": False,
            **({"pass_pipeline": self.pass_pipeline} if self.pass_pipeline else {}),
            **({"parameters": list(self.parameters)} if self.parameters else {}),
            **({"control": self.control} if isinstance(self.control, str) else {}),
            "notes": list(self.notes),
        }

    def to_request(self) -> Request:
        """Values in files that are not attached are left to the defaults, as the notes say."""
        if self.module is None:
            raise RequestError(self.missing or "The report has no module.", field="module")
        given: dict[str, Any] = {**self.fields(), **self.usable()}
        return Request(**{name: value for name, value in given.items() if value is not None})

    def _lacking(self, name: str) -> list[str]:
        named = [] if name in self.typed else named_files({name: getattr(self, name)})
        return [file for file in named if file not in self.files]


def named_files(given: Mapping[str, Any]) -> list[str]:
    """Those that these fields of a request read."""
    values = (*given.get("inputs", ()), *given.get("expected_outputs", ()))
    weights = [parameter.rpartition("=")[2] for parameter in given.get("parameters", ())]
    return [value.partition("@")[2] for value in values if "@" in value] + weights
