import gzip
import io
import json
import tarfile
import threading
import zipfile
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from passblame.reports import attachments, download, read_report
from tests.reports.support import BAD, COMMANDS, CPU, GOOD, fence

FILES = "https://github.com/user-attachments/files/12"
STORE = "https://objects.githubusercontent.com/signed?key=1"
GIST = "0123456789abcdef0123456789abcdef"


class Hosts(httpx.HTTPTransport):
    """Sends every request to one server on loopback, whatever host it names."""

    def __init__(self):
        super().__init__(verify=False)
        self.pages, self.faults, self.seen = {}, [], []
        hosts = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                hosts.seen.append((url := self.headers["X-Url"], self.headers["Authorization"]))
                page = hosts.faults.pop(0) if hosts.faults else hosts.pages.get(url)
                status, headers, body = page or (404, {}, b"")
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.server = HTTPServer(("127.0.0.1", 0), Handler)

    def serve(self, url, body, **headers):
        self.pages[url] = 200, headers, body.encode() if isinstance(body, str) else body

    def redirect(self, url, target):
        self.pages[url] = 302, {"Location": target}, b""

    def handle_request(self, request):
        local = f"http://127.0.0.1:{self.server.server_port}/"
        headers = {**request.headers, "X-Url": str(request.url)}
        return super().handle_request(httpx.Request("GET", local, headers=headers))

    def read(self, text):
        return read_report(text, fetch=True, transport=self)


@pytest.fixture
def hosts(monkeypatch):
    monkeypatch.setattr(download, "WAITS", (0, 0))
    hosts = Hosts()
    threading.Thread(target=hosts.server.serve_forever, args=[0.005], daemon=True).start()
    yield hosts
    hosts.server.shutdown()
    hosts.server.server_close()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return stream.getvalue()


@pytest.mark.parametrize(
    "url",
    [
        f"{FILES}/a.mlir",
        f"{FILES}/a.mlir.txt",
        f"{FILES}/my%20model.txt",
        "https://github.com/acme/compiler/files/12/a.txt",
        f"https://gist.githubusercontent.com/me/{GIST}/raw/abc/a.mlir",
    ],
)
def test_an_attached_module(hosts, url):
    hosts.redirect(url, STORE)
    hosts.serve(STORE, BAD.replace("\n", "\r\n").encode("utf-16"))
    report = hosts.read(f"See [the model]({url}).{fence(COMMANDS)}")
    assert (report.module, report.flags) == (BAD, (CPU,))
    assert hosts.seen == [(url, None), (STORE, None)]


def test_a_file_in_a_repository(hosts):
    hosts.serve("https://raw.githubusercontent.com/acme/models/main/x/a.mlir", BAD)
    assert hosts.read("It is https://github.com/acme/models/blob/main/x/a.mlir.").module == BAD


def test_bytecode_stays_bytes(hosts):
    hosts.serve(f"{FILES}/a.mlirbc", b"ML\xefR\x0d\x00\xff")
    report = hosts.read(f"{FILES}/a.mlirbc")
    assert report.to_request().module == b"ML\xefR\x0d\x00\xff"
    assert json.loads(json.dumps(report.as_json()))["module"] is None
    assert "bytecode" in report.notes[0]


def test_a_gzipped_module(hosts):
    hosts.serve(f"{FILES}/a.mlir.gz", gzip.compress(BAD.encode()))
    assert hosts.read(f"{FILES}/a.mlir.gz").module == BAD


@pytest.mark.parametrize(("name", "pack"), [("r.zip", zipped), ("r.tar.gz", tarred)])
def test_an_archive_with_its_script_inputs_and_control(hosts, name, pack):
    script = COMMANDS.replace("a.mlir", "four.mlir").replace("4xi32=1", "@data/x.npy")
    files = {"r/eight.mlir": GOOD, "r/four.mlir": BAD, "r/run.sh": script, "r/data/x.npy": b"\x93N"}
    hosts.serve(f"{FILES}/{name}", pack(files | {"__MACOSX/r/._four.mlir": b"\0", "r/a.vmfb": ""}))
    request = hosts.read(f"All is in [{name}]({FILES}/{name})").to_request()
    assert (request.module, request.flags) == (BAD, (CPU,))
    assert (request.inputs, request.files) == (("@x.npy",), {"x.npy": b"\x93N"})


@pytest.mark.parametrize(
    "text",
    [
        "Works: [a.txt]({0}/a.txt)\nFails: [b.txt]({0}/b.txt)",
        "[b.mlir]({0}/b.mlir) aborts, while [a.mlir]({0}/a.mlir) is fine.",
        "This works:"
        + fence(GOOD).replace("{", "{{").replace("}", "}}")
        + "This crashes: {0}/b.txt",
    ],
)
def test_the_words_around_a_link_tell_the_control(hosts, text):
    for name, module in {"a.txt": GOOD, "b.txt": BAD, "a.mlir": GOOD, "b.mlir": BAD}.items():
        hosts.serve(f"{FILES}/{name}", module)
    report = hosts.read(text.format(FILES))
    assert (report.module, report.control) == (BAD, GOOD)


@pytest.mark.parametrize("name", ["a.mlir", "repro"])
def test_a_gist_costs_no_call_of_the_api(hosts, name):
    packed, url = io.BytesIO(), f"https://codeload.github.com/gist/{GIST}/tar.gz/HEAD"
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        entry = tarfile.TarInfo(f"{GIST}-HEAD/{name}")
        entry.size = len(BAD)
        archive.addfile(entry, io.BytesIO(BAD.encode()))
    hosts.serve(url, packed.getvalue())
    assert hosts.read(f"https://gist.github.com/me/{GIST}").module == BAD
    assert hosts.seen == [(url, None)]


def test_a_gist_with_a_log_and_a_truncated_module(hosts):
    raw = f"https://gist.githubusercontent.com/me/{GIST}/raw/abc/a.mlir"
    dump = f"// -----// IR Dump After CSE (cse) //----- //\n{GOOD}"
    files = {
        "dump.mlir": {"truncated": False, "content": dump, "raw_url": "unused"},
        "a.mlir": {"truncated": True, "content": BAD[:20], "raw_url": raw},
    }
    hosts.serve(f"https://api.github.com/gists/{GIST}", json.dumps({"files": files}))
    hosts.serve(raw, BAD)
    assert hosts.read(f"https://gist.github.com/me/{GIST}#file-a-mlir").module == BAD


@pytest.mark.parametrize(
    "target",
    [
        "https://elsewhere.example/a.mlir",
        "https://github.com.elsewhere.example/a.mlir",
        "https://github.com@elsewhere.example/a.mlir",
        "https://someone:secret@github.com/a.mlir",
        "https://github.com:8443/a.mlir",
        "http://github.com/a.mlir",
        "//elsewhere.example/a.mlir",
        "file:///a.mlir",
    ],
)
def test_every_redirect_is_checked(hosts, target):
    hosts.redirect(f"{FILES}/a.mlir", STORE)
    hosts.redirect(STORE, target)
    report = hosts.read(f"{FILES}/a.mlir")
    assert "not one of GitHub's hosts" in report.missing
    assert len(hosts.seen) == 2


def test_other_links_are_not_followed(hosts):
    hosts.read(
        f"https://elsewhere.example/a.mlir https://github.com.example/files/1/a.mlir {FILES}/a.png"
    )
    read_report(f"{FILES}/a.mlir", transport=hosts)
    assert hosts.seen == []


@pytest.mark.parametrize(
    ("name", "page", "why"),
    [
        ("a.mlir", (404, {}, b""), "answered 404 (it may be private)"),
        ("a.mlir", (302, {"Location": "a.mlir"}, b""), "redirects too often"),
        ("a.mlir", (200, {}, b"x" * 2**20 + b"x"), "1 MB in all"),
        ("a.mlir", (200, {"Content-Length": str(2**30)}, b""), "1 MB in all"),
        ("a.mlir", (200, {"Content-Length": "100"}, b"short"), "connection failed"),
        ("a.mlir", (200, {"Content-Encoding": "gzip"}, gzip.compress(b"x")), "not asked for"),
        ("a.zip", (200, {}, zipped({"a.mlir": b" " * 2**21})), "unpacks to more than 1 MB"),
        ("a.zip", (200, {}, zipped({f"{n}.txt": "" for n in range(101)})), "more than 100 files"),
        ("a.zip", (200, {}, zipped({"a.mlir": BAD}, zipfile.ZIP_BZIP2)), "other than deflate"),
        ("a.zip", (200, {}, zipped({"a.mlir": BAD})[:-30]), "damaged"),
        ("a.mlir.gz", (200, {}, gzip.compress(b" " * 2**21)), "unpacks to more than 1 MB"),
        ("a.tgz", (200, {}, tarred({f"{n}.txt": "" for n in range(101)})), "more than 100 files"),
        ("a.tgz", (200, {}, tarred({"a.mlir": BAD})[:-30]), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_had_is_noted(hosts, monkeypatch, name, page, why):
    monkeypatch.setattr(download, "MAX_BYTES", 2**20)
    monkeypatch.setattr(attachments, "MAX_UNPACKED", 2**20)
    hosts.pages[f"{FILES}/{name}"] = page
    report = hosts.read(f"{fence(BAD)}{FILES}/{name}")
    assert report.module == BAD
    assert why in report.notes[0]


def test_an_error_of_the_server_is_tried_again(hosts):
    hosts.serve(f"{FILES}/a.mlir", BAD)
    hosts.faults += [(503, {}, b""), (200, {"Content-Length": "100"}, b"short")]
    assert hosts.read(f"{FILES}/a.mlir").module == BAD


@pytest.mark.parametrize(
    ("page", "why", "retry_after"),
    [
        ((503, {}, b""), "answered 503 (a later try may work)", 0),
        ((403, {}, b""), "answered 403 (a later try may work)", 0),
        ((403, {"Retry-After": "600"}, b""), "without a token lifts in 10 min", 600),
        ((404, {}, b""), "answered 404", None),
    ],
)
def test_a_gist_that_github_withholds_is_not_a_report_without_a_module(
    hosts, page, why, retry_after
):
    hosts.pages[f"https://api.github.com/gists/{GIST}"] = page
    report = hosts.read(f"https://gist.github.com/me/{GIST}")
    assert "has no module" not in report.missing
    assert why in report.missing
    assert [failure.retry_after for failure in report.unfetched] == [retry_after]


COMMIT = "https://api.github.com/repos/iree-org/iree/commits/0123abc?per_page=1"


def test_github_dates_a_commit_that_the_table_lacks(hosts):
    hosts.serve(COMMIT, json.dumps({"commit": {"committer": {"date": "2026-10-01T09:00:00Z"}}}))
    assert hosts.read("It fails at commit 0123abc.").candidates == ("3.13.0", "3.12.0")
    assert hosts.read("It fails at commit f27feffa3d.").candidates == ("3.1.0", "3.0.0")
    assert hosts.seen == [(COMMIT, None)]


@pytest.mark.parametrize("reply", [(422, {}, b""), (503, {}, b""), (200, {}, b"[]")])
def test_a_commit_that_github_cannot_date_takes_the_reports_date(hosts, reply):
    hosts.pages[COMMIT] = reply
    report = read_report("At commit 0123abc.", filed=date(2025, 5, 1), fetch=True, transport=hosts)
    assert report.candidates == ("3.5.0", "3.4.0")
    assert "could not be dated" in report.notes[-1]
