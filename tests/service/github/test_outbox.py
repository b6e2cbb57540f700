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
