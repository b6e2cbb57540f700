"""The files that a report links to: attachments, gists, and files in a repository."""

import gzip
import io
import json
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import unquote

from passblame.reports.commands import base_name
from passblame.reports.page import Page
from passblame.reports.report import Unfetched

if TYPE_CHECKING:
    import httpx

    from passblame.reports.download import Downloader

MAX_LINKS = 10
MAX_FILES = 100
MAX_UNPACKED = 25 * 2**20

_PART = r"[\w.%~+-]++"
_LINK = re.compile(
    rf"""https://(?:
        github\.com/(?:user-attachments|{_PART}/{_PART})/files/\d++/(?P<attached>{_PART})
      | gist\.github\.com/(?:[\w-]++/)?(?P<gist>[0-9a-f]{{20,40}})\b(?!/raw)
      | gist\.github(?:usercontent)?\.com/[\w-]++/[0-9a-f]++/raw(?P<raw>(?:/{_PART})*+)
      | (?:github\.com/(?P<repository>{_PART}/{_PART})/(?:blob|raw)|raw\.githubusercontent\.com)
        (?P<path>(?:/{_PART})++))""",
    re.VERBOSE | re.ASCII,
)
_ELSEWHERE = re.compile(
    r"https?://(?P<host>[\w.-]{1,100}+)/[^\s)\"'<>]{0,500}?\.(?:mlir(?:bc)?|zip|t?gz)\b"
    r"|https?://(?P<store>(?:drive\.google|(?:www\.)?dropbox|pastebin)\.com|huggingface\.co)/",
    re.ASCII,
)
_PLAIN = (".mlir", ".mlirbc", ".txt", ".py", ".sh", ".md", ".npy", ".bin", ".irpa")
_ARCHIVES = (".zip", ".gz", ".tgz")
_WANTED = (*_PLAIN, *_ARCHIVES)


@dataclass(frozen=True)
class Link:
    url: str
    name: str
    line: int
    gist: str | None = None
    """Its id."""


@dataclass(frozen=True)
class Attachment:
    name: str
    data: bytes
    line: int
    is_gist: bool = False
    """The archive of a whole gist, where a text file's name may have no ending."""

    @property
    def is_archive(self) -> bool:
        return self.is_gist or self.name.lower().endswith(_ARCHIVES)


@dataclass(frozen=True)
class Fetched:
    files: tuple[Attachment, ...] = ()
    unfetched: tuple[Unfetched, ...] = ()


def find_links(page: Page) -> list[Link]:
    links: dict[str, Link] = {}
    for index, line in enumerate(page.lines):
        for found in _LINK.finditer(line) if "https://" in line else ():
            url = found[0].rstrip(".")
            name = base_name(unquote(base_name(url)))[:100]
            if gist := found["gist"]:
                archive = f"https://codeload.github.com/gist/{gist}/tar.gz/HEAD"
                link = Link(archive, f"gist {gist[:8]}", index, gist)
            elif found["path"] and name.endswith((".mlir", ".mlirbc")):
                raw = f"https://raw.githubusercontent.com/{found['repository']}{found['path']}"
                link = Link(raw.rstrip(".") if found["repository"] else url, name, index)
            elif found["raw"] is not None:
                link = Link(url, name if name.lower().endswith(_WANTED) else "gist.txt", index)
            elif found["attached"] and name.lower().endswith(_WANTED):
                link = Link(url, name, index)
            else:
                continue
            links.setdefault(link.url, link)
    return list(links.values())


def other_hosts(page: Page) -> list[str]:
    """Where the report seems to keep files that are never fetched."""
    matches = (found for line in page.lines for found in _ELSEWHERE.finditer(line))
    hosts = dict.fromkeys(found["host"] or found["store"] for found in matches)
    return [host for host in hosts if not re.search(r"\bgithub(?:usercontent)?\.com$", host)]


def fetch_all(links: list[Link], transport: "httpx.BaseTransport | None") -> Fetched:
    """Archives stay packed: opening them is the reader's work."""
    if not links:
        return Fetched()
    from passblame.reports.download import Downloader, DownloadError

    files: list[Attachment] = []
    unfetched = []
    if len(links) > MAX_LINKS:
        unfetched.append(Unfetched(f"Only the first {MAX_LINKS} links were followed."))
    with closing(Downloader(transport)) as downloader:
        for link in links[:MAX_LINKS]:
            try:
                files += _download(link, downloader)
            except (DownloadError, _UnreadableError) as error:
                wait = error.retry_after if isinstance(error, DownloadError) else None
                unfetched.append(Unfetched(f"Could not fetch {link.name}: {error}.", wait))
    return Fetched(tuple(files), tuple(unfetched))


def _download(link: Link, downloader: "Downloader") -> list[Attachment]:
    """A gist's archive comes first, because GitHub's API gives an address only 60 calls an hour."""
    from passblame.reports.download import DownloadError

    if link.gist is None:
        return [Attachment(link.name, downloader.get(link.url), link.line)]
    try:
        return [Attachment(link.name, downloader.get(link.url, tries=1), link.line, is_gist=True)]
    except DownloadError:
        reply = downloader.get(f"https://api.github.com/gists/{link.gist}")
    return [Attachment(name, data, link.line) for name, data in _gist_files(reply, downloader)]


def unpacked(fetched: Fetched) -> Fetched:
    files: list[Attachment] = []
    unfetched = list(fetched.unfetched)
    for file in fetched.files:
        room = MAX_UNPACKED - sum(len(earlier.data) for earlier in files)
        try:
            files += [Attachment(name, data, file.line) for name, data in _members(file, room)]
        except _UnreadableError as error:
            unfetched.append(Unfetched(f"Could not fetch {file.name}: {error}."))
    return Fetched(tuple(files), tuple(unfetched))


class _UnreadableError(Exception):
    pass


def _members(file: Attachment, room: int) -> Iterable[tuple[str, bytes]]:
    if not file.is_archive:
        return [(file.name, file.data)]
    if file.name.lower().endswith(".zip"):
        return _unzipped(file.data, room)
    return _gunzipped(file, room)


def _gist_files(reply: bytes, downloader: "Downloader") -> Iterator[tuple[str, bytes]]:
    try:
        files = [
            (base_name(name)[:100], file.get("truncated"), file["raw_url"], file.get("content"))
            for name, file in json.loads(reply)["files"].items()
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise _UnreadableError("GitHub's reply describes no gist") from None
    for name, truncated, raw_url, content in files[:MAX_FILES]:
        name = _gist_name(name)
        if not name.lower().endswith(_PLAIN):
            continue
        # The API gives text only, and only its first megabyte.
        if truncated or name.endswith((".mlirbc", ".npy", ".bin")) or not isinstance(content, str):
            yield name, downloader.get(str(raw_url))
        else:
            yield name, content.encode(errors="replace")


def _unzipped(data: bytes, room: int) -> Iterator[tuple[str, bytes]]:
    """Nothing is written to disk, and archives inside the archive stay shut."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            wanted = [entry for entry in archive.infolist() if _is_wanted(entry.filename)]
            _check_count(len(wanted))
            for entry in wanted:
                # The other methods inflate without regard to the size that is asked for.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise _UnreadableError("it is packed with a method other than deflate")
                with archive.open(entry) as stream:
                    content = stream.read(max(room, 0) + 1)
                room -= len(content)
                _check_room(room)
                yield base_name(entry.filename)[:100], content
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError):
        raise _UnreadableError("it is damaged, encrypted or no zip archive") from None


def _gunzipped(file: Attachment, room: int) -> Iterator[tuple[str, bytes]]:
    """One file, or a tar archive's."""
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(file.data)).read(max(room, 0) + 1)
        _check_room(room - len(content))
        if content[257:262] != b"ustar":
            yield file.name.rpartition(".")[0], content
            return
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
            # Bounded, because a negative size sends older Pythons round in a circle.
            files = (entry for entry in islice(archive, 100 * MAX_FILES) if entry.isfile())
            named = ((_gist_name(e.name) if file.is_gist else e.name, e) for e in files)
            for count, (name, entry) in enumerate((n for n in named if _is_wanted(n[0])), 1):
                _check_count(count)
                member = content[entry.offset_data : entry.offset_data + max(entry.size, 0)]
                room -= len(member)
                _check_room(room)
                yield base_name(name)[:100], member
    except (tarfile.TarError, zlib.error, EOFError, ValueError, OSError, RecursionError):
        raise _UnreadableError("it is damaged, or no gzip file") from None


def _gist_name(path: str) -> str:
    return path if "." in base_name(path) else f"{path}.txt"


def _is_wanted(path: str) -> bool:
    return path.lower().endswith(_PLAIN) and not base_name(path).startswith(".")


def _check_count(files: int) -> None:
    if files > MAX_FILES:
        raise _UnreadableError(f"it holds more than {MAX_FILES} files")


def _check_room(room: int) -> None:
    if room < 0:
        raise _UnreadableError(f"it unpacks to more than {MAX_UNPACKED >> 20} MB")
