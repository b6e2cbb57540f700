import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passblame.analysis.candidates import _not_reproduced
from passblame.analysis.headline import as_clause, headed, shortened
from passblame.verdict import LONGEST_SUMMARY, Failure, Outcome, Reported, Verdict

FILLER = "word " * 30


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        ("It fails: 'a.b' op is wrong", "It fails: 'a.b' op is wrong."),
        ("It fails. Then more.", "It fails."),
        ("It fails: here\n  ^~~", "It fails: here."),
        (f"It (a) {FILLER}({FILLER}) ends.", f"It (a) {FILLER}ends."),
        (f"In f_dispatch_3_{'x' * 60} (a) {FILLER}end", f"In f_dispatch_3 (a) {FILLER}end."),
        (f"It {FILLER}fails; {FILLER}.", f"It {FILLER}fails."),
        (f"It {FILLER}{'x' * 99}.", f"It {FILLER}…"),
    ],
)
def test_the_least_important_words_go_first(text, summary):
    assert shortened(text) == summary


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([FILLER, "x" * 150, "; ", " (a)", ". A", "\n", "?"])).map("".join))
def test_any_text_becomes_one_short_line_that_stays_as_it_is(text):
    summary = shortened(f"It {text}")
    assert len(summary) <= LONGEST_SUMMARY
    assert "\n" not in summary
    assert shortened(summary) == summary


def test_what_is_cut_is_said_once_elsewhere():
    long = f"The module does not parse: {FILLER}{FILLER}end."
    verdict = Verdict(outcome=Outcome.INPUT_AT_FAULT, summary="", explanation=("More.",))
    assert headed(verdict, long).explanation == (long, "More.")
    failure = Failure(stage="compile", kind="error", message=long[9:], signature="")
    assert headed(verdict.model_copy(update={"failure": failure}), long).explanation == ("More.",)
    assert headed(verdict, "Nothing more.").explanation == ()


def test_a_name_keeps_its_capitals_inside_a_sentence():
    assert as_clause("The pass fails.") == "the pass fails"
    assert as_clause("IREE's runtime hangs.") == "IREE's runtime hangs"


def test_naming_the_releases_does_not_cut_what_qualifies_an_all_clear():
    clear = f"the module {'runs and ' * 9}passes, and no check finds a fault"
    verdict = Verdict(
        outcome=Outcome.NO_DIVERGENCE,
        summary=f"The reported crash did not show; {clear}; its values were not compared.",
        reported=Reported(kind="crash", seen=False),
    )
    told = _not_reproduced(verdict, ["3.11.0", "3.12.0", "3.13.0", "3.14.0"])
    assert told.summary == "Not reproduced on IREE 3.11.0, 3.12.0, 3.13.0 or 3.14.0."
    assert told.explanation[0].endswith("its values were not compared.")
