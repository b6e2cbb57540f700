import gzip
import io
import json
import zipfile
from base64 import b64encode

import numpy
import pytest

from service.settings import MEGABYTE
from service.store import jobs, requests
from tests.service.support import JOBS, TINY, free_port

MODULE = TINY.encode()


def npy():
    stream = io.BytesIO()
    numpy.save(stream, numpy.int32(7))
    return stream.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.fixture
def client(make_client):
    return make_client(upload_mb=1)


def stored(client, response):
    """The request as a worker will get it."""
    assert response.status_code == 202, response.text
    with client.service.database.read() as session:
        return requests.load(session, jobs.find(session, response.json()["id"]))


def refusal(response):
    error = response.json()["error"]
    return response.status_code, error["field"], error["message"]


@pytest.mark.parametrize(
    "upload",
    [
        MODULE,
        gzip.compress(MODULE),
        zipped({"a/m.mlir": TINY, "README": "", "__MACOSX/._m.mlir": ""}),
    ],
    ids=["plain", "gzip", "zip"],
)
def test_a_module_may_be_compressed(client, upload):
    assert stored(client, client.post(JOBS, files={"module": upload})).module == MODULE


def test_all_spellings_of_a_request_agree(client):
    fields = {
        "iree": "3.12.0",
        "flags": ["--iree-opt-level=O2", "--iree-hal-target-backends=vmvx"],
        "inputs": ["@x.npy"],
        "run": False,
        "timeout": 20,
        "workarounds": True,
    }
    uploads = [("module", ("m.mlir", MODULE)), ("files", ("C:\\data\\x.npy", npy()))]
    as_typed = fields | {"flags": " ".join(fields["flags"]), "function": ""}
    as_arrays = fields | {"flags": json.dumps(fields["flags"])}
    in_a_zip = {"module": zipped({"m.txt": TINY, "data/x.npy": npy()})}
    first, *others = (
        stored(client, response)
        for response in (
            client.post(JOBS, files=uploads, data={"request": json.dumps(fields)}),
            client.post(JOBS, files=uploads, data=fields),
            client.post(JOBS, files=uploads, data=as_typed),
            client.post(JOBS, files=uploads, data=as_arrays),
            client.post(JOBS, files=in_a_zip, data=fields),
            client.post(
                JOBS, json=fields | {"module": TINY, "files": {"x.npy": b64encode(npy()).decode()}}
            ),
        )
    )
    assert {name: getattr(first, name) for name in fields} == fields
    assert first.files == {"x.npy": npy()}
    assert all(other == first for other in others)


def test_what_read_report_prints_is_a_request(client):
    body = {"module": TINY, "iree": None, "flags": None, "function": None, "notes": ["a guess"]}
    assert stored(client, client.post(JOBS, json=body)).flags == []


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"module": ""}, "module", "empty"),
        ({"module": 5}, "module", "string"),
        ({"iree": "2.9"}, "iree", "3.14.0"),
        ({"iree": "99.0.0"}, "iree", "3.14.0"),
        ({"flags": ["--iree-llvmcpu-embedded-linker-path=x"]}, "flags", "embedded-linker-path"),
        ({"flags": "--iree-opt-level=O2"}, "flags", "array"),
        ({"function": "a\0b"}, "function", "NUL"),
        ({"function": "a\ud800"}, None, "JSON"),
        ({"inputs": ["@missing.npy"]}, "inputs", "missing.npy"),
        ({"files": {"../x.npy": ""}}, "files", "path"),
        ({"timeout": 901}, "timeout", "900"),
        ({"timeout": 0}, "timeout", "0"),
        ({"flgas": []}, "flgas", "no such field"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(
    client, monkeypatch, tmp_path, change, field, words
):
    monkeypatch.setenv("PASSBLAME_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{free_port()}")
    body = json.dumps({"module": TINY} | change)
    response = client.post(JOBS, content=body, headers={"Content-Type": "application/json"})
    status, blamed, message = refusal(response)
    assert (status, blamed) == (422, field)
    assert words in message
    assert client.get(JOBS).json()["jobs"] == []


@pytest.mark.parametrize(
    ("upload", "words"),
    [
        (gzip.compress(MODULE)[:-9], "cannot be read"),
        (zipped({"m.mlir": TINY})[:-9], "cannot be read"),
        (gzip.compress(gzip.compress(MODULE)), "inside an archive"),
        (zipped({"a.mlir": TINY, "b.mlir": TINY}), "a.mlir, b.mlir"),
        (zipped({}), "none"),
        (zipped({"m.mlir": TINY}, zipfile.ZIP_BZIP2), "deflate"),
    ],
    ids=["cut gzip", "cut zip", "nested", "two modules", "no module", "bzip2"],
)
def test_a_bad_archive_is_refused(client, upload, words):
    status, field, message = refusal(client.post(JOBS, files={"module": upload}))
    assert (status, field) == (422, "module")
    assert words in message


def test_the_limit_counts_everything_unpacked(client):
    half = MODULE + b" " * (MEGABYTE // 2)
    assert client.post(JOBS, files={"module": gzip.compress(half)}).status_code == 202
    for files in (
        {"module": gzip.compress(half * 2)},
        {"module": zipped({"m.mlir": half, "x.npy": half})},
        {"module": half, "files": ("x.npy", half)},
        {"module": half, "control": gzip.compress(half)},
    ):
        status, _, message = refusal(client.post(JOBS, files=files))
        assert status == 413
        assert "1 MB" in message


def test_a_large_body_is_refused_whatever_length_it_declares(client):
    headers = {"Content-Type": "application/json"}
    declared = headers | {"Content-Length": str(2 * MEGABYTE)}
    assert client.post(JOBS, content=b"{}", headers=declared).status_code == 413
    assert (
        client.post(JOBS, content=iter([b" " * MEGABYTE] * 2), headers=headers).status_code == 413
    )


def test_a_controls_flags_and_release_are_taken_as_json_and_as_form_fields(client):
    fields = {"control_flags": "--iree-a --iree-b=1", "control_iree": "3.11"}
    as_json = fields | {"module": TINY, "control_flags": ["--iree-a", "--iree-b=1"]}
    for body in ({"json": as_json}, {"data": fields, "files": {"module": ("m.mlir", TINY)}}):
        request = stored(client, client.post(JOBS, **body))
        assert (request.control_flags, request.control_iree) == (as_json["control_flags"], "3.11.0")
