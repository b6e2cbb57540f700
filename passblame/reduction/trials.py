"""Analyses cases as requests of their own, each in a new folder, and several at once."""

import math
import os
import shutil
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeVar

from passblame.analysis import Analysis, analyse_job
from passblame.compiler.job import Job
from passblame.errors import CancelledError, RequestError
from passblame.progress import Reporter, silent
from passblame.reduction import data, printing
from passblame.reduction.case import Case
from passblame.request import COMPARISON, Request

T = TypeVar("T")
_MOST_AT_ONCE = 4


class Take(Protocol):
    """`intake.prepare`, with the caller's trust and environment."""

    def __call__(
        self, request: Request, folder: Path, *, cancel: threading.Event, report: Reporter
    ) -> Job: ...


class OutOfTimeError(Exception):
    """The budget is spent."""


@dataclass(frozen=True)
class Tested:
    case: Case
    request: Request
    analysis: Analysis
    seconds: float

    def discard(self) -> None:
        shutil.rmtree(self.analysis.job.tools.folder, ignore_errors=True)


@dataclass(frozen=True)
class Trials:
    original: Request
    job: Job
    take: Take
    folder: Path
    release: str | None
    """None for the reporter's own build, whose version may be no release's."""

    def request_for(self, case: Case) -> Request | None:
        """None if the module does not verify."""
        job, original = self.job, self.original
        if (module := printing.printed(job, case.tree.text)) is None:
            return None
        inputs, given = data.spelled(case.inputs or (), "reduced-input")
        expected, wanted = data.spelled(case.expected, "reduced-expected")
        parameters = original.parameters if "parameter" in module else ()
        named = {entry.rpartition("=")[2] for entry in parameters}
        return Request(
            module=module,
            iree=self.release,
            flags=case.flags,
            pass_pipeline=job.pass_pipeline,
            function=case.function,
            inputs=tuple(text.replace("(ignored)", "(null)") for text in inputs),
            expected_outputs=expected,
            parameters=parameters,
            files={**{n: v for n, v in original.files.items() if n in named}, **given, **wanted},
            run=original.run,
            timeout=original.timeout,
            **{name: getattr(original, name) for name in COMPARISON if expected},
        )

    def analyse(
        self,
        case: Case,
        request: Request,
        stop: threading.Event,
        screen: Callable[[Job], bool] = lambda _: True,
        patience: float = math.inf,
    ) -> Tested | None:
        """None if it is refused, or does not pass the screen. `patience` lowers its timeout."""
        start = time.monotonic()
        folder, trial = Path(tempfile.mkdtemp(prefix="trial-", dir=self.folder)), None
        try:
            job = self.take(request, folder, cancel=stop, report=silent)
            job = replace(job, tools=replace(job.tools, timeout=min(job.tools.timeout, patience)))
            if screen(job):
                trial = Tested(case, request, analyse_job(job), time.monotonic() - start)
        except RequestError:
            return None
        finally:
            if trial is None:
                shutil.rmtree(folder, ignore_errors=True)
        return trial

    def in_order(
        self, tasks: Iterator[Callable[[threading.Event], T]], deadline: float
    ) -> Generator[T, None, None]:
        """Works ahead on the spare cores. Closing it stops whatever still runs."""
        cores = min(len(os.sched_getaffinity(0)), _MOST_AT_ONCE)
        stop = threading.Event()
        running: deque[Future[T]] = deque()
        with ThreadPoolExecutor(cores) as pool:
            try:
                while True:
                    while len(running) < cores and (task := next(tasks, None)):
                        running.append(pool.submit(task, stop))
                    if not running:
                        return
                    while not wait([running[0]], timeout=0.05).done:
                        self._check(deadline)
                    yield running.popleft().result()
                    self._check(deadline)
            finally:
                stop.set()

    def _check(self, deadline: float) -> None:
        if self.job.tools.cancel.is_set():
            raise CancelledError
        if time.monotonic() > deadline:
            raise OutOfTimeError
