"""`passblame submit`"""

import argparse
import io
import json
import os
import re
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

from passblame import render
from passblame.cli import add_request_options, parse_args, request_from
from passblame.cli.console import ExitStatus, ProgressLine, complain, emit, wants_colour
from passblame.progress import Progress
from passblame.verdict import Outcome, Verdict
from service.client import Client

DEFAULT_URL = "http://127.0.0.1:8000"


def main(argv: list[str]) -> int:
    """Send a module to a service, follow the job, and print its verdict."""
    args = parse_args(_parser(), argv)
    request = request_from(args)
    if args.out is not None:
        named = (request.module, request.control, *request.files.values())
        render.prepare_out(args.out, keep=[path for path in named if isinstance(path, Path)])

    with closing(Client(args.url, args.token)) as client:
        job = client.submit(request)
        page = client.url + job["url"]
        if args.no_wait:
            emit(f"{json.dumps(job) if args.json else page}\n")
            return 0
        complain(f"the job is at {page}")
        job = _follow(client, job["id"], quiet=args.quiet)
        if job["status"] != "done":
            complain(f"the job failed: {job['error']}" if job["error"] else "the job was cancelled")
            return (
                ExitStatus.REFUSED
                if job["error_code"] == "invalid_request"
                else ExitStatus.INCONCLUSIVE
            )

        verdict = Verdict.model_validate(job["verdict"])
        if job.get("mark") == "wrong":
            complain("a maintainer has marked this verdict as wrong")
        if args.json:
            emit(json.dumps(job["verdict"], indent=2) + "\n")
        else:
            emit(render.terminal(verdict, wants_colour(sys.stdout), args.verbose, args.out))
        if args.out is not None:
            _save(client.bundle(job["id"]), verdict, args.out)
    return {
        Outcome.NO_DIVERGENCE: ExitStatus.NO_DIVERGENCE,
        Outcome.INCONCLUSIVE: ExitStatus.INCONCLUSIVE,
    }.get(verdict.outcome, ExitStatus.FAULT)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="passblame submit",
        usage="passblame submit MODULE [OPTIONS] [-- IREE-COMPILE FLAGS]",
        description=main.__doc__,
        epilog="The exit status is that of passblame bisect.",
    )
    add_request_options(parser)
    add = parser.add_argument_group("the service").add_argument
    add(
        "--url",
        default=os.environ.get("PASSBLAME_URL") or DEFAULT_URL,
        help=f"its address (default: $PASSBLAME_URL, or {DEFAULT_URL})",
    )
    add(
        "--token",
        default=os.environ.get("PASSBLAME_TOKEN"),
        help="a maintainer's token (default: $PASSBLAME_TOKEN, which other users cannot see)",
    )
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the verdict as JSON, and nothing else")
    add("-v", "--verbose", action="store_true", help="also show the dispatches and the tallies")
    add("-q", "--quiet", action="store_true", help="show no progress")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--out", type=Path, metavar="DIR", help="write the verdict, the IR, its diff and replay.sh")
    add("--no-wait", action="store_true", help="print the job's address, and do not follow it")
    return parser


def _follow(client: Client, job_id: str, *, quiet: bool) -> dict[str, Any]:
    seen: set[tuple[str, str]] = set()
    position = None
    with closing(ProgressLine()) as line:
        for job in client.follow(job_id):
            if quiet:
                continue
            if job["queue_position"] not in (position, None):
                position = job["queue_position"]
                complain(f"the job is number {position} in the queue")
            for step in job["progress"]:
                if (step["at"], step["message"]) not in seen:
                    seen.add((step["at"], step["message"]))
                    line(Progress(step["stage"], step["message"]))
    return job


def _save(bundle: bytes, verdict: Verdict, out: Path) -> None:
    """Through `write_bundle`, which spares the user's files and writes these three itself."""
    ours = {"verdict.json", "verdict.txt", "replay.sh"}
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive, tempfile.TemporaryDirectory() as folder:
        names = {name for name in archive.namelist() if re.fullmatch(r"\w[\w.+-]*", name)} - ours
        render.write_bundle(out, verdict, {n: Path(archive.extract(n, folder)) for n in names})
