"""Which release broke it, and which fixed it."""

from collections.abc import Sequence
from functools import partial

from passblame.analysis.history.judging import (
    Judge,
    judged,
    on_release,
    repeated,
    side_by_side,
    tries_for,
)
from passblame.analysis.history.sides import fixed_side
from passblame.compiler.job import Job
from passblame.compiler.toolchain import available_releases, is_installed, version_key
from passblame.errors import SetupError
from passblame.progress import Progress, Stage
from passblame.search.releases import boundaries, farthest_bad, walk
from passblame.verdict import Failure, ReleaseResult, Releases

_FAILED_INSTALLS = 2
"""After this many in one direction, the package index is taken to be out of reach."""


def find_releases(job: Job, judge: Judge, failure: Failure | None = None) -> Releases:
    """Finds the ends of the stretch of bad releases around the job's own, which is bad.

    `failure` is the reported one. If it comes only some of the time, each release gets more tries.
    """
    judge = repeated(judge, tries_for(failure))
    version, releases = job.tools.toolchain.version, available_releases()
    before = [other for other in reversed(releases) if version_key(other) < version_key(version)]
    after = [other for other in releases if version_key(other) > version_key(version)]
    older, newer = side_by_side(job, [partial(_walk, way, judge) for way in (before, after)])

    reported = ReleaseResult(release=version, result="bad", detail="the reported release")
    results = {seen.result for seen in (*older, *newer)}
    if "good" in results and "bad" not in results:
        # "Good" means nothing from a judge that has not yet seen the fault anywhere.
        again = judged(job, judge)
        if again.result != "bad":
            note = f"The fault did not show again on {version}, so releases cannot be compared."
            return Releases(tried=(*reversed(older), again, *newer), note=note)

    found = boundaries(reported, older, newer)
    if found.fixed_in is None:
        return found
    side, reason = fixed_side(job, farthest_bad(version, newer), found.fixed_in, judge)
    notes, tried = [found.note, reason], found.tried
    # A fix may not have lasted. The newest release is worth a look if it costs no download.
    if after[-1] != found.fixed_in and is_installed(after[-1]):
        (newest,) = _walk(after[-1:], judge, job)
        tried += (newest,)
        notes.append(f"The fault is back in {newest.release}." if newest.result == "bad" else None)
    note = " ".join(filter(None, notes))
    return found.model_copy(update={"fixed_side": side, "tried": tried, "note": note})


def _walk(versions: Sequence[str], judge: Judge, job: Job) -> list[ReleaseResult]:
    failed_installs = 0

    def attempt(version: str) -> ReleaseResult:
        nonlocal failed_installs
        if failed_installs >= _FAILED_INSTALLS and not is_installed(version):
            return ReleaseResult(release=version, result="unknown", detail="it is not installed")
        job.report(Progress(Stage.RELEASES, f"Trying IREE {version}"))
        try:
            variant = on_release(job, version)
        except SetupError as error:
            failed_installs += 1
            return ReleaseResult(release=version, result="unknown", detail=str(error))
        result = judged(variant, judge)
        job.report(Progress(Stage.RELEASES, f"IREE {version} is {result.result}"))
        return result

    return walk(versions, attempt)
