"""The parts of a verdict agree with its headline. Every labelled case is held to this."""

import json
import re
from collections import Counter
from itertools import groupby

from service.web.picture import draw


def assert_agrees_with_itself(verdict):
    _no_phase_is_good_after_a_lasting_fault(verdict)
    _each_picture_marks_something(verdict)
    _each_range_of_elements_runs_forwards(verdict)
    if verdict.evidence and verdict.deciding:
        _the_excerpt_holds_the_op(verdict)
    if verdict.outcome == "pass_diverged":
        _the_excerpt_is_a_diff_or_says_why_not(verdict.evidence)
        _each_name_stands_for_one_value(verdict.evidence.excerpt)


def _no_phase_is_good_after_a_lasting_fault(verdict):
    shown = [phase.status for phase in verdict.pipeline]
    if "bad" in shown:
        assert verdict.culprit or verdict.findings or verdict.outcome == "input_at_fault", shown
        assert "good" not in shown[shown.index("bad") :], shown
    if verdict.culprit:
        start = [phase.phase for phase in verdict.pipeline].index(verdict.culprit.phase)
        assert shown[start] == "bad", shown


def _each_picture_marks_something(verdict):
    for finding in verdict.findings:
        assert not finding.picture or draw(finding, finding.picture).marks_a_fault, finding


def _each_range_of_elements_runs_forwards(verdict):
    said = " ".join(verdict.explanation)
    for first, last in re.findall(r"from (\[[\d, ]+\]) to (\[[\d, ]+\])", said):
        assert json.loads(first) < json.loads(last), said


def _the_excerpt_holds_the_op(verdict):
    op, excerpt = verdict.deciding.op or "", verdict.evidence.excerpt
    if verdict.outcome != "pass_diverged":
        # The IR is from another stage than the finding, and may have the op in another dialect.
        op = op.rpartition(".")[2]
    assert op in excerpt, f"{op} is not in:\n{excerpt}"


def _the_excerpt_is_a_diff_or_says_why_not(evidence):
    assert evidence.excerpt.startswith("@@") != bool(evidence.why_no_diff), evidence


def _each_name_stands_for_one_value(excerpt):
    """In one function, a name is that of one op: once before the pass and once after, at most."""
    hunks = re.findall(r"^@@ .*? @@(.*)\n((?:[-+ ].*\n?)*)", excerpt, re.MULTILINE)
    for _, group in groupby(hunks, key=lambda hunk: hunk[0]):
        text = "".join(lines for function, lines in group if function)
        for side in "-+":
            names = Counter(re.findall(rf"^[{side} ] *(%\d+)(?::\d+)? = ", text, re.MULTILINE))
            assert max(names.values(), default=1) == 1, excerpt
