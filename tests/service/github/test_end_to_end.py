from tests.service.github.support import command_event, deliver
from tests.service.support import ROOT, Server, until

REPORT = (ROOT / "tests/reports/samples/control-first.md").read_text()


def test_from_a_signed_webhook_to_the_right_comment(github, app_settings, tmp_path):
    settings = {f"github_{name}": value for name, value in app_settings.items()}
    with Server(
        tmp_path, public_url="https://blame.example", sweep_seconds=0.2, **settings
    ) as server:
        event = command_event(body=REPORT)
        statuses = [deliver(server.http, event, delivery="one").status_code for _ in range(2)]
        [body] = until(lambda: github.bodies(7), "the comment", seconds=600)
        job_id = body.partition("https://blame.example/jobs/")[2][:32]
        verdict = server.job(job_id)["verdict"]

    print(body)
    assert statuses == [202, 200]
    assert (verdict["outcome"], verdict["iree"]) == ("runtime_diverged", "3.11.0")
    shown = body.partition("<details>")[0]
    assert "**Trigger:** `iree-hal-outline-memoize-regions`" in shown
    assert "**Pass:**" not in shown
    assert "**Expected:**" in shown
    assert "**Observed:**" in shown
    assert "Yes, in 3.13.0, in the runtime." in shown
    assert "**Workaround:** `--iree-hal-memoization=false`" in shown
    assert "one_lane.mlir" in body
    assert "automated" in body
