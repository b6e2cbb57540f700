"""One attempt at one job: runs the engine under a lease, and stores what it says."""

import logging
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sqlalchemy.orm import Session

from passblame.errors import CancelledError, RequestError, SetupError
from passblame.progress import Progress, Stage
from passblame.verdict import Verdict
from service import apart, lifecycle, reuse
from service.analysis import analyse_apart
from service.context import Service
from service.store import files, jobs, requests
from service.store.database import UNAVAILABLE, cause, now
from service.store.tables import ErrorCode, Event, Job, JobStatus, Priority, Role

MAX_EVENTS = 500
# How long a verdict is held for a database that is down. After that, the job is run again.
PATIENCE_SECONDS = 600

log = logging.getLogger(__name__)

Change = Callable[[Session, Job], None]


class Attempt:
    def __init__(
        self, service: Service, job: Job, lease: lifecycle.Lease, stopping: threading.Event
    ) -> None:
        settings = service.settings
        self._service = service
        self._job = job
        self._lease = lease
        self._stopping = stopping
        self._cancel = threading.Event()
        self._over = threading.Event()
        self._events = 0
        self._stage: Stage | None = None
        anonymous = job.priority == Priority.ANONYMOUS
        self._allowed = settings.anonymous_job_seconds if anonymous else settings.job_seconds

    def run(self) -> None:
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()
        threading.Thread(target=self._watch, name="stopping", daemon=True).start()
        try:
            self._analyse()
        except Exception as error:
            self._write(self._consequence(error), patiently=True)
        finally:
            self._over.set()

    def _analyse(self) -> None:
        with self._service.database.read() as session:
            request = requests.load(session, self._job)
        if request is None:
            raise CancelledError  # The job was deleted just now.
        with tempfile.TemporaryDirectory(prefix="out-") as folder:
            out = Path(folder)
            verdict = analyse_apart(
                request,
                out,
                seconds=self._allowed,
                progress=self._report,
                on_verdict=lambda early: self._store(early, out, final=False),
                cancel=self._cancel,
                trusted=self._service.confinement_problem is not None,
            )
            self._store(verdict, out, final=True, reusable=reuse.is_reusable(verdict, request))

    def _store(self, verdict: Verdict, out: Path, *, final: bool, reusable: bool = False) -> None:
        snapshots = [
            files.pack(Role.SNAPSHOT, path.name, path)
            for path in out.iterdir()
            if path.is_file() and not path.is_symlink() and not path.name.startswith(".")
        ]

        def change(session: Session, job: Job) -> None:
            jobs.set_verdict(session, job, verdict)
            files.replace_snapshots(session, job.id, snapshots)
            if final:
                job.engine = reuse.engine_digest() if reusable else None
                lifecycle.finish(session, job, JobStatus.DONE)

        self._write(change, patiently=True)

    def _consequence(self, error: Exception) -> Change:
        """What becomes of a job whose analysis raised."""
        service, why = self._service, str(error)
        if isinstance(error, RequestError):
            return partial(lifecycle.give_up, code=ErrorCode.INVALID_REQUEST, why=why)
        # Had the analysis been stopped for a lost lease instead, this change would never be made.
        if self._stopping.is_set() or isinstance(error, CancelledError):
            return lambda _, job: lifecycle.hand_back(job)
        if isinstance(error, apart.MemoryLimitError):
            why = f"the job needs {error}: large values need less as .npy files"
            return partial(lifecycle.give_up, code=ErrorCode.MEMORY_LIMIT, why=why)
        if isinstance(error, apart.TimeLimitError):
            why = f"the job reached this service's limit of {self._allowed:g} seconds"
            return partial(lifecycle.give_up, code=ErrorCode.TIME_LIMIT, why=why)
        if isinstance(error, UNAVAILABLE):
            why = "the database was unavailable"
        elif not isinstance(error, SetupError):
            log.error("the analysis raised", exc_info=error)
            why = f"passblame itself went wrong ({type(error).__name__}): its log has the details"
        pause = service.settings.sweep_seconds * self._job.attempts
        return partial(lifecycle.retry, service, why=why, pause=pause)

    def _report(self, progress: Progress) -> None:
        if progress.stage is not self._stage:
            self._stage = progress.stage
            log.info("%s: %s", progress.stage, progress.message)
        self._events += 1
        if self._events <= MAX_EVENTS:
            step = {"stage": progress.stage, "message": progress.message[:1000]}
            self._write(
                lambda session, job: session.add(Event(job_id=job.id, at=now(session), **step))
            )

    def _beat(self) -> None:
        while not self._over.wait(self._service.settings.heartbeat_seconds):
            self._write(lambda session, job: lifecycle.renew(self._service, session, job))

    def _watch(self) -> None:
        """Apart from the heartbeat, which may be stuck on the database."""
        while not self._over.wait(0.1):
            if self._stopping.is_set():
                self._cancel.set()

    def _write(self, change: Change, *, patiently: bool = False) -> None:
        """Changes the job if the lease still holds, and otherwise stops the analysis."""
        until = time.monotonic() + (PATIENCE_SECONDS if patiently else 0)
        while True:
            try:
                with self._service.database.transaction() as session:
                    if (job := lifecycle.held(session, self._lease)) is None:
                        self._cancel.set()
                    else:
                        change(session, job)
                if job is None and patiently:
                    log.info("lease lost, so this attempt's result is dropped")
                return
            except UNAVAILABLE as error:
                log.warning(
                    "cannot reach the database: %s", cause(error), extra={"job": self._job.id}
                )
                if time.monotonic() >= until or self._stopping.wait(1):
                    return
