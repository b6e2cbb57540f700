"""Shows what was read from a report in the form's own fields, and tells later what was changed.

The page carries a record of what was filled in. A field that still holds that is the report's and
not the visitor's, so it goes when the report changes, or when the inputs that it belongs to do.
"""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from service.web.form import Form

SHOWN = (
    *("module", "iree", "candidates", "flags", "function", "inputs", "expected_outputs"),
    *("thresholds", "symptom", "parameters", "pass_pipeline", "control"),
)


class _Filled(BaseModel):
    digest: str
    typed: str
    """What the visitor had in the field before."""


class Record(BaseModel):
    report: str = ""
    """Its digest."""
    filled: dict[str, _Filled] = {}

    @classmethod
    def of(cls, form: Form) -> Self:
        """Without a report, the fields are all there is, and so they are the visitor's."""
        try:
            record = cls.model_validate_json(form.shown if form.report.strip() else "{}")
        except ValidationError:
            return cls()
        same_report = record.report == _digest(form.report)
        kept = {
            name: filled
            for name, filled in record.filled.items()
            if name in SHOWN and (same_report or filled.digest == _digest(getattr(form, name)))
        }
        return cls(report=_digest(form.report), filled=kept)

    def corrected(self, form: Form) -> set[str]:
        """The fields that were filled in, and that the visitor has changed since."""
        return {n for n, was in self.filled.items() if was.digest != _digest(getattr(form, n))}

    def as_typed(self, form: Form) -> Form:
        """The form less what was filled in and left alone."""
        untouched = self.filled.keys() - self.corrected(form)
        typed: dict[str, Any] = {name: self.filled[name].typed for name in untouched}
        return replace(form, **typed)

    def showing(self, form: Form, read: Mapping[str, str], own: Collection[str]) -> Form:
        """`read` has each field's text after merging. Those in `own` came from typed commands."""
        typed, corrected = self.as_typed(form), self.corrected(form)
        filled = {name: self.filled[name] for name in corrected}
        texts: dict[str, Any] = {}
        for name in (name for name in SHOWN if name not in corrected):
            before = getattr(typed, name)
            if read[name] and (name == "flags" or not before.strip()):
                texts[name] = read[name]
                if name == "flags" or name not in own:
                    filled[name] = _Filled(digest=_digest(read[name]), typed=before)
        record = Record(report=_digest(form.report), filled=filled)
        return replace(typed, **texts, shown=record.model_dump_json())


def differences(old: Form, new: Form) -> list[str]:
    """The fields in which a person would see a change."""
    pairs = ((name, getattr(old, name), getattr(new, name)) for name in ("report", *SHOWN))
    return [name for name, was, now in pairs if was != now and _digest(was) != _digest(now)]


def _digest(text: str) -> str:
    """Browsers change white space. A list of the words would take many times the text's memory."""
    digest = hashlib.sha256()
    for word in re.finditer(r"\S+", text):
        digest.update(f"{word[0]} ".encode(errors="replace"))
    return digest.hexdigest()[:16]
