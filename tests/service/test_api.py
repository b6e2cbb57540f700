import io
import zipfile
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import update

from passblame.verdict import Outcome, Trigger
from service import lifecycle, reuse
from service.store.database import now
from service.store.tables import Job
from tests.service.support import JOBS, TINY, finish_next, sample_verdict


@pytest.fixture
def client(make_client, database_url):
    return make_client(database_url=database_url)


def submit(client, module=TINY, **request):
    response = client.post(JOBS, json={"module": module, **request})
    assert response.status_code == 202, response.text
    return response.json()


def age(service):
    with service.database.transaction() as session:
        session.execute(update(Job).values(created_at=now(session) - timedelta(days=1)))


def test_a_job_waits_in_the_queue_and_then_shows_its_verdict(client):
    first, second = submit(client), submit(client, function="main")
    assert first == {"id": first["id"], "status": "queued", "url": f"/jobs/{first['id']}"}
    waiting = client.get(f"{JOBS}/{second['id']}").json()
    assert (waiting["verdict"], waiting["queue_position"], waiting["bundle"]) == (None, 2, None)

    finish_next(client.service, sample_verdict())

    done = client.get(f"{JOBS}/{first['id']}").json()
    assert done["status"] == "done"
    assert done["verdict"] == sample_verdict().model_dump(mode="json")
    assert done["verdict"]["culprit"]["pass"] == "iree-some-pass"
    assert client.get(f"{JOBS}/{second['id']}").json()["queue_position"] == 1


def test_a_verdict_that_quotes_unstorable_characters_is_kept(client):
    job = submit(client)
    finish_next(client.service, sample_verdict("p\0", notes=("a\0b\ud800c",)))
    verdict = client.get(f"{JOBS}/{job['id']}").json()["verdict"]
    assert verdict["notes"] == ["a\ufffdb\ufffdc"]
    assert client.get(f"{JOBS}/a%00b").status_code == 404
    assert client.get(JOBS, params={"release": "a\0"}).json()["jobs"] == []


def test_the_list_filters_and_pages(client):
    verdicts = [
        sample_verdict("a", iree="3.14.0"),
        sample_verdict("b", iree="3.12.0"),
        sample_verdict(
            outcome=Outcome.RUNTIME_DIVERGED,
            culprit=None,
            trigger=Trigger(name="a", phase="hal", run=1),
            findings=(),
        ),
    ]
    ids = []
    for index, verdict in enumerate(verdicts):
        ids.append(submit(client, function=f"f{index}")["id"])
        finish_next(client.service, verdict)

    def listed(**params):
        return [ids.index(job["id"]) for job in client.get(JOBS, params=params).json()["jobs"]]

    assert listed() == [2, 1, 0]
    assert listed(**{"pass": "a"}) == [2, 0]
    assert listed(outcome="pass_diverged", release="3.14.0") == [0]
    assert listed(kind="binding_size") == [1, 0]
    assert listed(status="queued") == []

    page = client.get(JOBS, params={"limit": 2}).json()
    assert page["jobs"][1]["pass"] == "b"
    submit(client, function="newer")
    last = client.get(JOBS, params={"limit": 2, "before": page["next"]}).json()
    assert ([job["id"] for job in last["jobs"]], last["next"]) == ([ids[0]], None)
    assert client.get(JOBS, params={"outcome": "x"}).json()["error"]["field"] == "outcome"


def test_the_bundle_holds_the_snapshots(client):
    job = submit(client)
    assert client.get(f"{JOBS}/{job['id']}/bundle").status_code == 409
    large = bytes(range(256)) * 20_000
    finish_next(client.service, sample_verdict(), {"before.mlir": large, "replay.sh": b""})

    response = client.get(client.get(f"{JOBS}/{job['id']}").json()["bundle"])

    archive = zipfile.ZipFile(io.BytesIO(response.content))
    assert archive.namelist() == ["before.mlir", "replay.sh", "verdict.txt"]
    assert archive.read("before.mlir") == large
    assert archive.getinfo("replay.sh").external_attr >> 16 & 0o100


def test_cancelling_ends_a_job_that_has_not_finished(client):
    cancelled, done = submit(client), submit(client, function="main")
    assert client.post(f"{JOBS}/{cancelled['id']}/cancel").json()["status"] == "cancelled"
    assert client.post(f"{JOBS}/{cancelled['id']}/cancel").status_code == 200
    assert finish_next(client.service, sample_verdict()).id == done["id"]
    assert client.post(f"{JOBS}/{done['id']}/cancel").json()["error"]["code"] == "conflict"


def test_a_reused_verdict_has_its_own_link_and_its_own_copy(client):
    first = submit(client)
    finish_next(client.service, sample_verdict())

    second = submit(client)
    view = client.get(f"{JOBS}/{second['id']}")
    assert (second["status"], view.json()["reused"]) == ("done", True)
    assert first["id"] not in view.text

    assert client.delete(f"{JOBS}/{first['id']}").status_code == 204
    assert client.get(f"{JOBS}/{first['id']}").status_code == 404
    assert client.get(view.json()["bundle"]).status_code == 200
    client.delete(f"{JOBS}/{second['id']}")
    assert submit(client)["status"] == "queued"


def test_no_verdict_is_reused_for_another_request_or_engine(make_client, monkeypatch):
    client = make_client()
    submit(client)
    finish_next(client.service, sample_verdict())
    for change in ({"run": False}, {"module": TINY + "\n"}, {"files": {"a.npy": "AAAA"}}):
        assert submit(client, **change)["status"] == "queued"
    monkeypatch.setattr(reuse, "engine_digest", lambda: "a later engine")
    assert submit(client)["status"] == "queued"


def test_a_search_of_the_releases_is_reused_only_on_its_own_day(client):
    submit(client, releases=True)
    finish_next(client.service, sample_verdict())
    assert submit(client, releases=True)["status"] == "done"
    age(client.service)
    assert submit(client, releases=True)["status"] == "queued"


def test_a_verdict_that_is_marked_wrong_is_not_reused_and_never_loses_its_mark(client):
    def marks(*jobs):
        return [client.get(f"{JOBS}/{job['id']}").json().get("mark") for job in jobs]

    first = submit(client, releases=True)
    finish_next(client.service, sample_verdict())
    copy = submit(client, releases=True)
    client.post(f"{first['url']}/mark", data={"mark": "wrong"})
    again = submit(client, releases=True)
    assert again["status"] == "queued"
    finish_next(client.service, sample_verdict())
    age(client.service)
    mended = submit(client, releases=True)
    finish_next(client.service, sample_verdict("another-pass"))
    assert marks(first, copy, again, mended) == ["wrong", "wrong", "wrong", None]

    page = client.get(again["url"]).text
    assert "marked this verdict as wrong" in page.partition('id="comment"')[2]
    assert "onfirmed" not in page
    client.post(f"{again['url']}/mark")
    assert marks(first, copy, again) == [None] * 3


def test_a_rerun_is_a_new_job_on_the_release_asked_for(make_client):
    client = make_client()
    job = submit(client)
    finish_next(client.service, sample_verdict())
    rerun = f"{JOBS}/{job['id']}/rerun"

    other = client.post(rerun, json={"iree": "3.12"}).json()
    assert client.get(f"{JOBS}/{other['id']}").json()["release"] == "3.12.0"
    assert client.post(rerun).json()["status"] == "queued"
    assert client.post(rerun, json={"iree": "banana"}).json()["error"]["field"] == "iree"


def test_errors_have_one_shape(make_client):
    client = make_client()
    for response, status, code in (
        (client.get("/api/v1/nothing"), 404, "not_found"),
        (client.put(JOBS), 405, "method_not_allowed"),
        (client.post(JOBS, content=TINY), 415, "unsupported_media_type"),
        (client.post(JOBS, json={}), 422, "invalid_request"),
    ):
        assert (response.status_code, response.json()["error"]["code"]) == (status, code)
        assert set(response.json()["error"]) == {"code", "message", "field"}


@pytest.mark.parametrize("path", [f"{JOBS}/1", "/jobs/1"])
def test_a_bug_of_ours_is_counted_logged_and_answered_like_any_error(
    make_client, monkeypatch, caplog, path
):
    client = TestClient(make_client().app, "http://127.0.0.1", raise_server_exceptions=False)
    monkeypatch.setattr(lifecycle, "existing", lambda *_: 1 / 0)
    response = client.get(path)
    assert (response.status_code, response.headers.get("referrer-policy")) == (500, "same-origin")
    assert "itself went wrong" in response.text
    route = path.removesuffix("1") + "{job_id}"
    assert f'count{{route="{route}",status="500"}} 1.0' in client.get("/metrics").text
    assert [
        (r.levelname, r.message, r.job) for r in caplog.records if r.name == "service.guard"
    ] == [("ERROR", f"GET {route}", "1")]


def test_operators_see_health_and_totals_but_no_job(client):
    job = submit(client)
    client.get(f"{JOBS}/{job['id']}")
    assert client.get("/healthz").json() == {"status": "ok"}
    assert all(client.get("/readyz").json().values())
    metrics = client.get("/metrics").text
    assert 'passblame_jobs{status="queued"} 1.0' in metrics
    assert 'route="/api/v1/jobs/{job_id}",status="200"' in metrics
    assert job["id"] not in metrics


def test_the_api_s_page_loads_only_from_the_service(make_client):
    client = make_client()
    page = client.get("/docs").text
    assert "//" not in page
    assert client.get("/docs/assets/swagger-ui-bundle.js").status_code == 200
    assert JOBS in client.get("/openapi.json").json()["paths"]
