"""A stored fault in a few words, for the list of duplicates."""

from service.store.tables import Job
from service.web import wording


def describe(job: Job) -> str:
    """Says what the jobs with this one's fault have in common, besides the pass."""
    fault = job.fault
    if fault is None:
        return ""
    if fault.rule and job.kind:
        kind, rule = wording.KINDS[job.kind], fault.rule.replace("-", " ")
        return kind if fault.rule == job.kind or rule == kind.lower() else f"{kind}: {rule}"
    stage, _, failure = (fault.signature or "").partition(": ")
    words = f"{stage.capitalize()} {failure}".strip()
    return f"{words} in `{fault.place}`" if fault.place else words
