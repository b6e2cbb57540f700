"""`blame` over timelines that are spelled as letters: good, bad, other fault, unknown."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passblame.model.findings import Finding, Kind
from passblame.model.judgements import Bad, Good, Unknown
from passblame.model.scenario import Snapshot
from passblame.search.blame import Blamed, Doubt, blame

JUDGEMENTS = {
    "g": Good(),
    "b": Bad((Finding(Kind.BINDING_SIZE, "binding 0", 8, 4, ""),)),
    "o": Bad((Finding(Kind.BINDING_SIZE, "binding 1", 8, 4, ""),)),
    "?": Unknown("an op"),
}


class Letters:
    def judge(self, snapshot):
        return JUDGEMENTS[snapshot.path.name]


@dataclass
class Spelled:
    """The first letter is the start."""

    letters: str
    inside: dict = field(default_factory=dict)
    replays_as: str | None = "b"

    @property
    def steps(self):
        return self.letters[1:]

    def snapshot(self, index):
        return Snapshot(Path(self.letters[index + 1]))

    def open(self, index):
        return self.inside.get(index)

    def replay(self, index):
        return Snapshot(Path(self.replays_as)) if self.replays_as else Unknown("no such pass")


def test_a_step_is_opened_down_to_the_pass():
    passes = Spelled("gggbb")
    found = blame(Spelled("ggbb", {1: passes}), Letters())
    assert isinstance(found, Blamed)
    assert (found.timeline, found.index, found.bad) == (passes, 2, JUDGEMENTS["b"])


def test_an_unknown_phase_does_not_hide_a_boundary_inside_the_next():
    found = blame(Spelled("g?b", {1: Spelled("?gb")}), Letters())
    assert (type(found), found.index) == (Blamed, 1)


@pytest.mark.parametrize(
    ("timeline", "doubt", "suspects", "reason"),
    [
        (Spelled("gg??b"), Doubt.HIDDEN, [1, 2, 3], "an op"),
        (Spelled("?b"), Doubt.HIDDEN, [0], "an op"),
        (Spelled("bb"), Doubt.FROM_THE_START, [], ""),
        (Spelled("gb", {0: Spelled("ggg")}), Doubt.VANISHED, [], ""),
        (Spelled("gb", replays_as="g"), Doubt.UNCONFIRMED, [0], ""),
        (Spelled("gb", replays_as="o"), Doubt.UNCONFIRMED, [0], ""),
        (Spelled("gb", replays_as=None), Doubt.UNCONFIRMED, [0], "no such pass"),
    ],
)
def test_without_proof_from_both_sides_there_are_only_suspects(timeline, doubt, suspects, reason):
    found = blame(timeline, Letters())
    assert (found.doubt, list(found.indices), found.reason) == (doubt, suspects, reason)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.text("gb?", min_size=1, max_size=40))
def test_a_blamed_step_always_turns_good_into_bad(letters):
    found = blame(Spelled(letters), Letters())
    assert (found is None) == (not letters.rstrip("?").endswith("b"))
    if isinstance(found, Blamed):
        assert letters[found.index : found.index + 2] == "gb"
