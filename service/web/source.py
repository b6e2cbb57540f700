"""The reporter's own module, as the pages quote it."""

import re

from sqlalchemy.orm import Session

from service.store import files
from service.store.tables import Job, Role
from service.web.form import LARGEST_TEXT, as_text

_OUR_LOCATION = re.compile(r"(?<![\w/.-])input\.mlir:(\d{1,9}):\d+")


def stored_text(session: Session, job: Job, role: Role) -> str | None:
    """None if it is bytecode, too long for a page, or gone."""
    if files.sizes(session, job.id, role).get("", 0) > LARGEST_TEXT:
        return None
    return as_text(files.read(session, job.id, "", role))


def line_at(module: str | None, text: str | None) -> str | None:
    """The line that the first location in `text` points at.

    A module that brings its own locations refers to some other file, whatever its name.
    """
    found = _OUR_LOCATION.search(text or "")
    if not module or not found or "loc(" in module:
        return None
    number = int(found[1])
    return "".join(module.split("\n")[number - 1 : number]).strip() or None
