"""The lines that probes print. A probed module writes them with `hal.buffer_view.trace`.

That import prints its key as a C string, so a 64-bit word is spelled as 16 letters from `@` to
`O`: the low halves of its eight bytes, and then the high halves.
"""

import re
from pathlib import Path
from typing import NamedTuple

SITE, VALUE = b"probe-at", b"probe-is"
NIBBLES, LETTERS = 0x0F0F_0F0F_0F0F_0F0F, 0x4040_4040_4040_4040
MAX_LINES = 200_000
"""After this many, the probes fall silent and the run goes on."""

_LINE = re.compile(rb"^=== (%b|%b)([@-O]{8})([@-O]{8}) ===$" % (SITE, VALUE), re.MULTILINE)
_MAX_BYTES = 64 << 20


class Visit(NamedTuple):
    site: int
    values: list[int]
    """Unsigned. The last event may have fewer than its site."""


def read_log(path: Path) -> list[Visit]:
    with path.open("rb") as file:
        text = file.read(_MAX_BYTES)
    events: list[Visit] = []
    for tag, low, high in _LINE.findall(text):
        word = _nibbles(low) | _nibbles(high) << 4
        if tag == SITE:
            events.append(Visit(word, []))
        elif events:
            events[-1].values.append(word)
    return events


def _nibbles(letters: bytes) -> int:
    return int.from_bytes(letters, "little") & NIBBLES
