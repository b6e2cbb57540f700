"""Splits the compiler's log into the dumps that its `IR Dump` banners announce."""

import mmap
import re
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
