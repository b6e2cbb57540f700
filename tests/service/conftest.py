from contextlib import ExitStack, closing

import pytest
from fastapi.testclient import TestClient

from service.app import create_app, open_service
from service.settings import Settings
from service.store import schema, tokens
from tests.service.support import Postgres

PUBLIC_URL = "https://blame.example"


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture
def make_service(tmp_path):
    """Opens a service with no worker. `worker.tasks.work(service)` runs what it has queued."""
    with ExitStack() as stack:

        def make(confinement_problem=None, **settings):
            settings = Settings(**{"data_dir": tmp_path / "data"} | settings)
            service = stack.enter_context(closing(open_service(settings, confinement_problem)))
            schema.migrate(service.database)
            return service

        yield make


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_schema()
    return None


@pytest.fixture
def make_client(make_service):
    """A client of a service on loopback, or of a `public` one. It has `.service`."""

    def make(public=False, **settings):
        service = make_service(public_url=PUBLIC_URL if public else None, **settings)
        client = TestClient(create_app(service), PUBLIC_URL if public else "http://127.0.0.1:8000")
        client.service = service
        return client

    return make


@pytest.fixture
def bearer():
    """Makes a token for a service, and returns the header that carries it."""

    def make(service, name="maintainer"):
        with service.database.transaction() as session:
            return {"Authorization": f"Bearer {tokens.create(session, name)}"}

    return make
