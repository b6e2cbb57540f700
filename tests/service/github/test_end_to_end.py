import pytest

from tests.analysis.support import CASES, label
from tests.service.github.support import command_event, deliver
from tests.service.support import ROOT, Server, until

REPORT = (ROOT / "tests/reports/samples/control-first.md").read_text()


@pytest.mark.slow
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
    assert "**Culprit:**" not in shown
    assert "**Expected:**" in shown
    assert "**Observed:**" in shown
    assert "Fixed in 3.13.0, in the runtime." in shown
    assert "**Workaround**\n\n```sh\n--iree-hal-memoization=false" in shown
    assert "one_lane.mlir" in body
    assert "automated" in body


@pytest.mark.slow
def test_a_report_that_names_only_a_commit_gets_its_pass(github, app_settings, tmp_path):
    """The fault is in 3.11.0 and not in 3.12.0, and the commit lies between them."""
    case = "values/repeat-tile-not-multiple"
    module = (CASES / case / "input.mlir").read_text()
    inputs = " ".join(f'--input="{value}"' for value in label(case)["inputs"])
    report = (
        f"Repeating a tensor gives wrong results.\n```mlir\n{module}```\n"
        f"```\niree-compile a.mlir {' '.join(label(case)['flags'])} -o a.vmfb\n"
        f"iree-run-module --module=a.vmfb {inputs}\n```\n### Version information\n\ne8853aa\n"
    )
    settings = {f"github_{name}": value for name, value in app_settings.items()}
    with Server(tmp_path, sweep_seconds=0.2, github_releases="false", **settings) as server:
        deliver(server.http, command_event(body=report))
        [body] = until(lambda: github.bodies(7), "the comment", seconds=600)

    print(body)
    shown = body.partition("<details>")[0]
    assert f"**Culprit:** `{label(case)['accept'][0]['pass']}`" in shown
    assert "3.11.0 was analysed because the reported failure shows there" in shown
    assert "**Reported:** Wrong values: seen here too" in shown


@pytest.mark.slow
def test_slips_that_the_compiler_refuses_leave_the_first_analysis(github, app_settings, tmp_path):
    settings = {f"github_{name}": value for name, value in app_settings.items()}
    with Server(tmp_path, sweep_seconds=0.2, github_releases="false", **settings) as server:
        for options in ("", "--function mian", "-- --iree-no-such-flag"):
            deliver(server.http, command_event(f"/passblame {options}"))

        def settled():
            body = "".join(github.bodies(7))
            return "<!-- verdict -->" in body and "mian" in body and body

        body = until(settled, "the comment", seconds=300)
    assert "no-such-flag" in body
