"""The request's data files: checked, and copied into the job folder under names of our own."""

import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from passblame.errors import RequestError
from passblame.model import npy
from passblame.model.data import Datum, Source, ValueReader, file_named, open_source, renamed

FOLDER = "files"
_PARAMETER_FORMATS = {".irpa": b"IRPA", ".gguf": b"GGUF", ".safetensors": b""}


def safe_name(name: str, taken: Collection[str] = ()) -> str:
    """A plain file name that no tool can take for a path or an option."""
    plain = re.sub(r"[^\w.+-]+", "_", name, flags=re.ASCII)[-100:].lstrip("-+.") or "file"
    stem, dot, suffix = plain.partition(".")
    copy = 1
    while plain in taken:
        copy += 1
        plain = f"{stem}-{copy}{dot}{suffix}"
    return plain


class DataFiles:
    def __init__(self, files: Mapping[str, Source]) -> None:
        for name in files:
            if name in ("", ".", "..") or re.search(r"[/\\\x00]", name):
                message = f"{name[:80]!r} cannot name a file: give a plain name, not a path."
                raise RequestError(message, "files")
        self._files = files
        self._copies: dict[str, str] = {}

    def check_values(self, texts: Sequence[str], part: str) -> None:
        reader = ValueReader(self._locate, part)
        for text in texts:
            reader.read(text)

    def check_parameters(self, parameters: Sequence[str]) -> None:
        for parameter in parameters:
            scope, name = self.scoped(parameter)
            try:
                if not re.fullmatch(r"[\w.:-]*", scope):
                    raise ValueError("its scope is not a name")
                _check_archive(name, self._locate(name))
            except (ValueError, OSError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                message = f"The parameters {parameter[:80]!r} cannot be used: {cause}."
                raise RequestError(message, "parameters") from None

    def place_values(self, texts: Sequence[str], folder: Path) -> tuple[str, ...]:
        """One text for each value, so that no reader has to keep its place in a file."""
        reader = ValueReader(self._locate)
        placed = []
        for text in texts:
            name = file_named(text)
            if name is None:
                placed.append(" ".join(text.split()))
                continue
            for value in reader.read(text):
                if self._is_whole_file(text, name, value):
                    placed.append(renamed(text, self._copy(name, folder)))
                else:
                    placed.append(self._extract(value, name, folder))
        return tuple(placed)

    def place_parameters(self, parameters: Sequence[str], folder: Path) -> tuple[str, ...]:
        return tuple(
            f"{scope}=" * bool(scope) + self._copy(name, folder)
            for scope, name in map(self.scoped, parameters)
        )

    def unused(self, texts: Sequence[str], parameters: Sequence[str]) -> list[str]:
        used = {*map(file_named, texts), *(self.scoped(entry)[1] for entry in parameters)}
        return [name for name in self._files if name not in used]

    def scoped(self, parameter: str) -> tuple[str, str]:
        scope, equals, name = parameter.strip().partition("=")
        return (scope, name) if equals and parameter not in self._files else ("", parameter.strip())

    def _locate(self, name: str) -> Source:
        if name not in self._files:
            given = ", ".join(repr(known[:60]) for known in list(self._files)[:8]) or "none"
            raise ValueError(f"no file called {name[:80]!r} came with the request (files: {given})")
        return self._files[name]

    def _is_whole_file(self, text: str, name: str, value: Datum) -> bool:
        """Whether the runtime would read just this value from a copy of the file."""
        from_the_start = renamed(text, "").endswith("@")
        as_stored = value.extent is not None and value.extent.source is self._files[name]
        typed = renamed(text, "") != "@"
        return from_the_start and as_stored and (typed or name.endswith(".npy"))

    def _copy(self, name: str, folder: Path) -> str:
        if name not in self._copies:
            path, source = _new_path(name, folder), self._files[name]
            if isinstance(source, bytes):
                path.write_bytes(source)
            else:
                # Not a link: the tools may write anywhere in the job folder.
                shutil.copyfile(source, path)
            self._copies[name] = f"{FOLDER}/{path.name}"
        return self._copies[name]

    def _extract(self, value: Datum, name: str, folder: Path) -> str:
        path = _new_path(f"{name}.bin", folder)
        with path.open("wb") as out:
            out.writelines(value.chunks())
        return f"{'&' * value.storage}{value.type}=@{FOLDER}/{path.name}"


def _new_path(name: str, folder: Path) -> Path:
    home = folder / FOLDER
    home.mkdir(exist_ok=True)
    return home / safe_name(name, {path.name for path in home.iterdir()})


def _check_archive(name: str, source: Source) -> None:
    magic = _PARAMETER_FORMATS.get(Path(name).suffix)
    if magic is None:
        raise ValueError(f"the file's name must end in {', '.join(_PARAMETER_FORMATS)}")
    with open_source(source) as stream:
        head = stream.read(len(npy.MAGIC))
    if not head or not head.startswith(magic):
        raise ValueError(f"the file is not in the {Path(name).suffix} format")
