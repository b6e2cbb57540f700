"""A job's page, in every state and for every outcome."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest

from passblame.model.findings import Kind
from passblame.progress import Stage
from passblame.render import terminal
from passblame.render.comment import comment
from passblame.render.wording import reading
from passblame.verdict import Control, Outcome, Releases, Status, TargetResult, Verdict
from service import lifecycle
from service.store import files
from service.store.database import now
from service.store.tables import ErrorCode
from service.web import wording
from tests.service.support import TINY
from tests.service.web.support import (
    DIVERGED,
    PASS,
    SHORT_BUFFER,
    SNAPSHOTS,
    VERDICTS,
    Document,
    queue,
    store,
)

SAYS = {
    Outcome.PASS_DIVERGED: [
        f"Culprit {PASS} run 2 in the stream phase",
        "Confirmed the pass does the same",
        "Expected 4800 bytes Observed 2400 bytes",
        "Because 600 x 8 bytes",
        "Source return %x : i32",
        "2400 outside",
        "64 not covered",
        f"{PASS} : bad culprit",
        "executable-configurations : not examined",
        "3 × 1 × 1 expected 4 tiles of 64",  # noqa: RUF001
        "too few: 2400",
        "Bad from 3.9.0",
        "--iree-opt-level=O0",
        "Not checked test.opaque is not modelled",
    ],
    Outcome.PASS_FAILED: [
        "Not confirmed",
        "The compile crashed",
        "The failure SIGSEGV",
        "The replay did not crash.",
        "None was seen to work.",
    ],
    Outcome.RUNTIME_DIVERGED: [
        f"Trigger {PASS} run 1 in the stream phase; it is itself correct",
        "Observed 549755814000",
        f"{PASS} : good trigger",
        "Fixed in 3.12.0, in the runtime",
    ],
    Outcome.INPUT_AT_FAULT: ["Mend the module", "before the first pass. No phase is to blame"],
    Outcome.UNEXPLAINED: ["none is cleared", "OUT_OF_RANGE", "Ruled out Every binding has room"],
    Outcome.NO_DIVERGENCE: ["The run gave no error", "but the IR has a flaw", "9 checks made"],
    Outcome.INCONCLUSIVE: [
        "None of them is proved to be at fault",
        "The module was not run",
        f"{PASS} : unknown suspect",
        f"Passes in doubt {PASS}, canonicalize",
        "3 not possible",
    ],
}
MARKUP = "\"'></textarea></pre><blink onclick=x>{{7*7}}\u202e"


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.mark.parametrize("outcome", Outcome)
def test_every_outcome_has_a_page_that_says_what_it_means(client, outcome):
    verdict = VERDICTS[outcome]
    text = Document(client.get(store(client.service, verdict).url)).text
    shown = text.partition("The verdict as a GitHub comment")[0]
    assert f"{reading(verdict).label} {verdict.summary}" in shown
    assert [words for words in SAYS[outcome] if words not in shown] == []
    assert ("Culprit" in shown) == (outcome is Outcome.PASS_DIVERGED)

    bare = store(client.service, Verdict(outcome=outcome, summary="Only this is known."))
    assert "No size, range or count was checked." in client.get(bare.url).text


def test_the_pages_have_words_for_all_that_the_engine_can_say():
    assert set(wording.KINDS) == set(Kind)
    assert set(wording.STAGES) == set(Stage)
    assert set(wording.STATUSES) == set(Status)


def test_a_job_without_a_verdict_blames_nothing(client):
    service = client.service
    for code, words in (
        (ErrorCode.INVALID_REQUEST, "The request needs a change The disk is full."),
        (ErrorCode.ATTEMPTS_EXHAUSTED, "The disk is full. The analysis itself failed."),
    ):
        job = queue(service)
        with service.database.transaction() as session:
            claimed, _ = lifecycle.claim(service, session)
            lifecycle.give_up(session, claimed, code, "the disk is full")
        assert words in Document(client.get(job.url)).text
    assert "The job was cancelled." in client.post(f"{queue(service).url}/cancel").text


def test_a_verdict_outlives_its_files(client):
    job = store(client.service, DIVERGED, SNAPSHOTS)
    assert client.get(f"{job.url}/files/after.mlir").content == SNAPSHOTS["after.mlir"]
    with client.service.database.transaction() as session:
        files.expire(session, now(session) + timedelta(days=1))

    text = Document(client.get(job.url)).text
    assert "-old +new The files with the whole IR have expired." in text
    assert "Download the bundle" not in text
    assert "Rerun on" not in text
    assert client.get(f"{job.url}/files/after.mlir").status_code == 404
    assert client.get(f"{job.url}/ir").status_code == 404


def test_the_comment_links_to_the_page_only_where_others_can_open_it(make_client):
    public = make_client(public=True)
    job = store(public.service, DIVERGED)
    assert public.service.settings.public_url + job.url in Document(public.get(job.url)).text
    assert job.url not in Document(make_client().get(job.url)).text


def _with_markup(value):
    """A verdict's JSON with markup in every string that is free text."""
    if isinstance(value, list):
        return [_with_markup(each) for each in value]
    if isinstance(value, dict):
        fixed = {"outcome", "kind", "stage", "status", "mark", "result", "role", "space", "access"}
        fixed.add("tool")
        return {key: each if key in fixed else _with_markup(each) for key, each in value.items()}
    return value + MARKUP if isinstance(value, str) else value


def test_users_text_stays_text_on_every_page(client):
    results = {"results": {"result": "differ", "detail": "a"}}
    full = DIVERGED.model_copy(
        update={
            "findings": (replace(SHORT_BUFFER, expected="a", message="b", condition="c"),) * 2,
            "targets": (
                TargetResult(target="a", outcome=Outcome.UNEXPLAINED, summary="b", **results),
            ),
            "control": Control(
                outcome=Outcome.NO_DIVERGENCE,
                summary="a",
                difference="b",
                iree="c",
                flags=("d",),
                **results,
            ),
        }
        | dict.fromkeys(("flags", "explanation", "ruled_out", "suspects", "notes"), ("a",))
    )
    verdict = Verdict.model_validate(_with_markup(full.model_dump(mode="json")) | {"iree": ""})
    snapshots = {name: content + MARKUP.encode() for name, content in SNAPSHOTS.items()}
    for copies in (1, 2):
        job = store(client.service, verdict, snapshots, module=TINY + MARKUP * copies)
    fields = ("module", "report", "iree", "flags", "function", "inputs", "control", "timeout")

    shown = [client.get(url) for url in (job.url, f"{job.url}/ir?start=0", "/triage")]
    shown.append(client.get("/triage", params={"pass": MARKUP, "release": MARKUP}))
    typed = [
        client.get("/", params={"from": job.id}),
        client.post("/", data=dict.fromkeys(fields, MARKUP)),
    ]
    for response in shown + typed:
        page = Document(response)
        assert "<blink onclick=x>{{7*7}}" in page.text
        assert not [e for e in page.elements if e[0] == "blink" or "onclick" in e[1]]
    assert not any("\u202e" in response.text for response in shown)
    plain = client.get(f"{job.url}/files/after.mlir").headers
    assert plain["content-type"].startswith("text/plain")
    assert plain["x-content-type-options"] == "nosniff"


def test_every_page_is_under_the_policy_and_loads_only_our_files(client):
    job = store(client.service, DIVERGED, SNAPSHOTS)
    for url in ("/", "/signin", "/triage", "/absent", job.url, f"{job.url}/ir"):
        response = client.get(url)
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert set(re.findall(r"(?<=[^;] )[^ ;]+", policy)) == {"'none'", "'self'"}
        for tag, attributes in Document(response).elements:
            if loaded := attributes.get("href" if tag == "link" else "src"):
                assert loaded.startswith("/static/")
                assert client.get(loaded).status_code == 200


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (Outcome.NO_DIVERGENCE, "None was tried"),
        (Outcome.INPUT_AT_FAULT, "None was tried"),
        (Outcome.INCONCLUSIVE, "None was tried"),
        (Outcome.PASS_FAILED, "None was seen to work"),
    ],
)
def test_no_search_is_claimed_that_was_not_made(client, outcome, words):
    nothing = {"workarounds": (), "releases": Releases(note="Nothing to look for.")}
    verdict = VERDICTS[outcome].model_copy(update=nothing)
    page = Document(client.get(store(client.service, verdict).url)).text
    shown = page.partition("The verdict as a GitHub comment")[0]
    for text in (shown, comment(verdict), terminal(verdict)):
        assert words in text
        assert "seen to fix" not in text
