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

import numpy as np

from passblame.analysis import Analysis, analyse_job
from passblame.compiler.job import Job
from passblame.errors import CancelledError, RequestError
from passblame.intake.files import DataFiles, safe_name
from passblame.progress import Reporter, silent
from passblame.reduction import data, printing
from passblame.reduction.case import Case
from passblame.reduction.real_values import reference_outputs, saved_results
from passblame.render.reduced import MODULE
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
    """None for the reporter's own build, which need not be a release."""

    def request_for(self, case: Case) -> Request | None:
        """The case as a request that stands alone. None if its module does not verify."""
        job, original = self.job, self.original
        if (module := printing.printed(job, case.tree.text)) is None:
            return None
        inputs, given = data.spelled(case.inputs or (), "reduced-input")
        expected, wanted = data.spelled(case.expected, "reduced-expected")
        parameters, weights = _parameters_of(original) if "parameter" in module else ((), {})
        return Request(
            module=module,
            iree=self.release,
            flags=case.flags,
            pass_pipeline=job.pass_pipeline,
            function=case.function,
            inputs=tuple(text.replace("(ignored)", "(null)") for text in inputs),
            expected_outputs=expected,
            symptom=case.symptom,
            parameters=parameters,
            files={**weights, **given, **wanted},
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
        if not case.expects_reference or request.expected_outputs:
            return self._analyse(case, request, stop, screen, patience)
        blind = self._analyse(case, request, stop, screen, patience)
        if blind is None or _runs_exactly_right(blind):
            return blind
        outputs = reference_outputs(case, blind.analysis)
        blind.discard()
        if not outputs or None in outputs:
            return None
        expected, files = data.spelled(list(filter(None, outputs)), "reduced-expected")
        request = replace(
            request,
            expected_outputs=expected,
            files={**request.files, **files},
            **{name: getattr(self.original, name) for name in COMPARISON},
        )
        return self._analyse(case, request, stop, screen, patience)

    def _analyse(
        self,
        case: Case,
        request: Request,
        stop: threading.Event,
        screen: Callable[[Job], bool],
        patience: float,
    ) -> Tested | None:
        start = time.monotonic()
        folder, trial = Path(tempfile.mkdtemp(prefix="trial-", dir=self.folder)), None
        try:
            # The verdict's locations then name the file that the reader of that verdict gets.
            named = folder / "given" / MODULE
            named.parent.mkdir()
            named.write_text(str(request.module), "utf-8")
            job = self.take(replace(request, module=named), folder, cancel=stop, report=silent)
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
        """Yields the tasks' results in order, working ahead. Closing it stops what still runs."""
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


def _parameters_of(request: Request) -> tuple[tuple[str, ...], dict[str, bytes | Path]]:
    """With their files, under names that a bundle and a script can hold."""
    entries, files = [], dict[str, bytes | Path]()
    for entry in request.parameters:
        scope, name = DataFiles(request.files).scoped(entry)
        plain = safe_name(name, files)
        files[plain] = request.files[name]
        entries.append(f"{scope}={plain}" if scope else plain)
    return tuple(entries), files


def _runs_exactly_right(trial: Tested) -> bool:
    """Then the run would meet the reference's results under any threshold."""
    count = len(trial.case.results)
    real, right = (saved_results(trial.analysis, whose, count) for whose in ("real", "reference"))
    return all(
        one is not None and other is not None and np.array_equal(one, other)
        for one, other in zip(real, right, strict=True)
    )
