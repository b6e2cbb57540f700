"""The options in a report that passblame wrote."""

import pytest

from passblame.reports import Stated, merge, read_report
from tests.reports.support import BAD, COMMANDS, fence


def report_with(options):
    again = fence(f"passblame bisect --report issue.md {options}")
    return read_report(fence(BAD) + fence(COMMANDS) + again)


def test_what_is_typed_goes_over_them():
    report = report_with("--no-run --timeout=15")
    assert (report.as_json()["run"], report.as_json()["timeout"]) == (False, 15)
    merged = merge(report, Stated("command line", {"timeout": 40.0}))
    assert (merged.to_request().run, merged.to_request().timeout) == (False, 40)
    assert "The command line's timeout replaced the report's." in merged.notes


@pytest.mark.parametrize("seconds", ["99999", "0", "nan", "-1", ""])
def test_a_report_cannot_make_the_wait_longer_or_senseless(seconds):
    report = report_with(f"--timeout={seconds}")
    assert report.to_request().timeout == 300
    assert any(note.startswith("Left out the report's --timeout") for note in report.notes)


def test_findings_are_passed_over_only_up_to_the_steps():
    text = f"#### What passblame found\n{fence(BAD)}{fence(COMMANDS)}"
    assert read_report(text).module.strip() == BAD.strip()
