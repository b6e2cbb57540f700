"""Reads the dumps of `--mlir-print-ir-tree-dir` as if they were one log.

The compiler writes these files through a buffer, which makes them ten times cheaper than dumps on
standard error. Each op has a folder inside its parent's, and a file's name holds one counter for
each op from the top module down: how many dumps of that op there have been.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from passblame.compiler.snapshots.banners import Entry, read_log

_UNNAMED = "_no-symbol-name"
_SYMBOL_OP = re.compile(r'^ *"([\w.]+)"\(.*\bsym_name = "([^"]*)"', re.MULTILINE)


class _LostError(Exception):
    """Some dump may have been overwritten, or cannot be put in its place."""


@dataclass(frozen=True)
class _File:
    folders: tuple[str, ...]
    counters: tuple[int, ...]
    entry: Entry


def read_tree(tree: Path, start: Path, *, rough: bool = False) -> list[Entry] | None:
    """The dumps of a run without threads on the module `start`. None if some may be missing.

    Each op's dumps are in order, and so are those of an op and the ops in it. Siblings, which no
    pass sees together, come one after the other. With `rough`, those that share a folder are left
    out.
    """
    try:
        files = [_file(tree, path) for path in tree.rglob("*.mlir")]
        return list(_in_order(files, 0, start.read_text(errors="replace"), rough))
    except _LostError:
        return None


def _file(tree: Path, path: Path) -> _File:
    folders = path.relative_to(tree).parts[:-1]
    counters, entries = path.name.split("_")[: len(folders)], read_log(path)
    if len(entries) != 1 or not all(map(str.isdigit, counters)):
        raise _LostError
    return _File(folders, tuple(map(int, counters)), entries[0])


def _in_order(files: Sequence[_File], depth: int, text: str, rough: bool) -> Iterator[Entry]:
    """For the dumps of one op and of the ops in it. `text` is the last dump that showed the op."""
    periods: defaultdict[int, list[_File]] = defaultdict(list)
    for file in files:
        periods[file.counters[depth]].append(file)
    for _, period in sorted(periods.items()):
        own = [file.entry for file in period if len(file.folders) == depth + 1]
        if len(own) > 1:
            raise _LostError
        yield from own
        children: defaultdict[str, list[_File]] = defaultdict(list)
        for file in period:
            if len(file.folders) > depth + 1:
                children[file.folders[depth + 1]].append(file)
        if own and children:
            text = own[0].read()
        for folder in _in_module_order(list(children), text):
            if not _is_shared(folder, depth + 1, text):
                yield from _in_order(children[folder], depth + 1, text, rough)
            elif not rough:
                raise _LostError


def _in_module_order(folders: list[str], text: str) -> list[str]:
    if len(folders) < 2:
        return folders
    places: dict[str, int] = {}
    for place, (name, symbol) in enumerate(_SYMBOL_OP.findall(text)):
        places.setdefault(f"{name.replace('.', '_')}_{symbol}", place)
    return sorted(folders, key=lambda folder: (places.get(folder, -1), folder))


def _is_shared(folder: str, depth: int, text: str) -> bool:
    """Siblings without a name, such as initializers, overwrite each other's files."""
    if not folder.endswith(_UNNAMED):
        return False
    if folder == f"builtin_module{_UNNAMED}":
        # Executables and variants have one each.
        return depth == 1 and text.count('\n  "builtin.module"(') > 1
    name = re.escape(folder.removesuffix(_UNNAMED)).replace("_", "[._]")
    return len(re.findall(rf'"{name}"\(', text)) > 1
