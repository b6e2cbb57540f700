"""Runs the engine for the worker and the Action, which must outlive whatever it does."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from passblame.progress import Reporter, silent
from passblame.request import Request
from passblame.sandbox import memory_limit
from passblame.verdict import Verdict
from service import apart

_LEAST_MEMORY = 1 << 30


def analyse_apart(
    request: Request,
    out: Path,
    *,
    seconds: float,
    on_verdict: Callable[[Verdict], None],
    progress: Reporter = silent,
    cancel: threading.Event | None = None,
    trusted: bool = False,
) -> Verdict:
    """As `passblame.api.analyse`, but it may also raise `apart.LimitError`."""
    from passblame.api import analyse  # The Action's step that can write never loads it.

    return apart.call(
        partial(analyse, request, out=out, trusted=trusted),
        seconds=seconds,
        memory=max(memory_limit(), _LEAST_MEMORY),
        cancel=cancel,
        callbacks={"progress": progress, "on_verdict": on_verdict},
    )


def cut_short(verdict: Verdict, why: str) -> Verdict:
    note = f"The work that follows the verdict was cut short: {why.removesuffix('.')}."
    return verdict.model_copy(update={"notes": (*verdict.notes, note)})
