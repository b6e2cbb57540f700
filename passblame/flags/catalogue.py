"""The `--iree-*` flags of each known release, so that a mistyped one is refused at once.

After adding a release, rewrite the list:

    python -c "from passblame.flags import catalogue; catalogue.rewrite()"
"""

import difflib
import re
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from passblame.flags.renames import for_release
from passblame.flags.syntax import name_of, quoted, refusal
from passblame.toolchain import known_releases, release

_FILE = Path(__file__).with_name("catalogue.txt")


def offered_flags(help_text: str) -> dict[str, bool]:
    """The `--iree-*` flags in a release's help, each with whether it is a plain switch."""
    found = re.findall(r"^ {2}--(iree-[\w-]+)(=?)", help_text, re.MULTILINE)
    return {name: not takes_value for name, takes_value in found}


def check_known(flags: Sequence[str], version: str) -> None:
    """Refuses a vetted flag that the official release `version` lacks, under any of its names.

    For a release that is not listed here, only its compiler can tell.
    """
    names = names_in(version)
    for name in map(name_of, for_release(flags, version)):
        if not names or name in names or not name.startswith("iree-"):
            continue
        message = f"IREE {version} has no flag {quoted('--' + name)}."
        if having := _catalogue().get(name):
            message += f" It is in {having[0]} to {having[-1]}."
        elif nearest := difflib.get_close_matches(name[:100], sorted(names), cutoff=0.4):
            message += f" The nearest are {', '.join('--' + other for other in nearest)}."
        raise refusal(message + " `iree-compile --help` lists them all.")


def names_in(version: str) -> set[str]:
    return {name for name, releases in _catalogue().items() if version in releases}


@cache
def _catalogue() -> dict[str, tuple[str, ...]]:
    known = known_releases()
    rows = (line.split() for line in _FILE.read_text().splitlines() if not line.startswith("#"))
    return {name: known[known.index(first) : known.index(last) + 1] for name, first, last in rows}


def rewrite() -> None:
    having: dict[str, list[str]] = {}
    for version in known_releases():
        command = [str(release(version).tool("iree-compile")), "--help-hidden"]
        for name in offered_flags(subprocess.check_output(command, text=True)):
            having.setdefault(name, []).append(version)
    rows = [f"{name} {releases[0]} {releases[-1]}" for name, releases in sorted(having.items())]
    heading = "# Written by catalogue.py: each flag, with its first and last known release."
    _FILE.write_text("\n".join([heading, *rows, ""]))
