"""The form's fields as they were typed, and where their first values come from."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path, PurePosixPath
from typing import Any, Self

from starlette.datastructures import FormData, UploadFile

from passblame.errors import RequestError
from passblame.request import COMPARISON, DEFAULT_REDUCE_SECONDS, DEFAULT_TIMEOUT

TARGETS = {
    "llvm-cpu": "llvm-cpu",
    "vmvx": "vmvx",
    "cuda": "cuda (not run)",
    "rocm": "rocm (not run)",
    "vulkan-spirv": "vulkan-spirv (not run)",
    "metal-spirv": "metal-spirv (not run)",
}
LARGEST_TEXT = 1 << 20
"""Browsers crawl with more than this in a text box."""


@dataclass(frozen=True, kw_only=True)
class Form:
    module: str = ""
    module_name: str = ""
    """The file that the text of `module` came from."""
    report: str = ""
    iree: str = ""
    """Empty for the release that a pasted report names, or else the default."""
    candidates: str = ""
    target: str = ""
    flags: str = ""
    """Flags, or whole commands."""
    function: str = ""
    inputs: str = ""
    expected_outputs: str = ""
    thresholds: str = ""
    symptom: str = ""
    parameters: str = ""
    pass_pipeline: str = ""
    also_targets: str = ""
    control: str = ""
    control_flags: str = ""
    control_iree: str = ""
    timeout: str = ""
    releases: bool = True
    workarounds: bool = True
    reduce: bool = False
    sweep: bool = False
    reduce_seconds: str = ""
    no_run: bool = False

    reviews: bool = False
    """Sent by our page, which can show what was read from a report before a job is made."""
    shown: str = ""
    """The record of that."""
    source: str = ""
    kept: tuple[str, ...] = ()
    """The files to take over from the job `source`."""

    @classmethod
    def posted(cls, data: FormData) -> Self:
        values: dict[str, Any] = {}
        for each in fields(cls):
            value = data.get(each.name)
            if each.type is bool:
                values[each.name] = bool(value)
            elif each.name == "kept":
                values[each.name] = tuple(v for v in data.getlist("kept") if isinstance(v, str))
            elif isinstance(value, str):
                values[each.name] = value.replace("\r\n", "\n")
        return cls(**values)

    @classmethod
    def example(cls) -> Self:
        return cls(
            module=Path(__file__).with_name("example.mlir").read_text(),
            iree="3.14.0",
            target="llvm-cpu",
            function="main",
            inputs="6xf64=1 2 3 4 5 6",
            expected_outputs="6xf64=-1 -2 -3 -4 -5 -6",
        )

    @classmethod
    def of_job(cls, options: dict[str, Any], module: str | None, control: str | None) -> Self:
        """The fields that would submit a stored request again. An option may be None."""
        timeout = options["timeout"]
        budget = options.get("reduce_seconds", DEFAULT_REDUCE_SECONDS)
        return cls(
            module=module or "",
            **texts_of(options),
            also_targets=" ".join(options["also_targets"] or ()),
            control=control or "",
            control_flags=shlex.join(options.get("control_flags") or ()),
            control_iree=options.get("control_iree") or "",
            timeout="" if timeout == DEFAULT_TIMEOUT else f"{timeout:g}",
            releases=options["releases"],
            workarounds=options["workarounds"],
            reduce=options.get("reduce", False),
            sweep=options.get("sweep", False),
            reduce_seconds="" if budget == DEFAULT_REDUCE_SECONDS else f"{budget:g}",
            no_run=not options["run"],
        )

    def shortened(self) -> tuple[Self, list[str]]:
        """What a page can hold of this form, and the fields that were emptied to make it fit."""
        sizes = {name: len(value) for name, value in vars(self).items() if isinstance(value, str)}
        emptied: dict[str, Any] = {}
        while sum(sizes.values()) > 2 * LARGEST_TEXT:
            longest = max(sizes, key=sizes.__getitem__)
            emptied[longest], sizes[longest] = "", 0
        return replace(self, **emptied), list(emptied)


@dataclass(frozen=True)
class Uploads:
    module: bytes | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    control: bytes | None = None
    module_name: str | None = None

    @classmethod
    def posted(cls, data: FormData) -> Self:
        files: dict[str, bytes] = {}
        for upload in _chosen(data, "files"):
            name = PurePosixPath((upload.filename or "").replace("\\", "/")).name
            content = upload.file.read()
            if files.setdefault(name, content) != content:
                raise RequestError(f"Two different files are named {name!r}.", "files")
        modules = _chosen(data, "module_file")
        if not modules:
            return cls(None, files)
        return cls(modules[0].file.read(), files, module_name=modules[0].filename)

    def kept_in(self, form: Form) -> tuple[Form, bool]:
        """A page cannot refill a file field, so a module moves into the text box if it can.

        Also says whether some file has to be chosen again.
        """
        if not form.module.strip() and (text := as_text(self.module)):
            return replace(form, module=text, module_name=self.module_name or ""), bool(self.files)
        return form, self.module is not None or bool(self.files)


def texts_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """How the form spells a request's fields. A job stored by an earlier release lacks some."""
    candidates = options.get("candidates") or ()
    return {
        "iree": "" if candidates else options["iree"] or "",
        "candidates": " ".join(candidates),
        "flags": "\n".join(map(shlex.quote, options["flags"] or ())),
        "thresholds": " ".join(thresholds_of(options)),
        **{name: options.get(name) or "" for name in ("function", "symptom", "pass_pipeline")},
        **{n: _one_a_line(options[n]) for n in ("inputs", "expected_outputs", "parameters")},
    }


def thresholds_of(options: Mapping[str, Any]) -> list[str]:
    return [f"--{name}={options[name]}" for name in COMPARISON if options.get(name) is not None]


def as_text(content: bytes | None) -> str | None:
    """None for what does not belong in a text box: bytecode, an archive, or too much."""
    if content is None or len(content) > LARGEST_TEXT or b"\0" in content:
        return None
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return None


def _chosen(data: FormData, name: str) -> list[UploadFile]:
    """A file field that was left alone is sent too, with no name."""
    return [part for part in data.getlist(name) if isinstance(part, UploadFile) and part.filename]


def _one_a_line(values: list[str] | None) -> str:
    return "\n".join(value.replace("\n", " ") for value in values or ())
