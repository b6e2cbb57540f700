"""Generated requests against a real server: no 5xx, and every answer as the schema says."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.service.support import TINY, Redis, Server, free_port

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
)


def test_no_request_causes_a_server_error(tmp_path, postgres, make_service, bearer, monkeypatch):
    database_url = postgres.new_database()
    token = bearer(make_service(database_url=database_url))["Authorization"]
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{free_port()}")
    # With a broker and no worker, the jobs that are accepted just wait.
    with (
        closing(Redis(tmp_path)) as broker,
        Server(tmp_path, database_url=database_url, broker_url=broker.url) as server,
    ):
        job_id = server.submit(module=TINY)
        config = tmp_path / "schemathesis.toml"
        config.write_text(
            f'[dictionaries.jobs]\nvalues = ["{job_id}"]\n'
            '[parameters]\n"path.job_id" = { dictionary = "jobs", probability = 0.7 }\n'
        )
        options = ["--seed=1", "--max-examples=25", "--generation-database=none", "--no-color"]
        run = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                f"--config-file={config}",
                "run",
                f"{server.url}/openapi.json",
                f"--header=Authorization: {token}",
                f"--checks={','.join(CHECKS)}",
                "--phases=examples,coverage,fuzzing",
                "--suppress-health-check=all",
                *options,
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        print(run.stdout)
        assert run.returncode == 0, run.stdout + run.stderr
        assert len(server.logged("job accepted")) > 1
        assert [record for record in server.records() if record["level"] == "error"] == []
