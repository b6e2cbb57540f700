import socket

import pytest

from passblame import sandbox
from passblame.cli import main
from service import access
from service.errors import RefusedError
from service.settings import Settings
from tests.service.support import ROOT, TINY, free_port
from worker.commands import serve


@pytest.fixture
def passblame(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("PASSBLAME_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr("service.logs.configure", lambda _: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*args, **settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"PASSBLAME_{name.upper()}", str(value))
        return main([str(arg) for arg in args]), *capsys.readouterr()

    return run


def test_a_token_works_from_its_creation_until_it_is_revoked(passblame, make_service):
    secret = passblame("token", "create", "ada")[1].strip()
    service = make_service()
    assert access.identify(service, secret, None).name == "ada"
    assert passblame("token", "create", "ada")[0] == 2
    assert passblame("token", "list")[1].split()[1:] == ["ada"]

    assert passblame("token", "revoke", "ada")[0] == 0
    with pytest.raises(RefusedError):
        access.identify(service, secret, None)
    assert passblame("token", "revoke", "ada")[0] == 2


@pytest.mark.parametrize(
    ("command", "settings", "words"),
    [
        ("serve", {"upload_mb": "much"}, "PASSBLAME_UPLOAD_MB"),
        ("serve", {"lease_seconds": 1}, "at least twice"),
        ("serve", {"broker_url": "amqp://me:secret@"}, "redis://"),
        ("serve", {"broker_url": "rediss://:secret@127.0.0.1?ssl_cert_reqs=yes"}, "ssl_cert_reqs"),
        ("migrate", {"database_url": "me:secret"}, "PASSBLAME_DATABASE_URL"),
        ("migrate", {"database_url": "mysql://me:secret@/db"}, "postgresql://"),
        ("migrate", {"database_url": "postgresql://me:secret@127.0.0.1:{port}/db"}, "database"),
        ("worker", {}, "PASSBLAME_BROKER_URL"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(passblame, command, settings, words):
    settings = {name: str(value).format(port=free_port()) for name, value in settings.items()}
    status, _, errors = passblame(command, **settings)
    assert (status, errors.count("\n")) == (2, 1)
    assert words in errors
    assert "secret" not in errors


def test_a_port_in_use_is_named(passblame):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, errors = passblame("serve", "--port", port)
    assert status == 2
    assert f"127.0.0.1:{port}" in errors


@pytest.fixture
def unconfined(monkeypatch):
    monkeypatch.setattr(sandbox, "confinement_problem", lambda: "the kernel has no Landlock")
    monkeypatch.setattr(serve.uvicorn.Server, "run", lambda *_: None)


@pytest.mark.parametrize("with_broker", [False, True])
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"public_url": "https://blame.example"}, "PUBLIC_URL is set"),
        ({"host": "0.0.0.0"}, "0.0.0.0"),
    ],
)
def test_without_confinement_serve_refuses_to_face_others(
    passblame, unconfined, settings, words, with_broker
):
    broker_url = f"redis://127.0.0.1:{free_port()}" if with_broker else ""
    status, banner, errors = passblame("serve", port=0, broker_url=broker_url, **settings)
    assert (status, banner) == (2, "")
    assert words in errors
    assert "no Landlock" in errors


def test_without_confinement_serve_answers_on_loopback_and_a_worker_declines(
    passblame, unconfined, caplog
):
    _, banner, _ = passblame("serve", port=0, broker_url=f"redis://127.0.0.1:{free_port()}")
    assert "http://127.0.0.1:" in banner
    assert "no Landlock" in caplog.text

    status, _, errors = passblame("worker")
    assert status == 2
    assert "no Landlock" in errors
    assert passblame("worker", "--check")[0] == 1


def test_submit_says_when_there_is_no_service(passblame, tmp_path):
    (tmp_path / "m.mlir").write_text(TINY)
    status, _, errors = passblame(
        "submit", tmp_path / "m.mlir", url=f"http://127.0.0.1:{free_port()}"
    )
    assert status == 125
    assert "cannot reach" in errors


def test_every_setting_is_documented():
    page = (ROOT / "docs/operating.md").read_text()
    assert [
        name for name in Settings.model_fields if f"PASSBLAME_{name.upper()}`" not in page
    ] == []
