from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from passblame import Request
from service import access, submission, sweeper
from service.errors import RefusedError
from service.settings import MEGABYTE
from service.store.database import now
from service.store.tables import Job, Token
from tests.service.support import JOBS, TINY, finish_next, sample_verdict

BODY = {"module": TINY}


def test_a_link_lets_a_stranger_read_that_job_and_no_more(make_client, bearer):
    client = make_client(public=True)
    job_id = client.post(JOBS, json=BODY).json()["id"]
    job = f"{JOBS}/{job_id}"
    assert len(bytes.fromhex(job_id)) == 16
    assert client.get(job).status_code == 200
    assert client.get(f"{JOBS}/1").status_code == 404

    token = bearer(client.service)
    for method, path in (("GET", JOBS), ("POST", f"{job}/cancel"), ("DELETE", job)):
        for headers in ({}, {"Authorization": "Bearer pb_wrong"}):
            response = client.request(method, path, headers=headers)
            assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert client.request(method, path, headers=token).is_success


def test_a_token_is_stored_only_as_a_digest(make_service, bearer):
    service = make_service()
    secret = bearer(service)["Authorization"].split()[1]
    with service.database.read() as session:
        digest = session.scalar(select(Token.digest))
    assert access.identify(service, secret, None).name == "maintainer"
    with pytest.raises(RefusedError):
        access.identify(service, digest, None)
    assert not any(secret.encode() in f.read_bytes() for f in service.settings.data_dir.iterdir())


@pytest.mark.parametrize(
    "settings", [{"host": "0.0.0.0"}, {"broker_url": "redis://127.0.0.1:0"}], ids=str
)
def test_only_the_embedded_mode_on_loopback_needs_no_token(make_client, settings):
    assert make_client().get(JOBS).status_code == 200
    assert make_client(**settings).get(JOBS).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example:8000", "Origin": "http://rebound.example:8000"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Host": "["},
        {"X-Forwarded-For": "192.0.2.1"},
        {"X-Forwarded-Proto": "https"},
        {"Via": "1.1 proxy"},
    ],
    ids=str,
)
def test_another_website_cannot_drive_a_local_service(make_client, headers):
    client = make_client()
    assert client.post(JOBS, files={"module": TINY}, headers=headers).status_code == 403
    assert client.get(JOBS).json()["jobs"] == []


def test_a_local_service_answers_its_own_pages_under_each_of_its_names(make_client):
    client = make_client()
    for host in ("localhost:8000", "127.0.0.1:8000", "[::1]:8000"):
        headers = {"Host": host, "Origin": f"http://{host}"}
        assert client.post(JOBS, json=BODY, headers=headers).status_code == 202
    assert client.get(JOBS, headers={"Host": "rebound.example"}).status_code == 403


def test_without_confinement_the_public_is_turned_away_and_told_why(make_client):
    client = make_client(public=True, confinement_problem="the kernel has no Landlock")
    response = client.post(JOBS, json=BODY)
    assert response.status_code == 403
    assert "no Landlock" in response.json()["error"]["message"]
    through_a_bare_proxy = client.get(JOBS, headers={"Host": "127.0.0.1:8000"})
    assert through_a_bare_proxy.status_code == 401


def test_anonymous_submission_can_be_switched_off(make_client, bearer):
    client = make_client(public=True, anonymous=False)
    job = client.post(JOBS, json=BODY, headers=bearer(client.service)).json()
    assert client.post(JOBS, json=BODY).status_code == 401
    assert client.post(f"{JOBS}/{job['id']}/rerun").status_code == 401


def test_a_token_raises_the_size_limit_but_its_job_s_link_does_not(make_client, bearer):
    client = make_client(public=True, anonymous_upload_mb=0.5, upload_mb=2)
    large = {"module": TINY + " " * MEGABYTE}
    assert client.post(JOBS, json=large).status_code == 413
    job = client.post(JOBS, json=large, headers=bearer(client.service)).json()
    assert client.post(f"{JOBS}/{job['id']}/rerun").status_code == 413


def test_the_rate_limit_lifts_and_the_address_is_then_forgotten(make_client, bearer):
    client = make_client(public=True, anonymous_per_hour=2)
    responses = [client.post(JOBS, json=BODY) for _ in range(3)]
    assert [response.status_code for response in responses] == [202, 202, 429]
    assert 3500 < int(responses[2].headers["Retry-After"]) <= 3600
    assert client.post(JOBS, json=BODY, headers=bearer(client.service)).status_code == 202

    with client.service.database.transaction() as session:
        session.execute(update(Job).values(created_at=now(session) - timedelta(minutes=61)))
    sweeper.expire(client.service)
    with client.service.database.read() as session:
        assert set(session.scalars(select(Job.address))) == {None}
    assert client.post(JOBS, json=BODY).status_code == 202


def test_the_rate_limit_holds_for_requests_sent_at_once(make_service, database_url):
    service = make_service(database_url=database_url, host="0.0.0.0", anonymous_per_hour=3)

    def accepted(index):
        caller = access.identify(service, None, f"2001:db8::{index}")
        try:
            return bool(submission.submit(service, Request(module=TINY), caller))
        except RefusedError:
            return False

    with ThreadPoolExecutor(12) as pool:
        assert sum(pool.map(accepted, range(12))) == 3
    assert accepted("1:0:0:0:1")


def test_a_full_anonymous_queue_neither_blocks_nor_delays_a_maintainer(make_client, bearer):
    client = make_client(public=True, anonymous_queue=2)
    assert [client.post(JOBS, json=BODY).status_code for _ in range(3)] == [202, 202, 429]
    job = client.post(JOBS, json=BODY, headers=bearer(client.service)).json()
    assert client.get(f"{JOBS}/{job['id']}").json()["queue_position"] == 1
    assert finish_next(client.service, sample_verdict()).id == job["id"]
