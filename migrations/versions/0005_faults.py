"""Each job's fault, as the engine tells faults apart; a rerun's first job; the module's name."""

import hashlib
import json
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

BATCH = 200
# Findings of schema 0003 name no rule, so these two can be told apart only by their words.
OLD_COUNTS = {
    " workgroups, which reach ": "too-few-workgroups",
    ", and the last touches elements ": "too-many-workgroups",
}

jobs = sa.table(
    "jobs", *map(sa.column, ("number", "id", "pass_name", "verdict", "fault", "fault_key"))
)
threads = sa.table("github_threads", sa.column("job_id"), sa.column("fault"))


def upgrade() -> None:
    for name in ("fault", "fault_key", "rerun_of", "module_name"):
        op.add_column("jobs", sa.Column(name, sa.Text))
    op.add_column(
        "jobs", sa.Column("first_number", sa.BigInteger().with_variant(sa.Integer, "sqlite"))
    )
    for name in ("faults", "marks"):
        op.drop_index(f"ix_jobs_{name}", "jobs")
    _record_faults()
    filters = ["status", "pass_name", "release"]
    for name, columns in {
        "faults": ["fault_key", "first_number", "mark", "outcome", *filters],
        "marks": ["outcome", "mark", *filters],
        "marked": ["mark", "number"],
        "rerun_of": ["rerun_of"],
    }.items():
        op.create_index(f"ix_jobs_{name}", "jobs", columns)


def _record_faults() -> None:
    """A few jobs at a time, because a verdict can be large."""
    connection, last = op.get_bind(), 0
    accusing = sa.select(jobs.c.number, jobs.c.id, jobs.c.verdict).where(
        jobs.c.pass_name.is_not(None), jobs.c.verdict.is_not(None)
    )
    record = sa.update(jobs).where(jobs.c.number == sa.bindparam("which"))
    commented = set(connection.scalars(sa.select(threads.c.job_id)))
    while batch := connection.execute(
        accusing.where(jobs.c.number > last).order_by(jobs.c.number).limit(BATCH)
    ).all():
        changes = []
        for job in batch:
            fault = _fault_of(json.loads(job.verdict))
            if fault["culprit"] and (fault["rule"] or fault["signature"]):
                key = _digest(**fault)
                changes.append(
                    {"which": job.number, "fault": json.dumps(fault), "fault_key": key[:16]}
                )
                # The bot's comments find their duplicates by the same key, which had no place.
                if fault["place"] and job.id in commented:
                    old = threads.c.fault == _digest(**fault | {"place": None})
                    theirs = sa.update(threads).where(threads.c.job_id == job.id, old)
                    connection.execute(theirs.values(fault=key))
        if changes:
            connection.execute(record, changes)
        last = batch[-1].number


def _fault_of(verdict: dict[str, Any]) -> dict[str, str | None]:
    """`Verdict.fault` as it is at this revision."""
    deciding = next((each for each in verdict.get("findings", ()) if not each.get("latent")), None)
    blamed = verdict.get("trigger") or verdict.get("culprit") or {}
    failure = verdict.get("failure") or {}
    frames = failure.get("output") if failure.get("kind") == "crash" else None
    innermost = re.search(r"^#0 (.+)", frames or "", re.MULTILINE)
    return {
        "rule": _rule_of(deciding) if deciding else None,
        "signature": failure.get("signature"),
        "culprit": blamed.get("pass"),
        "place": innermost[1] if innermost else None,
    }


def _rule_of(finding: dict[str, Any]) -> str:
    message = finding.get("message", "") if finding["kind"] == "workgroup_count" else ""
    worded = (rule for words, rule in OLD_COUNTS.items() if words in message)
    return str(finding.get("rule") or next(worded, finding["kind"]))


def _digest(rule: str | None, signature: str | None, culprit: str | None, place: str | None) -> str:
    """Of `Fault.key` as it is at this revision."""
    failure = (None,) if rule else (signature, place) if place else (signature,)
    return hashlib.sha256(repr((culprit, rule, *failure)).encode(errors="replace")).hexdigest()
