"""Gives an identical request the stored verdict.

The new job gets its own link and its own copy, so it tells nothing of the earlier job, and
deleting either one leaves the other whole.
"""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

import passblame
from passblame.verdict import Outcome, Verdict
from service.options import options_of
from service.store import files, jobs
from service.store.tables import Job, JobStatus, Mark, Role


@cache
def engine_digest() -> str:
    """Changes with the engine's source, even where its version number does not."""
    root = Path(passblame.__file__).parent
    digest = hashlib.sha256()
    for path in sorted(root.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(f"{path.relative_to(root)}\0{_sha256(path.read_bytes())}".encode())
    return digest.hexdigest()


def fingerprint(options: dict[str, Any], contents: Mapping[tuple[Role, str], bytes]) -> str:
    """Marks are shared by it, so a new formula needs a migration. A new option needs none."""
    defaults = options_of(passblame.Request(module=""))
    given = {name: value for name, value in options.items() if value != defaults[name]}
    digests = {f"{role}/{name}": _sha256(content) for (role, name), content in contents.items()}
    return _sha256(json.dumps([given, digests], sort_keys=True).encode())


def is_reusable(verdict: Verdict, request: passblame.Request) -> bool:
    """What is inconclusive or missing may come from a busy machine, so it deserves another try."""
    has_control = request.control is not None or bool(request.control_flags or request.control_iree)
    missing = (
        len(verdict.targets) < len(request.also_targets),
        has_control and verdict.control is None,
        request.workarounds and verdict.workarounds is None,
        request.releases and verdict.releases is None,
        (request.reduce or request.sweep) and not (verdict.reduced and verdict.reduced.finished),
        request.sweep and verdict.sweep is None,
    )
    return verdict.outcome is not Outcome.INCONCLUSIVE and not any(missing)


def adopt_verdict(session: Session, job: Job) -> bool:
    """Copies an identical job's verdict and snapshots to `job`, if there is one."""
    query = (
        select(Job)
        .where(Job.fingerprint == job.fingerprint, Job.engine == engine_digest())
        .where(Job.status == JobStatus.DONE, ~Job.expired, Job.mark.is_distinct_from(Mark.WRONG))
    )
    if job.options["releases"]:
        # "Not fixed yet" goes stale when IREE makes a release.
        midnight = job.created_at.replace(hour=0, minute=0, second=0, microsecond=0)
        query = query.where(Job.created_at >= midnight)
    twin = session.scalar(query.order_by(Job.number.desc()).limit(1).with_for_update(read=True))
    if twin is None or (verdict := twin.verdict) is None:
        return False
    jobs.set_verdict(session, job, verdict)
    files.copy_snapshots(session, twin.id, job.id)
    job.engine = twin.engine
    job.reused = True
    return True


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
