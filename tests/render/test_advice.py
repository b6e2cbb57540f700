import pytest

from passblame.render import terminal
from passblame.verdict import Culprit, Outcome, Releases, Reported, Source, Verdict, Workaround

SOURCE = Source(path="compiler/Fold.cpp", url="https://example.test/Fold.cpp")
CULPRIT = Culprit(name="fold", phase="flow", run=1, confirmed=True, source=SOURCE)
BLAMING = {"outcome": Outcome.PASS_DIVERGED, "culprit": CULPRIT}
WORKAROUND = Workaround(flags=("--fold=false",), observed="it runs")
UNSEEN = {"side_finding": True, "reported": Reported(kind="crash", seen=False)}


def next_line(**fields):
    return terminal(Verdict(summary="Said.", **fields)).splitlines()[1]


@pytest.mark.parametrize(
    ("fields", "start"),
    [
        (BLAMING, "Report this to IREE. To mend it, start in Fold.cpp."),
        (BLAMING | {"remedy": "Give a flag."}, "Give a flag."),
        (BLAMING | {"workarounds": (WORKAROUND,)}, "For now, give iree-compile --fold=false. Rep"),
        (BLAMING | {"releases": Releases(fixed_in="3.13.0")}, "Upgrade to IREE 3.13.0"),
        (BLAMING | {"releases": Releases(fixed_in="3.13.0")} | UNSEEN, "Check that the release"),
        ({"outcome": Outcome.INCONCLUSIVE, "suspects": ("fold",)}, "Start with the passes in"),
    ],
)
def test_the_advice_follows_from_what_is_known(fields, start):
    assert next_line(**fields).startswith(start)


def test_each_outcome_has_advice_of_its_own():
    lines = {next_line(outcome=one) for one in Outcome if one is not Outcome.PASS_FAILED}
    assert len(lines) == len(Outcome) - 1
