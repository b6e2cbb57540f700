import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from passblame.errors import CancelledError, RequestError, SetupError
from service import apart
from service.lanes import Lane
from tests.service import works
from tests.service.support import until

call = partial(apart.call, seconds=120, memory=1 << 30)


def test_callbacks_run_here_and_an_error_comes_back_whole():
    heard = []
    with pytest.raises(RequestError, match="no such flag") as raised:
        call(works.report_and_refuse, callbacks={"report": heard.append})
    assert (raised.value.field, len(heard)) == ("flags", 1)
    assert heard != [os.getpid()]
    assert "report_and_refuse" in raised.value.__notes__[0]


def test_an_error_that_does_not_pickle_is_still_named():
    with pytest.raises(RuntimeError, match="OddError"):
        call(works.raise_an_odd_error)


@pytest.mark.parametrize(
    ("work", "limits", "error"),
    [
        (partial(time.sleep, 600), {"seconds": 0.1}, apart.TimeLimitError),
        (works.hoard, {"memory": 64 << 20}, apart.MemoryLimitError),
        (partial(signal.raise_signal, signal.SIGKILL), {}, SetupError),
    ],
    ids=["time", "memory", "death"],
)
def test_work_that_does_not_end_well_is_stopped(work, limits, error):
    with pytest.raises(error):
        call(work, **limits)


def test_cancelling_leaves_no_process_and_no_file():
    cancel, left = threading.Event(), []

    def started(paths):
        left.extend(map(Path, paths))
        cancel.set()

    with pytest.raises(CancelledError):
        call(works.litter, cancel=cancel, callbacks={"report": started})
    assert len(left) == 2
    until(lambda: not any(path.exists() for path in left), "both to go", 10)


def test_a_full_lane_turns_work_away_and_then_takes_it_again(tmp_path):
    lane, started, go = Lane(at_once=1, waiting=0), tmp_path / "started", tmp_path / "go"
    with ThreadPoolExecutor() as pool:
        first = pool.submit(lane.run, partial(works.wait_for, go, started))
        try:
            until(started.exists, "the first to start")
            with pytest.raises(SetupError, match="waiting"):
                lane.run(int)
        finally:
            go.touch()
    assert (first.result(), lane.run(int)) == (None, 0)
