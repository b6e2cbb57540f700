"""`passblame bisect`."""

import argparse
import gc
import json
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import passblame
from passblame.cli.console import ExitStatus, ProgressLine, emit, version, wants_colour
from passblame.cli.options import add_request_options, parse_args, request_from

if TYPE_CHECKING:
    from passblame.verdict import Verdict

_USAGE = """\
passblame bisect MODULE [OPTIONS] [-- IREE-COMPILE FLAGS]
       passblame bisect --report FILE [OPTIONS] [-- IREE-COMPILE FLAGS]"""
_EPILOG = """\
example:
  passblame bisect model.mlir --iree 3.11.0 --input="2xi32=7 9" --out triage \\
      -- --iree-hal-target-backends=llvm-cpu

exit status:
  0 no divergence, 1 any other outcome, 2 the request cannot be taken, 125 inconclusive"""


def main(argv: list[str]) -> int:
    gc.set_threshold(50_000)  # By default, a sixth of the start-up goes on collections.
    args = parse_args(_parser(), argv)
    if args.version:
        emit(version() + "\n")
        return 0
    request = request_from(args)

    from passblame import intake, render

    if args.out is not None:
        # A refused request leaves no folder behind.
        intake.check(request, trusted=args.trust)
        named = (request.module, request.control, *request.files.values())
        render.prepare_out(args.out, keep=[path for path in named if isinstance(path, Path)])

    def show(verdict: "Verdict") -> None:
        if args.json:
            emit(json.dumps(verdict.model_dump(mode="json"), indent=2) + "\n")
        else:
            emit(render.terminal(verdict, wants_colour(sys.stdout), args.verbose, args.out))

    so_far: list[Verdict] = []
    try:
        with closing(ProgressLine()) as line, _unwinding_on_termination():
            verdict = passblame.bisect(
                request,
                out=args.out,
                progress=None if args.quiet else line,
                trusted=args.trust,
                iree_env=args.iree_env,
                on_verdict=so_far.append,
            )
    except (KeyboardInterrupt, SystemExit):
        if so_far and (request.reduce or request.sweep):
            show(so_far[-1])
        raise
    show(verdict)
    return {
        passblame.Outcome.NO_DIVERGENCE: ExitStatus.NO_DIVERGENCE,
        passblame.Outcome.INCONCLUSIVE: ExitStatus.INCONCLUSIVE,
    }.get(verdict.outcome, ExitStatus.FAULT)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="passblame bisect",
        usage=_USAGE,
        description="Names the compiler pass that makes a module fail or give wrong results,\n"
        "or says where else the fault is.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_request_options(parser)
    add = parser.add_argument_group("this machine").add_argument
    add("--iree-env", type=Path, metavar="DIR", help="use the IREE in this Python environment")
    add("--trust", action="store_true", help="run unconfined, and allow flags that name files")
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the verdict as JSON, and nothing else")
    add("--out", type=Path, metavar="DIR", help="write the verdict, the IR, its diff and replay.sh")
    add("-v", "--verbose", action="store_true", help="also show the dispatches and the tallies")
    add("-q", "--quiet", action="store_true", help="show no progress")
    add("--version", action="store_true", help="show passblame's version")
    return parser


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """By default these signals would end us at once, and leave the job folder behind."""

    def unwind(number: int, frame: object) -> NoReturn:
        raise SystemExit(128 + number)

    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGTERM, signal.SIGHUP] if on_main_thread else []
    taken = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in taken:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
