"""Functions to run in another process. This file imports little, so that they start quickly."""

import os
import subprocess
import tempfile
import time

from passblame.errors import RequestError


class OddError(Exception):
    def __init__(self, first, second):
        super().__init__(first + second)


def report_and_refuse(report):
    report(os.getpid())
    raise RequestError("no such flag", "flags")


def raise_an_odd_error():
    raise OddError("a", "b")


def hoard():
    held = b"x" * (100 << 20)
    time.sleep(600)
    return held


def litter(report):
    with subprocess.Popen(["sleep", "600"]) as child:
        report([tempfile.mkdtemp(), f"/proc/{child.pid}/cwd"])


def wait_for(path, started):
    started.touch()
    while not path.exists():
        time.sleep(0.01)
