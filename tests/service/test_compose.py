import json
import os
import shutil
import subprocess

import pytest

from tests.service.support import ROOT

PASSWORDS = {"POSTGRES_PASSWORD": "first", "REDIS_PASSWORD": "second"}


@pytest.fixture
def compose_config(tmp_path):
    """Compose itself reads the file, which takes no Docker engine."""
    for command in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(command[0]):
            version = subprocess.run([*command, "version"], capture_output=True, text=True)
            if "Docker Compose version" in version.stdout:
                break
    else:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Docker Compose is not installed")
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)

    def config(variables):
        (tmp_path / ".env").write_text("".join(f"{k}={v}\n" for k, v in variables.items()))
        return subprocess.run(
            [*command, "config", "--format", "json"],
            cwd=tmp_path,
            env={name: value for name, value in os.environ.items() if name not in PASSWORDS},
            capture_output=True,
            text=True,
        )

    return config


def test_the_file_is_valid_and_its_workers_can_be_scaled(compose_config):
    run = compose_config(PASSWORDS | {"PASSBLAME_ANONYMOUS": "false"})
    assert run.returncode == 0, run.stderr
    services = json.loads(run.stdout)["services"]
    assert set(services) == {"api", "worker", "migrate", "postgres", "redis"}
    assert not {"ports", "container_name"} & set(services["worker"])
    assert services["api"]["environment"]["PASSBLAME_ANONYMOUS"] == "false"
    assert all("healthcheck" in service for service in services.values())
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


@pytest.mark.parametrize("missing", PASSWORDS)
def test_no_password_has_a_default(compose_config, missing):
    run = compose_config({name: value for name, value in PASSWORDS.items() if name != missing})
    assert run.returncode != 0
    assert missing in run.stderr
