from collections import Counter

import httpx
import pytest
from sqlalchemy import select

from passblame.verdict import Culprit, Failure, Outcome, Trigger
from service import lifecycle
from service.github import inbox
from service.github.messages import MARKER
from service.github.tables import Delivery
from service.store.tables import ErrorCode, Job, JobStatus, Priority
from tests.service.github.support import LINK, REPORT, command_event, deliver, issue_event, served
from tests.service.support import TINY, sample_verdict

UNEXPLAINED = sample_verdict(outcome=Outcome.UNEXPLAINED, culprit=None, summary="No check fits.")
UNCONFIRMED = sample_verdict(culprit=Culprit(name="cse", phase="flow", run=1, confirmed=False))


def test_a_command_gets_one_comment_that_later_ones_edit(make_bot, github, database_url):
    bot, event = make_bot({"database_url": database_url}), command_event("Odd.\r\n\r\n/passblame")
    bot.send(event)
    assert (github.bodies(7), github.reactions) == ([], [event["comment"]["id"]])
    job = bot.finish(sample_verdict("first-pass"))
    [body] = github.bodies(7)
    assert body.startswith(MARKER)
    for piece in (
        "first-pass halved a buffer.",
        f"(https://blame.example/jobs/{job.id})",
        "automated",
    ):
        assert piece in body
    assert "Read 3.14 as release 3.14.0." in body
    assert (job.priority, job.origin) == (Priority.MAINTAINER, event["issue"]["html_url"])

    bot.send(command_event("/passblame --no-run"))
    bot.finish(sample_verdict("second-pass"))
    [body] = github.bodies(7)
    assert "second-pass" in body
    assert "first-pass" not in body
    assert github.calls.count("apps/create-installation-access-token") == 1


def test_a_plain_token_will_do(make_bot, github):
    bot = make_bot(token="personal-token", app_id="")
    github.add_comment(7, "trial-user", f"{MARKER}\nFrom an earlier trial.")
    bot.send(command_event())
    bot.finish()
    assert ["halved" in body for body in github.bodies(7, "trial-user")] == [True]


@pytest.mark.parametrize(
    ("role", "jobs"), [("write", 1), ("triage", 1), ("read", 0), ("gardener", 1), ("auditor", 0)]
)
def test_only_maintainers_command(bot, github, role, jobs):
    github.custom_roles = {"gardener": "triage", "auditor": "read"}
    github.permissions["someone"] = role
    bot.send(command_event(by="someone", association="CONTRIBUTOR"))
    assert (len(bot.rows(Job)), len(github.reactions), github.comments) == (jobs, jobs, {})


def test_overrides(bot):
    bot.send(
        command_event(
            "/passblame --iree 3.11 --function main --input 'i32=5' --no-run --reduce "
            "--reduce-seconds 45 "
            "-- --iree-hal-target-device=local --iree-hal-local-target-device-backends llvm-cpu"
        )
    )
    request = bot.last_request()
    assert (request.iree, list(request.inputs), request.run) == ("3.11.0", ["i32=5"], False)
    assert list(request.flags) == [
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
    ]
    assert request.releases
    assert request.workarounds
    assert (request.reduce, request.reduce_seconds) == (True, 45)


def test_a_module_in_the_command_replaces_the_issues(bot):
    reduced = TINY.replace("@main", "@reduced")
    bot.send(command_event(f"/passblame\n```mlir\n{reduced}```"))
    request = bot.last_request()
    assert request.module.decode() == reduced
    assert (list(request.flags), list(request.inputs)) == (["--iree-hal-target-backends=vmvx"], [])


@pytest.mark.parametrize(
    ("event", "advice"),
    [
        (command_event(body=None), "Add the MLIR file"),
        (command_event(body="https://github.com/user-attachments/files/1/a.zip"), "answered 404"),
        (command_event("/passblame please"), "please is not one of its options"),
        (command_event("/passblame --input '1"), "check the quotes"),
        (command_event("/passblame --iree 1.0"), "1.0"),
        (command_event("/passblame --function f --function f"), "makes one call"),
        (command_event("/passblame -- --iree-link-bitcode=/etc/x"), "is refused"),
    ],
)
def test_it_says_what_to_mend(bot, github, event, advice):
    bot.send(event)
    [body] = github.bodies(7)
    assert advice in body
    assert not bot.rows(Job)


def test_a_mistyped_command_keeps_the_verdict(bot, github):
    bot.send(command_event())
    bot.finish()
    for _ in range(2):
        bot.send(command_event("/passblame --irre @octocat"))
    [body] = github.bodies(7)
    assert (body.count("not understood"), body.count("halved a buffer")) == (1, 1)


@pytest.mark.parametrize(
    "slip",
    [
        "--irre 3.12",
        "retrcat",
        "retract-not",
        "retract --help",
        "--iree 1.0",
        "-- --iree-load-plugin=x",
    ],
)
def test_a_mistyped_command_leaves_the_running_job_alone(bot, github, slip):
    bot.send(command_event())
    bot.send(command_event(f"/passblame {slip}"))
    assert [job.status for job in bot.rows(Job)] == [JobStatus.QUEUED]
    assert "already under way goes on" in github.bodies(7)[0]
    bot.finish()
    assert ["halved a buffer" in body for body in github.bodies(7)] == [True]


def refuse_the_latest(bot, why):
    with bot.service.database.transaction() as session:
        job = session.scalar(select(Job).order_by(Job.number.desc()))
        lifecycle.give_up(session, job, ErrorCode.INVALID_REQUEST, why)
    bot.courier.work()


@pytest.mark.parametrize("slip", ["--function mian", "-- --iree-no-such-flag"])
@pytest.mark.parametrize("refused_first", [True, False])
def test_a_slip_that_only_the_compiler_sees_costs_no_analysis(bot, github, slip, refused_first):
    bot.send(command_event())
    bot.send(command_event(f"/passblame {slip}"))
    if refused_first:
        refuse_the_latest(bot, "there is no such thing")
        assert "already under way goes on" in github.bodies(7)[0]
    first = bot.finish()
    if not refused_first:
        refuse_the_latest(bot, "there is no such thing")
    [body] = github.bodies(7)
    assert (first.id in body, "halved" in body, "no such thing" in body) == (True, True, True)


def test_a_later_verdict_or_a_retraction_stops_the_earlier_jobs(bot, github):
    bot.send(command_event(issue=8))
    bot.finish(sample_verdict("reused"))
    bot.send(command_event("/passblame --no-run"))
    bot.send(command_event())
    assert "reused" in github.bodies(7)[0]
    for text in ("--no-run", "--iree 3.11", "retract"):
        bot.send(command_event(f"/passblame {text}"))
    statuses = Counter(job.status for job in bot.rows(Job))
    assert statuses == {JobStatus.DONE: 2, JobStatus.CANCELLED: 3}


def test_errors_of_one_checker_are_duplicates_only_with_one_trigger(bot, github):
    failure = Failure(stage="compile", kind="error", message="too large", signature="large")
    for number, name in enumerate(["tile", "pad", "tile"], 1):
        bot.send(command_event(issue=number, body=REPORT.replace("%x", f"%x{number}")))
        trigger = Trigger(name=name, phase="flow", run=1)
        fields = {"outcome": Outcome.PASS_FAILED, "findings": (), "failure": failure}
        bot.finish(sample_verdict("checker", trigger=trigger, **fields))
    assert "**Likely duplicates:** #1\n" in github.bodies(3)[0]


def test_a_mistyped_command_does_not_outdate_one_that_arrives_after_it(bot):
    first, second = command_event(), command_event("/passblame --irre")
    bot.send(second)
    bot.send(first)
    assert len(bot.rows(Job)) == 1


@pytest.mark.parametrize("status", [403, 503])
@pytest.mark.parametrize(
    "where", [{"body": LINK}, {"text": f"/passblame\n{LINK}"}], ids=["issue", "command"]
)
def test_a_withheld_module_is_waited_for_and_the_issue_is_told(bot, github, status, where):
    bot.attachment = lambda: httpx.Response(status)
    bot.send(command_event(**where))
    for _ in range(5):
        bot.later()
    [body] = github.bodies(7)
    assert f"answered {status}" in body
    assert "will try again" in body
    assert not bot.rows(Job)

    attached = TINY.replace("@main", "@attached")
    bot.attachment = lambda: served(attached)
    bot.later()
    assert bot.last_request().module.decode() == attached


def test_a_rate_limit_on_a_file_holds_up_that_command_alone(bot):
    bot.attachment = lambda: httpx.Response(403, headers={"Retry-After": "1800"})
    bot.send(command_event(body=LINK))
    [delivery] = bot.rows(Delivery)
    assert (delivery.due_at - delivery.received_at).total_seconds() >= 1800
    bot.send(command_event(issue=8))
    assert len(bot.rows(Job)) == 1


def test_a_file_that_never_comes_is_named(bot, github):
    bot.attachment = lambda: httpx.Response(503)
    bot.send(command_event(body=LINK))
    bot.send(command_event(issue=8, body=f"{REPORT}\nThe log: {LINK}.txt"))
    for _ in range(3):
        bot.later()
    bot.finish()
    assert "answered 503" in github.bodies(8)[0]
    for _ in range(inbox.MOST_FETCHES):
        bot.later()
    [body] = github.bodies(7)
    assert ("could not analyse" in body, "answered 503" in body) == (True, True)


def test_a_verdict_that_was_marked_wrong_is_not_said_to_be_confirmed(make_bot, github, bearer):
    bot = make_bot(on_new_issues=True)
    bot.send(command_event())
    job = bot.finish()
    bot.http.post(f"{job.url}/mark", data={"mark": "wrong"}, headers=bearer(bot.service))
    for event in (command_event(issue=8), issue_event(issue=9)):
        bot.send(event)
        bot.finish()
    [body] = github.bodies(8)
    assert ("marked this verdict as wrong" in body, "Confirmed" in body) == (True, False)
    assert github.bodies(9) == []


@pytest.mark.parametrize("end", [lifecycle.cancel, lifecycle.remove])
def test_a_job_that_ends_without_a_verdict_is_answered(bot, github, end):
    bot.send(command_event())
    end(bot.service, bot.rows(Job)[0].id)
    bot.courier.work()
    assert ["cancelled" in body for body in github.bodies(7)] == [True]


def test_retracting_takes_the_verdict_away_for_good(make_bot, github):
    bot = make_bot(label="blame")
    bot.send(command_event())
    bot.finish()
    bot.send(command_event("/passblame retract"))
    bot.send(issue_event("labeled") | {"label": {"name": "Blame"}})
    [body] = github.bodies(7)
    assert "retracted" in body
    assert "halved" not in body
    assert len(bot.rows(Job)) == 1


def test_retracting_stops_a_job_and_posts_nothing(bot, github):
    bot.send(command_event())
    bot.send(command_event("/passblame retract"))
    assert ([job.status for job in bot.rows(Job)], github.comments) == ([JobStatus.CANCELLED], {})


def test_a_command_that_arrives_after_a_later_one_is_dropped(bot):
    first, second = command_event(), command_event("/passblame retract")
    bot.send(second)
    bot.send(first)
    assert not bot.rows(Job)


@pytest.mark.parametrize(
    ("verdict", "comments"),
    [
        (sample_verdict(), 1),
        (UNEXPLAINED, 0),
        (UNCONFIRMED, 0),
        (sample_verdict(side_finding=True), 0),
    ],
)
def test_unasked_it_says_only_what_is_confirmed(make_bot, github, verdict, comments):
    bot = make_bot({"anonymous": False}, on_new_issues=True, label="bug")
    deliver(bot.http, issue_event())
    bot.send(issue_event("labeled") | {"label": {"name": "bug"}})
    bot.send(issue_event(issue=8, body="No module here."))
    assert [job.priority for job in bot.rows(Job)] == [Priority.ANONYMOUS]
    bot.finish(verdict)
    assert len(github.comments) == comments


def test_asked_it_also_says_that_it_cannot_tell(bot, github):
    bot.send(command_event())
    bot.finish(UNEXPLAINED)
    assert "No check fits." in github.bodies(7)[0]


def test_one_reporters_flood_of_issues_waits(make_bot):
    bot = make_bot({"anonymous_per_hour": 1}, on_new_issues=True)
    for number, reporter in enumerate(["eager", "eager", "other"], 1):
        bot.send(issue_event(issue=number, by=reporter))
    assert [job.submitter for job in bot.rows(Job)] == ["eager", "other"]


def test_duplicates_have_the_same_fault_in_the_same_repository(bot, github):
    for number, name, where in [(1, "a", {}), (2, "b", {}), (3, "a", {"repository": "acme/other"})]:
        bot.send(command_event(issue=number, body=REPORT.replace("%x", f"%x{number}"), **where))
        bot.finish(sample_verdict(name))
    # These reuse the first one's verdict.
    same = REPORT.replace("%x", "%x1")
    bot.send(command_event(issue=4, body=same))
    bot.send(command_event("/passblame retract", issue=4))
    bot.send(command_event(issue=5, body=same))
    assert "**Likely duplicates:** #1\n" in github.bodies(5)[0]
    assert "duplicates" not in github.bodies(3, repository="acme/other")[0]


def test_the_issues_date_stands_in_for_a_missing_version(bot):
    event = command_event(body=REPORT.replace("IREE 3.14", "main"))
    event["issue"]["created_at"] = "2025-01-20T10:00:00Z"
    bot.send(event)
    assert bot.last_request().candidates == ["3.2.0", "3.1.0"]


def test_a_command_is_merged_with_the_issue_by_the_common_rule(bot, github):
    body = REPORT.replace("--input=1", "--input=1 --expected_output=1 --expected_rtol=0.5")
    bot.send(command_event("/passblame --input 2 --expected_f32_threshold 1 --iree-a=1", body=body))
    request = bot.last_request()
    assert request.flags == ["--iree-hal-target-backends=vmvx", "--iree-a=1"]
    assert (request.expected_outputs, request.expected_rtol) == ([], 0.5)
    assert request.expected_f32_threshold == 1
    bot.finish()
    assert "belong to its own inputs" in github.bodies(7)[0]


def test_a_run_command_below_the_command_counts(bot):
    bot.send(command_event("/passblame\n```\niree-run-module --input=5\n```"))
    request = bot.last_request()
    assert (request.inputs, request.iree, request.candidates) == (["5"], "3.14.0", [])


def test_a_command_may_name_a_control(bot):
    bot.send(command_event("/passblame --control-flags '--iree-a --iree-b' --control-iree 3.11"))
    request = bot.last_request()
    assert (request.control_flags, request.control_iree) == (["--iree-a", "--iree-b"], "3.11.0")
    assert "--iree-a" not in request.flags


@pytest.mark.parametrize("glue", ["\n", " \\\r\n  "])
def test_options_may_go_on_in_the_next_lines(bot, glue):
    bot.send(command_event(glue.join(["/passblame", "--input 7", "-- --iree-a=1"]) + "\nThanks."))
    request = bot.last_request()
    assert (request.inputs, request.flags[-1]) == (["7"], "--iree-a=1")


@pytest.mark.parametrize(
    ("below", "said"),
    [
        ("```\n--iree-opt-level=O3\n```", "its text changed nothing"),
        ("```mlir\n%0 = arith.addf %a, %a : f32\n```", "its text changed nothing"),
        ("```\niree-run-module --inputs=5\n```", "--inputs"),
    ],
)
def test_what_is_not_taken_from_the_comment_is_named(bot, github, below, said):
    bot.send(command_event(f"/passblame\n{below}"))
    if bot.rows(Job):
        bot.finish()
    assert said in github.bodies(7)[0]


DATA = "https://github.com/user-attachments/files/1/x.bin"


@pytest.mark.parametrize(
    ("text", "body"),
    [
        (f"/passblame --input i32=@x.bin\n{DATA}", REPORT),
        ("/passblame --input i32=@x.bin", f"{REPORT}\n{DATA}"),
        (f"/passblame\n{DATA}", REPORT.replace("--input=1", "--input=i32=@x.bin")),
    ],
)
def test_a_value_may_name_a_file_of_the_issue_or_the_comment(bot, github, text, body):
    bot.attachment = lambda: served("abcd")
    bot.send(command_event(text, body=body))
    request = bot.last_request()
    assert (request.inputs, dict(request.files)) == (["i32=@x.bin"], {"x.bin": b"abcd"})
    bot.finish()
    assert "stand in" not in github.bodies(7)[0]
