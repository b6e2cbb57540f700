import json
import re

import pytest

from service.github import action
from tests.service.github.fake import REPOSITORY, Fault
from tests.service.github.support import command_event, event_name, issue_event
from tests.service.support import ROOT, sample_verdict

LOGIN = "github-actions[bot]"


@pytest.fixture
def run(github, tmp_path_factory, monkeypatch):
    """Runs the workflow's two steps on an event. A `verdict` stands in for the first step."""
    monkeypatch.setattr(action, "WAITS", (0, 0))

    def run(event, verdict=None):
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
        if verdict:
            (folder / "reply.json").write_text(action.Reply(verdict=verdict).model_dump_json())
        else:
            assert action.main(["analyse", str(folder)]) == 0
        if verdict or (folder / "output").exists():
            assert action.main(["comment", str(folder)]) == 0
        return github.bodies(7, LOGIN)

    return run


def test_a_real_analysis_of_a_new_issue(run, monkeypatch):
    monkeypatch.setenv("PASSBLAME_GITHUB_ON_NEW_ISSUES", "true")
    monkeypatch.setenv("PASSBLAME_GITHUB_RELEASES", "false")
    [body] = run(issue_event(body=(ROOT / "tests/reports/samples/issue-form.md").read_text()))
    assert "demote-f64-to-f32" in body
    assert "confirmed by replaying" in body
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
    text = (ROOT / "examples/passblame-workflow.yml").read_text()
    scripts = re.findall(r"run: (.*)", text)
    assert [script for script in scripts if "github-action" in script] == [
        "passblame github-action analyse reproducer",
        "passblame github-action comment reproducer",
    ]
    assert not any("${{" in script or script.startswith(("|", ">")) for script in scripts)
