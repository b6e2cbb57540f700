import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from passblame.model.findings import Finding, Kind
from passblame.render.comment import comment
from passblame.render.markdown import prose
from passblame.verdict import (
    Control,
    Coverage,
    Culprit,
    Evidence,
    Failure,
    Outcome,
    ReleaseChoice,
    Releases,
    Reported,
    Swept,
    TargetResult,
    Trigger,
    Verdict,
    Workaround,
)

HALF_SIZE = Verdict(
    outcome=Outcome.PASS_DIVERGED,
    summary="iree-input-demote-f64-to-f32 left result 0 of @main with 24 bytes.",
    reproduced=True,
    iree="3.11.0",
    culprit=Culprit(name="iree-input-demote-f64-to-f32", phase="input", run=1, confirmed=True),
    findings=(Finding(Kind.BINDING_SIZE, "result 0", 48, 24, "6 x 8 bytes", unit="bytes"),),
    releases=Releases(first_bad="3.11.0", fixed_in="3.13.0", fixed_side="compiler"),
    workarounds=(Workaround(flags=("--demote=false",), observed="runs cleanly"),),
    evidence=Evidence(excerpt="-tensor<6xf64>\n+tensor<6xf32>", command="iree-opt before.mlir"),
)


def verdict_of(text, many=1):
    return Verdict(
        outcome=Outcome.PASS_DIVERGED,
        summary=text,
        iree=text,
        flags=(text,) * many,
        culprit=Culprit(name=text, phase=text, run=1, confirmed=False),
        trigger=Trigger(name=text, phase=text, run=1, introduced=text),
        findings=(Finding(Kind.LIFETIME, text, text, text, text, location=text, condition=text),),
        releases=Releases(first_bad=text, last_good=text, fixed_in=text, note=text),
        workarounds=(Workaround(flags=(text,), observed=text),) * many,
        failure=Failure(
            stage="run",
            kind="error",
            message=text,
            signature=text,
            op=text,
            location=text,
            output=text,
        ),
        reported=Reported(kind="error", text=text, seen=False),
        choice=ReleaseChoice(tried=(), reason=text),
        targets=(TargetResult(target=text, outcome=Outcome.UNEXPLAINED, summary=text),) * many,
        control=Control(
            outcome=Outcome.UNEXPLAINED, summary=text, difference=text, flags=(text,), iree="3"
        ),
        sweep=(Swept(change=text, result="bad", detail=text),) * many,
        sweep_summary=text,
        functions=(text,) * many,
        evidence=Evidence(excerpt=text, command=text, note=text),
        coverage=Coverage(unknown=1, reasons=(text,) * many),
        **dict.fromkeys(
            ["explanation", "ruled_out", "suspects", "assumptions", "notes"], (text,) * many
        ),
    )


def outside_code(markdown):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)
    return re.sub(r"<code.*?</code>", "", html, flags=re.DOTALL)


def test_says_the_verdict_first_and_folds_the_evidence():
    text = comment(HALF_SIZE, link="https://blame.example/jobs/abc", duplicates=[12, 40])
    shown, _, rest = text.partition("<details>")
    assert shown.startswith(
        "**passblame:** iree-input-demote-f64-to-f32 left result 0 of `@main` with 24 bytes.\n"
    )
    for line in [
        "**Next step:** Upgrade to IREE 3.13.0",
        "**Proof:** Confirmed",
        "**Expected:** 48 bytes\n- **Observed:** 24 bytes\n- **Because:** 6 x 8 bytes",
        "**Fixed in 3.13.0, in the compiler.**",
        "```sh\n--demote=false\n```",
        "#12, #40",
        "(https://blame.example/jobs/abc)",
    ]:
        assert line in shown
    assert "```diff\n-tensor<6xf64>\n+tensor<6xf32>\n```" in rest
    assert "```sh\niree-opt before.mlir\n```" in rest
    assert "automated" in rest


def test_a_commonmark_parser_sees_the_structure_that_is_meant():
    finding = replace(HALF_SIZE.findings[0], where="elements [16, 20) of input_0")
    text = comment(HALF_SIZE.model_copy(update={"findings": (finding,)}))
    html = MarkdownIt("commonmark").render(text)
    assert (
        "<li><strong>Where:</strong> elements <code>[16, 20)</code> of <code>input_0</code>" in html
    )
    assert '</summary>\n<pre><code class="language-diff">-tensor&lt;6xf64&gt;' in html
    assert not re.search(r"[*`]", outside_code(text))


def test_a_comment_on_an_issue_does_not_ask_for_an_issue():
    verdict = HALF_SIZE.model_copy(update={"releases": None, "workarounds": None})
    assert "**Next step:** To mend it, start in" in comment(verdict)


def test_an_unconfirmed_culprit_says_so():
    assert "**Not confirmed**" in comment(verdict_of("x"))


def test_a_harmless_flaw_is_in_view_and_is_not_shown_as_the_fault():
    latent = Finding(Kind.LIFETIME, "buffer 1", "live", "freed", "", latent=True)
    verdict = Verdict(outcome=Outcome.NO_DIVERGENCE, summary="Nothing failed.", findings=(latent,))
    assert "Expected" not in comment(verdict)
    assert "**Use after free:** buffer 1" in comment(verdict).partition("<details>")[0]


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("ask @octocat.", "ask `@octocat`."),
        ("see #12 and GH-13", "see `#12` and `GH-13`"),
        ("the op `vm.call @f`, twice", "the op `vm.call @f`, twice"),
        ("2^39 + 112 bytes (of 1,024)", "2^39 + 112 bytes (of 1,024)"),
        ("elements [16, 20) of it", "elements `[16, 20)` of it"),
        ("element [1, 0, 2], as (see [4, 8))", "element `[1, 0, 2]`, as (see `[4, 8)`)"),
        ("it says -1 : i32.", "it says `-1 : i32`."),
        ("a copy (input.mlir:3:8) of", "a copy (`input.mlir:3:8`) of"),
        ("are <tile = [1, 0], step = [4]>, so", "are `<tile = [1, 0], step = [4]>`, so"),
        ("with s = array<i64: 1, 5>, k = 2.", "with `s = array<i64: 1, 5>`, `k = 2`."),
        ("is #s.conv<[b, f]->[b, f]> here", "is `#s.conv<[b, f]->[b, f]>` here"),
        ("from (i32, i1) -> () to (i8) -> i8.", "from `(i32, i1) -> ()` to `(i8) -> i8`."),
        ("made a.b : (i1, i1) -> i1", "made `a.b : (i1, i1) -> i1`"),
        ("ceil(200 / 100) x ceil(9 / 3) = 6", "`ceil(200 / 100)` x `ceil(9 / 3)` = 6"),
        ("breaks @main: a.copy copies", "breaks `@main`: `a.copy` copies"),
        ("in @f (input.mlir:5:9).", "in `@f` (`input.mlir:5:9`)."),
        ("a < b, and (so it seems) c > @d", "a `<` b, and (so it seems) c `> @d`"),
        ("an open [ for @you", "an open `[` for `@you`"),
        ("wants '{' to begin, or '}'", "wants `'{'` to begin, or `'}'`"),
        ("8 + 4 = 12", "8 + 4 = 12"),
        ("go to www.example.com", "go to `www.example.com`"),
    ],
)
def test_prose_sets_as_code_only_what_github_would_act_on(text, markdown):
    assert prose(text) == markdown


PIECES = [
    *["@octocat", "#99", "<!-- passblame -->", "<img src=x>", "</details>", "[a](http://x.test)"],
    *["`", "``", "```", "`" * 300, "~~~", "\\", "\n", "\r", "\n\n", "    ", " ", "word", "("],
    *["\n/passblame retract\n", "&#64;octocat", "\x00", "<!\x00--", "\u2028", "*", "|", ",", ":"],
]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_a_report_cannot_mention_forge_or_break_out(text):
    evidence = Evidence(excerpt=text + "x", command=text, note=text)
    markdown = comment(verdict_of(text).model_copy(update={"evidence": evidence}))
    assert "<!--" not in markdown
    assert "/passblame" not in markdown
    live = outside_code(markdown)
    assert not re.search(r"@|#|<img|<a |x\.test", live)
    assert live.count("<details>") == live.count("</details>") > 1
    assert live.rstrip().endswith("</sub></p>")


@pytest.mark.parametrize("unit", ["x", "@ a ", "\U0001f600", "`\n"])
def test_the_comment_always_fits(unit):
    verdict = verdict_of(unit * 20_000, many=50)
    text = comment(verdict, link="https://x.test/" + "a" * 9000, duplicates=range(10_000))
    assert len(text.encode()) < 60_000
