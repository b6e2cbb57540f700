"""Finds the `dense_resource` blobs at the end of a module's text, without decoding them."""

import mmap
import re
from typing import NamedTuple

_SECTION = re.compile(rb"dialect_resources:\s*\{")
_BUILTIN = re.compile(rb"builtin:\s*\{")
_ENTRY = re.compile(rb'\s*"?([^\s":{}]+)"?: "0x')


class Entry(NamedTuple):
    """`name: "0x…"`, from `start` up to `end`. Its digits begin at `digits`."""

    name: str
    start: int
    digits: int
    end: int


def entries(text: mmap.mmap) -> list[Entry]:
    section = _SECTION.match(text, max(text.find(b"dialect_resources"), 0))
    builtin = section and _BUILTIN.search(text, section.end())
    if not builtin:
        return []
    found, position = [], builtin.end()
    while (named := _ENTRY.match(text, position)) and (end := text.find(b'"', named.end()) + 1):
        found.append(Entry(named[1].decode(errors="replace"), position, named.end(), end))
        position = end + (text[end : end + 1] == b",")
    return found
