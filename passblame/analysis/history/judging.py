"""Puts variants of a job to the judge."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import TypeVar

from passblame.compiler.flags import for_release
from passblame.compiler.job import Job
from passblame.compiler.toolchain import release
from passblame.compiler.tuning import without_unknown_tuning
from passblame.errors import CancelledError, RequestError
from passblame.verdict import Failure, ReleaseResult

Judge = Callable[[Job], ReleaseResult]
"""Says whether a job shows the reported fault (bad), none (good), or another (different)."""

AT_ONCE = 2
_MAX_TRIES = 8
_LUCK = 0.05

T = TypeVar("T")


def judged(job: Job, judge: Judge) -> ReleaseResult:
    version = job.tools.toolchain.version
    try:
        return judge(job).model_copy(update={"release": version})
    except RequestError as error:  # Such as a flag that this release lacks.
        return ReleaseResult(release=version, result="unknown", detail=str(error))


def tries_for(failure: Failure | None) -> int:
    """How many clean tries make it unlikely that an intermittent failure just stayed away."""
    if failure is None or not 0 < failure.failed < failure.attempts:
        return 1
    passing = 1 - failure.failed / failure.attempts
    return min(_MAX_TRIES, math.ceil(math.log(_LUCK) / math.log(passing)))


def repeated(judge: Judge, tries: int) -> Judge:
    """Good only if every try is."""

    def again_and_again(job: Job) -> ReleaseResult:
        for _ in range(tries):
            if (result := judge(job)).result != "good":
                break
        return result

    return again_and_again


def on_release(job: Job, version: str) -> Job:
    """The job with another release's tools. Raises `SetupError` if that cannot be installed."""
    if version == job.tools.toolchain.version:
        return job
    toolchain = release(version, job.report, job.tools.cancel)
    tools = replace(job.tools, toolchain=toolchain)
    return without_unknown_tuning(replace(job, tools=tools, flags=for_release(job.flags, version)))


def side_by_side(job: Job, tasks: Sequence[Callable[[Job], T]]) -> list[T]:
    """Gives the job to each task. An error in one, or an interrupt, stops them all at once."""
    stop = threading.Event()
    stoppable = replace(job, tools=replace(job.tools, cancel=stop))
    with ThreadPoolExecutor(AT_ONCE) as pool:
        futures = [pool.submit(task, stoppable) for task in tasks]
        try:
            while not job.tools.cancel.is_set():
                done, pending = wait(futures, timeout=0.05, return_when=FIRST_EXCEPTION)
                results = [future.result() for future in futures if future in done]
                if not pending:
                    return results
            raise CancelledError
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
