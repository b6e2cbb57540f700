from contextlib import ExitStack, closing
from datetime import timedelta

import httpx
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from sqlalchemy import select, update

from service.github import client
from service.github.settings import load_github_settings
from service.github.tables import Delivery, Thread, Turn
from service.store import requests
from service.store.database import now
from service.store.tables import Job
from tests.service.github.fake import APP_ID, REPOSITORY, FakeGitHub
from tests.service.github.support import SECRET, deliver
from tests.service.support import finish_next, sample_verdict
from worker.courier import Courier


@pytest.fixture(scope="session")
def key():
    return rsa.generate_private_key(65537, 2048)


@pytest.fixture
def github(key, monkeypatch):
    monkeypatch.setattr(client, "WRITE_INTERVAL", 0)
    monkeypatch.setattr("passblame.reports.download.WAITS", (), raising=False)
    with closing(FakeGitHub(key.public_key())) as fake:
        yield fake
    assert not fake.violations, fake.violations[0]


@pytest.fixture
def app_settings(github, key, tmp_path):
    """The settings of a GitHub App, by the ends of their names."""
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL)
    (tmp_path / "app.pem").write_bytes(key.private_bytes(*form, serialization.NoEncryption()))
    return {
        "repositories": f"{REPOSITORY.title()}, acme/other",
        "webhook_secret": SECRET,
        "app_id": APP_ID,
        "private_key_file": tmp_path / "app.pem",
        "api_url": github.url,
    }


class Bot:
    """A service whose courier works when told to, and whose jobs get the verdicts given."""

    def __init__(self, http, stack):
        self.http = http
        self.service = http.service
        self._stack = stack
        self.attachment = lambda: httpx.Response(404)
        self.courier = self.new_courier()

    def new_courier(self):
        github = self._stack.enter_context(closing(client.GitHub(load_github_settings())))
        return Courier(self.service, github, httpx.MockTransport(lambda _: self.attachment()))

    def send(self, event):
        response = deliver(self.http, event)
        self.courier.work()
        return response

    def finish(self, verdict=None):
        job = finish_next(self.service, verdict or sample_verdict())
        self.courier.work()
        return job

    def later(self):
        """Lets every wait and lease run out."""
        with self.service.database.transaction() as session:
            past = now(session) - timedelta(seconds=1)
            for table in (Delivery, Thread):
                session.execute(update(table).where(table.due_at.is_not(None)).values(due_at=past))
            session.execute(update(Turn).values(until=past))
        self.courier.work()

    def rows(self, table):
        with self.service.database.read() as session:
            return session.scalars(select(table)).all()

    def last_request(self):
        with self.service.database.read() as session:
            return requests.load(session, session.scalar(select(Job).order_by(Job.number.desc())))


@pytest.fixture
def make_bot(make_client, app_settings, monkeypatch):
    with ExitStack() as stack:

        def make(service=None, **settings):
            for name, value in (app_settings | settings).items():
                monkeypatch.setenv(f"PASSBLAME_GITHUB_{name.upper()}", str(value))
            return Bot(make_client(public=True, **service or {}), stack)

        yield make


@pytest.fixture
def bot(make_bot):
    return make_bot()
