"""What a large request costs the API's own process. Memory is counted, never time."""

import gzip
import json
import tracemalloc

import pytest

from service.settings import MEGABYTE
from service.store import jobs, requests
from tests.service.support import JOBS, TINY
from tests.service.web.support import DIVERGED, Document, store

SIZE = 2 * MEGABYTE
VALUES = f"{SIZE // 2}xf32=" + "1 " * (SIZE // 2)
REPORT = f"It fails.\n```mlir\n{TINY}```\n" + "a log\n" * 50_000


def as_json(**fields):
    body = json.dumps({"module": TINY} | fields, separators=(",", ":")).encode()
    return {"content": body, "headers": {"Content-Type": "application/json"}}


def as_form(**fields):
    return {"data": fields, "files": {"files": ("x.bin", b"0")}}


@pytest.fixture
def client(make_client):
    client = make_client(public=True)
    # What is loaded on first use is no cost of a request.
    client.post(JOBS, **as_json(inputs=["1"]))
    client.post("/", **as_form(report="no module"))
    return client


def with_peak(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("path", "make", "status"),
    [
        (JOBS, lambda: as_json(inputs=[VALUES]), 202),
        (JOBS, lambda: as_json(inputs=[1] * (SIZE // 20), notes=[" " * SIZE]), 422),
        (JOBS, lambda: as_form(module=TINY, flags=" --" * (SIZE // 3)), 422),
        (f"{JOBS}/1/rerun", lambda: as_json(iree=[{}] * (SIZE // 3)), 413),
        ("/", lambda: as_form(module=TINY, expected_outputs=VALUES), 303),
        ("/", lambda: as_form(module=TINY, inputs="11\n" * (SIZE // 3)), 422),
        ("/", lambda: {"data": {"module": "%" * (SIZE // 3)}}, 413),
    ],
    ids=["values", "errors", "flags", "rerun", "form values", "form lines", "urlencoded"],
)
def test_a_request_costs_a_small_multiple_of_its_size(client, path, make, status):
    request = client.build_request("POST", path, **make())
    size = len(request.read())
    response, peak = with_peak(lambda: client.send(request, follow_redirects=False))
    assert (response.status_code, peak < 8 * size) == (status, True), peak / size


def test_a_long_report_is_read_elsewhere(client):
    response, peak = with_peak(lambda: client.post("/", **as_form(report=REPORT)))
    assert "return %x : i32" in Document(response).text
    assert peak < 15 * len(REPORT)


def test_a_large_pair_is_compared_elsewhere_and_only_a_page_of_it_comes_back(client):
    before = "".join(f"%{k} = a.b\n" for k in range(40_000)).encode()
    pair = {"before.mlir": before, "after.mlir": before.replace(b"%777 = a.b", b"%777 = a.c")}
    small = store(client.service, DIVERGED, dict.fromkeys(pair, b"a"))
    client.get(f"{small.url}/ir")
    url = store(client.service, DIVERGED, pair).url
    response, peak = with_peak(lambda: client.get(f"{url}/ir"))
    assert "%777 = a.c" in Document(response).text
    assert peak < 8 * len(before)
    assert "%20000 = a.b" in Document(client.get(f"{url}/ir?start=20000")).text


def test_work_beyond_the_limit_is_refused_with_advice(client, monkeypatch):
    monkeypatch.setattr("service.lanes.SECONDS", 0.001)
    response = client.post("/", **as_form(report=REPORT))
    assert (response.status_code, "shorten any logs" in response.text) == (422, True)
    pair = dict.fromkeys(("before.mlir", "after.mlir"), REPORT.encode())
    response = client.get(f"{store(client.service, DIVERGED, pair).url}/ir")
    assert (response.status_code, "download the bundle" in response.text) == (409, True)


def test_long_values_reach_the_worker_whole_and_stay_out_of_the_job_s_row(
    make_client, database_url
):
    client = make_client(database_url=database_url)
    inputs = ["i32=1", VALUES, "i32=2"]
    first, second = (
        client.post(JOBS, json={"module": TINY, "inputs": values}).json()
        for values in (inputs, [inputs[0], VALUES[:-2] + "2 ", inputs[2]])
    )
    with client.service.database.read() as session:
        job = jobs.find(session, first["id"])
        assert requests.load(session, job).inputs == inputs
        assert len(json.dumps(job.options)) < 100_000
        assert job.fingerprint != jobs.find(session, second["id"]).fingerprint
    form = client.get("/", params={"from": first["id"]}).text
    assert ("too long for this page" in form, "1 1 1" in form) == (True, False)


def test_a_request_that_is_checked_elsewhere_still_gets_its_error_at_once(client):
    stored = gzip.compress((TINY + " " * SIZE).encode(), compresslevel=0)
    response = client.post(JOBS, files={"module": stored}, data={"inputs": "2xf32=1 2 3"})
    error = response.json()["error"]
    assert (response.status_code, error["field"]) == (422, "inputs")
    assert "3 are given" in error["message"]


def test_commas_inside_text_are_not_entries(client):
    module = TINY + "// " + '\\",[{' * 50_000
    assert client.post(JOBS, json={"module": module}).status_code == 202
