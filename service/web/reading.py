"""Makes a request of the form. A field goes over pasted commands, and those over a report."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from passblame.compiler import flags, toolchain
from passblame.errors import RequestError
from passblame.reports import Merged, Report, Stated, merge
from passblame.request import COMPARISON, DEFAULT_RELEASE, Request
from service import checking
from service.access import Caller
from service.lanes import Lane, lane_for
from service.reports import read_report
from service.uploads import TooLargeError, is_archive
from service.web import fields
from service.web.form import LARGEST_TEXT, Form, Uploads, as_text, texts_of
from service.web.showing import SHOWN, Record

REPORT_SIGNS = r"^ {0,3}(```|~~~|#{1,6} \w|(\$ )?iree-compile |(import|from) [a-z])"
"""Lines that no module has. The page's script looks for them too."""
_REPORT = re.compile(REPORT_SIGNS, re.MULTILINE)
_NOTHING = Report(missing="Paste a module, choose a file, or paste a bug report.")


@dataclass(frozen=True)
class Reading:
    merged: Merged
    form: Form
    """With what was read from the report in its fields."""
    sources: dict[str, str]
    """For a part of the request that does not stand in its own field, the field it came from."""

    def request(self) -> tuple[Request, tuple[str, ...]]:
        """With the notes on how it was read."""
        with self.placing_errors():
            request, notes = self.merged.to_request(), self.merged.notes
            if self.form.target:
                request, note = _targeted(request, self.form.target)
                notes += note
        return request, notes

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        """Puts a refusal beside the text that caused it."""
        try:
            yield
        except RequestError as error:
            error.field = self.sources.get(error.field or "", fields.box_of(error.field or ""))
            raise


def read(posted: Form, uploads: Uploads, visitor: Caller, limit: int) -> Reading:
    """For a maintainer, the files that a report links to are downloaded from GitHub."""
    lane, form, box = lane_for(maintainer=visitor.maintainer), posted, "report"
    if not form.report.strip() and _REPORT.search(form.module, 0, LARGEST_TEXT):
        form, box = replace(form, module="", report=form.module), "module"
    report = _NOTHING
    if form.report.strip():
        fields.check_length(form.report, box)
        report = read_report(form.report, lane, fetch=visitor.maintainer)
        uploads = _opened(uploads, limit, lane)

    record = Record.of(form)
    own, corrected = record.as_typed(form), record.corrected(form)
    commands = fields.commands_in(own.flags, lane)
    if "flags" in corrected:  # The report's were there to see, so these are all that are wanted.
        commands = replace(commands, fields={"flags": (), **commands.fields}, whole_flags=True)
    typed = {
        name: value
        for name, value in fields.typed_in(own, uploads).items()
        if value not in (None, ()) or fields.box_of(name) in corrected - {"flags"}
    }
    notes = [f"The form's release, {own.iree}, replaced its other releases to try."]
    given = Stated(
        "form",
        typed | fields.choices_in(form) | {"files": uploads.files},
        notes=tuple(notes if own.iree and own.candidates.strip() else ()),
    )
    merged = merge(report, commands, given)

    sources = dict.fromkeys(commands.fields.keys() - typed.keys(), "flags")
    if report is _NOTHING:
        return Reading(merged, replace(form, shown=""), sources)
    unseen = {*SHOWN, *COMPARISON} - {*typed, *commands.fields}
    unseen -= {name for name in unseen if fields.box_of(name) in record.filled}
    texts = _texts(merged.report, uploads)
    shown = record.showing(form, texts, {*map(fields.box_of, commands.fields)})
    return Reading(merged, shown, dict.fromkeys(unseen, box) | sources)


def _opened(uploads: Uploads, limit: int, lane: Lane) -> Uploads:
    """The data files that a report names may be zipped with the module."""
    if uploads.module is not None and is_archive(uploads.module):
        with suppress(TooLargeError):  # That is refused when the job is submitted.
            plain = checking.unpack(
                Request(module=uploads.module, files=uploads.files), limit, lane
            )
            return replace(uploads, module=plain.module, files=plain.attachments)
    return uploads


def _texts(report: Report, uploads: Uploads) -> dict[str, str]:
    """A module that is a file stays one, and so does one that no text box can hold."""
    texts = texts_of(report.fields() | report.usable())
    for name, upload in (("module", uploads.module), ("control", uploads.control)):
        text = getattr(report, name)
        fits = upload is None and isinstance(text, str) and as_text(text.encode(errors="replace"))
        texts[name] = text if fits else ""
    return texts


def _targeted(request: Request, target: str) -> tuple[Request, tuple[str, ...]]:
    try:
        target = flags.check_target(target)
    except RequestError as error:
        raise RequestError(str(error), "target") from None
    given = flags.with_flags((), request.flags)
    named = flags.backends(given)
    if named == (target,):
        return request, ()
    release = toolchain.check_version(request.iree or DEFAULT_RELEASE)
    note = (f"The form's target, {target}, replaced {', '.join(named)}.",) if named else ()
    return replace(request, flags=flags.retarget(given, target, release)), note
