"""A package index on loopback, with small wheels that are laid out like IREE's."""

import io
import sysconfig
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from passblame.sandbox.toolchain import TOOL_FOLDERS

TOOL_BYTES = 100_000
PLATFORM = sysconfig.get_platform().replace("-", "_").replace(".", "_")


def wheel(package, version):
    archive = io.BytesIO()
    info = f"{package}-{version}.dist-info"
    with zipfile.ZipFile(archive, "w") as files:
        for tool, folder in TOOL_FOLDERS.items():
            if ("compiler" in folder) == ("compiler" in package):
                files.writestr(f"iree/{folder}/{tool}", b"x" * TOOL_BYTES)
        metadata = f"Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n"
        files.writestr(f"{info}/METADATA", metadata)
        files.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n")
        files.writestr(f"{info}/RECORD", "")
    return archive.getvalue()


class Index(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Pages)
        self.links = {"iree_base_compiler": [], "iree_base_runtime": []}
        self.requests = []
        self.fault = None
        """What goes wrong with every wheel: "500", "cut" or "garbage"."""
        self.open = threading.Event()
        self.open.set()

    def publish(self, version, *, runtime=True, tag="cp311-abi3", attribute=""):
        for package in list(self.links)[: 1 + runtime]:
            name = f"{package}-{version}-{tag}-{PLATFORM}.whl"
            self.links[package].append(f'<a href="/{name}" {attribute}>{name}</a>')


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.wfile.write(self.answer())

    def do_HEAD(self):
        self.answer()

    def answer(self):
        name = self.path.strip("/")
        if name.endswith(".whl"):
            self.server.open.wait(20)
            body = wheel(*name.split("-")[:2])
        else:
            body = "\n".join(self.server.links.get(name.replace("-", "_"), [])).encode()
        fault = self.server.fault if name.endswith(".whl") else None
        body = b"no zip file" * 100 if fault == "garbage" else body
        self.send_response(500 if fault == "500" else 200 if body else 404)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body[: len(body) // 2] if fault == "cut" else body

    def log_message(self, *arguments):
        pass


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSBLAME_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def index(cache, monkeypatch):
    with Index() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.open.set()
        server.shutdown()
