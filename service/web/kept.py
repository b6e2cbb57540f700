"""The files of an earlier job. A page cannot fill in a file field, so the form names them."""

from dataclasses import replace

from sqlalchemy.orm import Session

from passblame.errors import RequestError
from service import access
from service.access import Caller
from service.context import Service
from service.store import files
from service.store.tables import Job, Role
from service.web.form import Form, Uploads

_ROLES = {role.value: role for role in (Role.MODULE, Role.CONTROL, Role.ATTACHMENT)}


def offered(session: Session, job: Job, form: Form) -> Form:
    """Adds the job's files that the form's text boxes do not hold, each as `role:name`."""
    in_boxes = {Role.MODULE: form.module, Role.CONTROL: form.control}
    kept = tuple(
        f"{role}:{name}"
        for role in _ROLES.values()
        if not in_boxes.get(role)
        for name in files.sizes(session, job.id, role)
    )
    return replace(form, source=job.id, kept=kept)


def added(service: Service, visitor: Caller, form: Form, uploads: Uploads) -> Uploads:
    """What the visitor has given anew takes the place of a kept file."""
    anew = {f"{Role.ATTACHMENT}:{name}" for name in uploads.files}
    if uploads.module is not None or form.module.strip():
        anew.add(f"{Role.MODULE}:")
    if form.control.strip():
        anew.add(f"{Role.CONTROL}:")
    wanted = set(form.kept) - anew
    if not wanted:
        return uploads
    with service.database.read() as session:
        stored = {
            f"{role}:{name}": (role, name, size)
            for role in _ROLES.values()
            for name, size in files.sizes(session, form.source[:64], role).items()
        }
        if not wanted <= stored.keys():
            message = "The earlier request's files are gone: untick them, and choose them again."
            raise RequestError(message, "kept")
        if sum(stored[key][2] for key in wanted) > access.upload_limit(service.settings, visitor):
            raise access.too_large(service.settings)
        for role, name, _ in (stored[key] for key in sorted(wanted)):
            content = b"".join(files.stream(session, form.source, name, role))
            if role is Role.ATTACHMENT:
                uploads = replace(uploads, files={**uploads.files, name: content})
            elif role is Role.MODULE:
                uploads = replace(uploads, module=content)
            else:
                uploads = replace(uploads, control=content)
    return uploads
