"""What was read from a report."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from passblame.errors import RequestError
from passblame.request import Request


@dataclass(frozen=True, kw_only=True)
class Commands:
    """What `iree-compile` and `iree-run-module` were given."""

    flags: tuple[str, ...] = ()
    function: str | None = None
    inputs: tuple[str, ...] = ()
    expected_outputs: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    pass_pipeline: str | None = None
    notes: tuple[str, ...] = ()
    """Every guess, and what to add where something is missing."""


@dataclass(frozen=True)
class Unfetched:
    """A linked file that could not be had."""

    note: str
    retry_after: float | None = None
    """The fewest seconds until another try may work. None where waiting will not help."""


@dataclass(frozen=True, kw_only=True)
class Report(Commands):
    module: str | bytes | None = None
    """Bytes for attached bytecode."""
    control: str | bytes | None = None
    """A twin of the module that the report says works."""
    iree: str | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The attached files that inputs, expected outputs and parameters name."""
    missing: str | None = None
    """What to add, when there is no module."""
    unfetched: tuple[Unfetched, ...] = ()

    topics: Mapping[str, str] = field(default_factory=dict)
    """For a note that is about one field only, that field's name."""

    def overridden(self, **fields: Any) -> Self:
        """A copy with these fields replaced, less the notes that no longer apply."""
        notes = tuple(note for note in self.notes if self.topics.get(note) not in fields)
        return replace(self, notes=notes, **fields)

    def as_json(self) -> dict[str, object]:
        """The fields of an API request, and the notes. What the report lacks is null."""
        return {
            "module": self.module if isinstance(self.module, str) else None,
            "iree": self.iree,
            "flags": list(self.flags) or None,
            "function": self.function,
            "inputs": list(self.inputs) or None,
            "expected_outputs": list(self.expected_outputs) or None,
            "run": True,
            "releases": False,
            "workarounds": False,
            **({"pass_pipeline": self.pass_pipeline} if self.pass_pipeline else {}),
            "notes": list(self.notes),
        }

    def to_request(self) -> Request:
        """Values in files that are not attached are left to the defaults, as the notes say."""
        if self.module is None:
            raise RequestError(self.missing or "The report has no module.", field="module")
        inputs = () if absent(self.inputs, self.files) else self.inputs
        parameters = [p for p in self.parameters if p.rpartition("=")[2] in self.files]
        # Expected outputs hold only for the very inputs and weights that they came from.
        comparable = inputs == self.inputs and len(parameters) == len(self.parameters)
        comparable = comparable and not absent(self.expected_outputs, self.files)
        return Request(
            module=self.module,
            control=self.control,
            iree=self.iree,
            flags=self.flags,
            function=self.function,
            inputs=inputs,
            expected_outputs=self.expected_outputs if comparable else (),
            parameters=tuple(parameters),
            files=self.files,
            pass_pipeline=self.pass_pipeline,
        )


def named_files(values: tuple[str, ...]) -> list[str]:
    return [value.partition("@")[2] for value in values if "@" in value]


def absent(values: tuple[str, ...], files: Mapping[str, bytes]) -> list[str]:
    return [name for name in named_files(values) if name not in files]
