import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from service.github.client import GitHub
from service.github.messages import MARKER
from service.github.tables import Thread, Turn
from service.store.tables import Job
from tests.service.github.fake import APP_LOGIN, Fault
from tests.service.github.support import command_event, deliver
from tests.service.support import finish_next, sample_verdict
from worker.courier import MOST_REFUSALS

CREATE, UPDATE, LIST = "issues/create-comment", "issues/update-comment", "issues/list-comments"


def delivered_once(bot, github):
    [thread] = bot.rows(Thread)
    return github.bodies(7) == [thread.body] and thread.due_at is None


@pytest.mark.parametrize(
    "fault",
    [
        Fault(CREATE, 502),
        Fault(CREATE, 502, after_effect=True),
        Fault(CREATE, None, after_effect=True),
        Fault(LIST, 503),
        Fault(CREATE, 401),
        Fault(CREATE, 403, message="Resource not accessible by integration"),
    ],
    ids=["5xx", "5xx after posting", "no reply after posting", "5xx in the list", "401", "403"],
)
def test_a_failure_loses_no_comment_and_posts_none_twice(bot, github, fault):
    bot.send(command_event())
    github.faults.append(fault)
    bot.finish()
    calls = len(github.calls)
    bot.courier.work()
    assert len(github.calls) == calls, "it did not wait"
    bot.later()
    assert delivered_once(bot, github)


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, {"Retry-After": "120"}, 120),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": 900}, 900),
        (403, {}, 60),
    ],
)
def test_a_rate_limit_pauses_every_worker(bot, github, status, headers, seconds):
    if "X-RateLimit-Reset" in headers:
        headers = headers | {"X-RateLimit-Reset": str(int(time.time()) + seconds)}
    bot.send(command_event())
    github.faults.append(Fault(CREATE, status, headers, "You have exceeded a secondary rate limit"))
    bot.finish()
    assert bot.rows(Turn)[0].until.timestamp() == pytest.approx(time.time() + seconds, abs=20)
    calls = len(github.calls)
    deliver(bot.http, command_event(issue=8, body=""))
    bot.new_courier().work()
    assert len(github.calls) == calls
    bot.later()
    assert (len(github.bodies(7)), len(github.bodies(8))) == (1, 1)


def test_a_crash_between_posting_and_recording(make_bot, github, monkeypatch, database_url):
    bot = make_bot({"database_url": database_url})
    for number in range(105):
        github.add_comment(7, "forger" if number % 50 else "other[bot]", f"{MARKER}\nMine.")
    put_comment = GitHub.put_comment

    def put_and_die(*arguments, **options):
        put_comment(*arguments, **options)
        raise SystemExit

    bot.send(command_event())
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(GitHub, "put_comment", put_and_die)
        bot.finish()
    bot.courier = bot.new_courier()
    bot.later()
    assert delivered_once(bot, github)
    assert (github.calls.count(CREATE), github.calls.count(UPDATE)) == (1, 0)


def test_a_retraction_reaches_a_comment_that_was_never_recorded(bot, github):
    bot.send(command_event())
    github.faults.append(Fault(CREATE, None, after_effect=True))
    bot.finish()
    bot.send(command_event("/passblame retract"))
    assert ["retracted" in body for body in github.bodies(7)] == [True]


def test_a_deleted_comment_is_posted_again_on_the_next_command(bot, github):
    bot.send(command_event())
    bot.finish()
    github.comments.clear()
    bot.send(command_event())
    assert delivered_once(bot, github)


def test_two_workers_post_one_comment(make_bot, github, database_url):
    bot = make_bot({"database_url": database_url})
    bot.send(command_event())
    finish_next(bot.service, sample_verdict())
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda courier: courier.work(), [bot.new_courier() for _ in range(4)]))
    assert delivered_once(bot, github)


def test_a_command_outlasts_an_outage(bot, github):
    github.permissions["lead"] = "admin"
    github.faults += [Fault("apps/get-repo-installation", 500)] * 2
    bot.send(command_event(association="NONE"))
    bot.later()
    assert not bot.rows(Job)
    bot.later()
    assert len(bot.rows(Job)) == 1


def test_an_outage_is_waited_out_but_a_deleted_issue_is_not(bot, github):
    bot.send(command_event())
    github.faults += [Fault(LIST, 500)] * (MOST_REFUSALS + 1) + [Fault(LIST, 410)]
    bot.finish()
    for _ in range(MOST_REFUSALS + 3):
        bot.later()
    [thread] = bot.rows(Thread)
    assert (github.faults, thread.due_at, github.comments) == ([], None, {})
    assert "410" in thread.error


def test_the_token_follows_no_link_to_another_host(bot, github):
    github.next_page_url = github.url.replace("127.0.0.1", "localhost")
    for _ in range(101):
        github.add_comment(7, "someone", "Me too.")
    bot.send(command_event(body=""))
    assert (github.calls.count(LIST), github.bodies(7, APP_LOGIN)) == (1, [])


def test_outages_and_rate_limits_use_up_none_of_a_comments_tries(bot, github):
    bot.send(command_event())
    outages = [Fault(LIST, 502), Fault(LIST, 429)] * (MOST_REFUSALS // 2)
    github.faults += [*outages, Fault(LIST, 403)]
    bot.finish()
    for _ in range(MOST_REFUSALS + 1):
        bot.later()
    assert delivered_once(bot, github)


@pytest.mark.parametrize(("status", "jobs"), [(502, 1), (429, 1), (403, 0)])
def test_only_refusals_use_up_a_commands_tries(bot, github, monkeypatch, status, jobs):
    monkeypatch.setattr("worker.courier.MOST_REFUSALS", 3)
    github.permissions["lead"] = "admin"
    github.faults += [Fault("repos/get-collaborator-permission-level", status)] * 4
    bot.send(command_event(association="NONE"))
    for _ in range(5):
        bot.later()
    assert len(bot.rows(Job)) == jobs


@pytest.mark.parametrize("token", [{}, {"token": "personal-token"}], ids=["app", "token"])
def test_a_renamed_repository_is_followed(make_bot, github, token):
    bot = make_bot(**token)
    github.moves["/repos/acme/compiler/"] = "/repos/acme/renamed/"
    github.permissions["lead"] = "admin"
    for name in ("first-pass", "second-pass"):
        bot.send(command_event(f"/passblame --function {name}", association="NONE"))
        bot.finish(sample_verdict(name))
        assert [name in body for body in github.bodies(7, repository="acme/renamed")] == [True]


def test_a_transferred_issue_keeps_its_one_comment(bot, github):
    bot.send(command_event())
    bot.finish()
    bot.send(command_event("/passblame --no-run"))
    github.moves["/repos/acme/compiler/issues/7/"] = "/repos/acme/other/issues/3/"
    [comment] = github.comments.values()
    comment["place"] = ("acme/other", 3)
    bot.finish(sample_verdict("second-pass"))
    assert ["second-pass" in body for body in github.bodies(3, repository="acme/other")] == [True]


def test_the_token_follows_no_redirect_to_another_host(bot, github):
    github.redirect_url = github.url.replace("127.0.0.1", "localhost")
    github.moves["/repos/acme/compiler/issues/7/"] = "/repos/acme/other/issues/3/"
    bot.send(command_event(body=""))
    assert (LIST in github.calls, github.comments) == (False, {})
    assert "the token is sent only to" in bot.rows(Thread)[0].error
