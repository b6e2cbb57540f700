"""The reporter's own module, as the pages quote it."""

import re

from sqlalchemy.orm import Session

from passblame.intake.naming import with_own_name
from passblame.verdict import Verdict
from service.store import files
from service.store.tables import Job, Role
from service.web.form import LARGEST_TEXT, as_text

_PLAIN = "input.mlir"
"""What the tools call every module that the service hands them."""


def stored_text(session: Session, job: Job, role: Role) -> str | None:
    """None if it is bytecode, too long for a page, or gone."""
    if files.sizes(session, job.id, role).get("", 0) > LARGEST_TEXT:
        return None
    return as_text(files.read(session, job.id, "", role))


def as_uploaded(verdict: Verdict, job: Job, module: str | None) -> Verdict:
    """The verdict with the uploaded file's own name in its locations, unless that is an archive."""
    own = job.module_name or ""
    if not own.endswith((".mlir", ".txt")) or f'"{_PLAIN}"' in (module or ""):
        return verdict
    return with_own_name(verdict, _PLAIN, own)


def line_at(module: str | None, name: str | None, text: str | None) -> str | None:
    """The line that the first location in `text` points at. `name` is that of the upload.

    A module that brings its own locations refers to some other file, whatever its name.
    """
    names = "|".join(map(re.escape, (name or _PLAIN, _PLAIN)))
    found = re.search(rf"(?<![\w/.-])(?:{names}):(\d{{1,9}}):\d+", text or "")
    if not module or not found or "loc(" in module:
        return None
    number = int(found[1])
    return "".join(module.split("\n")[number - 1 : number]).strip() or None
