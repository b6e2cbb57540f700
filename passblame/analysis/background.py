"""Work that an analysis does side by side: the real run, the checks, and executing programs."""

import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from passblame.compiler.job import Job
from passblame.errors import CancelledError, KilledError
from passblame.model.frontends import ONNX, TORCH, Framework, LoadFramework
from passblame.progress import SharedReporter
from passblame.sandbox.bytecode import precompile_framework
from passblame.sandbox.reader import Reader, ReaderError

T = TypeVar("T")
# A smaller module is checked and executed in less time than a second reader takes to start.
_SECOND_READER_OVER = 16 << 10
_HEAD_BYTES = 1 << 16
_SLOW_TO_LOAD = ((rb'"onnx\.\w', ONNX), (rb"\btorch\.aten\.\w", TORCH))


@contextmanager
def reader_for(job: Job) -> Iterator[Reader]:
    """It starts at once, and loads what it will need while the compiler works."""
    framework = _slow_framework(job)
    is_large = job.source.stat().st_size > _SECOND_READER_OVER
    with Reader(job.tools, values_apart=is_large) as reader:
        if framework and is_large:
            threading.Thread(target=_load, args=(job, reader, framework), daemon=True).start()
        yield reader


def _slow_framework(job: Job) -> Framework | None:
    """A guess from the start of the source. A wrong one costs only time."""
    with job.source.open("rb") as source:
        head = source.read(_HEAD_BYTES)
    return next((found for pattern, found in _SLOW_TO_LOAD if re.search(pattern, head)), None)


def _load(job: Job, reader: Reader, framework: Framework) -> None:
    """If this fails, it fails again where the framework is needed, and is reported there."""
    with suppress(ReaderError, CancelledError, KilledError):
        precompile_framework(job.tools.toolchain, framework.modules)
        reader.ask(LoadFramework(framework))


@dataclass(frozen=True)
class Background:
    _pool: ThreadPoolExecutor
    _report: SharedReporter

    def start(self, work: Callable[[], T]) -> Future[T]:
        def reported() -> T:
            try:
                return work()
            finally:
                self._report.step_aside()

        return self._pool.submit(reported)

    def result(self, future: Future[T]) -> T:
        if not future.done():
            self._report.step_aside()
        return future.result()


@contextmanager
def in_the_background(job: Job, reader: Reader) -> Iterator[Background]:
    """All the work has ended when the block is left."""
    with ThreadPoolExecutor(3) as pool:
        try:
            yield Background(pool, SharedReporter.of(job.report))
        except (KeyboardInterrupt, SystemExit):
            reader.close()  # Or the user would wait for all the checks.
            raise
