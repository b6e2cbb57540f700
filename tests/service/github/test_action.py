import json
import os
import re
import shutil
import signal
import subprocess
from functools import partial

import httpx
import pytest

from service.github import action
from tests.service.github.fake import REPOSITORY, Fault
from tests.service.github.support import LINK, command_event, event_name, issue_event, served
from tests.service.support import PASSBLAME, ROOT, children_of, environment, sample_verdict, until

LOGIN = "github-actions[bot]"
WORKFLOW = ROOT / "examples/passblame-workflow.yml"
ISSUE_FORM = (ROOT / "tests/reports/samples/issue-form.md").read_text()


@pytest.fixture
def begin(github, tmp_path_factory, monkeypatch):
    """Sets the environment of a workflow's run on an event, and returns its folder."""
    monkeypatch.setattr(action, "WAITS", (0, 0))

    def begin(event):
        folder = tmp_path_factory.mktemp("run")
        (folder / "event.json").write_text(json.dumps(event))
        for name, value in {
            "REPOSITORY": REPOSITORY,
            "TOKEN": "workflow-token",
            "API_URL": github.url,
            "SERVER_URL": "https://github.example",
            "RUN_ID": "99",
            "EVENT_NAME": event_name(event),
            "EVENT_PATH": folder / "event.json",
            "OUTPUT": folder / "output",
        }.items():
            monkeypatch.setenv(f"GITHUB_{name}", str(value))
        return folder

    return begin


@pytest.fixture
def run(begin, github):
    """Runs the workflow's two steps on an event. A `verdict` stands in for the first step."""

    def run(event, verdict=None, options=()):
        folder = begin(event)
        if verdict:
            (folder / "reply.json").write_text(action.Reply(verdict=verdict).model_dump_json())
        else:
            assert action.main(["analyse", str(folder), *options]) == 0
        if verdict or (folder / "output").exists():
            assert action.main(["comment", str(folder)]) == 0
        return github.bodies(7, LOGIN)

    return run


def test_a_real_analysis_of_a_new_issue(run, monkeypatch):
    monkeypatch.setenv("PASSBLAME_GITHUB_ON_NEW_ISSUES", "true")
    monkeypatch.setenv("PASSBLAME_GITHUB_RELEASES", "false")
    [body] = run(issue_event(body=ISSUE_FORM))
    assert "demote-f64-to-f32" in body
    assert "**Proof:** Confirmed" in body
    assert f"https://github.example/{REPOSITORY}/actions/runs/99" in body


def test_it_keeps_one_comment_through_failures_mistakes_and_a_retraction(run, github):
    github.faults.append(Fault("issues/create-comment", 502, after_effect=True))
    assert len(run(command_event(), sample_verdict())) == 1
    [body] = run(command_event("/passblame --what"))
    assert "not understood" in body
    assert "halved" in body
    [body] = run(command_event("/passblame retract"))
    assert "retracted" in body
    assert "halved" not in body


def test_unasked_it_does_not_undo_a_retraction(run, github, monkeypatch):
    monkeypatch.setenv("PASSBLAME_GITHUB_ON_NEW_ISSUES", "true")
    run(command_event(), sample_verdict())
    retracted = run(command_event("/passblame retract"))
    assert run(issue_event(), sample_verdict()) == retracted


@pytest.mark.parametrize("answered_before", [False, True])
def test_a_slow_analysis_does_not_overwrite_a_later_retraction(run, github, answered_before):
    if answered_before:
        run(command_event(), sample_verdict())
    slow = github.happen(command_event())
    retracted = run(github.happen(command_event("/passblame retract")))
    assert len(retracted) == answered_before
    assert run(slow, sample_verdict()) == retracted


def test_a_retraction_holds_without_its_own_run_but_only_a_maintainers(run, github):
    slow = github.happen(command_event())
    github.happen(command_event("/passblame retract", by="stranger", association="NONE"))
    assert "halved" in run(slow, sample_verdict())[0]
    github.happen(command_event("/passblame retract"))
    assert "retracted" in run(slow, sample_verdict())[0]


def test_a_slow_analysis_does_not_overwrite_a_later_one(run):
    slow, quick, slip = command_event(), command_event(), command_event("/passblame --what")
    run(quick, sample_verdict("second-pass"))
    run(slip)
    [body] = run(slow, sample_verdict("first-pass"))
    assert ("second-pass" in body, "first-pass" in body) == (True, False)


@pytest.mark.parametrize("killed", ["step", "engine"])
def test_the_verdict_is_posted_when_the_later_work_is_killed(begin, github, killed):
    folder = begin(command_event(body=ISSUE_FORM))
    command = [PASSBLAME, "github-action", "analyse", folder]
    variables = environment(github_releases="false") | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, env=variables) as step:
        until((folder / "output").exists, "the verdict")
        os.kill(step.pid if killed == "step" else children_of(step.pid)[0], signal.SIGKILL)
    assert action.main(["comment", str(folder)]) == 0
    [body] = github.bodies(7, LOGIN)
    assert "**Proof:** Confirmed" in body
    assert "cut short" in body
    assert ("was stopped" if killed == "step" else "died") in body


def test_an_analysis_that_overruns_says_so(run):
    [body] = run(command_event(), options=["--minutes", "0.0001"])
    assert "time limit" in body


def test_a_withheld_file_is_tried_again(run, monkeypatch):
    replies = iter([httpx.Response(503), served("Only a log.")] + [httpx.Response(403)] * 3)
    transport = httpx.MockTransport(lambda _: next(replies))
    request_for = partial(action.command.request_for, transport=transport)
    monkeypatch.setattr(action.command, "request_for", request_for)
    assert "The report has no module" in run(command_event(body=f"{LINK}.log.txt"))[0]
    assert "answered 403" in run(command_event(body=LINK))[0]


def test_when_it_stays_silent(run, monkeypatch, capsys):
    monkeypatch.setenv("PASSBLAME_GITHUB_ON_NEW_ISSUES", "true")
    assert not run(command_event(association="NONE"))
    assert not run(command_event("/passblame retract"))
    assert not run(issue_event(body="::error::no module"))
    assert "::" not in "".join(capsys.readouterr())


def test_outside_a_workflow_it_says_so(monkeypatch, capsys):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    assert action.main(["analyse", "out"]) == 2
    assert "GITHUB_REPOSITORY is not set" in capsys.readouterr().err


def test_the_workflow_puts_no_expression_into_a_shell():
    text = WORKFLOW.read_text()
    scripts = re.findall(r"run: (.*)", text)
    assert [script for script in scripts if "github-action" in script] == [
        "passblame github-action analyse reproducer",
        "passblame github-action comment reproducer",
    ]
    assert not any("${{" in script or script.startswith(("|", ">")) for script in scripts)


def test_the_workflow_posts_after_a_failed_step_and_runs_on_node_24():
    text = WORKFLOW.read_text()
    conditions = re.findall(r"if: (.*outputs.reply.*)", text)
    assert ["!cancelled()" in condition for condition in conditions] == [True, True]
    first_on_node_24 = {"setup-python": 6, "upload-artifact": 6, "download-artifact": 7}
    used = re.findall(r"uses: actions/(.*)@v(\d+)", text)
    assert [int(major) >= first_on_node_24[name] for name, major in used] == [True] * 4


def test_the_workflow_is_valid():
    if not shutil.which("actionlint"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("actionlint is not installed")
    lint = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert lint.returncode == 0, lint.stdout
