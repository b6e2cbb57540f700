"""Writes a verdict and its evidence to a folder that may hold the user's own files too.

A hidden manifest records what we wrote. Only a file that still matches it is replaced or removed.
"""

import hashlib
import json
import logging
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from passblame.errors import RequestError, SetupError
from passblame.render.style import one_line
from passblame.render.text import terminal
from passblame.verdict import Verdict

MANIFEST = ".passblame-files"
REPLAY = "replay.sh"

Content = Path | str | bytes
"""A file to copy, or what it holds."""

_log = logging.getLogger("passblame")


def prepare_out(out: Path, keep: Iterable[Path] = ()) -> None:
    """Fails before the analysis, not after it. Files in `keep` count as the user's from now on."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
        ours = _read_manifest(out)
        kept = {path.name for path in keep if path.resolve().parent == out.resolve()}
        if kept & ours.keys():
            _write_manifest(out, {name: ours[name] for name in ours.keys() - kept})
    except OSError as error:
        cause = "it is a file" if out.is_file() else error.strerror
        raise RequestError(f"The folder {str(out)!r} cannot be written: {cause}.", "out") from None


def write_bundle(
    out: Path, verdict: Verdict, files: Mapping[str, Content], *, tools: Path | None = None
) -> None:
    """`tools` is the folder of `iree-opt`, if `replay.sh` should look there before the `PATH`."""
    contents: dict[str, Content] = {
        "verdict.json": verdict.model_dump_json(indent=2) + "\n",
        "verdict.txt": terminal(verdict, verbose=True),
        **files,
    }
    try:
        out.mkdir(parents=True, exist_ok=True)
        earlier = {name for name, digest in _read_manifest(out).items() if _has(out / name, digest)}
        written: dict[str, str] = {}
        names: dict[str, str] = {}
        # Scripts come last, since a file that they name may have had to take another name.
        for name in sorted(contents, key=lambda name: name.endswith(".sh")):
            content, is_script = contents[name], name.endswith(".sh")
            if is_script and isinstance(content, str):
                content = _renamed(content, names)
            names[name] = _write(out, name, content, earlier, written)
            if is_script and names[name] in written:
                (out / names[name]).chmod(0o755)
        if verdict.evidence and verdict.evidence.command:
            script = _replay_script(verdict.evidence.command, verdict.iree, names, tools)
            (out / _write(out, REPLAY, script, earlier, written)).chmod(0o755)
        for stale in earlier - written.keys():
            (out / stale).unlink()
        _write_manifest(out, written)
    except OSError as error:
        raise SetupError(f"The folder {str(out)!r} cannot be written: {error.strerror}.") from error


def _write(
    out: Path, name: str, content: Content, earlier: set[str], written: dict[str, str]
) -> str:
    """Returns the name under which the content is now in the folder."""
    assert _is_plain(name), name
    data = content.encode(errors="replace") if isinstance(content, str) else content
    digest = hashlib.sha256(data).hexdigest() if isinstance(data, bytes) else _digest(data)
    chosen = name
    while chosen not in earlier and os.path.lexists(out / chosen):
        if _has(out / chosen, digest):
            return chosen
        chosen = "passblame-" + chosen
    if chosen != name:
        _log.warning("%s is not passblame's, so it is kept, and ours is %s.", out / name, chosen)
    if not _has(out / chosen, digest):
        (out / chosen).unlink(missing_ok=True)
        if isinstance(data, bytes):
            (out / chosen).write_bytes(data)
        else:
            shutil.copyfile(data, out / chosen)
    written[chosen] = digest
    return chosen


def _renamed(script: str, names: dict[str, str]) -> str:
    for name, chosen in names.items():
        if chosen != name:
            script = re.sub(rf"(?<![^\s=@]){re.escape(name)}(?![^\s'])", chosen, script)
    return script


def _replay_script(command: str, release: str, names: dict[str, str], tools: Path | None) -> str:
    lines = [
        "#!/bin/sh",
        f"# Needs the tools of IREE {one_line(release)}. IREE_TOOLS names their folder; otherwise",
        "# they are taken from where the verdict was made, or from the PATH.",
        'cd "$(dirname "$0")" || exit',
    ]
    if tools:
        lines.append(f"PATH={shlex.quote(str(tools))}:$PATH")
    return "\n".join(
        [*lines, "PATH=${IREE_TOOLS:+$IREE_TOOLS:}$PATH", _renamed(command, names), ""]
    )


def _read_manifest(out: Path) -> dict[str, str]:
    try:
        entries = json.loads((out / MANIFEST).read_bytes()).items()
    except (OSError, ValueError, AttributeError):
        # Without a manifest every file counts as the user's, which loses nothing.
        return {}
    return {name: str(digest) for name, digest in entries if _is_plain(name)}


def _write_manifest(out: Path, entries: dict[str, str]) -> None:
    (out / MANIFEST).unlink(missing_ok=True)
    (out / MANIFEST).write_text(json.dumps(entries, indent=2, sort_keys=True) + "\n")


def _is_plain(name: str) -> bool:
    return re.fullmatch(r"\w[\w.+-]*", name) is not None


def _has(path: Path, digest: str) -> bool:
    return path.is_file() and not path.is_symlink() and _digest(path) == digest


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
