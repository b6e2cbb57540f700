import pytest

from passblame.errors import SetupError
from service.github.messages import MARKER
from service.github.tables import Delivery
from service.github.webhook import is_signed
from tests.service.github.support import command_event, deliver, issue_event


def test_githubs_own_example_of_a_signature():
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert is_signed("It's a Secret to Everybody", b"Hello, World!", f"sha256={digest}")
    assert not is_signed("It's a Secret to Everybody", b"Hello, World!", "sha256=\xe9")


def test_it_answers_before_it_talks_to_github(bot, github):
    assert deliver(bot.http, command_event()).status_code == 202
    assert (len(bot.rows(Delivery)), github.calls) == (1, [])


def test_a_wrong_or_missing_signature_is_refused(bot):
    assert deliver(bot.http, command_event(), secret="a guess").status_code == 401
    assert bot.http.post("/github/webhook", json=command_event()).status_code == 401
    assert not bot.rows(Delivery)


def test_a_repeated_delivery_counts_once(make_bot, database_url):
    bot, event = make_bot({"database_url": database_url}), command_event()
    statuses = [deliver(bot.http, event, delivery=name).status_code for name in ("a", "a", "b")]
    assert (statuses, len(bot.rows(Delivery))) == ([202, 200, 200], 1)


def test_what_it_ignores(make_bot):
    bot = make_bot(label="needs-blame")
    on_pull_request = command_event()
    on_pull_request["issue"]["pull_request"] = {"url": "x"}
    for event, why in [
        (command_event(repository="stranger/compiler"), "not listed"),
        (on_pull_request, "pull request"),
        (command_event(by="helper[bot]"), "a bot"),
        (command_event() | {"action": "edited"}, "no new comment"),
        (command_event(f"{MARKER}\n/passblame"), "no new comment"),
        (command_event("Try /passblame, or /passblamed"), "no command"),
        (command_event("> /passblame\n\nWhy?"), "no command"),
        (command_event("```\n/passblame retract\n```"), "no command"),
        (issue_event(), "settings"),
        (issue_event("labeled") | {"label": {"name": "bug"}}, "settings"),
        (issue_event("unlabeled") | {"label": {"name": "needs-blame"}}, "settings"),
    ]:
        response = deliver(bot.http, event)
        assert response.status_code == 200
        assert why in response.json()["message"]
    assert deliver(bot.http, {"zen": "?"}, name="ping").status_code == 200
    assert not bot.rows(Delivery)


def test_a_payload_that_cannot_be_read_is_named(bot):
    for payload, status in [(b"{", 400), (b"[]", 400), (b"\xff", 400), (b"payload=%7B%7D", 415)]:
        assert deliver(bot.http, payload, name="issues").status_code == status
    assert "issue.number" in deliver(bot.http, command_event(issue=2**40)).json()["message"]


def test_a_service_that_cannot_confine_takes_no_delivery(make_bot):
    bot = make_bot({"confinement_problem": "no Landlock"})
    bot.http.base_url = "http://127.0.0.1:8000"
    assert deliver(bot.http, command_event()).status_code == 503


def test_without_repositories_there_is_no_webhook(make_client):
    assert deliver(make_client(), command_event()).status_code == 404


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"webhook_secret": ""}, "WEBHOOK_SECRET"),
        ({"app_id": ""}, "APP_ID"),
        ({"private_key": "not a key"}, "not an RSA key"),
        ({"private_key_file": "absent.pem"}, "cannot read absent.pem"),
        ({"repositories": "compiler"}, "owner/name"),
        ({"api_url": "http://github.example"}, "https://"),
    ],
)
def test_a_wrong_setting_is_named_at_the_start(make_bot, settings, message):
    with pytest.raises(SetupError, match=message):
        make_bot(**settings)
