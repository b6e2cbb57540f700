"""`passblame read-report`."""

import argparse
import json
import shlex
from typing import Any

from passblame.cli.console import emit
from passblame.cli.options import add_report_options, read_report_file
from passblame.render.style import one_line


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="passblame read-report",
        description="Shows the request that passblame bisect --report would read from a report.",
        allow_abbrev=False,
    )
    parser.add_argument("file", metavar="FILE", help="the report's text; - for standard input")
    parser.add_argument("--json", action="store_true", help="print JSON; what is missing is null")
    add_report_options(parser.add_argument)
    args = parser.parse_args(argv)
    fields = read_report_file(args.file, args).as_json()
    emit(json.dumps(fields, indent=2) + "\n" if args.json else _described(fields))
    return 0


def _described(fields: dict[str, Any]) -> str:
    width = max(map(len, fields))
    lines = []
    for name, value in fields.items():
        for index, entry in enumerate(_entries(name, value)):
            lines.append(f"{'' if index else name:{width}}  {one_line(entry)}")
    return "\n".join(lines) + "\n"


def _entries(name: str, value: object) -> list[str]:
    if value is None:
        return ["(not found)"]
    if name in ("module", "control") and isinstance(value, str):
        lines = value.strip().splitlines() or [""]
        return [f"{len(lines)} line{'s' * (len(lines) > 1)}, starting {lines[0][:80]}"]
    if isinstance(value, list | tuple):
        words = [str(entry) for entry in value]
        return (words if name == "notes" else [shlex.quote(word[:200]) for word in words]) or ["-"]
    return [json.dumps(value) if isinstance(value, bool) else str(value)]
