"""Splits the compiler's log into the dumps that its `IR Dump` banners announce."""

import mmap
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_BANNER = re.compile(rb"^// -----// IR Dump (Before|After) (.*) //----- //\n(?=[\"#!%])", re.M)
_MODULE_SCOPE = re.compile(r" \('(?P<op>[^']+)' operation(?:: @(?P<symbol>.*))?\)$")
# `Name (flag)` up to 3.11, and `Name: flag{options}` from 3.12.
_TITLE = re.compile(
    r"(?P<title>.*?)(?P<failed> Failed)?"
    r"(?: \((?P<old>[\w.-]*)\)|: (?P<new>[\w.-]+|unknown<.*>)(?:\{(?P<options>.*)\})?)"
    r"(?P<failed_last> Failed)?"
)
_FILE_METADATA = b"{-#"
_BANNER_LINE = re.compile(rb"^// -----// IR Dump .*\n", re.M)
_MOST_BYTES = 1 << 20


@dataclass(frozen=True)
class Banner:
    pass_name: str
    before: bool
    failed: bool
    options: str | None
    """None where the release does not print them."""
    op: tuple[str, str | None] | None
    """The name and symbol of the op that the pass ran on. Only module-scope dumps tell."""


@dataclass(frozen=True)
class Entry:
    """One dump in a log. Its text stays on disk."""

    banner: Banner
    log: Path
    start: int
    end: int

    def read(self) -> str:
        with self.log.open("rb") as log:
            log.seek(self.start)
            return log.read(self.end - self.start).decode(errors="replace")


def parse_banner(before: bool, title: str) -> Banner:
    scope = _MODULE_SCOPE.search(title)
    op = (scope["op"], scope["symbol"]) if scope else None
    title = title[: scope.start()] if scope else title
    parts = _TITLE.fullmatch(title)
    if not parts:
        name = title.removesuffix(" Failed")
        return Banner(name, before, name != title, None, op)
    name = parts["old"] or parts["new"] or ""
    if not name or name.startswith("unknown<"):
        name = parts["title"]
    options = " ".join((parts["options"] or "").split()) if parts["new"] else None
    return Banner(name, before, bool(parts["failed"] or parts["failed_last"]), options, op)


def read_log(log: Path) -> list[Entry]:
    """The complete dumps of a log, in order. Diagnostics between them are left out."""
    if not log.exists() or not log.stat().st_size:
        return []
    entries = []
    with log.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        position = 0
        while found := _BANNER.search(data, position):
            end = data.find(b"\n\n", found.end())
            if end >= 0 and data[end + 2 : end + 5] == _FILE_METADATA:
                end = data.find(b"\n\n", data.find(b"\n#-}", end))
            if end < 0:
                break
            banner = parse_banner(found[1] == b"Before", found[2].decode(errors="replace"))
            entries.append(Entry(banner, log, found.end(), end + 1))
            position = end
    return entries


def between_dumps(log: Path, dumps: Sequence[Entry], start: int = 0, to_end: bool = True) -> str:
    """What else the log holds from an offset on: up to its end, or up to the last of `dumps`."""
    starts = [start, *(dump.end for dump in dumps)]
    stops = [*(dump.start for dump in dumps), *([starts[-1] + _MOST_BYTES] if to_end else [])]
    pieces = []
    with log.open("rb") as file:
        for first, stop in zip(starts, stops, strict=False):
            file.seek(first)
            piece = file.read(min(stop - first, _MOST_BYTES))
            pieces.append(_BANNER_LINE.sub(b"", piece).strip(b"\n"))
    return b"".join(piece + b"\n" for piece in pieces if piece).decode(errors="replace")
