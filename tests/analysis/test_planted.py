"""Faults that no release has, planted in the result of a real pass."""

import random
import re

import pytest

from benchmarks.planting import changes
from passblame import Request
from passblame.analysis import analyse_job
from passblame.compiler.phases import Phase
from passblame.intake import prepare

TWICE = """
func.func @main(%x: tensor<?x3xi32>) -> tensor<?x3xi32> {
  %twice = tensor.concat dim(0) %x, %x : (tensor<?x3xi32>, tensor<?x3xi32>) -> tensor<?x3xi32>
  return %twice : tensor<?x3xi32>
}
"""
UPDATE = re.compile(r'"stream\.async\.update"\((%\w+),')


def second_update_skips_the_first(text):
    updates = list(UPDATE.finditer(text))
    if len(updates) != 2 or "stream.async.execute" not in text:
        return None
    first, second = updates
    return text[: second.start(1)] + first[1] + text[second.end(1) :], "a target"


@pytest.mark.slow
def test_the_pass_that_leaves_an_update_unused_is_blamed_and_not_the_one_that_removes_it(tmp_path):
    request = Request(module=TWICE, inputs=["2x3xi32=1 2 3 4 5 6"], function="main")
    healthy = analyse_job(prepare(request, tmp_path)).facts.compilation
    blamed = []
    for change in changes(
        healthy, (Phase.STREAM,), second_update_skips_the_first, random.Random(0)
    ):
        culprit = change.verdict().culprit
        assert (culprit.name, culprit.phase, culprit.run) == change.blame
        blamed.append(culprit.name)
    assert "iree-stream-schedule-concurrency" in blamed
