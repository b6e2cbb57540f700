"""Events that the webhook never delivered."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text

from service.store.tables import Job
from tests.service.github.fake import Fault
from tests.service.github.support import command_event, deliver, issue_event
from tests.service.support import until
from worker.courier import running_courier

LONG_AGO = datetime.now(UTC) - timedelta(days=5)
LIST = "issues/list-comments-for-repo"


def analysed(bot):
    return sorted(int(job.origin.rpartition("/")[2]) for job in bot.rows(Job))


def restart(bot):
    bot.new_courier().work(catch_up=True)


def test_a_worker_catches_up_at_its_start_and_now_and_then(make_bot, github, database_url):
    bot = make_bot({"database_url": database_url, "sweep_seconds": 0.05}, catch_up_seconds=0.1)
    github.happen(command_event(issue=1))
    with running_courier(bot.service):
        until(lambda: analysed(bot) == [1], "the command from before the start", 20)
        github.happen(command_event(issue=2))
        until(lambda: analysed(bot) == [1, 2], "the later command", 20)


def test_it_asks_no_more_often_than_it_is_set_to(bot, github):
    for _ in range(3):
        bot.courier.work(catch_up=True)
    assert github.calls.count(LIST) == 2, "once for each repository"


def test_a_command_counts_once_whichever_way_it_comes_first(bot, github):
    bot.send(github.happen(command_event("/passblame --what", issue=1)))
    late = github.happen(command_event(issue=2))
    for _ in range(2):
        restart(bot)
    assert deliver(bot.http, late).status_code == 200
    assert (analysed(bot), len(github.reactions)) == ([2], 2)


def test_it_ignores_what_the_webhook_would(bot, github):
    on_pull_request = command_event(issue=4)
    on_pull_request["issue"]["pull_request"] = {"url": "x"}
    github.happen(command_event(issue=1), LONG_AGO)
    github.happen(command_event(issue=2, association="NONE"))
    github.happen(command_event(issue=3, by="helper[bot]"))
    github.happen(on_pull_request)
    github.add_comment(5, "lead", "/passblame on an issue that is gone", author_association="OWNER")
    for _ in range(100):
        github.add_comment(6, "someone", "Me too.")
    github.happen(command_event(issue=6))
    restart(bot)
    assert analysed(bot) == [6]


@pytest.mark.parametrize(
    ("settings", "issues"), [({}, []), ({"on_new_issues": True}, [1]), ({"label": "blame"}, [3])]
)
def test_new_issues_and_labels_are_caught_up_with_too(make_bot, github, settings, issues):
    bot, label = make_bot(**settings), {"label": {"name": "blame"}}
    github.happen(issue_event(issue=1))
    github.happen(issue_event("labeled", issue=2) | label, LONG_AGO)
    github.happen(issue_event(issue=3), LONG_AGO)
    github.happen(issue_event("labeled", issue=3) | label)
    for _ in range(2):
        restart(bot)
    assert analysed(bot) == issues


def test_a_failure_loses_nothing_however_long_the_service_was_down(bot, github):
    restart(bot)
    with bot.service.database.transaction() as session:
        session.execute(text("UPDATE github_repositories SET read_until = '2020-01-01 00:00:00'"))
    github.happen(command_event(), LONG_AGO)
    github.faults.append(Fault("issues/get", 503))
    restart(bot)
    assert analysed(bot) == []
    restart(bot)
    assert analysed(bot) == [7]


def test_a_service_that_cannot_confine_does_not_catch_up(make_bot, github):
    bot = make_bot({"confinement_problem": "no Landlock"})
    github.happen(command_event())
    restart(bot)
    assert (analysed(bot), github.calls) == ([], [])
