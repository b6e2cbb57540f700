"""A reduction on the form, the page and the comment."""

from passblame.render.comment import comment
from passblame.render.issue import issue
from passblame.verdict import Outcome, Reduced, Swept
from service.github.command import Command, request_for
from tests.service.support import TINY
from tests.service.web.support import VERDICTS, Document, request_of, store

REDUCED = Reduced(
    module='func.func @small() attributes {a = "<b>```</b>"} {\n  return\n}\n',
    iree="3.14.0",
    flags=("--iree-hal-target-backends=vmvx",),
    timeout=300,
    ops_before=1200,
    ops_after=2,
    summary="",
)
SWEPT = {"sweep": (Swept(change="size 7 to 8", result="good"),), "sweep_summary": "None at 8."}


def test_the_form_asks_for_it_and_offers_it_again(make_client):
    client = make_client()
    response = client.post(
        "/", data={"module": TINY, "reduce": "on", "sweep": "on", "reduce_seconds": "45"}
    )
    request = request_of(client.service, response.url.path)
    assert (request.reduce, request.sweep, request.reduce_seconds) == (True, True, 45)
    again = client.get("/", params={"from": response.url.path.rpartition("/")[2]})
    assert 'value="45"' in again.text
    refused = client.post("/", data={"module": TINY, "reduce": "on", "reduce_seconds": "soon"})
    assert "must be a number of seconds" in Document(refused).text


def test_the_form_and_the_bot_read_its_issue_back(make_client):
    reduced = REDUCED.model_copy(update={"run": False, "timeout": 15.0})
    verdict = VERDICTS[Outcome.PASS_DIVERGED]
    text, client = issue(verdict, reduced, verdict, "local-task"), make_client()
    of_form = request_of(client.service, client.post("/", data={"report": text}).url.path)
    of_bot, _ = request_for(text, Command(), releases=False, tried=0, most_tries=1)
    for request in (of_form, of_bot):
        assert (request.run, request.timeout, tuple(request.flags)) == (False, 15, reduced.flags)


def test_the_page_and_the_comment_show_the_module_as_text(make_client):
    client = make_client()
    verdict = VERDICTS[Outcome.PASS_DIVERGED].model_copy(update={"reduced": REDUCED, **SWEPT})
    response = client.get(store(client.service, verdict).url)
    for text in (Document(response).text, comment(verdict)):
        assert "From 1,200 ops to 2, with the same fault. This is the best so far." in text
        assert "<b>```</b>" in text
        assert "None at 8." in text
    assert "<b>```" not in response.text
    assert "````mlir\nfunc.func @small" in comment(verdict)


def test_a_comment_holds_a_whole_module_or_none():
    long = REDUCED.model_copy(update={"module": REDUCED.module * 200})
    text = comment(VERDICTS[Outcome.PASS_DIVERGED].model_copy(update={"reduced": long}))
    assert "too long for a comment" in text
    assert "@small" not in text
