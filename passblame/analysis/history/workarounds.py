"""Tries the few flags that might avoid the fault, and keeps those that were seen to."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from passblame.analysis.history.judging import Judge, judged, repeated, side_by_side, tries_for
from passblame.compiler.flags import backends, offered_flags, other_cpu_backend, with_flags
from passblame.compiler.flags.switches import Switch, raised_limit, switches_for
from passblame.compiler.job import Job
from passblame.model.constructs import Resource
from passblame.progress import Progress, Stage
from passblame.verdict import ReleaseResult, Verdict, Workaround

MAX_SWITCHES = 6


def find_workarounds(job: Job, verdict: Verdict, judge: Judge) -> tuple[Workaround, ...]:
    candidates = _switches(job, verdict)[:MAX_SWITCHES]
    if other_backend := other_cpu_backend(job.flags):
        candidates.append(other_backend)
    tries = tries_for(verdict.failure)
    judge = repeated(judge, tries)
    results = side_by_side(job, [partial(_attempt, flags, judge) for flags in candidates])
    # "Good" means nothing from a judge that has not yet seen the fault anywhere.
    seen = {result.result for result in results}
    if "good" in seen and "bad" not in seen and _attempt((), judge, job).result != "bad":
        return ()
    repeats = f" ({tries} tries)" if tries > 1 else ""
    return tuple(
        Workaround(flags=flags, observed=(result.detail or "the fault does not show") + repeats)
        for flags, result in zip(candidates, results, strict=True)
        if result.result == "good"
    )


def _switches(job: Job, verdict: Verdict) -> list[Switch]:
    blamed = [run.name for run in (verdict.culprit, verdict.trigger) if run] or verdict.suspects
    offered = offered_flags(job.tools.run("iree-compile", ["--help-hidden"]).stdout)
    found = (
        switch
        # With no pass to blame, the reporter's own flags can still be taken back.
        for name in blamed or [""]
        for switch in switches_for(name, job.flags, offered, backends(job.flags))
    )
    return list(dict.fromkeys(filter(None, (*_raised_limits(job, verdict, offered), *found))))


def _raised_limits(job: Job, verdict: Verdict, offered: Mapping[str, bool]) -> Iterator[Switch]:
    resources = {resource.rule: resource for resource in Resource}
    for finding in verdict.findings:
        amount, limit = finding.observed, finding.expected
        if finding.rule in resources and isinstance(amount, int) and isinstance(limit, int):
            yield raised_limit(resources[finding.rule], amount, limit, job.flags, offered)


def _attempt(flags: Switch, judge: Judge, job: Job) -> ReleaseResult:
    job.report(Progress(Stage.WORKAROUNDS, f"Trying {' '.join(flags) or 'the same flags again'}"))
    return judged(replace(job, flags=with_flags(job.flags, flags)), judge)
