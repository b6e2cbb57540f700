"""Verdicts of every outcome, for the pages to show without a compile."""

import io
import secrets
from html.parser import HTMLParser

import numpy as np

from passblame.model.findings import BindingRow, DispatchRow, Finding, Kind, Picture, Span
from passblame.request import Request
from passblame.verdict import (
    Coverage,
    Culprit,
    Evidence,
    Failure,
    Outcome,
    PassStatus,
    PhaseStatus,
    ReleaseResult,
    Releases,
    Status,
    Trigger,
    Verdict,
    Workaround,
)
from service import submission
from service.access import Caller
from service.store import jobs, requests
from tests.reports.support import BAD, fence
from tests.service.support import TINY, finish_next

PASS = "iree-stream-some-pass"
_PADDING = "".join(f"  %pad{k} = test.pad %x : index\n" for k in range(30))
SNAPSHOTS = {
    f"{name}.mlir": f"{_PADDING}  %0 = test.alloc size(%c{size}) : index\n{_PADDING}".encode()
    for name, size in (("before", 4800), ("after", 2400))
}
SHORT_BUFFER = Finding(
    Kind.BINDING_SIZE,
    "dispatch main_dispatch_0, binding 1",
    4800,
    2400,
    "600 x 8 bytes",
    unit="bytes",
    op="stream.cmd.dispatch",
    location="input.mlir:2:3",
    picture=Picture("buffer", 2400, "bytes", (Span("needed", "tensor<600xf64>", 0, 4800),)),
)
TOO_FEW_WORKGROUPS = Finding(
    Kind.WORKGROUP_COUNT,
    "dispatch main_dispatch_0",
    4,
    3,
    "256 elements in tiles of 64",
    unit="workgroups",
    picture=Picture("iterations", 256, "elements", (Span("covered", "tiles", 0, 192),), tile=64),
)
_OUT_OF_RANGE = Failure(stage="run", kind="error", message="OUT_OF_RANGE", signature="range")


def pipeline(status, mark):
    passes = (
        PassStatus(name="cse", status=Status.GOOD),
        *(PassStatus(name=f"skipped-{k}", status=Status.NOT_EXAMINED) for k in range(6)),
        PassStatus(name=PASS, status=status, mark=mark),
    )
    return (
        PhaseStatus(phase="flow", status=Status.GOOD),
        PhaseStatus(phase="stream", status=status, passes=passes),
        PhaseStatus(phase="executable-configurations", status=Status.NOT_EXAMINED),
    )


def _verdict(outcome, summary, **fields):
    return outcome, Verdict(outcome=outcome, summary=summary, iree="3.14.0", **fields)


VERDICTS = dict(
    [
        _verdict(
            Outcome.PASS_DIVERGED,
            f"{PASS} halved a buffer.",
            reproduced=True,
            culprit=Culprit(name=PASS, phase="stream", run=2, confirmed=True),
            findings=(SHORT_BUFFER, TOO_FEW_WORKGROUPS),
            failure=_OUT_OF_RANGE,
            coverage=Coverage(checked=14, unknown=1, reasons=("test.opaque is not modelled",)),
            evidence=Evidence(excerpt="@@ -31 +31 @@\n-old\n+new", command=f"iree-opt --{PASS}"),
            pipeline=pipeline(Status.BAD, "culprit"),
            dispatches=(
                DispatchRow(
                    "main_dispatch_0",
                    1,
                    (BindingRow("600xf64", "write", 4800, 2400),),
                    tile_sizes=(64,),
                    count_expected=4,
                    count_observed=(3, 1, 1),
                ),
            ),
            releases=Releases(
                first_bad="3.9.0",
                last_good="3.8.0",
                tried=(ReleaseResult(release="3.8.0", result="good"),),
            ),
            workarounds=(Workaround(flags=("--iree-opt-level=O0",), observed="It runs."),),
        ),
        _verdict(
            Outcome.PASS_FAILED,
            f"{PASS} crashed.",
            reproduced=True,
            culprit=Culprit(name=PASS, phase="stream", run=1, confirmed=False),
            failure=Failure(
                stage="compile", kind="crash", message="SIGSEGV", signature="compile: crash"
            ),
            evidence=Evidence(excerpt="%0 = test.op", note="The replay did not crash."),
            pipeline=pipeline(Status.BAD, "culprit"),
            workarounds=(),
        ),
        _verdict(
            Outcome.RUNTIME_DIVERGED,
            "The runtime passed another length than the IR holds.",
            reproduced=True,
            trigger=Trigger(name=PASS, phase="stream", run=1, introduced="a call with an i64"),
            findings=(Finding(Kind.RUNTIME_VALUE, "argument 3", 112, 2**39 + 112, "28 x 4"),),
            failure=_OUT_OF_RANGE,
            pipeline=pipeline(Status.GOOD, "trigger"),
            releases=Releases(fixed_in="3.12.0", fixed_side="runtime"),
        ),
        _verdict(
            Outcome.INPUT_AT_FAULT,
            "The module reads past its input.",
            reproduced=True,
            findings=(SHORT_BUFFER,),
            pipeline=(PhaseStatus(phase="input", status=Status.BAD),),
        ),
        _verdict(
            Outcome.UNEXPLAINED,
            "The run fails, and no check explains it.",
            reproduced=True,
            failure=_OUT_OF_RANGE,
            ruled_out=("every binding has room for its tensor",),
            pipeline=pipeline(Status.GOOD, None),
        ),
        _verdict(
            Outcome.NO_DIVERGENCE,
            "Nothing failed.",
            reproduced=False,
            findings=(Finding(Kind.LIFETIME, "buffer 0", None, None, "", latent=True),),
            coverage=Coverage(checked=9),
            pipeline=pipeline(Status.GOOD, None),
        ),
        _verdict(
            Outcome.INCONCLUSIVE,
            "Unknown snapshots hide the boundary.",
            suspects=(PASS, "canonicalize"),
            coverage=Coverage(unknown=3, reasons=("test.opaque is not modelled",)),
            pipeline=pipeline(Status.UNKNOWN, "suspect"),
        ),
    ]
)
DIVERGED = VERDICTS[Outcome.PASS_DIVERGED]


def queue(service, **fields):
    """Each module differs, so that no job takes over another's verdict."""
    request = Request(**{"module": f"{TINY}// {secrets.token_hex(4)}\n"} | fields)
    return submission.submit(service, request, Caller(maintainer=True))


def store(service, verdict, snapshots=None, **fields):
    queue(service, **fields)
    return finish_next(service, verdict, snapshots)


def request_of(service, url):
    """What a worker would be given for the job at `url`."""
    with service.database.read() as session:
        return requests.load(session, jobs.find(session, url.rpartition("/")[2]))


VMVX = "--iree-hal-target-backends=vmvx"


def report(values="--input=4xi32=1 --expected_output=4xi32=2"):
    commands = f"iree-compile a.mlir {VMVX} --iree-opt-level=O2\niree-run-module {values}"
    return f"IREE 3.12.0 hangs.{fence(BAD)}{fence(commands)}"


def npy():
    stream = io.BytesIO()
    np.save(stream, np.arange(4, dtype=np.int32))
    return stream.getvalue()


class Document(HTMLParser):
    """The elements of a response, and its text with the white space evened out."""

    def __init__(self, response):
        super().__init__()
        self.elements, self._pieces = [], []
        self.feed(response.text)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag in ("dt", "dd", "td") or ("class", "hint") in attributes:
            self._pieces.append(" ")

    def handle_data(self, data):
        self._pieces.append(data)
