"""Turns what was uploaded into plain bytes, within a limit on their unpacked size."""

import gzip
import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from passblame.errors import RequestError
from passblame.request import Request
from service.store.columns import is_storable

MAX_FILES = 200

_GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_MODULE_SUFFIXES = (".mlir", ".mlirbc")
_DATA_SUFFIXES = (".npy", ".irpa", ".bin", ".safetensors", ".gguf")
# What gzip and zipfile raise on a damaged, encrypted or unusual archive.
_DAMAGED = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, ValueError)


class TooLargeError(Exception):
    """The uploads exceed their limit."""


@dataclass(frozen=True)
class Uploads:
    module: bytes
    control: bytes | None
    attachments: dict[str, bytes]

    @property
    def size(self) -> int:
        return sum(map(len, [self.module, self.control or b"", *self.attachments.values()]))


def is_archive(data: bytes) -> bool:
    return data.startswith((_GZIP, *_ZIP))


def unpack(request: Request, limit: int) -> Uploads:
    """A module may be gzipped, or zipped together with its data files."""
    reader = _Reader(limit)
    for name, content in request.files.items():
        reader.attach(name, reader.take(content, "files"))
    module = reader.module(request.module, "module")
    control = None if request.control is None else reader.module(request.control, "control")
    return Uploads(module, control, reader.attachments)


class _Reader:
    def __init__(self, limit: int) -> None:
        self._room = limit
        self.attachments: dict[str, bytes] = {}

    def take(self, content: str | bytes | Path, field: str) -> bytes:
        if isinstance(content, str):
            try:
                content = content.encode()
            except UnicodeEncodeError:
                raise RequestError(f"the {field} is not valid Unicode text", field) from None
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as stream:
            return self._read(stream)

    def attach(self, name: str, content: bytes) -> None:
        if not 0 < len(name) <= 200 or not is_storable(name):
            raise RequestError(f"{name[:200]!a} cannot be a file's name", "files")
        if self.attachments.setdefault(name, content) != content:
            raise RequestError(f"two different files are named {name!r}", "files")
        if len(self.attachments) > MAX_FILES:
            raise RequestError(f"a request may have at most {MAX_FILES} files", "files")

    def module(self, content: str | bytes | Path, field: str) -> bytes:
        data = self.take(content, field)
        if not is_archive(data):
            return data
        self._room += len(data)
        try:
            if data.startswith(_GZIP):
                data = self._read(gzip.GzipFile(fileobj=io.BytesIO(data)))
            else:
                data = self._unzip(zipfile.ZipFile(io.BytesIO(data)), field)
        except RequestError:
            raise
        except _DAMAGED as error:
            raise RequestError(f"the {field}'s archive cannot be read: {error}", field) from None
        if is_archive(data):
            raise RequestError(f"the {field} is an archive inside an archive", field)
        return data

    def _unzip(self, archive: zipfile.ZipFile, field: str) -> bytes:
        members = [
            member
            for member in archive.infolist()
            if not member.filename.endswith("/") and not _name(member).startswith(".")
        ]
        if sum(member.file_size for member in members) > self._room:
            raise TooLargeError
        # zipfile expands the other methods without bound, however little is asked for.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise RequestError("the zip file must use the usual compression, deflate", field)

        others = [member for member in members if not _name(member).endswith(_DATA_SUFFIXES)]
        modules = [m for m in others if _name(m).endswith(_MODULE_SUFFIXES)] or others
        if len(modules) != 1:
            found = ", ".join(_name(member) for member in modules[:10]) or "none"
            raise RequestError(f"the zip file must hold one module, but it has: {found}", field)
        for member in members:
            if _name(member).endswith(_DATA_SUFFIXES):
                self.attach(_name(member), self._read(archive.open(member)))
        return self._read(archive.open(modules[0]))

    def _read(self, stream: IO[bytes] | gzip.GzipFile) -> bytes:
        pieces = []
        while piece := stream.read(1 << 20):
            self._room -= len(piece)
            if self._room < 0:
                raise TooLargeError
            pieces.append(piece)
        return b"".join(pieces)


def _name(member: zipfile.ZipInfo) -> str:
    return PurePosixPath(member.filename.replace("\\", "/")).name
